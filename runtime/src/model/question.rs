//! Questions that a handler asks the user, and their answers.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Code, Error};

/// The user's response to a question. The variants are MCP's three actions, and no more will be added.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer<T> {
    /// They answered.
    Accepted(T),
    /// They said no.
    Declined,
    /// They dismissed the question without choosing.
    Dismissed,
}

impl<T> Answer<T> {
    /// Returns the answer, for a handler that cannot continue without one.
    ///
    /// # Errors
    /// `refused`, with the reason `declined`, if the user gave none.
    pub fn accepted(self) -> Result<T, Error> {
        match self {
            Self::Accepted(answer) => Ok(answer),
            _ => Err(Error::refused("the question was declined").with_reason("declined")),
        }
    }
}

impl Answer<Value> {
    /// An answer that was sent before its question was asked. `null` declines the question.
    pub(crate) fn up_front(value: Value) -> Self {
        if value.is_null() { Self::Declined } else { Self::Accepted(value) }
    }

    /// The inverse of [`Self::up_front`].
    pub(crate) fn to_up_front(&self) -> &Value {
        match self {
            Self::Accepted(value) => value,
            _ => &Value::Null,
        }
    }

    /// Parses `{"key": answer, ..}`. `place` names the source of the text, for the error message.
    pub(crate) fn all_up_front(json: &[u8], place: &str) -> Result<Answers, Error> {
        let answers: BTreeMap<String, Value> = serde_json::from_slice(json).map_err(|cause| {
            Error::invalid_input(format!("{place} must be a JSON object of answers by key: {cause}"))
        })?;
        Ok(answers.into_iter().map(|(key, value)| (key, Self::up_front(value))).collect())
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Confirmation {
    /// Whether to go ahead.
    pub sure: bool,
}

/// The key in an MCP request's `_meta` for answers that are sent before their questions are asked.
pub(crate) const ANSWERS_META: &str = "dev.onefold/answers";

/// Answers by the key of their question.
pub(crate) type Answers = BTreeMap<String, Answer<Value>>;

/// A question that has no answer yet. It travels to the surface as the `data` of an `input_required` error.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Question {
    pub key: String,
    pub message: String,
    /// The exact, self-contained schema of the answer.
    pub schema: Value,
}

impl Question {
    pub fn required(questions: &[Self]) -> Error {
        let asked: Vec<_> = questions.iter().map(|q| format!("`{}` ({})", q.key, q.message)).collect();
        Error::input_required(format!("an answer is needed for {}", asked.join(" and ")))
            .with_data(json!({ "questions": questions }))
    }

    /// The questions that an error carries. Only an `input_required` error has any.
    pub fn pending(error: &Error) -> Vec<Self> {
        let data = error.data().filter(|_| error.code() == Code::InputRequired);
        data.and_then(|data| Vec::deserialize(&data["questions"]).ok()).unwrap_or_default()
    }
}
