//! Timing of the benchmark targets.
//!
//! The `runner` makes single checked calls, and `measure` turns rounds of them into a target's figures. `baseline`
//! holds those against an earlier run's, and `report` lays both out in a `table`.

mod baseline;
mod measure;
pub(crate) mod report;
mod runner;
mod table;

pub(crate) use baseline::{Baseline, BaselineVerdict};

pub(crate) use runner::{Runner, Target};
