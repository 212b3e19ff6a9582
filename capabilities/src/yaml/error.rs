//! The error for a record that cannot be read or edited.

use std::fmt;

/// An error in a record's file, with its line number.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct RecordError {
    pub line: usize,
    pub cause: String,
}

impl RecordError {
    pub fn new(line: usize, cause: impl Into<String>) -> Self {
        Self { line, cause: cause.into() }
    }
}

impl fmt::Display for RecordError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.cause)
    }
}

impl std::error::Error for RecordError {}
