//! Writes the items of a stream as CSV that is safe to open in a spreadsheet.

use std::borrow::Cow;

use csv::{Terminator, WriterBuilder};
use foldhash::HashMap;

use crate::model::{Error, each_member};
use crate::schema::{Exact, Types};

pub struct CsvTable {
    /// The position of each member's column.
    columns: HashMap<String, usize>,
    /// Whether an item can hold more than the schema's members. A last column then takes the rest.
    has_rest: bool,
    has_bom: bool,
    has_header: bool,
}

impl CsvTable {
    /// `output` is the schema of the whole array. Without a byte order mark, Excel reads the file in a legacy encoding.
    pub fn new(output: &Exact, has_bom: bool) -> Self {
        let item = &output.root["items"];
        let columns: HashMap<_, _> = output.properties(item).iter().map(|it| it.name.to_owned()).zip(0..).collect();
        let has_rest = columns.is_empty() || !output.types(item).is_only(Types::OBJECT) || output.is_open(item);
        Self { columns, has_rest, has_bom, has_header: false }
    }

    /// Writes a row for each item's JSON. The first call writes the header, even if it has no items.
    pub fn write<'a>(&mut self, items: impl Iterator<Item = &'a str>, out: &mut Vec<u8>) -> Result<(), Error> {
        let unwritable = |cause| Error::internal(format!("an item cannot be written as CSV: {cause}"));
        let is_first = !std::mem::replace(&mut self.has_header, true);
        if is_first && self.has_bom {
            out.extend("\u{feff}".bytes());
        }
        // In many countries a spreadsheet splits at `;`. Naming it as the comment character gets it quoted.
        let mut writer = WriterBuilder::new().terminator(Terminator::CRLF).comment(Some(b';')).from_writer(out);
        let mut items = items.peekable();
        if is_first {
            writer.write_record(self.header(items.peek().copied())?).map_err(unwritable)?;
        }
        let mut cells = vec![String::new(); self.columns.len() + usize::from(self.has_rest)];
        for item in items {
            self.fill(&mut cells, item)?;
            writer.write_record(&cells).map_err(unwritable)?;
        }
        Ok(writer.flush()?)
    }

    /// The schema of a map names no columns, so the first item adds its own.
    fn header(&mut self, first: Option<&str>) -> Result<Vec<String>, Error> {
        if let Some(object) = first.filter(|item| self.has_rest && item.starts_with('{')) {
            each_member(object.as_bytes(), |name, _| {
                let next = self.columns.len();
                self.columns.entry(name.into()).or_insert(next);
            })?;
        }
        let mut names = vec![String::new(); self.columns.len()];
        self.columns.iter().for_each(|(name, &at)| push_text(&mut names[at], name));
        let rest = if names.is_empty() { "value" } else { "other" };
        let mut candidates = std::iter::successors(Some(rest.to_owned()), |name| Some(format!("{name}_")));
        names.extend(candidates.find(|name| !self.columns.contains_key(name)).filter(|_| self.has_rest));
        Ok(names)
    }

    fn fill(&self, cells: &mut [String], item: &str) -> Result<(), Error> {
        cells.iter_mut().for_each(String::clear);
        let mut others = Vec::new();
        let rest: Cow<str> = if item.starts_with('{') {
            each_member(item.as_bytes(), |name, value| match self.columns.get(name) {
                Some(&at) => push_value(&mut cells[at], value.get()),
                None => others.push(format!("{}:{value}", serde_json::Value::from(name))),
            })?;
            if others.is_empty() { "null".into() } else { format!("{{{}}}", others.join(",")).into() }
        } else {
            item.into()
        };
        match cells.get_mut(self.columns.len()) {
            Some(cell) => push_value(cell, &rest),
            None if rest == "null" => {}
            None => return Err(Error::internal("an item does not fit its schema, so it cannot be written as CSV")),
        }
        Ok(())
    }
}

/// Null is an empty cell, a string is its text, and anything else is its JSON.
fn push_value(cell: &mut String, json: &str) {
    match json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(text) if !text.contains('\\') => push_text(cell, text),
        Some(_) => push_text(cell, &serde_json::from_str::<String>(json).unwrap_or_else(|_| json.into())),
        None if json == "null" => {}
        None => cell.push_str(json),
    }
}

/// An apostrophe keeps a spreadsheet from running text as a formula.
fn push_text(cell: &mut String, text: &str) {
    if text.starts_with(['\t', '\r', '\n'])
        || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
    {
        cell.push('\'');
    }
    cell.push_str(text);
}
