//! Questions that a handler asks the user, and their answers.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{Code, Error, each_member};

/// How many answers one request may carry.
const MAX_ANSWERS: usize = 1000;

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

    pub(crate) fn map<'a, U>(&'a self, convert: impl FnOnce(&'a T) -> U) -> Answer<U> {
        match self {
            Self::Accepted(answer) => Answer::Accepted(convert(answer)),
            Self::Declined => Answer::Declined,
            Self::Dismissed => Answer::Dismissed,
        }
    }
}

/// An answer that stays JSON text until a handler asks for it.
pub(crate) type JsonAnswer = Answer<Arc<str>>;

impl JsonAnswer {
    /// An answer that is sent before its question is asked. `null` declines.
    pub(crate) fn up_front(json: &str) -> Self {
        if json == "null" { Self::Declined } else { Self::Accepted(json.into()) }
    }

    /// The inverse of [`Self::up_front`].
    pub(crate) fn to_up_front(&self) -> &str {
        if let Self::Accepted(json) = self { json } else { "null" }
    }

    /// Reads `{"key": answer, ..}`. `place` says where the text came from, for error messages.
    pub(crate) fn all_up_front(json: &[u8], place: &str) -> Result<Answers, Error> {
        read_answers(json, place, |_, answer| Ok(Some(Self::up_front(answer.get()))))
    }
}

/// The inverse of [`Answer::all_up_front`], in ASCII so that a header can hold it. It is `None` without answers.
pub(crate) fn write_answers(answers: &Answers) -> Option<String> {
    let members: Vec<_> =
        answers.iter().map(|(key, answer)| format!("{}:{}", json!(key), answer.to_up_front())).collect();
    let escaped = |unit: u16| {
        char::from_u32(unit.into()).filter(|c| *c < '\x7f').map_or_else(|| format!("\\u{unit:04x}"), String::from)
    };
    (!members.is_empty()).then(|| format!("{{{}}}", members.join(",")).encode_utf16().map(escaped).collect())
}

/// Reads a JSON object whose members `convert` turns into answers, or skips.
pub(crate) fn read_answers(
    json: &[u8],
    place: &str,
    mut convert: impl FnMut(&str, &RawValue) -> Result<Option<JsonAnswer>, Error>,
) -> Result<Answers, Error> {
    let mut members = Vec::new();
    each_member(json, |key, value| members.extend((members.len() <= MAX_ANSWERS).then(|| (key.to_owned(), value))))
        .map_err(|cause| Error::invalid_input(format!("{place} must be a JSON object of answers by key: {cause}")))?;
    if members.len() > MAX_ANSWERS {
        return Err(Error::invalid_input(format!("{place} has more than {MAX_ANSWERS} answers")));
    }
    members
        .into_iter()
        .filter_map(|(key, value)| Some(convert(&key, value).transpose()?.map(|answer| (key, answer))))
        .collect()
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Confirmation {
    /// Whether to go ahead.
    pub sure: bool,
}

/// The key in an MCP request's `_meta` for answers that are sent before their questions are asked.
pub(crate) const ANSWERS_META: &str = "dev.onefold/answers";

/// Answers by the key of their question.
pub(crate) type Answers = BTreeMap<String, JsonAnswer>;

/// A question that has no answer yet. It travels to the surface as the `data` of an `input_required` error.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(inline, description = "A question that waits for an answer.")]
pub(crate) struct Question {
    /// The name under which to send the answer.
    pub key: String,
    /// What to ask the user.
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

    /// Removes a server's advice on how to send answers, which is for other clients than Onefold's own.
    pub fn reworded(error: Error) -> Error {
        let questions = Self::pending(&error);
        if questions.is_empty() { error } else { Self::required(&questions) }
    }

    /// The questions that an error carries. Only an `input_required` error has any.
    pub fn pending(error: &Error) -> Vec<Self> {
        let data = error.data().filter(|_| error.code() == Code::InputRequired);
        data.and_then(|data| Vec::deserialize(&data["questions"]).ok()).unwrap_or_default()
    }
}
