//! The interface that the file backend and the PostgreSQL backend implement.

use std::sync::Arc;

use crate::edit::{Change, LastNumber};
use crate::error::Result;
use crate::record::{Event, Id};
use crate::rules::Plan;

/// Says what to write, given the newest plan. It may be asked again if that plan turns out to be stale.
pub(super) type Decide<'a> = &'a mut dyn FnMut(&Plan, LastNumber<'_>) -> Result<Change>;

pub(super) trait Backend: Send + Sync {
    /// What to call a project that is started here.
    fn name(&self) -> String;

    fn plan(&self) -> Result<Arc<Plan>>;

    fn history(&self, issue: Option<&Id>, before: i64, limit: usize) -> Result<History>;

    /// The plan and every whole line of the ledger, at one moment.
    fn contents(&self) -> Result<(Arc<Plan>, Vec<String>)>;

    /// Decides and writes, with no other edit in between.
    fn edit(&self, decide: Decide<'_>) -> Result<()>;
}

/// A stretch of the ledger.
pub(crate) struct History {
    /// Newest first, each with its position.
    pub events: Vec<(i64, Event)>,
    /// How many events match in the whole ledger.
    pub total: usize,
}
