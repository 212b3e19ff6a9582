//! Says what is wrong with an input, and where.

use std::fmt::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};

use super::Types;
use super::document::{Node, Step};
use super::rewrite::quoted;
use crate::model::{Error, prose};

/// Problems beyond this number are counted but not described.
pub const MAX_PROBLEMS: usize = 50;

#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    /// A path such as `items[2].title`. It is empty for the whole input.
    pub path: String,
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.path.is_empty() { f.write_str(&self.message) } else { write!(f, "`{}`: {}", self.path, self.message) }
    }
}

pub fn path(start: &str, steps: &[Step]) -> String {
    let is_plain = |key: &str| !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-$@".contains(c));
    steps.iter().fold(start.to_owned(), |mut path, step| {
        let _ = match step {
            Step::Key(key) if !is_plain(key) => write!(path, "[{}]", quoted(&shortened(key))),
            Step::Key(key) if path.is_empty() => write!(path, "{}", shortened(key)),
            Step::Key(key) => write!(path, ".{}", shortened(key)),
            Step::Index(index) => write!(path, "[{index}]"),
        };
        path
    })
}

pub fn invalid(problems: &[Problem], count: usize) -> Error {
    let mut sentences: Vec<_> = problems.iter().map(ToString::to_string).collect();
    if count > problems.len() {
        sentences.push(format!("and {} more", count - problems.len()));
    }
    Error::invalid_input(sentences.join("; ")).with_data(json!({ "problems": problems }))
}

/// The known name that is most similar to `written`, if any is similar enough.
pub fn nearest<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let folded = |name: &str| name.chars().take(64).filter(|c| !"_- ".contains(*c)).collect::<String>().to_lowercase();
    let written = folded(written);
    let scored = known.into_iter().map(|name| (strsim::jaro_winkler(&written, &folded(name)), name));
    scored.filter(|(score, _)| *score > 0.75).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// A "did you mean" suffix for a message about an unknown name. It is empty if no known name is similar.
pub fn did_you_mean<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(written, known).map(|near| format!("; did you mean `{near}`?")).unwrap_or_default()
}

pub fn unknown_field(written: &str, known: &[&str]) -> String {
    match nearest(written, known.iter().copied()) {
        Some(name) => format!("unknown field; did you mean `{name}`?"),
        None if known.is_empty() => "unknown field; none is expected".into(),
        None => format!("unknown field; the fields are `{}`", known.join("`, `")),
    }
}

pub fn not_among(values: &[&Value], found: Node) -> String {
    let list = values.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    let one_of = if values.len() > 1 { "one of " } else { "" };
    let near = found.as_str().and_then(|text| nearest(&text, values.iter().filter_map(|value| value.as_str())));
    let hint = near.map(|word| format!("; did you mean {}?", quoted(word))).unwrap_or_default();
    format!("expected {one_of}{list}, got {}{hint}", shown(found))
}

/// A short form of a value, for use in a message.
pub fn shown(value: Node) -> String {
    match value.types() {
        Types::STRING => quoted(&shortened(&value.name())),
        Types::ARRAY => "an array".into(),
        Types::OBJECT => "an object".into(),
        _ => shortened(value.literal()),
    }
}

pub fn shortened(text: &str) -> String {
    prose::cut(text, 64).into()
}
