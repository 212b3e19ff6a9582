//! One line of the ledger.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Id;

/// Something that happened to a record.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PlanEvent {
    /// When, by the server's clock.
    pub ts: String,
    /// What, such as `plan_start`.
    pub event: String,
    /// The id of the issue or milestone.
    pub issue: Id,
    /// The authenticated caller, else `local`.
    #[serde(default = "local")]
    pub by: String,
    /// The seal, for a move.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seal: Option<String>,
}

fn local() -> String {
    "local".into()
}

impl PlanEvent {
    /// `None` for a torn line, and for the lines of other tools that share the ledger.
    pub(crate) fn from_line(line: &str) -> Option<Self> {
        serde_json::from_str(line).ok()
    }
}
