//! Reads a valid input into its Rust types.
//!
//! serde_json could do the reading, but its errors are only text, and it hides what a type asks for. This reader's
//! errors keep their kind and their place, and a [`trace`] sees the ones that serde drops. It also gives a type the
//! same numbers whether or not a dependency has turned on serde_json's `arbitrary_precision`.

use std::any::type_name;
use std::borrow::Cow;
use std::hash::Hash;
use std::iter::once;
use std::mem::discriminant;

use serde::de::value::{MapAccessDeserializer, MapDeserializer};
use serde::de::{self, DeserializeSeed, Error as _, IntoDeserializer, MapAccess, SeqAccess, Unexpected, Visitor};

use super::document::{Document, end_of_string};
use super::trace::{self, Attempts, ReadError};

type Read<T> = Result<T, ReadError>;

/// A place in text that is known to be JSON.
pub struct Reader<'de> {
    text: &'de str,
    at: usize,
    /// Whether a key such as `"7"` is an integer for a type that does not say what it expects.
    guesses_integer_keys: bool,
    attempts: Option<Attempts>,
}

/// Reads a type, and keeps only the error.
pub type Probe = fn(&mut Reader) -> Read<()>;

enum Number {
    Whole(u64),
    Negative(i64),
    Float(f64),
}

impl Number {
    fn parse(literal: &str) -> Option<Self> {
        match literal.starts_with('-') {
            true => literal.parse().ok().filter(|&integer| integer != 0).map(Self::Negative),
            false => literal.parse().ok().map(Self::Whole),
        }
        .or_else(|| literal.parse().ok().filter(|float: &f64| float.is_finite()).map(Self::Float))
    }

    fn visit<'de, V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self {
            Self::Whole(number) => visitor.visit_u64(number),
            Self::Negative(number) => visitor.visit_i64(number),
            Self::Float(number) => visitor.visit_f64(number),
        }
    }
}

impl<'de> Reader<'de> {
    pub fn new(text: &'de [u8]) -> Self {
        let text = str::from_utf8(text).unwrap_or_default();
        Self { text, at: 0, guesses_integer_keys: false, attempts: Some(Attempts::begin()) }
    }

    /// After a first reading, returns whether the text must be read again.
    ///
    /// Inside `flatten` or a tagged enum, serde buffers a map before it knows the type of the keys, and later cannot
    /// read a buffered string as an integer. So if a type has refused such a string, integer keys are tried.
    pub fn starts_again(&mut self, probe: Probe, has_succeeded: bool) -> bool {
        let Some(attempts) = self.attempts.take().and_then(Attempts::begin_second) else { return false };
        (self.at, self.guesses_integer_keys) = (0, true);
        let is_better = attempts.end([has_succeeded, probe(self).is_ok()]);
        self.at = 0;
        is_better
    }

    /// Moves to the next token, and returns its first byte.
    fn peek(&mut self) -> u8 {
        loop {
            match self.text.as_bytes().get(self.at) {
                Some(b',' | b':' | b' ' | b'\t' | b'\r' | b'\n') => self.at += 1,
                Some(&byte) => return byte,
                None => return 0,
            }
        }
    }

    /// Takes the text of the next value.
    fn literal(&mut self) -> &'de str {
        let (first, rest) = (self.peek(), &self.text[self.at..]);
        let length = match first {
            b'"' | b'[' | b'{' => Document::length_of_first(rest),
            _ => rest.bytes().position(|byte| matches!(byte, b',' | b']' | b'}' | ..=b' ')).unwrap_or(rest.len()),
        };
        self.at += length;
        &rest[..length]
    }

    fn string(&mut self, expected: &dyn de::Expected) -> Read<Cow<'de, str>> {
        self.expect(b"\"", expected)?;
        let start = self.at;
        let rest = &self.text[start + 1..];
        if let Some(length) = memchr::memchr2(b'"', b'\\', rest.as_bytes()).filter(|&at| rest.as_bytes()[at] == b'"') {
            self.at += length + 2;
            return Ok(rest[..length].into());
        }
        self.at = end_of_string(self.text.as_bytes(), start);
        serde_json::from_str(&self.text[start..self.at]).map(Cow::Owned).map_err(ReadError::custom)
    }

    fn number_literal(&mut self, expected: &dyn de::Expected) -> Read<&'de str> {
        if matches!(self.peek(), b'-' | b'0'..=b'9') { Ok(self.literal()) } else { Err(self.wrong_type(expected)) }
    }

    fn number(&mut self, expected: &dyn de::Expected) -> Read<Number> {
        Number::parse(self.number_literal(expected)?).ok_or_else(out_of_range)
    }

    /// Checks that the next value begins with one of these bytes.
    fn expect(&mut self, starts: &[u8], expected: &dyn de::Expected) -> Read<()> {
        if starts.contains(&self.peek()) { Ok(()) } else { Err(self.wrong_type(expected)) }
    }

    fn wrong_type(&mut self, expected: &dyn de::Expected) -> ReadError {
        let found = match self.peek() {
            b'"' => "a string",
            b'[' => "an array",
            b'{' => "an object",
            b'n' => "null",
            b't' | b'f' => "a boolean",
            _ => "a number",
        };
        ReadError::invalid_type(Unexpected::Other(found), expected)
    }

    fn open(&mut self, bracket: u8, expected: &dyn de::Expected) -> Read<()> {
        self.expect(&[bracket], expected).map(|()| self.at += 1)
    }

    fn close(&mut self) -> Read<()> {
        self.expect(b"]}", &"no more items").map(|()| self.at += 1)
    }

    fn stop_if_asked(&mut self, member_type: &'static str) -> Read<()> {
        let is_asked = self.peek() == b'-' && self.text[self.at..].starts_with(trace::ASKS_FOR_TYPE);
        if is_asked && trace::member_has(member_type) { Err(ReadError::custom("")) } else { Ok(()) }
    }

    /// Reads an item or the value of a member. An error in it gets its address.
    fn inner<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<S::Value> {
        self.peek();
        let address = self.at;
        match seed.deserialize(self) {
            Err(error) => Err(error.at(address)),
            value => value,
        }
    }
}

