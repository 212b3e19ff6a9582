//! An input as it comes from a surface, before it is decoded.

use bytes::Bytes;

use super::document::{Document, UNTYPED};
use super::rewrite::{Style, quoted, unedited, write};
use super::{Json, Types};
use crate::model::Error;

#[derive(Clone, Debug)]
pub enum RawInput {
    /// JSON text that must match the schema as it is: an HTTP body, or `--input`.
    Strict(Bytes),
    /// JSON text from a model. A string may hold a value of another type, and null may mean "not set".
    Lenient(Bytes),
    /// A tree that is read strictly, except for its [`Json::Text`] values from a path, a query string or a flag.
    Fields(Json),
    /// An HTTP body, and the fields that its path and headers add to it.
    WithOuter(Bytes, Vec<OuterField>),
}

/// A field that a route takes from its path or from a header.
#[derive(Clone, Debug)]
pub struct OuterField {
    pub name: &'static str,
    /// `None` for the path.
    pub header: Option<&'static str>,
    /// `None` if the header gives no value.
    pub text: Option<String>,
    /// The values that this text stands for. A client that reads a record, changes it and puts it back repeats its id
    /// in the body, which loses nothing.
    pub repeats: Vec<Json>,
}

impl OuterField {
    /// The error for a body or a query string that has another value for this field.
    pub fn conflict(&self) -> Error {
        let name = self.name;
        Error::invalid_input(match (self.header, &self.text) {
            (None, _) => format!("`{name}`: the path gives it already, with another value"),
            (Some(header), Some(_)) => format!("`{name}`: the header `{header}` gives it already, with another value"),
            (Some(header), None) => format!("`{name}`: this route takes it from the header `{header}`; send it there"),
        })
    }
}

impl RawInput {
    /// Roughly its size in bytes.
    pub fn size(&self) -> usize {
        match self {
            Self::Strict(json) | Self::Lenient(json) => json.len(),
            Self::Fields(tree) => size_of_tree(tree),
            Self::WithOuter(body, outer) => {
                body.len() + outer.iter().flat_map(|field| &field.text).map(String::len).sum::<usize>()
            }
        }
    }

    /// Passes `out` a text that is the same for all inputs with equal values.
    pub fn write_canonical(&self, max_depth: usize, out: &mut dyn FnMut(&str)) -> Result<(), Error> {
        self.document(max_depth).map(|document| write(document.root(), &unedited, Style::Canonical, out))
    }

    pub(super) fn document(&self, max_depth: usize) -> Result<Document<'_>, Error> {
        match self {
            Self::Strict(json) | Self::Lenient(json) => Document::parse(json, max_depth),
            Self::Fields(tree) => Ok(tree.document()),
            Self::WithOuter(body, outer) => with_outer(Document::parse(body, max_depth)?, outer),
        }
    }
}

fn size_of_tree(tree: &Json) -> usize {
    match tree {
        Json::Array(items) => items.iter().map(|item| 2 + size_of_tree(item)).sum(),
        Json::Object(members) => members.iter().map(|(key, value)| 4 + key.len() + size_of_tree(value)).sum(),
        scalar => 2 + scalar.as_str().map_or(0, str::len),
    }
}

/// A body that is not an object is left for the decoder to reject.
fn with_outer<'a>(body: Document<'a>, outer: &[OuterField]) -> Result<Document<'a>, Error> {
    if body.root().types() != Types::OBJECT {
        return Ok(body);
    }
    let member = |field: &OuterField| Some(format!("{}:{UNTYPED}{}", quoted(field.name), quoted(field.text.as_ref()?)));
    let fields: Vec<_> = outer.iter().filter_map(member).collect();
    let end = fields.join(",") + "}";
    let mut merged = String::with_capacity(body.root().literal().len() + end.len());
    merged.push('{');
    for (key, value) in body.root().members() {
        let name = key.name();
        match outer.iter().find(|field| field.name == name) {
            None => merged.extend([key.literal(), ":", value.literal(), ","]),
            Some(field) if !value.is_container() && field.repeats.contains(&Json::of(value)) => {}
            Some(field) if field.text.is_none() && value.types() == Types::NULL => {}
            Some(field) => return Err(field.conflict()),
        }
    }
    if fields.is_empty() && merged.ends_with(',') {
        merged.pop();
    }
    Ok(Document::well_formed(merged + &end))
}
