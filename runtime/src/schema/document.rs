//! JSON text that is read in place. A tree of the same values could take a hundred times the memory.

use std::borrow::Cow;

use foldhash::HashMap;
use serde_json::Value;

use super::number::Number;
use super::{Types, syntax};
use crate::model::Error;

/// Stands before a string that came from a path, a query string or a flag, and whose type the schema decides. It is
/// not JSON, so no caller can send it.
pub const UNTYPED: &str = "~";

/// A value's end is stored only if finding it would take this many steps. So the index is smaller than the text, and
/// skipping any value takes constant time.
const STEPS_WORTH_INDEXING: usize = 64;

/// One part of the path to a value.
pub enum Step<'a> {
    Key(Cow<'a, str>),
    Index(usize),
}

/// Where a value or a key starts in its document.
pub type Address = usize;

pub struct Document<'a> {
    text: Cow<'a, str>,
    ends: HashMap<Address, usize>,
}

/// A value or a key in a [`Document`].
#[derive(Clone, Copy)]
pub struct Node<'a> {
    document: &'a Document<'a>,
    pub address: Address,
    end: usize,
}

impl<'a> Document<'a> {
    /// Reads JSON text whose objects and arrays nest at most `max_depth` deep.
    pub fn parse(bytes: &'a [u8], max_depth: usize) -> Result<Self, Error> {
        syntax::checked(bytes, max_depth).map(Self::well_formed)
    }

    /// Reads text that is known to be JSON, apart from any [`UNTYPED`] marks.
    pub fn well_formed(text: impl Into<Cow<'a, str>>) -> Self {
        let text = text.into();
        Self { ends: index(text.as_bytes()), text }
    }

    /// The length of the value with which a text begins.
    pub fn length_of_first(text: &'a str) -> usize {
        Self { text: text.into(), ends: HashMap::default() }.end_of(0)
    }

    pub fn root(&self) -> Node<'_> {
        self.node_at(self.text.len() - self.text.trim_ascii_start().len())
    }

    fn node_at(&self, address: Address) -> Node<'_> {
        Node { document: self, address, end: self.end_of(address) }
    }

    fn end_of(&self, start: Address) -> usize {
        let (text, mut at, mut depth) = (self.text.as_bytes(), start, 0);
        if self.text[start..].starts_with(UNTYPED) {
            at += UNTYPED.len();
        }
        loop {
            (at, depth) = match text[at] {
                b'[' | b'{' | b'"' if let Some(&end) = self.ends.get(&at) => (end, depth),
                b'[' | b'{' => (at + 1, depth + 1),
                b']' | b'}' => (at + 1, depth - 1),
                b'"' => (end_of_string(text, at), depth),
                _ if depth > 0 => (at + 1, depth),
                _ => (at + text[at..].iter().take_while(|byte| !b",]} \t\r\n".contains(byte)).count(), depth),
            };
            if depth == 0 {
                return at;
            }
        }
    }
}

fn index(text: &[u8]) -> HashMap<Address, usize> {
    // `steps` counts the bytes so far, with each indexed value counted as one.
    let (mut ends, mut open, mut at, mut steps) = (HashMap::default(), Vec::new(), 0, 0);
    while let Some(&byte) = text.get(at) {
        let here = (at, steps);
        let length = if byte == b'"' { end_of_string(text, at) - at } else { 1 };
        (at, steps) = (at + length, steps + length);
        let ended = match byte {
            b'"' => Some(here),
            b']' | b'}' => open.pop(),
            _ => None,
        };
        open.extend(matches!(byte, b'[' | b'{').then_some(here));
        if let Some((start, steps_before)) = ended.filter(|(_, before)| steps - before >= STEPS_WORTH_INDEXING) {
            ends.insert(start, at);
            steps = steps_before + 1;
        }
    }
    ends
}

/// The position after the string that starts at `start`.
pub fn end_of_string(text: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while let Some(found) = memchr::memchr2(b'"', b'\\', &text[at..]) {
        at += found + 1;
        if text[at - 1] == b'"' {
            break;
        }
        at += 1;
    }
    at
}

