//! The statuses that an issue or a milestone can have.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The status of an issue.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
#[non_exhaustive]
pub enum IssueStatus {
    /// The issue waits for a dependency, or its milestone waits for another milestone.
    Blocked,
    /// The issue can be started.
    Ready,
    /// Work has begun.
    Active,
    /// The work is submitted, and awaits evidence or the `done` transition.
    Verify,
    /// The issue is done, and its evidence is complete.
    Done,
    /// The issue was cancelled.
    Cancelled,
}

/// The status of a milestone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum MilestoneStatus {
    /// No work has begun.
    Planned,
    /// The milestone waits for another milestone, or none of its issues can start.
    Blocked,
    /// Work has begun.
    Active,
    /// The milestone's issues are done, but its own evidence is not complete.
    Verify,
    /// The milestone's issues are done, and its evidence is complete.
    Done,
    /// The milestone was cancelled.
    Cancelled,
    /// Another milestone replaced this one.
    Superseded,
}

impl IssueStatus {
    pub(crate) fn is_closed(self) -> bool {
        matches!(self, Self::Done | Self::Cancelled)
    }
}

impl fmt::Display for IssueStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for MilestoneStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
