//! The fields of an input, and how each is written as text in a path, a query string or a flag.

use std::borrow::Cow;

use serde_json::Value;

use crate::model::prose::cut;
use crate::model::{Error, InlineFile, MAX_DEPTH, UPLOAD_KEYWORD};
use crate::schema::{Exact, Json, Property, Types, did_you_mean};

/// The flag, and the key in a query string, whose value names a field that is null.
pub const NULL: &str = "null";

/// As the only text of a list, this is the empty list and not an item.
const EMPTY_LIST: &str = "[]";

/// The top-level fields of an input, from all of its variants.
#[derive(Debug)]
pub struct Fields {
    list: Vec<Field>,
    /// Whether the input also accepts unknown fields, as a map does.
    pub open: bool,
    pub has_uploads: bool,
}

#[derive(Debug)]
pub struct Field {
    /// The field's name, as serde spells it.
    pub name: String,
    /// The field's schema. Its references point to the definitions in the input's schema.
    pub schema: Value,
    pub description: String,
    pub required: bool,
    pub form: Form,
    /// Whether it is an `Upload`, or a list of them.
    pub is_upload: bool,
    /// Its other names, as far as the schema knows them.
    pub aliases: Vec<String>,
    types: Types,
    /// The types of one text value: those of the field, or those of an item if the field is a list.
    piece: Types,
    /// Whether the field's type differs between the input's variants, so that it depends on the tag.
    by_variant: bool,
    is_patch: bool,
    /// Whether one text value is a decimal, which is a number with or without quotes.
    is_decimal: bool,
    /// Whether one text value can be the empty string.
    takes_empty_text: bool,
}

/// How a field is written in a path, a query string or a flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `true` or `false`. A flag without a value is true.
    Switch,
    /// A string or a number, without quotes.
    Scalar,
    /// A list of scalars. The key or flag is repeated for each item.
    List,
    /// Anything else, as JSON text.
    Json,
}

