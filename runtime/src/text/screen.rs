//! What text is written to: a terminal, a pipe or a file.

use std::fmt::Display;
use std::io::{self, IsTerminal};

use clap::builder::styling::{AnsiColor, Style};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default().bold();

/// Describes what a stream is connected to. The default is a pipe or a file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Screen {
    /// The width in columns, or `None` if this is not a terminal.
    pub width: Option<usize>,
    pub colour: bool,
}

impl Screen {
    pub fn stdout() -> Self {
        Self::of(io::stdout().is_terminal(), || terminal_size::terminal_size_of(io::stdout()))
    }

    pub fn stderr() -> Self {
        Self::of(io::stderr().is_terminal(), || terminal_size::terminal_size_of(io::stderr()))
    }

    fn of<Height>(is_terminal: bool, size: impl FnOnce() -> Option<(terminal_size::Width, Height)>) -> Self {
        let understands =
            || anstyle_query::windows::enable_ansi_colors().unwrap_or_else(anstyle_query::term_supports_color);
        Self {
            width: is_terminal.then(|| size().map_or(80, |(width, _)| width.0.into())),
            colour: is_terminal && !anstyle_query::no_color() && understands(),
        }
    }

    pub fn is_terminal(self) -> bool {
        self.width.is_some()
    }

    pub fn paint(self, style: Style, text: impl Display) -> String {
        if self.colour { format!("{style}{text}{style:#}") } else { text.to_string() }
    }
}
