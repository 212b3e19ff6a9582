//! Finds the path of the value that a type's own `Deserialize` refused, from serde's line and column.

use super::Parameter;
use super::problem::{Problem, Step, invalid, path};
use crate::model::Error;

/// The error for a value that fits the schema and not its Rust type, whose own `Deserialize` has the last word.
pub fn refused_by_type(parameter: &Parameter, field: &str, text: &[u8], cause: &serde_json::Error) -> Error {
    let line_start: usize =
        text.split(|&byte| byte == b'\n').take(cause.line().saturating_sub(1)).map(|l| l.len() + 1).sum();
    let read = String::from_utf8_lossy(text.get(..line_start + cause.column()).unwrap_or_default());
    let message = words_of(cause);
    // serde_json reads a closing bracket before it reports a last item. If the same error comes without that bracket,
    // it is the item's and not the container's.
    let is_inside =
        |open: &&str| (parameter.probe)(format!("{open},").as_bytes()).is_some_and(|again| words_of(&again) == message);
    let read = read.strip_suffix(['}', ']']).filter(is_inside).unwrap_or(&read);
    invalid(&[Problem { path: path(field, &steps_at_end(read)), message }], 1)
}

fn words_of(cause: &serde_json::Error) -> String {
    let message = cause.to_string();
    message.rsplit_once(" at line ").map_or(message.as_str(), |(words, _)| words).chars().take(300).collect()
}

/// The way to the last value in a JSON text that breaks off.
fn steps_at_end(text: &str) -> Vec<Step<'_>> {
    let (mut steps, mut string, mut opened, mut escaped) = (Vec::new(), "", None, false);
    // A final comma was only peeked at: it does not begin the next value.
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
            (None, ':', Some(step)) => *step = Some(Step::Key(string)),
            _ => {}
        }
    }
    // It may break off in a key, which a map's key type has refused.
    if let Some(step @ None) = steps.last_mut() {
        *step = opened.map(|start| &text[start..]).or(text.ends_with('"').then_some(string)).map(Step::Key);
    }
    steps.into_iter().flatten().collect()
}