impl Fields {
    pub fn of(input: &Exact) -> Self {
        let properties = input.properties(&input.root).into_iter();
        let list: Vec<_> = properties.map(|property| Field::new(property, input)).collect();
        Self { has_uploads: list.iter().any(|field| field.is_upload), list, open: input.is_open(&input.root) }
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Field> {
        self.list.iter()
    }

    pub fn uploads(&self) -> impl Iterator<Item = &Field> {
        self.iter().filter(|field| field.is_upload)
    }

    pub fn get(&self, name: &str) -> Option<&Field> {
        self.list.iter().find(|field| field.name == name)
    }

    /// Builds an object's members from `(name, text)` pairs. A name may repeat.
    pub fn read(&self, pairs: impl IntoIterator<Item = (String, String)>) -> Vec<(String, Json)> {
        let mut pairs: Vec<_> = pairs.into_iter().collect();
        pairs.sort_by(|a, b| a.0.cmp(&b.0));
        let mut members = Vec::new();
        for same in pairs.chunk_by_mut(|a, b| a.0 == b.0) {
            let name = same[0].0.clone();
            let texts = same.iter_mut().map(|(_, text)| std::mem::take(text)).collect();
            match self.get(&name) {
                Some(field) => members.extend(field.read(texts).into_iter().map(|value| (name.clone(), value))),
                None if texts.len() == 1 => members.extend(texts.into_iter().map(|t| (name.clone(), Json::Text(t)))),
                None => members.push((name, Json::Array(texts.into_iter().map(Json::Text).collect()))),
            }
        }
        members
    }

    /// Sets the named field to null. `option` is how the caller wrote that, for error messages.
    pub fn set_null(&self, name: &str, option: &str, members: &mut Vec<(String, Json)>) -> Result<(), Error> {
        if self.get(name).is_none() && !self.open {
            let hint = did_you_mean(name, self.iter().map(|field| field.name.as_str()));
            let name = cut(name, 256);
            return Err(Error::invalid_input(format!("`{option}` names `{name}`, which is not a field{hint}")));
        }
        if members.iter().any(|(given, _)| given == name) {
            return Err(Error::invalid_input(format!("`{name}`: it is given twice, once by `{option}`; keep one")));
        }
        members.push((name.into(), Json::Null));
        Ok(())
    }

    /// Adds the required fields that text has no other way to give: `[]` for a list, and null for a type that takes it.
    pub fn fill_empty(&self, members: &mut Vec<(String, Json)>) {
        for field in self.iter().filter(|field| field.required) {
            if !members.iter().any(|(name, _)| *name == field.name) {
                members.extend(field.empty().map(|value| (field.name.clone(), value)));
            }
        }
    }

    /// The inverse of [`Self::read`] for one member. Returns `None` if the value cannot be written as text.
    pub fn write(&self, name: &str, value: &Json) -> Option<Vec<String>> {
        match self.get(name) {
            Some(field) => field.write(value),
            None => Some(vec![value.as_str().map_or_else(|| value.to_string(), String::from)]),
        }
    }
}

/// Formats a value as a user would type it: a string without quotes, and anything else as JSON.
pub fn spelt(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

impl Field {
    fn new(Property { name, schema, required }: Property, input: &Exact) -> Self {
        let (by_variant, schema) = (matches!(schema, Cow::Owned(_)), &*schema);
        let types = input.types(schema);
        let is_scalar = |types: Types| !types.has(Types::ARRAY | Types::OBJECT);
        let items = input.keyword(schema, "items").filter(|_| input.keyword(schema, "prefixItems").is_none());
        // If the items are strings, text cannot express a null item.
        let is_spelt = |&items: &Types| is_scalar(items) && !(items.has(Types::NULL) && items.is_only(Types::STRING));
        let is_upload = input.keyword(items.unwrap_or(schema), UPLOAD_KEYWORD).is_some();
        let one = items.unwrap_or(schema);
        let (is_decimal, takes_empty_text) = (input.is_decimal(one), input.takes_empty_string(one));
        let items = items.map(|items| input.types(items)).filter(|items| is_upload || is_spelt(items));
        let (form, piece) = match items {
            Some(items) if types.is_only(Types::ARRAY) => (Form::List, items),
            _ if types.is_only(Types::BOOLEAN) => (Form::Switch, types),
            _ if is_upload || is_scalar(types) => (Form::Scalar, types),
            _ => (Form::Json, types),
        };
        let description = input.description(schema).into();
        let (name, is_patch) = (name.into(), input.is_patch(schema));
        Self {
            name,
            schema: schema.clone(),
            description,
            required,
            form,
            is_upload,
            aliases: input.aliases(schema).map(String::from).collect(),
            types,
            piece,
            by_variant,
            is_patch,
            is_decimal,
            takes_empty_text,
        }
    }

    /// Whether it is a string, a number or a boolean, so that a path segment or a header can hold it.
    fn is_scalar(&self) -> bool {
        !self.is_upload && matches!(self.form, Form::Scalar | Form::Switch)
    }

    /// Whether a form must have a file for it. A list with no part is empty.
    pub fn needs_file(&self) -> bool {
        self.is_upload && self.required && self.form != Form::List
    }

    /// Whether a command line must have a value for it. A switch, a list and null can all be left out.
    pub fn needs_value(&self) -> bool {
        self.required && matches!(self.form, Form::Scalar | Form::Json) && !self.is_nullable()
    }

    /// The schema of one value on the command line. This is the field's schema, or the item schema if the flag repeats.
    pub fn value_schema<'a>(&'a self, input: &'a Exact) -> &'a Value {
        input.keyword(&self.schema, "items").filter(|_| self.form == Form::List).unwrap_or(&self.schema)
    }

    pub fn is_string(&self) -> bool {
        self.types.is_only(Types::STRING)
    }

    /// Whether some value of the field's type, apart from null, is written as exactly this text.
    pub fn is_written_as(&self, text: &str) -> bool {
        let is_canonical = |value: Value| {
            let types = if value.is_f64() { Types::FRACTION } else { Types::of(&value) };
            self.types.has(types) && !value.is_null() && spelt(&value) == text
        };
        self.types.has(Types::STRING) || text.parse().is_ok_and(is_canonical)
    }

    /// Whether a string must be written with its quotes to be sure that it is not read as another type.
    pub fn quotes_strings(&self) -> bool {
        let is_plain = self.by_variant || self.is_upload || self.is_decimal;
        self.piece.has(Types::STRING) && !self.piece.is_only(Types::STRING) && !is_plain
    }

    pub fn is_nullable(&self) -> bool {
        self.types.has(Types::NULL)
    }

    /// What a required field is when it is left out of a query string or a command line.
    pub(super) fn empty(&self) -> Option<Json> {
        match self.form {
            Form::List => Some(Json::Array(Vec::new())),
            _ => self.is_nullable().then_some(Json::Null),
        }
    }

    /// Whether null is allowed, and means something else than leaving the field out.
    pub fn needs_null(&self) -> bool {
        self.is_nullable() && !self.is_default(&Json::Null)
    }

    /// Whether leaving the field out gives this value, provided that the value is null or empty.
    fn is_default(&self, value: &Json) -> bool {
        !self.required && !self.is_patch && self.schema.get("default").is_none_or(|default| value.equals(default))
    }

    /// Converts a field's texts to one value. If a single-valued field is repeated, this returns several values, which
    /// the decoder rejects.
    fn read(&self, texts: Vec<String>) -> Vec<Json> {
        let is_one_array = |texts: &[String]| matches!(texts, [only] if only.trim_start().starts_with('['));
        let as_list = match self.form {
            Form::List if texts == [EMPTY_LIST] => return vec![Json::Array(Vec::new())],
            // A form sends the empty text for a list that was left blank.
            Form::List if texts == [""] && !self.takes_empty_text => {
                return Vec::from_iter(self.required.then(|| Json::Array(Vec::new())));
            }
            // A single `[1, 2]` must be the whole list, unless the items can be strings.
            Form::List => (self.piece.has(Types::STRING) && self.takes_empty_text) || !is_one_array(&texts),
            _ => self.types.is_only(Types::ARRAY) && texts.len() > 1,
        };
        let texts = texts.into_iter().map(Json::Text).collect();
        if as_list { vec![Json::Array(texts)] } else { texts }
    }

    fn write(&self, value: &Json) -> Option<Vec<String>> {
        let piece = |value: &Json| match value.as_str() {
            // Any other text is a path.
            text if self.is_upload => text.filter(|text| text.starts_with(InlineFile::SCHEME)).map(String::from),
            Some(text) if self.piece.is_only(Types::STRING) || self.by_variant || self.is_decimal => {
                Some(text.to_owned())
            }
            Some(text) if self.piece.has(Types::STRING) && Json::parse(text.as_bytes(), MAX_DEPTH).is_err() => {
                Some(text.into())
            }
            None if self.piece.is_only(Types::STRING) => None,
            _ => Some(value.to_string()),
        };
        let is_unset = self.is_default(value);

        match (self.form, value) {
            (_, Json::Null) if is_unset && self.is_nullable() => Some(Vec::new()),
            (Form::List, Json::Array(items)) if !items.is_empty() => {
                items.iter().map(piece).collect::<Option<Vec<_>>>().filter(|texts| *texts != [EMPTY_LIST])
            }
            (Form::List, Json::Array(_)) if self.required || (is_unset && self.schema.get("default").is_some()) => {
                Some(Vec::new())
            }
            (Form::List, Json::Array(_)) => Some(vec![EMPTY_LIST.into()]),
            (Form::List, _) => None,
            _ => piece(value).map(|text| vec![text]),
        }
    }
}

/// Checks that an option names a string, a number or a boolean among the `fields` of the input or the output.
pub(super) fn scalar_problem(option: &str, name: &str, fields: &Fields, side: &str) -> Option<String> {
    match fields.get(name) {
        Some(field) if field.is_scalar() => None,
        Some(_) => Some(format!(
            "`{option}` names `{name}`, which is a list or an object; a header holds a string or a number"
        )),
        None => {
            let hint = did_you_mean(name, fields.iter().map(|field| field.name.as_str()));
            Some(format!("`{option}` names `{name}`, which is not a field of the {side}{hint}"))
        }
    }
}

/// Checks a placeholder in a path or a URI, and returns its problem if it has one.
pub(super) fn placeholder_problem(name: &str, fields: &Fields) -> Option<String> {
    let names = || fields.iter().map(|field| field.name.as_str());
    match (fields.get(name), crate::schema::nearest(name, names())) {
        (Some(field), _) if !field.is_scalar() => Some(format!(
            "`{{{name}}}` is a list or an object, which a placeholder cannot hold; leave it to the query or body"
        )),
        (Some(_), _) => None,
        (None, Some(near)) => Some(format!("`{{{name}}}` is not a field of the input; did you mean `{{{near}}}`?")),
        (None, None) => Some(format!("`{{{name}}}` is not a field of the input; add a parameter of that name")),
    }
}
