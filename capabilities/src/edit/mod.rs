//! The edits: each reads a plan and either refuses or says what to write.
//!
//! An edit is a pure function of its [`Draft`]. The store supplies the lock and the clock, and makes the change last.

mod batch;
mod draft;
mod evidence;
mod links;
mod milestone;
mod refusals;
mod transition;

pub use batch::{Batch, NewIssue};
pub(crate) use draft::{Change, Draft, LastIssueNumber};
pub use transition::PlanTransitionResult;
