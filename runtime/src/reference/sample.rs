//! Makes up an input for a capability that has no case to show.

use serde_json::Value;

use crate::model::{Case, MAX_DEPTH};
use crate::registry::Entry;
use crate::schema::{RawInput, samples};

/// The smallest input that the capability takes. If no sample meets its constraints, this is just the smallest.
pub(super) fn case(entry: &Entry) -> Case {
    let shape = entry.shape();
    let is_taken = |input: &Value| {
        let decoded = shape.decoder.decode(&RawInput::Strict(input.to_string().into()), MAX_DEPTH);
        decoded.and_then(|arguments| shape.decoder.check_types(&arguments)).is_ok()
    };
    let plain = samples::of(shape.input());
    let mut candidates = plain.iter().flat_map(|sample| [named(sample, "text"), sample.clone()]);
    Case::new("sample", candidates.find(is_taken).unwrap_or_else(|| named(&plain[0], "text")))
}

/// Replaces each text that stands for any text with the name of its field.
fn named(sample: &Value, field: &str) -> Value {
    match sample {
        Value::String(text) if text == samples::ANY_TEXT => field.into(),
        Value::Array(items) => items.iter().map(|item| named(item, field)).collect(),
        Value::Object(members) => members.iter().map(|(name, member)| (name, named(member, name))).collect(),
        other => other.clone(),
    }
}
