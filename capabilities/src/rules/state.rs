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
    /// The dependencies that are not DONE, including missing and unreadable ones.
    pub unfinished: Vec<Id>,
    /// Whether the issue's milestone waits for another milestone.
    pub milestone_waits: bool,
}

#[derive(Debug)]
pub(crate) struct MilestoneState {
    pub record: Arc<Milestone>,
    pub status: MilestoneStatus,
    pub rank: usize,
    /// The milestone's dependencies that are not DONE.
    pub unfinished: Vec<Id>,
    pub counts: IssueCounts,
}

impl IssueState {
    /// Returns what an open issue waits for: its unfinished dependencies, then `milestone:<id>` if its milestone waits
    /// for another.
    pub fn blocked_by(&self) -> Vec<String> {
        if self.status.is_closed() {
            return Vec::new();
        }
        let milestone =
            self.record.milestone.iter().filter(|_| self.milestone_waits).map(|id| format!("milestone:{id}"));
        self.unfinished.iter().map(Id::to_string).chain(milestone).collect()
    }
}

/// The number of issues with each status.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct IssueCounts {
    /// The number of issues that are not cancelled.
    pub total: usize,
    /// The number of BLOCKED issues.
    pub blocked: usize,
    /// The number of READY issues.
    pub ready: usize,
    /// The number of ACTIVE issues.
    pub active: usize,
    /// The number of VERIFY issues.
    pub verify: usize,
    /// The number of DONE issues.
    pub done: usize,
    /// The number of CANCELLED issues.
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

    /// Whether there are issues that are not cancelled, and all of those are DONE.
    pub(crate) fn all_done(&self) -> bool {
        self.total > 0 && self.done == self.total
    }
}
