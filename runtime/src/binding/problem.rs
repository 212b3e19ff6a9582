//! Converts an error to an RFC 9457 problem document, and back.

use http::StatusCode;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Code, Error};

pub const PROBLEM_JSON: &str = "application/problem+json";

#[derive(Serialize, Deserialize)]
pub struct ProblemDocument {
    status: u16,
    title: String,
    detail: String,
    code: Code,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Value>,
}

impl ProblemDocument {
    pub fn of(error: &Error) -> Self {
        let status = error.status();
        let fix = match error.code() {
            Code::InputRequired => r#"; call again with the header `Onefold-Answers: {"<key>": <answer>}`"#,
            _ => "",
        };
        Self {
            status: status.as_u16(),
            title: status.canonical_reason().unwrap_or("Client Closed Request").into(),
            detail: format!("{}{fix}", error.message()),
            code: error.code(),
            reason: error.reason().map(String::from),
            data: error.data().cloned(),
        }
    }

    pub fn into_error(self) -> Error {
        let error = Error::new(self.code, self.detail);
        let error = StatusCode::from_u16(self.status).into_iter().fold(error, Error::with_status);
        let error = self.reason.into_iter().fold(error, Error::with_reason);
        self.data.into_iter().fold(error, Error::with_data)
    }
}
