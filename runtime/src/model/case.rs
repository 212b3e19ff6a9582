//! Named inputs with their expected outcomes.

use serde::Serialize;
use serde_json::Value;

use super::{Answer, Answers, Code, Error};

/// The `_meta` key with which an MCP client asks for only the first items of a stream.
pub(crate) const MAX_ITEMS_META: &str = "dev.onefold/max-items";

/// Provides the cases of an `input` type. `cases = function` does the same for one capability.
pub trait Cases {
    /// The cases, with distinct names.
    fn cases() -> Vec<Case>;
}

/// A named input with its expected outcome. It is used as an example in the docs, as a test on every surface and as a
/// benchmark target.
///
/// ```
/// use onefold::{Case, Code, serde_json::json};
///
/// let cases = [
///     Case::new("start", json!({ "issue": "I0001" })).returns(json!({ "to": "ACTIVE" })),
///     Case::new("unknown", json!({ "issue": "I9999" })).fails(Code::NotFound),
/// ];
/// ```
#[derive(Clone, Debug)]
pub struct Case {
    pub(crate) name: String,
    /// JSON text, because a `Value` cannot hold every integer exactly.
    pub(crate) input: String,
    pub(crate) expected: Expected,
    pub(crate) answers: Answers,
    /// How many items of a stream are read.
    pub(crate) take: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) enum Expected {
    Success,
    Returns(Value),
    Fails(Code),
}

impl Case {
    /// A case that must succeed.
    ///
    /// # Panics
    /// If the input cannot be written as JSON.
    #[track_caller]
    pub fn new(name: impl Into<String>, input: impl Serialize) -> Self {
        let input = serde_json::to_string(&input).expect("a case's input must be JSON");
        let input = if input == "null" { "{}".into() } else { input };
        Self { name: name.into(), input, expected: Expected::Success, answers: Answers::new(), take: None }
    }

    /// Expects an output that contains this value. Objects may have extra members, and everything else must be equal.
    ///
    /// # Panics
    /// If the output cannot be written as JSON.
    #[must_use]
    #[track_caller]
    pub fn returns(mut self, output: impl Serialize) -> Self {
        self.expected = Expected::Returns(as_on_the_wire(&output));
        self
    }

    /// Expects a failure with this code.
    #[must_use]
    pub fn fails(mut self, code: Code) -> Self {
        self.expected = Expected::Fails(code);
        self
    }

    /// Answers the question that the handler asks under `key`.
    ///
    /// # Panics
    /// If the answer cannot be written as JSON.
    #[must_use]
    #[track_caller]
    pub fn answering(mut self, key: impl Into<String>, answer: impl Serialize) -> Self {
        self.answers.insert(key.into(), Answer::up_front(&as_on_the_wire(&answer).to_string()));
        self
    }

    /// Reads only the first `count` items of a stream, so that a stream that never ends can have a case.
    ///
    /// # Panics
    /// If `count` is 0.
    #[must_use]
    #[track_caller]
    pub fn take(mut self, count: usize) -> Self {
        assert!(count > 0, "a case must take at least one item");
        self.take = Some(count);
        self
    }

    /// The case's name, which is also used in the names of its benchmark targets.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The answers as `{"key": answer}`, if there are any.
    pub(crate) fn answers_up_front(&self) -> Option<Value> {
        let answers = self.answers.iter().map(|(key, answer)| (key, answer.to_up_front().parse::<Value>().ok()));
        (!self.answers.is_empty()).then(|| answers.collect())
    }

    pub(crate) fn succeeds(&self) -> bool {
        !matches!(self.expected, Expected::Fails(_))
    }

    /// Compares an outcome with the expected one. The error describes the difference.
    pub(crate) fn judge(&self, outcome: Result<&Value, &Error>) -> Result<(), String> {
        match (&self.expected, outcome) {
            (Expected::Success, Ok(_)) => Ok(()),
            (Expected::Returns(part), Ok(output)) if contains(output, part) => Ok(()),
            (Expected::Fails(code), Err(error)) if error.code() == *code => Ok(()),
            (Expected::Returns(part), Ok(output)) => Err(format!("expected {part} within the output {output}")),
            (Expected::Fails(code), Ok(output)) => Err(format!("expected `{code}`, got the output {output}")),
            (Expected::Fails(code), Err(error)) => Err(format!("expected `{code}`, got {error:?}")),
            (_, Err(error)) => Err(format!("expected success, got {error:?}")),
        }
    }
}

/// Converts through JSON text, because `to_value` would widen the `f32` 0.1 to 0.10000000149.
#[track_caller]
fn as_on_the_wire(value: &impl Serialize) -> Value {
    serde_json::to_vec(value).and_then(|text| serde_json::from_slice(&text)).expect("a case's values must be JSON")
}

fn contains(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::Object(whole), Value::Object(part)) => {
            part.iter().all(|(key, part)| whole.get(key).is_some_and(|whole| contains(whole, part)))
        }
        (Value::Array(whole), Value::Array(part)) => {
            whole.len() == part.len() && whole.iter().zip(part).all(|(whole, part)| contains(whole, part))
        }
        (Value::Number(a), Value::Number(b)) if a.is_f64() != b.is_f64() => a.as_f64() == b.as_f64(),
        _ => whole == part,
    }
}
