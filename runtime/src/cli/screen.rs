//! Writes to stdout and stderr, which may be terminals, pipes or files.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use clap::builder::styling::{AnsiColor, Style};

use super::escape::{safe, safe_json};
use crate::model::Error;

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

/// Writes to stdout. It is not an error if the reader has closed the pipe, as `head` does.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<(), Error> {
    try_print(bytes).map(drop)
}

/// Like [`print()`], but returns whether the pipe is still open.
pub fn try_print(bytes: impl AsRef<[u8]>) -> Result<bool, Error> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()) {
        Ok(()) => Ok(true),
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        Err(cause) => Err(unprintable(cause)),
    }
}

pub fn unprintable(cause: io::Error) -> Error {
    Error::internal(format!("cannot write to stdout: {cause}"))
}

/// Writes to stderr. A failure is ignored, because there is nowhere to report it.
pub fn write_stderr(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Prints a failure to stderr, as a sentence or as JSON.
pub fn report(error: &Error, as_json: bool) {
    match serde_json::to_string(error) {
        Ok(json) if as_json => write_stderr(&format!("{}\n", safe_json(&json))),
        _ => write_stderr(&format!("{} {}\n", Screen::stderr().paint(RED, "error:"), safe(error.message()))),
    }
}