fn out_of_range() -> ReadError {
    ReadError::custom("the number is out of range")
}

// These are macros because a generic function would be compiled once more for each type of an app.

macro_rules! visit_text {
    ($text:expr, $visitor:ident) => {
        match $text {
            Cow::Borrowed(text) => $visitor.visit_borrowed_str(text),
            Cow::Owned(ref text) => $visitor.visit_str(text),
        }
    };
}

/// Reads an object or an array with `$visit`.
macro_rules! between {
    ($reader:ident, $bracket:literal, $visitor:ident, $visit:expr) => {{
        $reader.open($bracket, &$visitor)?;
        let value = $visit;
        if value.is_ok()
            && let Err(error) = $reader.close()
        {
            Err(error)
        } else {
            value
        }
    }};
}

/// Defines methods of a `Deserializer` that share one body.
macro_rules! methods {
    ($this:ident, $visitor:ident; $($($name:ident$(($($argument:ty),*))?)+ => $body:expr;)*) => {$($(
        fn $name<V: Visitor<'de>>($this, $($(_: $argument,)*)? $visitor: V) -> Read<V::Value> {
            $body
        }
    )+)*};
}

type Name = &'static str;

impl<'de> de::Deserializer<'de> for &mut Reader<'de> {
    type Error = ReadError;

    methods! { self, visitor;
        deserialize_any => match self.peek() {
            b'n' => self.deserialize_unit(visitor),
            b't' | b'f' => self.deserialize_bool(visitor),
            b'"' => self.deserialize_str(visitor),
            b'[' => self.deserialize_seq(visitor),
            b'{' => self.deserialize_map(visitor),
            _ => self.deserialize_f64(visitor),
        };
        deserialize_unit deserialize_unit_struct(Name) => {
            self.expect(b"n", &visitor)?;
            self.deserialize_ignored_any(visitor)
        };
        deserialize_ignored_any => {
            self.literal();
            visitor.visit_unit()
        };
        deserialize_bool => {
            self.expect(b"tf", &visitor)?;
            visitor.visit_bool(self.literal() == "true")
        };
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64
        deserialize_f64 => self.number(&visitor)?.visit(visitor);
        // Rounding to `f64` first could give another `f32`.
        deserialize_f32 => match self.number_literal(&visitor)? {
            literal if let Some(integer @ (Number::Whole(_) | Number::Negative(_))) = Number::parse(literal) => {
                integer.visit(visitor)
            }
            literal => visitor.visit_f32(literal.parse().ok().filter(|it: &f32| it.is_finite()).ok_or_else(out_of_range)?),
        };
        deserialize_i128 => {
            let number = self.number_literal(&visitor)?.parse().map_err(ReadError::custom)?;
            visitor.visit_i128(number)
        };
        deserialize_u128 => {
            let number = self.number_literal(&visitor)?.parse().map_err(ReadError::custom)?;
            visitor.visit_u128(number)
        };
        deserialize_char deserialize_str deserialize_string deserialize_identifier => {
            visit_text!(self.string(&visitor)?, visitor)
        };
        deserialize_bytes deserialize_byte_buf => match self.peek() {
            b'[' => self.deserialize_seq(visitor),
            _ => match self.string(&visitor)? {
                Cow::Borrowed(text) => visitor.visit_borrowed_bytes(text.as_bytes()),
                Cow::Owned(text) => visitor.visit_bytes(text.as_bytes()),
            },
        };
        deserialize_option => match self.peek() {
            b'n' => {
                self.literal();
                visitor.visit_none()
            }
            _ => visitor.visit_some(self),
        };
        deserialize_seq deserialize_tuple(usize) deserialize_tuple_struct(Name, usize) => between!(self, b'[', visitor, visitor.visit_seq(&mut *self));
        deserialize_map => between!(self, b'{', visitor, visitor.visit_map(Members::<false>(self)));
        deserialize_enum(Name, &'static [Name]) => match self.peek() {
            b'{' => between!(self, b'{', visitor, visitor.visit_enum(MapAccessDeserializer::new(Members::<true>(self)))),
            _ => {
                let word = self.string(&visitor)?;
                visitor.visit_enum(word.into_deserializer())
            }
        };
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: Name, visitor: V) -> Read<V::Value> {
        match name {
            // A `RawValue` asks for its text as a map with this one key.
            "$serde_json::private::RawValue" => visitor.visit_map(MapDeserializer::new(once((name, self.literal())))),
            _ => visitor.visit_newtype_struct(self),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: Name, fields: &'static [Name], visitor: V) -> Read<V::Value> {
        if self.peek() == b'[' {
            return between!(self, b'[', visitor, visitor.visit_seq(&mut *self));
        }
        if self.text[self.at..].starts_with(trace::ASKS_FOR_FIELDS) {
            trace::struct_has(fields);
        }
        between!(self, b'{', visitor, visitor.visit_map(Members::<true>(self)))
    }
}

