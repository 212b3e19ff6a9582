//! The plan's records as plain data, and the text that each is kept as.
//!
//! The format is that of Majordomus, down to its seals and the day from which it demands them.

mod document;
mod fields;
mod id;
mod ledger;
mod lifecycle;

pub(crate) use document::{Document, Documents, MAX_RECORD_BYTES, Record, RecordKey};
pub use fields::{Evidence, Issue, Milestone, Project};
pub use id::Id;
pub use ledger::PlanEvent;
pub use lifecycle::Transition;
pub(crate) use lifecycle::now;
