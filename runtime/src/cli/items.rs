//! Converts the items of a stream to the bytes that are written to stdout.

use super::escape::{safe, safe_json};
use super::output::{MAX_NESTING, paragraph};
use super::parsed::ParsedCommand;
use super::readable::{ReadableList, readable};
use super::screen::Screen;
use crate::binding::CsvTable;
use crate::handler::ItemLines;
use crate::model::Error;
use crate::schema::{Exact, Json};

pub struct ItemPrinter {
    layout: Layout,
    screen: Screen,
    has_begun: bool,
}

enum Layout {
    Readable(ReadableList),
    JsonLines,
    Csv(CsvTable),
}

impl ItemPrinter {
    pub fn new(output: &Exact, parsed: &ParsedCommand, screen: Screen) -> Self {
        let layout = match parsed {
            ParsedCommand { as_json: true, .. } => Layout::JsonLines,
            ParsedCommand { as_csv: true, .. } => Layout::Csv(CsvTable::new(output, !screen.is_terminal())),
            _ => Layout::Readable(ReadableList::default()),
        };
        Self { layout, screen, has_begun: false }
    }

    /// Whether the next items decide the widths of a table's columns.
    pub fn wants_sample(&self) -> bool {
        !self.has_begun && matches!(self.layout, Layout::Readable(_))
    }

    pub fn format(&mut self, lines: &ItemLines) -> Result<Vec<u8>, Error> {
        self.has_begun = true;
        Ok(match &mut self.layout {
            Layout::JsonLines => {
                lines.iter().flat_map(|(json, _)| [safe_json(json), "\n".into()]).collect::<String>().into()
            }
            Layout::Csv(table) => {
                let mut rows = Vec::new();
                table.write(lines.iter().map(|(json, _)| json), &mut rows)?;
                if self.screen.is_terminal() { safe(&String::from_utf8_lossy(&rows)).as_bytes().into() } else { rows }
            }
            Layout::Readable(_) if lines.0.is_empty() => readable(&Json::Null, self.screen).into(),
            Layout::Readable(list) => {
                let (mut rendered, mut values) = (String::new(), Vec::new());
                for (json, text) in lines.iter() {
                    match text {
                        Some(text) => rendered += &paragraph(&text),
                        None => values.push(
                            Json::parse(json.as_bytes(), MAX_NESTING).unwrap_or_else(|_| Json::String(json.into())),
                        ),
                    }
                }
                (rendered + &list.add(&values, self.screen)).into()
            }
        })
    }

    /// What a complete stream still needs. An empty one has had no header yet.
    pub fn end(&mut self) -> Result<Vec<u8>, Error> {
        if self.has_begun { Ok(Vec::new()) } else { self.format(&ItemLines::default()) }
    }
}
