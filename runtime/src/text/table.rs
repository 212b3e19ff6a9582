//! Lays out rows in columns that fit the terminal.

use std::borrow::Cow;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::escape::safe_line;
use super::screen::{BOLD, Screen};

const GAP: usize = 2;
/// A column is never truncated to less than this width, because it would be unreadable.
const MIN_COLUMN_WIDTH: usize = 12;
/// Limits the padding in a pipe. Cells are not truncated there, so one long cell would otherwise widen every row.
const WIDEST_PADDING: usize = 60;

pub struct Table {
    /// The header, if there is one, followed by the other rows.
    rows: Vec<Vec<String>>,
    has_header: bool,
    /// For each column, whether it is right-aligned, as numbers are.
    right: Vec<bool>,
    /// The widths of the table that this one continues.
    earlier_widths: Vec<usize>,
}

impl Table {
    pub fn new(header: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let header: Vec<_> = header.into_iter().map(|name| safe_line(&name.as_ref().to_uppercase()).into()).collect();
        Self { right: vec![false; header.len()], rows: vec![header], has_header: true, earlier_widths: Vec::new() }
    }

    pub fn headless(columns: usize) -> Self {
        Self { right: vec![false; columns], rows: Vec::new(), has_header: false, earlier_widths: Vec::new() }
    }

    /// Continues a table that has been printed with these widths, unless that had other columns.
    pub fn continuing(mut self, widths: &[usize]) -> Self {
        if widths.len() == self.right.len() {
            self.rows.drain(..usize::from(std::mem::take(&mut self.has_header)));
            self.earlier_widths = widths.into();
        }
        self
    }

    pub fn align_right(&mut self, column: usize) {
        self.right[column] = true;
    }

    /// Adds a row, with a cell for each column.
    pub fn push(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        self.rows.push(cells.into_iter().map(|cell| safe_line(cell.as_ref()).into()).collect());
    }

    /// Whether the table fits on the screen once its long cells are truncated.
    pub fn fits(&self, screen: Screen) -> bool {
        screen.width.is_none_or(|width| span(self.widths(screen)) <= width)
    }

    pub fn lines(&self, screen: Screen) -> impl Iterator<Item = String> {
        let widths = self.widths(screen);
        self.rows.iter().enumerate().map(move |(index, row)| {
            let mut line = String::new();
            for ((cell, &width), &right) in row.iter().zip(&widths).zip(&self.right) {
                let cell = if screen.is_terminal() { cut(cell, width) } else { cell.into() };
                let padding = " ".repeat(width.saturating_sub(cell.width()));
                line.extend(if right { [&*padding, &cell] } else { [&*cell, &padding] });
                line.extend([' '; GAP]);
            }
            line.truncate(line.trim_end_matches(' ').len());
            if index == 0 && self.has_header { screen.paint(BOLD, line) } else { line }
        })
    }

    /// The width of each column. The widest columns shrink first, and columns of numbers never shrink.
    pub fn widths(&self, screen: Screen) -> Vec<usize> {
        let needed = |column: usize| {
            let earlier = self.earlier_widths.get(column).copied().unwrap_or(0);
            self.rows.iter().map(|row| row[column].width()).fold(earlier, usize::max)
        };
        let needed: Vec<_> = (0..self.right.len()).map(needed).collect();
        let capped =
            |cap: usize| needed.iter().zip(&self.right).map(move |(&n, &right)| if right { n } else { n.min(cap) });
        let cap = screen.width.map_or(WIDEST_PADDING, |width| {
            (MIN_COLUMN_WIDTH..=width).rev().find(|&cap| span(capped(cap)) <= width).unwrap_or(MIN_COLUMN_WIDTH)
        });
        capped(cap).collect()
    }
}

fn span(widths: impl IntoIterator<Item = usize>) -> usize {
    widths.into_iter().map(|width| width + GAP).sum::<usize>().saturating_sub(GAP)
}

/// Truncates text to `width` columns. Truncated text ends with an ellipsis.
pub fn cut(text: &str, width: usize) -> Cow<'_, str> {
    if text.width() <= width {
        return text.into();
    }
    let mut used = 0;
    let mut start: String = text
        .chars()
        .take_while(|c| {
            used += c.width().unwrap_or(0);
            used < width
        })
        .collect();
    // A sequence can be wider than the sum of its characters, for example with an emoji variation selector.
    while start.width() >= width && start.pop().is_some() {}
    (start + "…").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(width: Option<usize>) -> Vec<String> {
        let mut table = Table::new(["id", "title", "size"]);
        table.align_right(2);
        table.push(["a", "日本語のタイトルはとても長いのです", "7"]);
        table.push(["bb", "two\nlines", "12345"]);
        table.lines(Screen { width, colour: false }).collect()
    }

    #[test]
    fn the_widest_column_is_cut_to_fit_a_terminal() {
        let expected = ["ID  TITLE            SIZE", "a   日本語のタイ…       7", "bb  two\\nlines      12345"];
        assert_eq!(sample(Some(25)), expected);
    }

    #[test]
    fn nothing_is_cut_in_a_pipe() {
        assert_eq!(sample(None)[1], "a   日本語のタイトルはとても長いのです      7");
    }
}
