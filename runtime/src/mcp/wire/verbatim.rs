//! Passes a structured result through rmcp as text, so that its numbers are not rounded.
//!
//! `delivery` wraps the JSON text in an object with a marker key. The transport then unwraps it in rmcp's output.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use serde_json::{Map, Value};

/// The marker key is random, so a caller's data cannot be mistaken for a wrapped result.
static MARK: LazyLock<String> = LazyLock::new(|| format!("verbatim-{:x}", RandomState::new().hash_one(0)));

pub fn wrap(json: String) -> Value {
    Value::Object(Map::from_iter([(MARK.clone(), json.into())]))
}

/// Returns the message with its result unwrapped, or `None` if it has no wrapped result.
pub fn unwrap(message: &[u8]) -> Option<Vec<u8>> {
    let (before, rest) = str::from_utf8(message).ok()?.split_once(&format!(r#"{{"{}":"#, *MARK))?;
    let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
    let json = strings.next()?.ok()?;
    Some([before, &json, rest[strings.byte_offset()..].strip_prefix('}')?].concat().into())
}
