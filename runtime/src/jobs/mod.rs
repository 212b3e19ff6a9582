//! Runs the stored jobs, and gives callers the four `jobs.*` capabilities.

mod capabilities;
mod run;
mod start;
mod upkeep;
mod worker;

pub(crate) use start::{Workers, run_if_unattended, start, tidy};
