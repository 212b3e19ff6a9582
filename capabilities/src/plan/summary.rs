//! The short forms in which lists show an issue and a milestone.

use schemars::JsonSchema;
use serde::Serialize;

use crate::rules::{IssueCounts, IssueState, MilestoneState, MilestoneStatus};
use crate::{Id, IssueStatus};

/// An issue, in brief.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct IssueSummary {
    /// Its id.
    pub id: Id,
    /// What is to be done.
    pub title: String,
    /// Its milestone.
    pub milestone: Option<Id>,
    /// Where it stands.
    pub status: IssueStatus,
    /// 0 with no dependencies, else one past the deepest.
    pub wave: usize,
    /// `p0`, the most urgent, to `p3`.
    pub priority: Option<String>,
    /// The issues that have to be DONE first.
    pub depends_on: Vec<Id>,
    /// Those that it still waits for, and `milestone:<id>` while its milestone waits for another.
    pub blocked_by: Vec<String>,
}

impl From<&IssueState> for IssueSummary {
    fn from(state: &IssueState) -> Self {
        let issue = &state.record;
        Self {
            id: issue.id.clone(),
            title: issue.title.clone(),
            milestone: issue.milestone.clone(),
            status: state.status,
            wave: state.wave,
            priority: issue.priority.clone(),
            depends_on: issue.depends_on.clone(),
            blocked_by: state.blocked_by(),
        }
    }
}

/// A milestone, in brief.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct MilestoneSummary {
    /// Its id.
    pub id: Id,
    /// Its goal.
    pub title: String,
    /// Where it stands.
    pub status: MilestoneStatus,
    /// 0 with no dependencies, else one past the deepest.
    pub rank: usize,
    /// The milestones that have to be DONE first.
    pub depends_on: Vec<Id>,
    /// Those that are not.
    pub blocked_by: Vec<Id>,
    /// Its issues, by status.
    pub counts: IssueCounts,
}

impl From<&MilestoneState> for MilestoneSummary {
    fn from(state: &MilestoneState) -> Self {
        Self {
            id: state.record.id.clone(),
            title: state.record.title.clone(),
            status: state.status,
            rank: state.rank,
            depends_on: state.record.depends_on.clone(),
            blocked_by: state.unfinished.clone(),
            counts: state.counts,
        }
    }
}
