//! The interface that the file backend and the PostgreSQL backend implement.

use std::sync::Arc;

use crate::edit::{Change, LastIssueNumber};
use crate::error::Result;
use crate::record::{Id, PlanEvent};
use crate::rules::Plan;

/// Computes the change to write from the latest plan. It may be called again if that plan turns out to be stale.
pub(super) type ComputeChange<'a> = &'a mut dyn FnMut(&Plan, LastIssueNumber<'_>) -> Result<Change>;

pub(super) trait Backend: Send + Sync {
    /// Returns the name for a new project in this store.
    fn name(&self) -> String;

    fn plan(&self) -> Result<Arc<Plan>>;

    fn history(&self, issue: Option<&Id>, before: i64, limit: usize) -> Result<HistoryPage>;

    /// Returns the plan and every complete line of the ledger, from one consistent snapshot.
    fn contents(&self) -> Result<(Arc<Plan>, Vec<String>)>;

    /// Computes a change and writes it. No other edit can run between the two steps.
    fn edit(&self, compute_change: ComputeChange<'_>) -> Result<()>;
}

/// One page of the ledger's events.
pub(crate) struct HistoryPage {
    /// The events, newest first, each with its position in the ledger.
    pub events: Vec<(i64, PlanEvent)>,
    /// The number of matching events in the whole ledger.
    pub total: usize,
}
