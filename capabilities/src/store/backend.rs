//! The interface that the file backend and the PostgreSQL backend implement.

use std::sync::Arc;

use crate::edit::{Change, LastIssueNumber};
use crate::error::Result;
use crate::record::{Id, PlanEvent};
use crate::rules::Plan;

/// Says what to write, given the newest plan. It may be asked again if that plan turns out to be stale.
pub(super) type ComputeChange<'a> = &'a mut dyn FnMut(&Plan, LastIssueNumber<'_>) -> Result<Change>;

pub(super) trait Backend: Send + Sync {
    /// What to call a project that is started here.
    fn name(&self) -> String;

    fn plan(&self) -> Result<Arc<Plan>>;

    fn history(&self, issue: Option<&Id>, before: i64, limit: usize) -> Result<HistoryPage>;

    /// The plan and every whole line of the ledger, at one moment.
    fn contents(&self) -> Result<(Arc<Plan>, Vec<String>)>;

    /// Decides and writes, with no other edit in between.
    fn edit(&self, compute_change: ComputeChange<'_>) -> Result<()>;
}

/// A stretch of the ledger.
pub(crate) struct HistoryPage {
    /// Newest first, each with its position.
    pub events: Vec<(i64, PlanEvent)>,
    /// How many events match in the whole ledger.
    pub total: usize,
}
