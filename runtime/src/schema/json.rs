//! A lossless JSON tree: numbers keep their digits, and objects keep duplicate keys.

use std::cell::Cell;
use std::collections::HashMap;
use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::Types;
use super::number::Number;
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

/// Identifies a value in a tree. It is valid only until the tree changes.
pub type Address = usize;

/// A change to make while writing a tree.
#[derive(Clone, Debug)]
pub enum Repair {
    /// Write this JSON text instead.
    Replace(String),
    /// Leave this member out of its object.
    Remove,
}

impl Json {
    /// Reads JSON text whose objects and arrays nest at most `max_depth` deep.
    pub fn parse(bytes: &[u8], max_depth: usize) -> Result<Self, Error> {
        let mut deserializer = serde_json::Deserializer::from_slice(bytes);
        deserializer.disable_recursion_limit();
        let parsed = Parser { unread: &Cell::new(bytes), depth_left: max_depth }.deserialize(&mut deserializer);
        parsed.and_then(|json| deserializer.end().map(|()| json)).map_err(|cause| match cause.is_data() {
            true => Error::invalid_input(format!("the input nests more than {max_depth} deep")).with_reason("too_deep"),
            false => Error::invalid_input(format!("the input is not valid JSON: {cause}")),
        })
    }

    pub fn address(&self) -> Address {
        std::ptr::from_ref(self).addr()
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

    pub fn types(&self) -> Types {
        match self {
            Self::Null => Types::NULL,
            Self::Bool(_) => Types::BOOLEAN,
            Self::Number(literal) if Number::parse(literal).is_integer() => Types::INTEGER,
            Self::Number(_) => Types::FRACTION,
            Self::String(_) | Self::Text(_) => Types::STRING,
            Self::Array(_) => Types::ARRAY,
            Self::Object(_) => Types::OBJECT,
        }
    }

    /// Compares by JSON Schema's rules for equality.
    pub fn equals(&self, other: &Value) -> bool {
        match (self, other) {
            (Self::Null, Value::Null) => true,
            (Self::Bool(a), Value::Bool(b)) => a == b,
            (Self::Number(literal), _) => Number::of(other) == Some(Number::parse(literal)),
            (Self::String(a) | Self::Text(a), Value::String(b)) => a == b,
            (Self::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.equals(b)),
            (Self::Object(a), Value::Object(b)) => {
                a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| a.equals(b)))
            }
            _ => false,
        }
    }

    /// The JSON text, with the repairs applied.
    pub fn repaired(&self, repairs: &[(Address, Repair)]) -> String {
        let mut text = String::new();
        self.write(&repairs.iter().map(|(address, repair)| (*address, repair)).collect(), &mut text);
        text
    }

    fn write(&self, repairs: &HashMap<Address, &Repair>, text: &mut String) {
        let separate = |text: &mut String| text.extend((!text.ends_with(['[', '{'])).then_some(','));
        match (repairs.get(&self.address()), self) {
            (Some(Repair::Replace(literal)), _) | (_, Self::Number(literal)) => text.push_str(literal),
            (_, Self::Null) => text.push_str("null"),
            (_, Self::Bool(value)) => text.push_str(if *value { "true" } else { "false" }),
            (_, Self::String(value) | Self::Text(value)) => text.push_str(&quoted(value)),
            (_, Self::Array(items)) => {
                text.push('[');
                for item in items {
                    separate(text);
                    item.write(repairs, text);
                }
                text.push(']');
            }
            (_, Self::Object(members)) => {
                text.push('{');
                for (key, value) in members {
                    if !matches!(repairs.get(&value.address()), Some(Repair::Remove)) {
                        separate(text);
                        text.extend([quoted(key).as_str(), ":"]);
                        value.write(repairs, text);
                    }
                }
                text.push('}');
            }
        }
    }

    pub fn sort_members(&mut self) {
        match self {
            Self::Array(items) => items.iter_mut().for_each(Self::sort_members),
            Self::Object(members) => {
                members.sort_by(|a, b| a.0.cmp(&b.0));
                members.iter_mut().for_each(|(_, value)| value.sort_members());
            }
            _ => {}
        }
    }

    /// Sorts members and rewrites numbers in one form, so that equal values have equal text.
    pub fn normalize(&mut self) {
        match self {
            Self::Number(literal) => *literal = Number::parse(literal).to_string(),
            Self::Array(items) => items.iter_mut().for_each(Self::normalize),
            Self::Object(members) => {
                members.sort_by(|a, b| a.0.cmp(&b.0));
                members.iter_mut().for_each(|(_, value)| value.normalize());
            }
            _ => {}
        }
    }
}

/// Compact JSON text.
impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.repaired(&[]))
    }
}

pub fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

#[derive(Clone, Copy)]
struct Parser<'a> {
    /// The text after the last number that was read. serde_json gives a number's value but not its digits. It visits
    /// numbers in source order, so the digits are the next number in this text.
    unread: &'a Cell<&'a [u8]>,
    depth_left: usize,
}

impl Parser<'_> {
    fn number<E>(self) -> Result<Json, E> {
        let (text, mut start, mut in_string) = (self.unread.get(), 0, false);
        while let Some(&byte) = text.get(start).filter(|byte| in_string || !matches!(byte, b'-' | b'0'..=b'9')) {
            in_string ^= byte == b'"';
            start += if byte == b'\\' { 2 } else { 1 };
        }
        let text = text.get(start..).unwrap_or_default();
        let (literal, rest) = text.split_at(text.iter().take_while(|byte| b"+-.eE0123456789".contains(byte)).count());
        self.unread.set(rest);
        Ok(Json::Number(String::from_utf8_lossy(literal).into()))
    }

    fn deeper<E: de::Error>(self) -> Result<Self, E> {
        Ok(Self { depth_left: self.depth_left.checked_sub(1).ok_or_else(|| E::custom("too deep"))?, ..self })
    }
}

impl<'de> DeserializeSeed<'de> for Parser<'_> {
    type Value = Json;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Json, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Parser<'_> {
    type Value = Json;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Json, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Json, E> {
        Ok(Json::Bool(value))
    }

    fn visit_i64<E>(self, _: i64) -> Result<Json, E> {
        self.number()
    }

    fn visit_u64<E>(self, _: u64) -> Result<Json, E> {
        self.number()
    }

    fn visit_f64<E>(self, _: f64) -> Result<Json, E> {
        self.number()
    }

    fn visit_str<E>(self, value: &str) -> Result<Json, E> {
        Ok(Json::String(value.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Json, A::Error> {
        let inner = self.deeper()?;
        std::iter::from_fn(|| access.next_element_seed(inner).transpose()).collect::<Result<_, _>>().map(Json::Array)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Json, A::Error> {
        let (inner, mut members) = (self.deeper()?, Vec::new());
        while let Some(key) = access.next_key()? {
            members.push((key, access.next_value_seed(inner)?));
        }
        Ok(Json::Object(members))
    }
}
