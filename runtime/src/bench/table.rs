//! A table for a terminal, or in Markdown.

use crate::text::{Screen, Table};

pub struct ReportTable {
    /// Each column's heading, and whether the column holds numbers, which are right-aligned.
    columns: Vec<(&'static str, bool)>,
    rows: Vec<Vec<String>>,
}

impl ReportTable {
    pub fn new(columns: Vec<(&'static str, bool)>, rows: impl Iterator<Item = Vec<String>>) -> Self {
        Self { columns, rows: rows.collect() }
    }

    pub fn render(&self, markdown: bool) -> String {
        if markdown { self.markdown() } else { self.plain() }
    }

    fn plain(&self) -> String {
        let mut table = Table::new(self.columns.iter().map(|(heading, _)| heading));
        (0..self.columns.len()).filter(|&at| self.columns[at].1).for_each(|at| table.align_right(at));
        self.rows.iter().for_each(|cells| table.push(cells));
        table.lines(Screen::default()).map(|line| line + "\n").collect()
    }

    fn markdown(&self) -> String {
        let headings: Vec<_> = self.columns.iter().map(|(heading, _)| heading.to_string()).collect();
        let line = |cells: &[String]| {
            format!("| {} |\n", cells.iter().map(|cell| escape_markdown(cell)).collect::<Vec<_>>().join(" | "))
        };
        let rule: String = self.columns.iter().map(|(_, is_figure)| if *is_figure { "|--:" } else { "|---" }).collect();
        line(&headings) + &rule + "|\n" + &self.rows.iter().map(|cells| line(cells)).collect::<String>()
    }
}

/// Escapes a cell for Markdown. Case names and waiver reasons come from the app, and may contain any character.
fn escape_markdown(cell: &str) -> String {
    let escape = |character: char| match character {
        '\\' | '|' | '`' | '*' | '_' | '~' | '[' | ']' | '<' | '>' | '&' | '$' => format!("\\{character}"),
        _ if character.is_control() => " ".into(),
        _ => character.into(),
    };
    cell.chars().map(escape).collect()
}
