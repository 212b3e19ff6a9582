//! Formats the items of a stream while they come.

use std::time::Duration;

use super::escape::{safe, safe_json};
use super::reply::{MAX_NESTING, paragraph};

use super::readable::{ReadableList, readable};
use super::screen::Screen;
use crate::binding::CsvTable;
use crate::handler::{ItemLines, ItemSource};
use crate::model::Error;
use crate::schema::Json;

/// How long a table waits for more rows before it chooses the widths of its columns.
const SAMPLE_TIME: Duration = Duration::from_millis(30);

pub struct ItemPrinter {
    layout: Layout,
    screen: Screen,
    has_begun: bool,
}

pub enum Layout {
    Readable(ReadableList),
    JsonLines,
    Csv(CsvTable),
}

impl Layout {
    pub fn readable() -> Self {
        Self::Readable(ReadableList::default())
    }
}

impl ItemPrinter {
    pub fn new(layout: Layout, screen: Screen) -> Self {
        Self { layout, screen, has_begun: false }
    }

    /// Waits for the next items. The first ones decide the widths of a table's columns, so it waits for a few more.
    pub async fn next_of(&self, items: &mut impl ItemSource) -> Result<Option<ItemLines>, Error> {
        let Some(mut lines) = items.next().await? else { return Ok(None) };
        if !self.has_begun && matches!(self.layout, Layout::Readable(_)) {
            tokio::time::sleep(SAMPLE_TIME).await;
            lines.0.extend(items.queued().0);
        }
        Ok(Some(lines))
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
