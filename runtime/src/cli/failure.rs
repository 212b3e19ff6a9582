//! Rewrites error messages so that they refer to command-line arguments.

use super::help::{outline, usage_name};
use crate::binding::{CommandLine, Positional, flag_name, shell_word};
use crate::model::{Code, Error, Question};
use crate::registry::Entry;
use crate::schema::Exact;

/// Replaces the field names in an error with the names of their flags and positional arguments.
pub fn reword(error: Error, entry: &Entry, line: &CommandLine) -> Error {
    let problems = error.data().and_then(|data| data["problems"].as_array());
    let mut message = error.message().to_owned();
    for path in problems.into_iter().flatten().filter_map(|problem| problem["path"].as_str()) {
        let (name, within) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
        let argument = match line.positionals.iter().find(|at| at.field == name) {
            Some(positional) => usage_name(&Positional { repeated: false, required: true, ..*positional }),
            None if entry.shape().fields.get(name).is_some() => format!("--{}", flag_name(name)),
            None => continue,
        };
        let within =
            if within.is_empty() { String::new() } else { format!(" at `{}`", within.trim_start_matches('.')) };
        if entry.shape().fields.get(name).is_some_and(|field| field.is_upload) {
            let missing = format!("`{path}`: missing; expected ");
            message =
                message.replacen(&format!("{missing}an object or a string"), &format!("{missing}a path, or `-`"), 1);
        }
        message = message.replacen(&format!("`{path}`: "), &format!("`{argument}`{within}: "), 1);
    }
    if let Some(problems) = problems.filter(|_| error.code() == Code::InvalidInput) {
        if problems.len() > 1 {
            message = format!("the input has several problems:\n  {}", message.replace("; `", "\n  `"));
        }
        message.push_str("\n\nFor more information, try '--help'.");
    }
    Error::new(error.code(), message)
}

/// Extends an `input_required` error with the `--answer` flags that would answer its questions.
pub fn how_to_answer(error: Error, entry: &Entry, line: &CommandLine) -> Error {
    let flag = line.own_flag("answer", &entry.shape().fields);
    let answer_flag = |question: Question| {
        let schema = Exact::from_standalone(question.schema);
        let sketch = Some(outline(&schema.root, &schema, 1)).filter(|sketch| sketch != "…");
        format!("--{flag} {}", shell_word(&format!("{}={}", question.key, sketch.as_deref().unwrap_or("{}"))))
    };
    let answer_flags: Vec<_> = Question::pending(&error).into_iter().map(answer_flag).collect();
    let message = format!("{error}; run this on a terminal, or add {}, where null declines", answer_flags.join(" "));
    match error.data() {
        Some(data) if !answer_flags.is_empty() => Error::input_required(message).with_data(data),
        _ => error,
    }
}

/// An error with a reason or data is the app's own, and is left as it is.
#[cfg(feature = "remote")]
pub fn how_to_give_a_token(error: Error, variable: &str) -> Error {
    match (error.code(), error.reason()) {
        (Code::Unauthenticated, None) => {
            let message = format!("{error}; the token is read from {variable}, or from `--token-file`");
            error.data().into_iter().fold(Error::unauthenticated(message), Error::with_data)
        }
        _ => error,
    }
}
