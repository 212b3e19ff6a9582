//! A JSON tree that loses nothing: numbers keep their digits, and an object keeps duplicate keys.
//!
//! It is for cases, flags and output. A message from a client is read in place, as a [`Document`].

use std::fmt::{self, Write};

use serde_json::Value;

use super::Types;
use super::document::{Document, Node, UNTYPED};
use super::rewrite::quoted;
use crate::model::Error;

#[derive(Clone, Debug, PartialEq)]
pub enum Json {
    Null,
    Bool(bool),
    Number(String),
    String(String),
    /// Text from a path, a query string or a flag. The schema decides its type.
    Text(String),
    Array(Vec<Json>),
    Object(Vec<(String, Json)>),
}

impl Json {
    /// Reads JSON text whose objects and arrays nest at most `max_depth` deep.
    pub fn parse(bytes: &[u8], max_depth: usize) -> Result<Self, Error> {
        Document::parse(bytes, max_depth).map(|document| Self::of(document.root()))
    }

    pub(super) fn of(value: Node) -> Self {
        match value.types() {
            Types::NULL => Self::Null,
            Types::BOOLEAN => Self::Bool(value.literal() == "true"),
            Types::STRING => Self::String(value.name().into()),
            Types::ARRAY => Self::Array(value.items().map(Self::of).collect()),
            Types::OBJECT => Self::Object(value.members().map(|(k, v)| (k.name().into(), Self::of(v))).collect()),
            _ => Self::Number(value.literal().into()),
        }
    }

    pub(super) fn document(&self) -> Document<'static> {
        let mut text = fmt::from_fn(|f| self.write(UNTYPED, f)).to_string();
        text.shrink_to_fit();
        Document::well_formed(text)
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) | Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn members(&self) -> &[(String, Self)] {
        if let Self::Object(members) = self { members } else { &[] }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.members().iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// Equality as JSON Schema defines it.
    pub fn equals(&self, other: &Value) -> bool {
        self.document().root().is_among([other])
    }

    /// Writes `mark` before each [`Self::Text`].
    fn write(&self, mark: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = |index| if index > 0 { "," } else { "" };
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Number(literal) => f.write_str(literal),
            Self::String(text) => f.write_str(&quoted(text)),
            Self::Text(text) => write!(f, "{mark}{}", quoted(text)),
            Self::Array(items) => {
                f.write_char('[')?;
                for (index, item) in items.iter().enumerate() {
                    f.write_str(comma(index))?;
                    item.write(mark, f)?;
                }
                f.write_char(']')
            }
            Self::Object(members) => {
                f.write_char('{')?;
                for (index, (key, value)) in members.iter().enumerate() {
                    write!(f, "{}{}:", comma(index), quoted(key))?;
                    value.write(mark, f)?;
                }
                f.write_char('}')
            }
        }
    }
}

/// Compact JSON text.
impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write("", f)
    }
}
