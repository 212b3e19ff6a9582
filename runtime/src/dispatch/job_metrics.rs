//! Counts and times the jobs that this process runs.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::time::Duration;

use super::histogram::{Bounds, Histogram};
use super::metrics::{Outcomes, family};
use crate::model::Code;
use crate::registry::{Entry, Registry};

const SECOND: u64 = 1_000_000;
const BOUNDS: Bounds = [
    10_000,
    50_000,
    250_000,
    SECOND,
    5 * SECOND,
    15 * SECOND,
    60 * SECOND,
    300 * SECOND,
    900 * SECOND,
    3600 * SECOND,
    u64::MAX,
];

/// The key is a capability's id.
pub struct JobMetrics(BTreeMap<String, Runs>);

#[derive(Default)]
struct Runs {
    outcomes: Outcomes,
    waits: Histogram,
    times: Histogram,
}

impl JobMetrics {
    pub fn new(registry: &Registry) -> Self {
        Self(registry.jobs().map(|entry| (entry.id.clone(), Runs::default())).collect())
    }

    pub fn record_start(&self, entry: &Entry, waited: Duration) {
        self.0.get(entry.id()).inspect(|runs| runs.waits.record(&BOUNDS, waited));
    }

    pub fn record_end(&self, entry: &Entry, failure: Option<Code>, took: Duration) {
        if let Some(runs) = self.0.get(entry.id()) {
            runs.outcomes.record(failure);
            runs.times.record(&BOUNDS, took);
        }
    }

    /// `depths` is `None` if the store could not be read.
    pub fn text(&self, is_visible: impl Fn(&str) -> bool, depths: Option<&HashMap<String, i64>>) -> String {
        let mut queued = family("jobs_queued", "gauge", "Jobs that wait for a worker, in the whole store.");
        let mut ended = family("job_runs_total", "counter", "Runs of jobs that have ended.");
        let mut waits = family("job_wait_seconds", "histogram", "How long jobs waited for a worker.");
        let mut times = family("job_run_seconds", "histogram", "How long runs of jobs took.");
        for (id, runs) in self.0.iter().filter(|(id, _)| is_visible(id)) {
            let labels = format!("capability={id:?}");
            if let Some(depths) = depths {
                let _ = writeln!(queued, "onefold_jobs_queued{{{labels}}} {}", depths.get(id).unwrap_or(&0));
            }
            runs.outcomes.write("job_runs_total", &labels, &mut ended);
            runs.waits.write(&BOUNDS, "job_wait_seconds", &labels, &mut waits);
            runs.times.write(&BOUNDS, "job_run_seconds", &labels, &mut times);
        }
        [queued, ended, waits, times].concat()
    }
}
