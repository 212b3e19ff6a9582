//! Uses serde's line and column to find the path of the value that a type's own `Deserialize` rejected.

use super::Parameter;
use super::problem::{Problem, Step, invalid, path};
use crate::model::Error;

/// The error for a value that matches the schema, but is rejected by the `Deserialize` of its Rust type.
pub fn refused_by_type(parameter: &Parameter, field: &str, text: &[u8], cause: &serde_json::Error) -> Error {
    let line_start: usize =
        text.split(|&byte| byte == b'\n').take(cause.line().saturating_sub(1)).map(|l| l.len() + 1).sum();
    let read = String::from_utf8_lossy(text.get(..line_start + cause.column()).unwrap_or_default());
    let message = message_of(cause);
    // serde_json reads the closing bracket before it reports an error in the last item. If the same error occurs
    // without that bracket, it belongs to the item and not to the container.
    let is_inside = |open: &&str| {
        (parameter.probe)(format!("{open},").as_bytes()).is_some_and(|again| message_of(&again) == message)
    };
    let read = read.strip_suffix(['}', ']']).filter(is_inside).unwrap_or(&read);
    invalid(&[Problem { path: path(field, &steps_at_end(read)), message }], 1)
}

/// serde's message, without its line and column.
pub fn without_position(cause: &serde_json::Error) -> String {
    let mut message = cause.to_string();
    message.truncate(message.rfind(" at line ").unwrap_or(message.len()));
    message
}

fn message_of(cause: &serde_json::Error) -> String {
    without_position(cause).chars().take(300).collect()
}

/// The path to the last value in a truncated JSON text.
fn steps_at_end(text: &str) -> Vec<Step<'_>> {
    let (mut steps, mut string, mut opened, mut escaped) = (Vec::new(), "", None, false);
    // serde_json only peeked at a trailing comma, so that comma does not start the next value.
    for (at, c) in text.trim_end_matches(',').char_indices() {
        match (opened, c, steps.last_mut()) {
            (Some(_), _, _) if escaped => escaped = false,
            (Some(_), '\\', _) => escaped = true,
            (Some(start), '"', _) => (string, opened) = (&text[start..at], None),
            (Some(_), ..) => {}
            (None, '"', _) => opened = Some(at + 1),
            (None, '[', _) => steps.push(Some(Step::Index(0))),
            (None, '{', _) => steps.push(None),
            (None, ']' | '}', _) => drop(steps.pop()),
            (None, ',', Some(Some(Step::Index(index)))) => *index += 1,
            (None, ',', Some(step)) => *step = None,
            (None, ':', Some(step)) => *step = Some(Step::Key(string.into())),
            _ => {}
        }
    }
    // The text may end in a key, if a map's key type rejected that key.
    if let Some(step @ None) = steps.last_mut() {
        *step = opened
            .map(|start| &text[start..])
            .or(text.ends_with('"').then_some(string))
            .map(|key| Step::Key(key.into()));
    }
    steps.into_iter().flatten().collect()
}
