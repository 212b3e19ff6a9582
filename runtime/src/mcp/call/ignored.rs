//! Arguments that a client adds to every call by itself, and that the model cannot leave out.

use bytes::Bytes;
use serde_json::Value;

use crate::dispatch::holding;
use crate::model::{Code, Error, each_member};
use crate::registry::Entry;
use crate::schema::nearest;

/// Removes the members of `--ignore-argument`, except those that the tool has as fields.
pub fn without_ignored(arguments: Bytes, ignored: &[String], is_field: impl Fn(&str) -> bool) -> Bytes {
    if ignored.is_empty() {
        return arguments;
    }
    let (mut kept, mut has_ignored) = (String::new(), false);
    let read = each_member(&arguments, |key, value| match ignored.iter().any(|it| it == key) && !is_field(key) {
        true => has_ignored = true,
        false => kept.extend([if kept.is_empty() { "" } else { "," }, &Value::from(key).to_string(), ":", value.get()]),
    });
    // Keeping the original keeps it counted against `--max-buffered`.
    if read.is_ok() && has_ignored { holding(format!("{{{kept}}}").into(), arguments) } else { arguments }
}

/// Names the flag if an argument is unknown, and is not a slip for a known one.
pub fn naming_the_flag(error: Error, entry: &Entry) -> Error {
    let fields = &entry.shape().fields;
    let problems = error.data().filter(|_| error.code() == Code::InvalidInput).and_then(|it| it["problems"].as_array());
    let unknown = problems.into_iter().flatten().filter(|it| it["message"].as_str().is_some_and(is_unknown_field));
    let is_foreign = |path: &&str| {
        !path.contains(['.', '[']) && nearest(path, fields.iter().map(|field| field.name.as_str())).is_none()
    };
    match unknown.filter_map(|problem| problem["path"].as_str()).find(is_foreign) {
        Some(name) => Error::invalid_input(format!(
            "{}; if your client adds `{name}` by itself, start the server with `--ignore-argument {name}`",
            error.message()
        ))
        .with_data(error.data()),
        None => error,
    }
}

fn is_unknown_field(message: &str) -> bool {
    message.starts_with("unknown field")
}
