//! Carries a structured result through rmcp as text, so that no digit of it is lost.
//!
//! `delivery` wraps the JSON text in a marked object, and the transport unwraps it in the bytes that rmcp wrote.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use serde_json::{Map, Value};

/// No caller can know it, so no caller's data is ever taken for a wrapped result.
static MARK: LazyLock<String> = LazyLock::new(|| format!("verbatim-{:x}", RandomState::new().hash_one(0)));

pub fn wrap(json: String) -> Value {
    Value::Object(Map::from_iter([(MARK.clone(), json.into())]))
}

/// The message with its result unwrapped, if it holds one.
pub fn unwrap(message: &[u8]) -> Option<Vec<u8>> {
    let (before, rest) = str::from_utf8(message).ok()?.split_once(&format!(r#"{{"{}":"#, *MARK))?;
    let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
    let json = strings.next()?.ok()?;
    Some([before, &json, rest[strings.byte_offset()..].strip_prefix('}')?].concat().into())
}
