//! Formats any JSON value as readable text: an object as a record, and a list of objects as a table.

use std::mem::{replace, take};

use unicode_width::UnicodeWidthStr;

use super::escape::safe_line;
use super::screen::{BOLD, DIM, Screen};
use super::table::Table;
use crate::schema::Json;

/// If a list's objects have more distinct keys than this, they are shown as records instead of a table.
const MAX_COLUMNS: usize = 24;
/// A key that is wider than this is ignored for alignment, so that it does not push every value to the right.
const WIDEST_KEY: usize = 32;
/// A list that is wider than this gets one line for each item.
const WIDEST_INLINE_LIST: usize = 60;

pub fn readable(value: &Json, screen: Screen) -> String {
    let mut page = ReadableText { text: String::new(), screen };
    match is_empty(value) {
        true if screen.is_terminal() => page.line(0, &screen.paint(DIM, "(none)")),
        true => {}
        false => page.block(0, value),
    }
    page.text
}

/// The layout of a list whose items come in batches.
#[derive(Default)]
pub struct ReadableList {
    columns: Vec<String>,
    /// Empty unless the last batch was a table.
    widths: Vec<usize>,
    has_begun: bool,
}

impl ReadableList {
    pub fn add(&mut self, items: &[Json], screen: Screen) -> String {
        let mut page = ReadableText { text: String::new(), screen };
        if !items.is_empty() {
            page.list(0, items, self);
        }
        page.text
    }
}

struct ReadableText {
    text: String,
    screen: Screen,
}

impl ReadableText {
    fn line(&mut self, indent: usize, line: &str) {
        self.text.extend(std::iter::repeat_n(' ', if line.is_empty() { 0 } else { indent }));
        self.text.extend([line, "\n"]);
    }

    fn block(&mut self, indent: usize, value: &Json) {
        match value {
            Json::Object(members) if !members.is_empty() => self.record(indent, members),
            Json::Array(items) if !items.is_empty() => self.list(indent, items, &mut ReadableList::default()),
            Json::String(text) => text.lines().for_each(|line| self.line(indent, &safe_line(line))),
            _ => self.line(indent, &safe_line(&cell(value))),
        }
    }

    fn record(&mut self, indent: usize, members: &[(String, Json)]) {
        let rows: Vec<_> = members.iter().map(|(key, value)| (safe_line(key), inline(value), value)).collect();
        let beside = rows.iter().filter(|(_, inline, _)| inline.is_some()).map(|(key, ..)| key.width());
        let column = beside.filter(|&width| width <= WIDEST_KEY).max().unwrap_or(0);
        for (key, inline, value) in &rows {
            let label = self.screen.paint(BOLD, format_args!("{key}:"));
            match inline {
                Some(text) if text.is_empty() => self.line(indent, &label),
                Some(text) => {
                    let padding = " ".repeat(column.saturating_sub(key.width()));
                    self.line(indent, &format!("{label}{padding} {}", safe_line(text)));
                }
                None => {
                    self.line(indent, &label);
                    self.block(indent + 2, value);
                }
            }
        }
    }

    fn list(&mut self, indent: usize, items: &[Json], layout: &mut ReadableList) {
        let screen = Screen { width: self.screen.width.map(|width| width.saturating_sub(indent)), ..self.screen };
        let (widths, has_begun) = (take(&mut layout.widths), replace(&mut layout.has_begun, true));
        let table = table(items, &mut layout.columns).or_else(|| grid(items)).map(|table| table.continuing(&widths));
        if let Some(table) = table.filter(|table| table.fits(screen)) {
            layout.widths = table.widths(screen);
            return table.lines(screen).for_each(|line| self.line(indent, &line));
        }
        layout.columns.clear();
        for (index, item) in items.iter().enumerate() {
            if is_flat(item) {
                self.line(indent, &safe_line(&cell(item)));
            } else {
                if index > 0 || has_begun {
                    self.line(0, "");
                }
                self.block(indent, item);
            }
        }
    }
}

/// Builds a table, if every item is an object that fits in a row. It adds to the `columns` of earlier items.
fn table(items: &[Json], columns: &mut Vec<String>) -> Option<Table> {
    for item in items {
        if item.members().is_empty() {
            return None;
        }
        for (key, value) in item.members() {
            if !columns.contains(key) {
                columns.push(key.clone());
            }
            if columns.len() > MAX_COLUMNS || !(is_flat(value) || is_small_object(value)) {
                return None;
            }
        }
    }
    let row = |item| columns.iter().map(|key| Json::get(item, key).unwrap_or(&Json::Null)).collect();
    Some(filled(Table::new(&*columns), &items.iter().map(row).collect::<Vec<_>>()))
}

