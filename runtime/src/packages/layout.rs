//! Lays out source code as its formatters do.

pub const WIDTH: usize = 120;

/// Indents each line that is not empty.
pub fn indented(text: &str, step: &str) -> String {
    let line = |line: &str| if line == "\n" { line.into() } else { format!("{step}{line}") };
    text.split_inclusive('\n').map(line).collect()
}

/// Where a piece of code will stand.
#[derive(Clone, Copy)]
pub struct Margin {
    /// One level of indentation.
    pub step: &'static str,
    pub depth: usize,
    pub width: usize,
}

impl Margin {
    /// For an example, which stands in a column of a page.
    pub const fn narrow(self) -> Self {
        Self { width: 64, ..self }
    }

    pub const fn deeper(self, levels: usize) -> Self {
        Self { depth: self.depth + levels, ..self }
    }

    pub fn fits(self, line: &str) -> bool {
        !line.contains('\n') && self.step.len() * self.depth + line.chars().count() <= self.width
    }

    /// Puts the items on one line if they fit, and else each on its own.
    pub fn list(self, open: &str, items: &[String], close: &str) -> String {
        let line = format!("{open}{}{close}", items.join(", "));
        if self.fits(&line) || items.is_empty() {
            return line;
        }
        let lines: String = items.iter().map(|item| format!("{item},\n")).collect();
        format!("{}\n{}{}", open.trim_end(), indented(&lines, self.step), close.trim_start())
    }
}
