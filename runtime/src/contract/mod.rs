//! What callers can depend on, and whether a change breaks them.
//!
//! A `snapshot` is plain data, and `changes` judges two of them. For their schemas it asks `compare`, which matches up
//! the `form`s of the two sides and has `pair` say how each two differ.

mod changes;
mod compare;
mod form;

mod pair;
mod snapshot;
#[cfg(test)]
mod tests;

pub(crate) use changes::Changes;
pub(crate) use snapshot::Snapshot;