impl<'de> SeqAccess<'de> for Reader<'de> {
    type Error = ReadError;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        if self.peek() == b']' { Ok(None) } else { Ok(Some(self.inner(seed)?)) }
    }
}

/// `NAMED` is true for a struct or an enum, which would take an integer key for the position of a field or a variant.
struct Members<'r, 'de, const NAMED: bool>(&'r mut Reader<'de>);

impl<'de, const NAMED: bool> Members<'_, 'de, NAMED> {
    fn key(&mut self) -> Read<Option<(usize, Key<'de, NAMED>)>> {
        if self.0.peek() == b'}' {
            return Ok(None);
        }
        let (address, text) = (self.0.at, self.0.string(&"a key")?);
        Ok(Some((address, Key { text, may_be_integer: self.0.guesses_integer_keys })))
    }
}

impl<'de, const NAMED: bool> MapAccess<'de> for Members<'_, 'de, NAMED> {
    type Error = ReadError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        let Some((address, key)) = self.key()? else { return Ok(None) };
        match seed.deserialize(key) {
            Ok(key) => {
                discriminant(&key).hash(&mut trace::KeyRecorder);
                Ok(Some(key))
            }
            Err(error) => Err(error.at(address)),
        }
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<S::Value> {
        self.0.stop_if_asked(type_name::<S::Value>())?;
        self.0.inner(seed)
    }
}

/// The key of a member. A map whose keys are numbers or booleans reads them from its text.
struct Key<'de, const NAMED: bool> {
    text: Cow<'de, str>,
    may_be_integer: bool,
}

impl<const NAMED: bool> Key<'_, NAMED> {
    fn parse<T>(&self, parse: fn(&str) -> Option<T>, expected: &dyn de::Expected) -> Read<T> {
        parse(&self.text).ok_or_else(|| ReadError::invalid_value(Unexpected::Str(&self.text), expected))
    }

    fn integer(&self) -> Option<Number> {
        let number = Number::parse(Some(&*self.text).filter(|text| self.may_be_integer && is_json_number(text))?);
        number.filter(|number| !matches!(number, Number::Float(_)))
    }
}

/// `07` would be the same key as `7`, and one of their values would be lost.
fn is_json_number(text: &&str) -> bool {
    text.parse::<serde_json::Number>().is_ok()
}

impl<'de, const NAMED: bool> de::Deserializer<'de> for Key<'de, NAMED> {
    type Error = ReadError;

    methods! { self, visitor;
        deserialize_any deserialize_identifier => {
            if !NAMED && let Some(number) = self.integer() {
                return number.visit(visitor);
            }
            visit_text!(self.text, visitor)
        };
        deserialize_char deserialize_str deserialize_string deserialize_unit deserialize_unit_struct(Name)
        deserialize_seq deserialize_tuple(usize) deserialize_tuple_struct(Name, usize) deserialize_map
        deserialize_struct(Name, &'static [Name]) deserialize_ignored_any => visit_text!(self.text, visitor);
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_f32 deserialize_f64 => {
            self.parse(|text| Number::parse(Some(text).filter(is_json_number)?), &visitor)?.visit(visitor)
        };
        deserialize_i128 => {
            let number = self.parse(|text| Some(text).filter(is_json_number)?.parse().ok(), &visitor)?;
            visitor.visit_i128(number)
        };
        deserialize_u128 => {
            let number = self.parse(|text| Some(text).filter(is_json_number)?.parse().ok(), &visitor)?;
            visitor.visit_u128(number)
        };
        deserialize_bool => {
            let value = self.parse(|text| text.parse().ok(), &visitor)?;
            visitor.visit_bool(value)
        };
        deserialize_bytes deserialize_byte_buf => visitor.visit_bytes(self.text.as_bytes());
        deserialize_option => visitor.visit_some(self);
        deserialize_newtype_struct(Name) => visitor.visit_newtype_struct(self);
        deserialize_enum(Name, &'static [Name]) => visitor.visit_enum(self.text.into_deserializer());
    }
}
