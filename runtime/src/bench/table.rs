//! A table for a terminal, or in Markdown.

use std::fmt::Write;

pub struct Table {
    /// Each column's heading, and whether it holds figures, which stand to the right.
    columns: Vec<(&'static str, bool)>,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(columns: Vec<(&'static str, bool)>, rows: impl Iterator<Item = Vec<String>>) -> Self {
        Self { columns, rows: rows.collect() }
    }

    pub fn render(&self, markdown: bool) -> String {
        let headings: Vec<_> = self.columns.iter().map(|(heading, _)| heading.to_string()).collect();
        if markdown { self.markdown(&headings) } else { self.plain(&headings) }
    }

    fn plain(&self, headings: &Vec<String>) -> String {
        let lines = || [headings].into_iter().chain(&self.rows);
        let width = |at: usize| lines().map(|cells| cells[at].chars().count()).max().unwrap_or(0);
        let widths: Vec<_> = (0..self.columns.len()).map(width).collect();
        let line = |cells: &Vec<String>| {
            let mut line = String::new();
            for ((cell, &width), (_, is_figure)) in cells.iter().zip(&widths).zip(&self.columns) {
                let _infallible =
                    if *is_figure { write!(line, "{cell:>width$}  ") } else { write!(line, "{cell:<width$}  ") };
            }
            line.trim_end().to_owned() + "\n"
        };
        lines().map(line).collect()
    }

    fn markdown(&self, headings: &[String]) -> String {
        let line = |cells: &[String]| {
            format!("| {} |\n", cells.iter().map(|cell| inert(cell)).collect::<Vec<_>>().join(" | "))
        };
        let rule: String = self.columns.iter().map(|(_, is_figure)| if *is_figure { "|--:" } else { "|---" }).collect();
        line(headings) + &rule + "|\n" + &self.rows.iter().map(|cells| line(cells)).collect::<String>()
    }
}

/// The names of cases and the reasons of waivers are the app's own text.
fn inert(cell: &str) -> String {
    let escape = |character: char| match character {
        '\\' | '|' | '`' | '*' | '_' | '~' | '[' | ']' | '<' | '>' | '&' | '$' => format!("\\{character}"),
        _ if character.is_control() => " ".into(),
        _ => character.into(),
    };
    cell.chars().map(escape).collect()
}
