//! The full forms in which an issue and a milestone are shown.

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

/// An issue's stored fields, and the values that are derived from the plan.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct IssueDetail {
    /// The stored fields.
    #[serde(flatten)]
    pub record: Arc<Issue>,
    /// The issue's key within its milestone. It is the same as `slug`.
    pub key: Option<String>,
    /// The issue's status.
    pub status: IssueStatus,
    /// The issue's wave.
    pub wave: usize,
    /// What the issue waits for.
    pub blocked_by: Vec<String>,
    /// The issues that depend on this one.
    pub dependents: Vec<Id>,
    /// The tokens of `evidence_required` that have no evidence yet.
    pub missing_evidence: Vec<String>,
}

/// A milestone's stored fields, and the values that are derived from the plan.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct MilestoneDetail {
    /// The stored fields.
    #[serde(flatten)]
    pub record: Arc<Milestone>,
    /// The same as `slug`.
    pub key: Option<String>,
    /// The milestone's status.
    pub status: MilestoneStatus,
    /// Whether the milestone has issues that are not cancelled, and all of those are DONE.
    pub complete: bool,
    /// The ids of the milestone's issues.
    pub issues: Vec<Id>,
    /// The number of its issues with each status.
    pub counts: IssueCounts,
    /// The milestones that this one waits for.
    pub blocked_by: Vec<Id>,
    /// The milestones that depend on this one.
    pub dependents: Vec<Id>,
    /// The tokens of `evidence_required` that have no evidence yet.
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
