//! A job as its caller sees it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Code, Error, Question};

/// The key in an MCP request's `_meta` for an idempotency key.
pub(crate) const IDEMPOTENCY_META: &str = "dev.onefold/idempotency-key";

/// A call that has been stored, for a worker to run.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Job {
    /// The job's id.
    pub id: String,
    /// The id of the capability that it runs.
    pub capability: String,
    /// How far it has come. `succeeded`, `failed` and `cancelled` are final.
    pub status: JobStatus,
    /// Its latest progress report.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub progress: Option<JobProgress>,
    /// The questions that it waits for answers to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub questions: Vec<Question>,
    /// The output, if it has succeeded. A list of jobs leaves this out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Value")]
    pub result: Option<Box<RawValue>>,
    /// The output as readable text, if the capability renders it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// Why it has failed, or was cancelled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<ErrorSchema>")]
    pub error: Option<Error>,
    /// When it was stored.
    #[schemars(extend("format" = "date-time"))]
    pub created_at: String,
    /// When it last changed.
    #[schemars(extend("format" = "date-time"))]
    pub updated_at: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
#[cfg_attr(feature = "jobs", derive(sqlx::Type), sqlx(type_name = "text", rename_all = "snake_case"))]
pub(crate) enum JobStatus {
    Queued,
    Running,
    InputRequired,
    Succeeded,
    Failed,
    Cancelled,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub(crate) struct JobProgress {
    /// How much is done.
    pub done: u64,
    /// How much there is to do, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub total: Option<u64>,
    /// What it is doing.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
}

// Only describes how an `Error` is written.
#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct ErrorSchema {
    /// The kind of failure.
    #[schemars(with = "String", extend("enum" = Code::ALL))]
    code: Code,
    /// What went wrong, and what to do about it.
    message: String,
    /// A stable word for the failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    /// Details for programs.
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Value>,
}

impl JobStatus {
    /// Whether nothing more happens unless the caller acts.
    pub fn is_settled(self) -> bool {
        !matches!(self, Self::Queued | Self::Running)
    }
}
