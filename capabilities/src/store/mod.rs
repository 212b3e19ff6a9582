//! Where a plan is kept: the boundary between the rules and the files or the database.

mod files;
#[cfg(feature = "postgres")]
mod postgres;
mod sample;
#[cfg(test)]
mod tests;
mod transfer;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

#[cfg(feature = "postgres")]
pub use postgres::Database;
pub use transfer::Transferred;

use crate::edit::{Change, Draft, LastNumber};
use crate::error::Result;
use crate::record::{self, Event, Id};
use crate::rules::Plan;

/// A plan and its ledger, in files or in PostgreSQL.
///
/// Any number of threads and processes may use one plan. Every read sees whole edits only, and every edit that
/// returns has been made to last.
pub struct PlanStore(Box<dyn Backend>);

/// Says what to write, given the newest plan. It may be asked again if that plan turns out to be stale.
type Decide<'a> = &'a mut dyn FnMut(&Plan, LastNumber<'_>) -> Result<Change>;

trait Backend: Send + Sync {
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

impl fmt::Debug for PlanStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PlanStore").field(&self.name()).finish()
    }
}

impl PlanStore {
    /// The plan in the files under `root`. Nothing is created there before the first edit.
    pub fn files(root: impl Into<PathBuf>) -> Self {
        Self(Box::new(files::Files::new(root.into())))
    }

    /// The plan in a PostgreSQL database, whose tables are created or migrated now.
    #[cfg(feature = "postgres")]
    pub fn postgres(database: &Database) -> Result<Self> {
        Ok(Self(Box::new(postgres::Postgres::connect(database)?)))
    }

    pub(crate) fn name(&self) -> String {
        self.0.name()
    }

    pub(crate) fn read(&self) -> Result<Arc<Plan>> {
        self.0.plan()
    }

    pub(crate) fn history(&self, issue: Option<&Id>, before: Option<i64>, limit: usize) -> Result<History> {
        self.0.history(issue, before.unwrap_or(i64::MAX), limit)
    }

    /// Runs an edit on the newest plan, at this moment, in the name of `by`.
    pub(crate) fn edit<T>(&self, by: &str, edit: impl Fn(&mut Draft<'_>) -> Result<T>) -> Result<T> {
        let mut answer = None;
        self.0.edit(&mut |plan, last_number| {
            let mut draft = Draft::new(plan, record::now(), by, last_number);
            answer = Some(edit(&mut draft)?);
            Ok(draft.change)
        })?;
        Ok(answer.expect("a backend asks for a decision before it reports success"))
    }
}
