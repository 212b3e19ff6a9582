//! The statuses that an issue or a milestone can have.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Where an issue stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
#[non_exhaustive]
pub enum IssueStatus {
    /// It waits for a dependency, or its milestone does.
    Blocked,
    /// It can be started.
    Ready,
    /// Work has begun.
    Active,
    /// The work is in, and awaits evidence or its last move.
    Verify,
    /// It is done, with all its evidence.
    Done,
    /// It was given up.
    Cancelled,
}

/// Where a milestone stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum MilestoneStatus {
    /// No work has begun.
    Planned,
    /// It waits for another milestone, or none of its issues can start.
    Blocked,
    /// Work has begun.
    Active,
    /// Its issues are done, and its own evidence is not complete.
    Verify,
    /// Its issues are done, and its evidence is complete.
    Done,
    /// It was given up.
    Cancelled,
    /// Another milestone took its place.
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
