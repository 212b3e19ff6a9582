//! Sets of JSON types.

use std::fmt;
use std::ops::{BitAnd, BitOr};

use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Types(u8);

impl Types {
    pub const NONE: Self = Self(0);
    pub const NULL: Self = Self(1);
    pub const BOOLEAN: Self = Self(2);
    pub const INTEGER: Self = Self(4);
    pub const FRACTION: Self = Self(8);
    pub const NUMBER: Self = Self(4 | 8);
    pub const STRING: Self = Self(16);
    pub const ARRAY: Self = Self(32);
    pub const OBJECT: Self = Self(64);
    pub const ANY: Self = Self(127);

    const NAMES: [(Self, &str, &str); 7] = [
        (Self::OBJECT, "object", "an object"),
        (Self::ARRAY, "array", "an array"),
        (Self::STRING, "string", "a string"),
        (Self::NUMBER, "number", "a number"),
        (Self::INTEGER, "integer", "an integer"),
        (Self::BOOLEAN, "boolean", "a boolean"),
        (Self::NULL, "null", "null"),
    ];

    /// What a schema's own `type` keyword allows.
    pub fn declared(schema: &Value) -> Self {
        let named = |name: &Value| Self::NAMES.iter().find(|row| name == row.1).map_or(Self::NONE, |row| row.0);
        match &schema["type"] {
            Value::Null if *schema == false => Self::NONE,
            Value::Null => Self::ANY,
            Value::Array(names) => names.iter().map(named).fold(Self::NONE, Self::bitor),
            name => named(name),
        }
    }

    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::NULL,
            Value::Bool(_) => Self::BOOLEAN,
            Value::Number(number) if number.is_f64() => Self::NUMBER,
            Value::Number(_) => Self::INTEGER,
            Value::String(_) => Self::STRING,
            Value::Array(_) => Self::ARRAY,
            Value::Object(_) => Self::OBJECT,
        }
    }

    /// Whether this set contains any type of `other`.
    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// Whether this set equals `other`, ignoring null in this set.
    pub fn is_only(self, other: Self) -> bool {
        self.without(Self::NULL) == other
    }

    /// The JSON Schema names of the types in this set.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        self.rows().map(|row| row.1)
    }

    fn rows(self) -> impl Iterator<Item = (Self, &'static str, &'static str)> {
        let covered =
            move |types: Self| if self.has(Self::FRACTION) { types != Self::INTEGER } else { types != Self::NUMBER };
        Self::NAMES.into_iter().filter(move |row| self.has(row.0) && covered(row.0))
    }
}

impl BitOr for Types {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Types {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl fmt::Display for Types {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let phrases: Vec<_> = self.rows().map(|row| row.2).collect();
        if phrases.is_empty() { f.write_str("nothing") } else { f.write_str(&phrases.join(" or ")) }
    }
}
