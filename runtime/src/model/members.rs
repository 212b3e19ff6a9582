//! Reads the members of a JSON object one at a time, with their values still as text.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, Unexpected, Visitor};
use serde_json::value::RawValue;

/// Calls `visit` with the key and the value of each member. It stores nothing, however many members there are.
pub fn each_member<'a>(object: &'a [u8], visit: impl FnMut(&str, &'a RawValue)) -> serde_json::Result<()> {
    let mut deserializer = serde_json::Deserializer::from_slice(object);
    deserializer.deserialize_any(EachMember(visit))?;
    deserializer.end()
}

struct EachMember<F>(F);

#[derive(Deserialize)]
struct MemberKey<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a, F: FnMut(&str, &'a RawValue)> Visitor<'a> for EachMember<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    /// serde's own error would quote the whole string.
    fn visit_str<E: de::Error>(self, _: &str) -> Result<(), E> {
        Err(E::invalid_type(Unexpected::Other("string"), &self))
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut members: A) -> Result<(), A::Error> {
        while let Some((MemberKey(key), value)) = members.next_entry()? {
            (self.0)(&key, value);
        }
        Ok(())
    }
}
