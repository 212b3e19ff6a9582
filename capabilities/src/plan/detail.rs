//! One record in full.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use crate::record::{Issue, Milestone};
use crate::rules::{IssueCounts, IssueState, MilestoneState, MilestoneStatus, Plan};
use crate::{Id, IssueStatus};

/// An issue or a milestone in full.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[schemars(extend("type" = "object"))]
pub enum RecordDetail {
    /// An issue.
    Issue(IssueDetail),
    /// A milestone.
    Milestone(MilestoneDetail),
}

/// All that an issue's record holds, and all that follows from it.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct IssueDetail {
    /// The record.
    #[serde(flatten)]
    pub record: Arc<Issue>,
    /// Its key in the milestone, which is its `slug`.
    pub key: Option<String>,
    /// Where it stands.
    pub status: IssueStatus,
    /// Its wave.
    pub wave: usize,
    /// What it waits for.
    pub blocked_by: Vec<String>,
    /// The issues that depend on it.
    pub dependents: Vec<Id>,
    /// The required tokens that lack evidence.
    pub missing_evidence: Vec<String>,
}

/// All that a milestone's record holds, and all that follows from it.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct MilestoneDetail {
    /// The record.
    #[serde(flatten)]
    pub record: Arc<Milestone>,
    /// Its `slug`.
    pub key: Option<String>,
    /// Where it stands.
    pub status: MilestoneStatus,
    /// Whether it has issues, and all that are not cancelled are DONE.
    pub complete: bool,
    /// Its issues.
    pub issues: Vec<Id>,
    /// Its issues, by status.
    pub counts: IssueCounts,
    /// The milestones that it waits for.
    pub blocked_by: Vec<Id>,
    /// The milestones that depend on it.
    pub dependents: Vec<Id>,
    /// The required tokens that lack evidence.
    pub missing_evidence: Vec<String>,
}

impl IssueDetail {
    pub(super) fn of(plan: &Plan, state: &IssueState) -> Self {
        Self {
            record: state.record.clone(),
            key: state.record.slug.clone(),
            status: state.status,
            wave: state.wave,
            blocked_by: state.blocked_by(),
            dependents: plan.issue_graph.dependents_of(&state.record.id),
            missing_evidence: state.record.missing_evidence(),
        }
    }
}

impl MilestoneDetail {
    pub(super) fn of(plan: &Plan, state: &MilestoneState) -> Self {
        let id = &state.record.id;
        Self {
            record: state.record.clone(),
            key: state.record.slug.clone(),
            status: state.status,
            complete: state.counts.all_done(),
            issues: plan.issues_of(Some(id)).map(|issue| issue.record.id.clone()).collect(),
            counts: state.counts,
            blocked_by: state.unfinished.clone(),
            dependents: plan.milestone_graph.dependents_of(id),
            missing_evidence: state.record.missing_evidence(),
        }
    }
}
