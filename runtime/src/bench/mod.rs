//! Timing of the benchmark targets.
//!
//! `runner` makes single calls and checks their results. `measure` computes a target's timings from rounds of calls.
//! `baseline` compares the timings with an earlier run, and `report` prints both in a `table`.

mod baseline;
mod measure;
pub(crate) mod report;
mod runner;
mod table;

pub(crate) use baseline::{Baseline, BaselineVerdict};

pub(crate) use runner::{Runner, Target};