/// Builds a table without a header, if the items are lists of scalars and all have the same length.
fn grid(items: &[Json]) -> Option<Table> {
    let rows = items.iter().map(|item| match item {
        Json::Array(cells) if is_flat(item) => Some(cells.iter().collect::<Vec<_>>()),
        _ => None,
    });
    let rows: Vec<_> = rows.collect::<Option<_>>()?;
    let columns = Some(rows.first()?.len()).filter(|columns| (1..=MAX_COLUMNS).contains(columns))?;
    rows.iter().all(|row| row.len() == columns).then(|| filled(Table::headless(columns), &rows))
}

fn filled(mut table: Table, rows: &[Vec<&Json>]) -> Table {
    for index in 0..rows.first().map_or(0, Vec::len) {
        let values = || rows.iter().map(|row| row[index]).filter(|value| **value != Json::Null);
        if values().next().is_some() && values().all(|value| matches!(value, Json::Number(_))) {
            table.align_right(index);
        }
    }
    rows.iter().for_each(|row| table.push(row.iter().copied().map(cell)));
    table
}

/// The text to show beside a key, or `None` if the value needs lines of its own.
fn inline(value: &Json) -> Option<String> {
    match value {
        Json::String(text) if text.contains('\n') => None,
        Json::Array(_) if is_flat(value) => Some(cell(value)).filter(|text| text.width() <= WIDEST_INLINE_LIST),
        _ => is_flat(value).then(|| cell(value)),
    }
}

fn cell(value: &Json) -> String {
    match value {
        _ if is_empty(value) => "-".into(),
        Json::String(text) => text.clone(),
        Json::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(", "),
        Json::Object(members) => {
            members.iter().map(|(key, value)| format!("{key}={}", cell(value))).collect::<Vec<_>>().join(" ")
        }
        _ => value.to_string(),
    }
}

fn is_empty(value: &Json) -> bool {
    match value {
        Json::Array(items) => items.is_empty(),
        Json::Object(members) => members.is_empty(),
        other => *other == Json::Null,
    }
}

fn is_scalar(value: &Json) -> bool {
    !matches!(value, Json::Array(_) | Json::Object(_))
}

/// Whether the value is a scalar, a list of scalars, or empty.
fn is_flat(value: &Json) -> bool {
    is_scalar(value) || is_empty(value) || matches!(value, Json::Array(items) if items.iter().all(is_scalar))
}

fn is_small_object(value: &Json) -> bool {
    matches!(value, Json::Object(members) if members.len() <= 4 && members.iter().all(|(_, value)| is_scalar(value)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(json: &str, width: Option<usize>) -> String {
        readable(&Json::parse(json.as_bytes(), 16).unwrap(), Screen { width, colour: false })
    }

    #[test]
    fn each_shape_has_its_layout() {
        for (json, expected) in [
            ("340282366920938463463374607431768211455", "340282366920938463463374607431768211455\n"),
            ("[]", ""),
            (r#"["a", "b\nc"]"#, "a\nb\\nc\n"),
            ("[[1, 2], [3]]", "1, 2\n3\n"),
            (r#"[["a, b", 10], ["c", null], ["d", 2]]"#, "a, b  10\nc      -\nd      2\n"),
            (r#"{"id": 1, "tags": ["a", "b"], "owner": null}"#, "id:    1\ntags:  a, b\nowner: -\n"),
            (r#"{"body": "one\ntwo", "at": {"x": 1}}"#, "body:\n  one\n  two\nat:\n  x: 1\n"),
            (r#"[{"id": "a", "n": 1}, {"id": "b", "at": {"x": 1}}]"#, "ID  N  AT\na   1  -\nb   -  x=1\n"),
            (r#"{"items": [{"id": "a"}], "total": 9}"#, "items:\n  ID\n  a\ntotal: 9\n"),
            (r#"[{"in": [{"a": 1}]}, {"in": []}]"#, "in:\n  A\n  1\n\nin: -\n"),
            (r#"{"\u001b": "\u001b"}"#, "\\u001b: \\u001b\n"),
        ] {
            assert_eq!(shown(json, None), expected, "{json}");
        }
    }

    #[test]
    fn rows_too_wide_for_the_terminal_become_records() {
        let rows = r#"[{"first": "aaaaaaaaaaaa", "second": "bbbbbbbbbbbb"}]"#;
        assert_eq!(shown(rows, Some(26)), "FIRST         SECOND\naaaaaaaaaaaa  bbbbbbbbbbbb\n");
        assert_eq!(shown(rows, Some(25)), "first:  aaaaaaaaaaaa\nsecond: bbbbbbbbbbbb\n");
    }
}
