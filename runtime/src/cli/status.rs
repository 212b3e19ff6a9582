//! Shows a handler's progress and log messages on stderr.

use std::convert::identity;
use std::fmt::Display;
use std::io::{self, IsTerminal};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use clap::builder::styling::AnsiColor;
use tracing::Level;
use unicode_width::UnicodeWidthStr;

use super::streams::write_stderr;
use crate::handler::{Observer, Progress};
use crate::text::{DIM, RED, Screen, cut, safe, safe_json, safe_line};

const FRAME: Duration = Duration::from_millis(50);
const BAR: usize = 24;

pub struct Status {
    screen: Screen,
    as_json: bool,
    line: Mutex<StatusLine>,
}

/// The last line of the terminal.
#[derive(Default)]
struct StatusLine {
    text: String,
    drawn_at: Option<Instant>,
    /// Set when the call ends, so that a handler that is still running cannot draw over later output.
    finished: bool,
}

impl Status {
    pub fn new(as_json: bool) -> Self {
        Self { screen: Screen::stderr(), as_json, line: Mutex::default() }
    }

    /// Reacts to the first Ctrl-C.
    pub fn interrupted(&self, awaits_end: bool) {
        if self.screen.is_terminal() && self.line().text.is_empty() {
            write_stderr("\r  \r");
        }
        if awaits_end {
            self.log(
                Level::WARN,
                "the command has been signalled to cancel, and runs to its own end; press Ctrl-C again to cut it off",
            );
        }
    }

    /// Prints a line above the bar.
    fn say(&self, text: &str) {
        let line = self.line();
        write_stderr(&format!("{}{text}\n{}", line.eraser(), line.text));
    }

    /// Shows how much of a file has been read or written.
    pub fn transferred(&self, done: u64, size: Option<u64>, name: &str) {
        self.draw(Some(done) == size, || bar(done, size, name, ByteSize));
    }

    /// Takes the bar away while `print` writes to stdout, if that is a terminal too.
    pub fn hidden_during<T>(&self, print: impl FnOnce() -> T) -> T {
        if !io::stdout().is_terminal() {
            return print();
        }
        let line = self.line();
        write_stderr(&line.eraser());
        let printed = print();
        write_stderr(&line.text);
        printed
    }

    fn draw(&self, is_last: bool, text: impl FnOnce() -> String) {
        let Some(width) = self.screen.width else { return };
        let mut line = self.line();
        if line.finished || line.drawn_at.is_some_and(|at| at.elapsed() < FRAME && !is_last) {
            return;
        }
        let text = cut(&text(), width.saturating_sub(3)).into_owned();
        write_stderr(&format!("{}{text}", line.eraser()));
        (line.text, line.drawn_at) = (text, Some(Instant::now()));
    }

    /// Erases the progress bar, and prevents it from being drawn again.
    pub fn close(&self) {
        let mut line = self.line();
        write_stderr(&line.eraser());
        *line = StatusLine { finished: true, ..StatusLine::default() };
    }

    fn line(&self) -> MutexGuard<'_, StatusLine> {
        self.line.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl StatusLine {
    /// Text that erases the line. Spaces work on every terminal, and two extra ones cover an echoed `^C`.
    fn eraser(&self) -> String {
        if self.text.is_empty() { String::new() } else { format!("\r{}\r", " ".repeat(self.text.width() + 2)) }
    }
}

impl Observer for Status {
    fn progress(&self, Progress { done, total, message }: Progress) {
        self.draw(Some(done) == total, || bar(done, total, &message, identity));
    }

    fn log(&self, level: Level, message: &str) {
        let (style, word) = match level {
            Level::ERROR => (RED, "error"),
            Level::WARN => (AnsiColor::Yellow.on_default().bold(), "warning"),
            Level::INFO => (DIM, "info"),
            _ => return,
        };
        match self.as_json {
            true => self.say(&safe_json(&serde_json::json!({ "level": word, "message": message }).to_string())),
            false => self.say(&format!("{} {}", self.screen.paint(style, format_args!("{word}:")), safe(message))),
        }
    }
}

/// `unit` formats an amount.
fn bar<T: Display>(done: u64, total: Option<u64>, message: &str, unit: fn(u64) -> T) -> String {
    let Some(total) = total.filter(|&total| total > 0) else {
        return format!("[{}] {}", unit(done), safe_line(message));
    };
    let filled = (u128::from(done.min(total)) * BAR as u128 / u128::from(total)) as usize;
    format!("[{:<BAR$}] {}/{} {}", "=".repeat(filled), unit(done), unit(total), safe_line(message))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bar_holds_any_numbers() {
        for (done, total, expected) in [
            (1, Some(4), "[======                  ] 1/4 a\\nb"),
            (9, Some(4), "[========================] 9/4 a\\nb"),
            (3, Some(0), "[3] a\\nb"),
            (u64::MAX, None, "[18446744073709551615] a\\nb"),
        ] {
            assert_eq!(bar(done, total, "a\nb", identity), expected);
        }
    }
}
