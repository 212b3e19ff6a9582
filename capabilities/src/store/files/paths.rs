//! The paths of the local state, relative to the root folder.

pub(super) const STATE: &str = ".ai/local/state";
pub(super) const LOCK: &str = ".ai/local/state/plan.lock";
pub(super) const GITIGNORE: &str = ".ai/local/.gitignore";
pub(in crate::store) const LEDGER: &str = ".ai/local/state/ledger.jsonl";
pub(super) const PENDING: &str = ".ai/local/state/pending";
pub(super) const JOURNAL: &str = ".ai/local/state/pending/journal.json";
