//! Writes to stdout and stderr, whether a person or a program is reading.

use std::borrow::Cow;
use std::fmt::{Display, Write as _};
use std::io::{self, IsTerminal, Write};

use clap::builder::styling::{AnsiColor, Style};

use crate::model::Error;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default().bold();

/// What is at the other end of a stream. The default is a pipe or a file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Screen {
    /// In columns. Only a terminal has one.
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

/// Writes to stdout. A reader that has seen enough and gone, as `head` does, is no failure.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<(), Error> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::internal(format!("cannot write to stdout: {cause}")))
        }
        _ => Ok(()),
    }
}

/// Writes to stderr. If that fails, there is nowhere left to say so.
pub fn tell(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Prints a failure to stderr, as a sentence or as JSON.
pub fn report(error: &Error, as_json: bool) {
    match serde_json::to_string(error) {
        Ok(json) if as_json => tell(&format!("{}\n", safe_json(&json))),
        _ => tell(&format!("{} {}\n", Screen::stderr().paint(RED, "error:"), safe(error.message()))),
    }
}

/// Whether a terminal would obey a character in place of showing it. The ranges reverse the order of text.
fn is_command(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text with its tabs and line ends as they are, and all other control characters spelt out.
pub fn safe(text: &str) -> Cow<'_, str> {
    escape(text, |c, rest| c == '\n' || c == '\t' || (c == '\r' && rest.starts_with('\n')))
}

/// Text that stays on one line.
pub fn safe_line(text: &str) -> Cow<'_, str> {
    escape(text, |_, _| false)
}

/// The same JSON. JSON allows some control characters raw inside a string, and its own escapes fit there.
pub fn safe_json(json: &str) -> Cow<'_, str> {
    escape(json, |c, _| c.is_ascii_whitespace())
}

fn escape(text: &str, keeps: fn(char, &str) -> bool) -> Cow<'_, str> {
    if !text.contains(is_command) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        match c {
            _ if !is_command(c) || keeps(c, &text[at + c.len_utf8()..]) => escaped.push(c),
            '\n' | '\r' | '\t' => escaped.extend(c.escape_default()),
            _ => drop(write!(escaped, "\\u{:04x}", u32::from(c))),
        }
    }
    escaped.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelt_out() {
        let text = "a\x1b[2J\tb\r\nc\rd\u{9b}\u{202e}é";
        assert_eq!(safe(text), "a\\u001b[2J\tb\r\nc\\rd\\u009b\\u202eé");
        assert_eq!(safe_line(text), "a\\u001b[2J\\tb\\r\\nc\\rd\\u009b\\u202eé");
    }

    #[test]
    fn escaped_json_holds_the_same_value() {
        let text = "\x1b\x7f\u{9b}\u{2066}\\";
        let json = serde_json::to_string(text).unwrap();
        assert!(!safe_json(&json).contains(is_command));
        assert_eq!(serde_json::from_str::<String>(&safe_json(&json)).unwrap(), text);
    }
}
