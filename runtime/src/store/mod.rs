//! The jobs store: a SQLite file or a PostgreSQL database, with the jobs and the idempotency keys.
//!
//! apalis keeps the queue. Its entry for a job holds the call, and exists only while the job is queued or running. A
//! row in `onefold_jobs` holds what callers see. Each change writes both in one transaction. To avoid deadlocks,
//! **a transaction that locks both locks the entry first.**

mod connection;
mod follow;
mod formats;
mod handle;
mod intake;
mod keys;
mod open;
mod queue;
mod records;
mod requests;
mod runs;
mod schema;
mod upkeep;

pub(crate) use connection::STORE_UNAVAILABLE;
pub(crate) use formats::StoredCall;
pub(crate) use handle::{LazyStore, Store};
pub(crate) use keys::Key;
pub(crate) use records::StoredJob;
pub(crate) use runs::{Claimed, Ending, Round};
