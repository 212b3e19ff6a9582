//! The capabilities: one annotated function each.

mod context;
mod detail;
mod drawing;
mod editing;
mod lifecycle;
mod lists;
mod overview;
mod summary;
mod terminal;
mod transfer;

pub use context::{brief, issue, milestone};
pub use detail::{IssueDetail, MilestoneDetail, RecordDetail, record};
pub use drawing::{Drawing, DrawingFormat, render};
pub use editing::{Batch, Dependencies, Removal, add, create, depend, remove, set_goal};
pub use lifecycle::{EvidenceType, PlanEvidenceInput, PlanEvidenceResult, PlanTransitionInput, evidence, transition};
pub use lists::{Paging, PlanIssuesInput, history, issues};
pub use overview::{NextIssue, PlanStatus, Roadmap, Validation, Wave, Waves, next, roadmap, status, validate, waves};
pub use summary::{IssueSummary, MilestoneSummary};
pub use transfer::{export, import};

use crate::store::PlanStore;

onefold::module! {
    /// Issues, their dependencies and their lifecycle.
    plan, tags = ["plan", "project", "issues", "lifecycle"], stability = behaviorally_verified,
    benchmark = required_when(holds_an_issue), destructive = false, open_world = false,
}

fn holds_an_issue(plan: &PlanStore) -> bool {
    plan.read().is_ok_and(|plan| !plan.issues.is_empty())
}
