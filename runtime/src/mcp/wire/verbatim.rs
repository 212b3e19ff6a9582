//! Passes values through rmcp as text, so that their numbers are not rounded and no tree is built for them.
//!
//! The JSON text is wrapped in an object with a marker key. The transport unwraps a result in rmcp's output.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use serde_json::{Map, Value};

/// The marker key is random, so a caller's data cannot be mistaken for a wrapped result.
static MARK: LazyLock<String> = LazyLock::new(|| format!("verbatim-{:x}", RandomState::new().hash_one(0)));

pub fn wrap(json: String) -> Value {
    Value::Object(Map::from_iter([(MARK.clone(), json.into())]))
}

/// The JSON text of a value that may be wrapped.
pub fn text_of(mut value: Value) -> String {
    match value.get_mut(&*MARK).map(Value::take) {
        Some(Value::String(json)) => json,
        _ => value.to_string(),
    }
}

/// Stands for the URIs of a `subscriptions/listen`. rmcp would keep five copies of them while the stream is open.
pub fn placeholder_uris() -> String {
    format!(r#"["{}"]"#, *MARK)
}

pub fn is_placeholder(uris: &[String]) -> bool {
    uris == std::slice::from_ref(&*MARK)
}

/// Whether this is rmcp's acknowledgment of the placeholder. The transport drops it, and the handler sends the real
/// one.
pub fn acknowledges_placeholder(message: &[u8]) -> bool {
    str::from_utf8(message).is_ok_and(|message| message.contains(&placeholder_uris()))
}

/// Returns the message with its result unwrapped, or `None` if it has no wrapped result.
pub fn unwrap(message: &[u8]) -> Option<Vec<u8>> {
    let (before, rest) = str::from_utf8(message).ok()?.split_once(&format!(r#"{{"{}":"#, *MARK))?;
    let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
    let json = strings.next()?.ok()?;
    Some([before, &json, rest[strings.byte_offset()..].strip_prefix('}')?].concat().into())
}
