//! Writes a document out again as compact JSON, with edits or in a normal form.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::Types;
use super::document::{Address, Document, Node, UNTYPED};
use super::number::Number;

/// As the edit of a key, this removes the whole member.
pub const REMOVED: &str = "";
/// As the edit of a number, this writes it as plain digits.
pub const AS_DIGITS: &str = "#";

/// The JSON texts that replace some of a document's values and keys.
///
/// An input can need an edit for every three bytes, so an edit is two offsets and no allocation of its own.
#[derive(Default)]
pub struct Edits {
    /// An address, and the offset of its text in `texts`.
    list: Vec<(u32, u32)>,
    /// One text per line.
    texts: String,
    /// Whether an edit was lost, because an offset passed 4 GiB.
    pub has_overflowed: bool,
}

impl Edits {
    /// `text` is compact JSON, so it has no line break. A later edit of an address wins.
    pub fn add(&mut self, address: Address, text: &str) {
        let last = self.list.last().map(|&(_, offset)| offset as usize);
        let repeated = last.filter(|&last| self.texts[last..].strip_suffix('\n') == Some(text));
        match (address.try_into(), repeated.unwrap_or(self.texts.len()).try_into()) {
            (Ok(address), Ok(offset)) => push_sparingly(&mut self.list, (address, offset)),
            _ => self.has_overflowed = true,
        }
        if repeated.is_none() {
            append_sparingly(&mut self.texts, text);
            append_sparingly(&mut self.texts, "\n");
        }
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// Returns a function that finds an address's edit, among all but the first `skipped` edits.
    pub fn after<'a>(&'a mut self, skipped: usize) -> impl Fn(Address) -> Option<&'a str> {
        self.list[skipped..].sort_unstable();
        let (list, texts) = (&self.list[skipped..], &self.texts);
        move |address| {
            let &(found, offset) = list[..list.partition_point(|edit| edit.0 as usize <= address)].last()?;
            (found as usize == address).then(|| texts[offset as usize..].lines().next())?
        }
    }

    pub fn all<'a>(&'a mut self) -> impl Fn(Address) -> Option<&'a str> {
        self.list.shrink_to_fit();
        self.texts.shrink_to_fit();
        self.after(0)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Keeps the order of members and the digits of numbers.
    Plain,
    /// Also keeps the [`UNTYPED`] marks, for text that will be checked again.
    Marked,
    /// Sorts members by a hash of their keys.
    Sorted,
    /// Sorts members and respells numbers, so that equal values have equal text.
    Canonical,
}

/// Finds the edit of an address.
pub type Edit<'f, 't> = &'f dyn Fn(Address) -> Option<&'t str>;

pub fn unedited<'a>(_: Address) -> Option<&'a str> {
    None
}

pub fn rewritten(value: Node, edit: Edit, style: Style) -> String {
    let mut text = String::with_capacity(value.literal().len().min(1 << 16));
    write(value, edit, style, &mut |piece| append_sparingly(&mut text, piece));
    text
}

/// Grows by a quarter. Doubling could waste as much as the contents take.
pub fn push_sparingly<T>(list: &mut Vec<T>, item: T) {
    if list.len() == list.capacity() {
        list.reserve_exact(4 + list.len() / 4);
    }
    list.push(item);
}

fn append_sparingly(text: &mut String, piece: &str) {
    if text.capacity() - text.len() < piece.len() {
        text.reserve_exact(piece.len() + 16 + text.len() / 4);
    }
    text.push_str(piece);
}

/// Passes the text to `out` in pieces.
pub fn write(value: Node, edit: Edit, style: Style, out: &mut dyn FnMut(&str)) {
    match (edit(value.address), value.types()) {
        (Some(AS_DIGITS), _) => out(&Number::parse(value.literal()).to_string()),
        (Some(text), _) if style == Style::Canonical => {
            write(Document::well_formed(text).root(), &unedited, style, out);
        }
        (Some(text), _) => out(text),
        (None, Types::ARRAY) => {
            out("[");
            for (index, item) in value.items().enumerate() {
                out(if index > 0 { "," } else { "" });
                write(item, edit, style, out);
            }
            out("]");
        }
        (None, Types::OBJECT) if matches!(style, Style::Sorted | Style::Canonical) => {
            // Comparing the keys themselves could read a long one once for each of the others.
            let hasher = BuildHasherDefault::<DefaultHasher>::new();
            let mut keys = Vec::with_capacity(value.members().count());
            keys.extend(value.members().map(|(key, _)| (hasher.hash_one(key.name()), key.address)));
            keys.sort_unstable();
            write_members(keys.into_iter().map(|(_, key)| value.sibling(key).member()), edit, style, out);
        }
        (None, Types::OBJECT) => write_members(value.members(), edit, style, out),
        (None, Types::STRING) => {
            out(if style == Style::Marked && value.is_untyped() { UNTYPED } else { "" });
            match value.literal().trim_start_matches(UNTYPED) {
                escaped if escaped.contains('\\') => out(&quoted(&value.name())),
                plain => out(plain),
            }
        }
        (None, Types::INTEGER | Types::FRACTION) if style == Style::Canonical => {
            out(&Number::parse(value.literal()).to_string());
        }
        (None, _) => out(value.literal()),
    }
}

fn write_members<'a>(
    members: impl Iterator<Item = (Node<'a>, Node<'a>)>,
    edit: Edit,
    style: Style,
    out: &mut dyn FnMut(&str),
) {
    out("{");
    for (index, (key, value)) in members.filter(|(key, _)| edit(key.address) != Some(REMOVED)).enumerate() {
        out(if index > 0 { "," } else { "" });
        write(key, edit, style, out);
        out(":");
        write(value, edit, style, out);
    }
    out("}");
}

pub fn quoted(text: &str) -> String {
    let mut json = Vec::with_capacity(text.len() + 2);
    serde_json::to_writer(&mut json, text).expect("memory takes every write");
    String::from_utf8(json).expect("JSON is UTF-8")
}
