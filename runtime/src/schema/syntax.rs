//! Checks that text is JSON and is not nested too deeply, without building anything.

use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use crate::model::Error;

/// A `serde_json::Value` would not read an object with such a key as an object.
pub const RESERVED_PREFIX: &str = "$serde_json::private::";

/// With `arbitrary_precision`, serde_json gives a visitor a number as an object with this one key.
const PRECISE_NUMBER: &str = "$serde_json::private::Number";

pub fn checked(bytes: &[u8], max_depth: usize) -> Result<&str, Error> {
    let not_json = |cause: &dyn fmt::Display| Error::invalid_input(format!("the input is not valid JSON: {cause}"));
    let mut deserializer = serde_json::Deserializer::from_slice(bytes);
    deserializer.disable_recursion_limit();
    match DepthLeft(max_depth).deserialize(&mut deserializer).and_then(|()| deserializer.end()) {
        Ok(()) => str::from_utf8(bytes).map_err(|cause| not_json(&cause)),
        Err(cause) if cause.is_data() => {
            Err(Error::invalid_input(format!("the input nests more than {max_depth} deep")).with_reason("too_deep"))
        }
        Err(cause) => Err(not_json(&cause)),
    }
}

#[derive(Clone, Copy)]
struct DepthLeft(usize);

impl DepthLeft {
    fn deeper<E: de::Error>(self) -> Result<Self, E> {
        self.0.checked_sub(1).map(Self).ok_or_else(|| E::custom("too deep"))
    }
}

impl<'de> DeserializeSeed<'de> for DepthLeft {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for DepthLeft {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        Ok(())
    }

    fn visit_i64<E>(self, _: i64) -> Result<(), E> {
        Ok(())
    }

    fn visit_u64<E>(self, _: u64) -> Result<(), E> {
        Ok(())
    }

    fn visit_f64<E>(self, _: f64) -> Result<(), E> {
        Ok(())
    }

    fn visit_str<E>(self, _: &str) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let inner = self.deeper()?;
        while items.next_element_seed(inner)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        let inner = match self.deeper() {
            Err(_) if members.next_key::<&str>().is_ok_and(|key| key == Some(PRECISE_NUMBER)) => {
                return members.next_value::<String>().map(drop);
            }
            inner => inner?,
        };
        while members.next_entry_seed(inner, inner)?.is_some() {}
        Ok(())
    }
}
