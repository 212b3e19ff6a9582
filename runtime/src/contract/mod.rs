//! Records what callers can depend on, and checks whether a change breaks them.
//!
//! A `snapshot` is plain data, and `changes` compares two snapshots. It passes their schemas to `compare`, which
//! matches each old `form` with a new one. `pair` then finds the differences between the two.

mod changes;
mod compare;
mod form;

mod pair;
mod snapshot;
#[cfg(test)]
mod tests;

pub(crate) use changes::Changes;
pub(crate) use snapshot::Snapshot;
