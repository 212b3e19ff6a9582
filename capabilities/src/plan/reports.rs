//! The results of the queries about the whole plan.

use schemars::JsonSchema;
use serde::Serialize;

use super::summary::{IssueSummary, MilestoneSummary};
use crate::record::{Id, Project};
use crate::rules::{Finding, IssueCounts, ScopeConflict};

/// Where the plan stands.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct PlanStatus {
    /// The project, once there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<Project>,
    /// The milestones, in the order of the roadmap.
    pub milestones: Vec<MilestoneSummary>,
    /// The issues, by status.
    pub counts: IssueCounts,
    /// The milestone to work on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub active_milestone: Option<Id>,
    /// The issue to start next.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_ready: Option<Id>,
    /// The files that cannot be read, which the rest leaves out.
    pub unreadable: Vec<String>,
}

/// The issue to start next, or why there is none.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct NextIssue {
    /// The issue.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub issue: Option<IssueSummary>,
    /// Why no issue is READY.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// The issues in layers.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Waves {
    /// The layers, from the first.
    pub waves: Vec<Wave>,
}

/// Issues that depend only on earlier waves.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Wave {
    /// Its number, from 0.
    pub wave: usize,
    /// Its issues.
    pub issues: Vec<IssueSummary>,
    /// Those that should not run at the same time.
    pub conflicts: Vec<ScopeConflict>,
}

/// The milestones in order.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Roadmap {
    /// By rank, then `order`, then id.
    pub milestones: Vec<MilestoneSummary>,
}

/// What is wrong with the plan.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Validation {
    /// Whether no finding is a FAIL.
    pub valid: bool,
    /// Failures first, then warnings.
    pub findings: Vec<Finding>,
}
