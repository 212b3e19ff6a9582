//! An issue or a milestone together with the values that are derived for it.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::status::{IssueStatus, MilestoneStatus};
use crate::record::{Id, Issue, Milestone};

#[derive(Debug)]
pub(crate) struct IssueState {
    pub record: Arc<Issue>,
    pub status: IssueStatus,
    pub wave: usize,
    /// The dependencies that are not DONE, missing and unreadable ones among them.
    pub unfinished: Vec<Id>,
    /// Whether its milestone waits for another.
    pub milestone_waits: bool,
}

#[derive(Debug)]
pub(crate) struct MilestoneState {
    pub record: Arc<Milestone>,
    pub status: MilestoneStatus,
    pub rank: usize,
    /// The milestones that it depends on and that are not DONE.
    pub unfinished: Vec<Id>,
    pub counts: IssueCounts,
}

impl IssueState {
    /// What an open issue waits for: its unfinished dependencies, and `milestone:<id>` behind the gate.
    pub fn blocked_by(&self) -> Vec<String> {
        if self.status.is_closed() {
            return Vec::new();
        }
        let milestone =
            self.record.milestone.iter().filter(|_| self.milestone_waits).map(|id| format!("milestone:{id}"));
        self.unfinished.iter().map(Id::to_string).chain(milestone).collect()
    }
}

/// How many issues have each status.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct IssueCounts {
    /// All that are not cancelled.
    pub total: usize,
    /// BLOCKED issues.
    pub blocked: usize,
    /// READY issues.
    pub ready: usize,
    /// ACTIVE issues.
    pub active: usize,
    /// VERIFY issues.
    pub verify: usize,
    /// DONE issues.
    pub done: usize,
    /// CANCELLED issues.
    pub cancelled: usize,
}

impl IssueCounts {
    pub(crate) fn of<'a>(issues: impl Iterator<Item = &'a IssueState>) -> Self {
        let mut counts = Self::default();
        issues.for_each(|issue| counts.add(issue.status));
        counts
    }

    pub(super) fn add(&mut self, status: IssueStatus) {
        self.total += usize::from(status != IssueStatus::Cancelled);
        *match status {
            IssueStatus::Blocked => &mut self.blocked,
            IssueStatus::Ready => &mut self.ready,
            IssueStatus::Active => &mut self.active,
            IssueStatus::Verify => &mut self.verify,
            IssueStatus::Done => &mut self.done,
            IssueStatus::Cancelled => &mut self.cancelled,
        } += 1;
    }

    /// Whether there are issues, and all are DONE.
    pub(crate) fn all_done(&self) -> bool {
        self.total > 0 && self.done == self.total
    }
}
