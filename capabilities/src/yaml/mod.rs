//! YAML as people write it: read with positions, and edited without disturbing the rest.

mod decode;
mod edit;
mod emit;
mod parse;
#[cfg(test)]
mod tests;

pub(crate) use decode::decode;
pub(crate) use edit::Editor;
pub(crate) use emit::document;
pub(crate) use parse::{Node, parse};

/// What is wrong with a file, and where.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Fault {
    pub line: usize,
    pub cause: String,
}

impl Fault {
    pub fn new(line: usize, cause: impl Into<String>) -> Self {
        Self { line, cause: cause.into() }
    }
}