impl<'a> Node<'a> {
    /// The text as it was written.
    pub fn literal(self) -> &'a str {
        &self.document.text[self.address..self.end]
    }

    pub fn types(self) -> Types {
        match self.literal().as_bytes()[0] {
            b'n' => Types::NULL,
            b't' | b'f' => Types::BOOLEAN,
            b'[' => Types::ARRAY,
            b'{' => Types::OBJECT,
            b'-' | b'0'..=b'9' if Number::parse(self.literal()).is_integer() => Types::INTEGER,
            b'-' | b'0'..=b'9' => Types::FRACTION,
            _ => Types::STRING,
        }
    }

    pub fn is_untyped(self) -> bool {
        self.literal().starts_with(UNTYPED)
    }

    pub fn is_container(self) -> bool {
        self.literal().starts_with(['[', '{'])
    }

    pub fn as_str(self) -> Option<Cow<'a, str>> {
        let literal = self.literal().trim_start_matches(UNTYPED);
        match literal.strip_prefix('"')?.strip_suffix('"')? {
            escaped if escaped.contains('\\') => serde_json::from_str(literal).ok().map(Cow::Owned),
            plain => Some(plain.into()),
        }
    }

    /// The text of a node that is a key.
    pub fn name(self) -> Cow<'a, str> {
        self.as_str().unwrap_or_default()
    }

    /// An array's items. Other values have none.
    pub fn items(self) -> impl Iterator<Item = Self> {
        self.children('[')
    }

    /// An object's keys and values, including duplicates. Other values have none.
    pub fn members(self) -> impl Iterator<Item = (Self, Self)> {
        let mut children = self.children('{');
        std::iter::from_fn(move || Some((children.next()?, children.next()?)))
    }

    fn children(self, bracket: char) -> impl Iterator<Item = Self> {
        let (text, last) = (self.document.text.as_bytes(), self.end - 1);
        let mut at = if self.literal().starts_with(bracket) { self.address + 1 } else { last };
        std::iter::from_fn(move || {
            at += text[at..last].iter().position(|byte| !b",: \t\r\n".contains(byte))?;
            let child = self.document.node_at(at);
            at = child.end;
            Some(child)
        })
    }

    /// Another node of the same document.
    pub fn sibling(self, address: Address) -> Self {
        self.document.node_at(address)
    }

    /// The path from this value to a value or key inside it.
    pub fn steps_to(self, address: Address) -> Vec<Step<'a>> {
        self.descend(address).map(|(step, _)| step).collect()
    }

    /// The object or array inside this value that directly holds a value or key.
    pub fn parent_of(self, address: Address) -> Option<Self> {
        self.descend(address).last().map(|(_, parent)| parent)
    }

    fn descend(mut self, address: Address) -> impl Iterator<Item = (Step<'a>, Self)> {
        std::iter::from_fn(move || {
            let parent = Some(self).filter(|it| it.address < address)?;
            let items = parent.items().enumerate().map(|(index, item)| (Step::Index(index), item));
            let members = parent.members().map(|(key, value)| (Step::Key(key.name()), value));
            let step;
            (step, self) = items.chain(members).find(|(_, child)| address < child.end)?;
            Some((step, parent))
        })
    }

    /// This key, with its value.
    pub fn member(self) -> (Self, Self) {
        let rest = self.document.text[self.end..].trim_start_matches([':', ' ', '\t', '\r', '\n']);
        (self, self.sibling(self.document.text.len() - rest.len()))
    }

    pub fn get(self, name: &str) -> Option<Self> {
        self.members().find(|(key, _)| key.name() == name).map(|(_, value)| value)
    }

    /// Whether the value equals one of `others`, as JSON Schema defines equality.
    pub fn is_among<'v>(self, others: impl IntoIterator<Item = &'v Value>) -> bool {
        let (types, text) = (self.types(), self.as_str());
        others.into_iter().any(|other| match (types, other) {
            (Types::NULL, Value::Null) => true,
            (Types::BOOLEAN, Value::Bool(other)) => (self.literal() == "true") == *other,
            (Types::INTEGER | Types::FRACTION, _) => Number::of(other) == Some(Number::parse(self.literal())),
            (Types::STRING, Value::String(other)) => text.as_deref() == Some(other),
            (Types::ARRAY, Value::Array(other)) => {
                self.items().count() == other.len() && self.items().zip(other).all(|(a, b)| a.is_among([b]))
            }
            (Types::OBJECT, Value::Object(other)) => {
                self.members().count() == other.len()
                    && self.members().all(|(key, value)| value.is_among(other.get(&*key.name())))
            }
            _ => false,
        })
    }
}
