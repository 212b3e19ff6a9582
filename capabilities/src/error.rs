//! The planner's error type.

use std::fmt;

use onefold::Error;
use serde_json::Value;

/// Why a plan could not be read or changed.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum PlanError {
    /// The input is invalid, whatever the plan contains.
    Invalid(String),
    /// The plan has no such record.
    NotFound(String),
    /// The input exceeds a documented limit.
    TooLarge(String),
    /// The rules do not allow this in the plan's current state. Nothing was written.
    #[non_exhaustive]
    Refused {
        /// A stable identifier of the rule that was broken.
        reason: &'static str,
        /// Every cause of the refusal, as text.
        message: String,
        /// The same causes, in a form that programs can read.
        data: Value,
    },
    /// The disk or the database failed.
    #[non_exhaustive]
    Unavailable {
        /// `storage`, or `outcome_unknown` if the edit may have been stored despite the error.
        reason: &'static str,
        /// What failed.
        message: String,
    },
}

pub(crate) type Result<T, E = PlanError> = std::result::Result<T, E>;

impl PlanError {
    pub(crate) fn refused(reason: &'static str, message: impl Into<String>, data: Value) -> Self {
        Self::Refused { reason, message: message.into(), data }
    }

    pub(crate) fn storage(message: impl Into<String>) -> Self {
        Self::Unavailable { reason: "storage", message: message.into() }
    }
}

impl fmt::Display for PlanError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Invalid(message)
        | Self::NotFound(message)
        | Self::TooLarge(message)
        | Self::Refused { message, .. }
        | Self::Unavailable { message, .. }) = self;
        // A message can quote a record and be printed on a terminal, so control characters are escaped.
        f.write_str(&crate::text::one_line(message))
    }
}

impl std::error::Error for PlanError {}

impl From<PlanError> for Error {
    fn from(error: PlanError) -> Self {
        let message = error.to_string();
        match error {
            PlanError::Invalid(_) => Self::invalid_input(message),
            PlanError::NotFound(_) => Self::not_found(message),
            PlanError::TooLarge(_) => Self::too_large(message),
            PlanError::Refused { reason, data, .. } => Self::refused(message).with_reason(reason).with_data(data),
            PlanError::Unavailable { reason, .. } => Self::unavailable(message).with_reason(reason),
        }
    }
}
