//! Counts and times calls, and writes Prometheus's text format.
//!
//! Labels come from the registry, the router and enums, never from a request, so their number is bounded.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use super::histogram::{Bounds, Histogram};
use crate::model::{Capability, Code, Surface};
use crate::registry::{Entry, Registry};

const BOUNDS: Bounds = [100, 500, 1_000, 5_000, 25_000, 100_000, 250_000, 1_000_000, 5_000_000, 30_000_000, u64::MAX];

/// The log belongs to the process, and not to one dispatcher.
static DROPPED_LOG_LINES: AtomicU64 = AtomicU64::new(0);

pub fn count_dropped_log_line() {
    DROPPED_LOG_LINES.fetch_add(1, Relaxed);
}

pub struct Metrics {
    /// The key is the address of a capability's descriptor.
    calls: HashMap<usize, [OnceLock<Box<Series>>; Surface::ALL.len()], foldhash::fast::RandomState>,
    own_routes: Mutex<BTreeMap<String, OwnRoute>>,
    refusals: [AtomicU64; Code::ALL.len()],
}

type OwnRoute = (Arc<Capability>, Arc<Series>);

/// The calls of one operation on one surface.
#[derive(Default)]
pub struct Series {
    outcomes: Outcomes,
    times: Histogram,
}

#[derive(Default)]
pub struct Outcomes {
    successes: AtomicU64,
    failures: [AtomicU64; Code::ALL.len()],
}

fn key(entry: &Entry) -> usize {
    std::ptr::from_ref(entry.descriptor).addr()
}

impl Metrics {
    pub(super) fn new(registry: &Registry) -> Self {
        let calls = registry.entries().iter().map(|entry| (key(entry), Default::default())).collect();
        Self { calls, own_routes: Mutex::default(), refusals: Default::default() }
    }

    pub(super) fn series(&self, entry: &Entry, surface: Surface) -> Option<&Series> {
        Some(self.calls.get(&key(entry))?[surface as usize].get_or_init(Box::default))
    }

    pub(super) fn series_of_own_route(&self, route: &Arc<Capability>) -> Arc<Series> {
        let mut routes = self.own_routes.lock().unwrap_or_else(PoisonError::into_inner);
        routes.entry(route.id.clone()).or_insert_with(|| (route.clone(), Arc::default())).1.clone()
    }

    /// Counts an HTTP request that was rejected before it became a call.
    pub fn record_refusal(&self, code: Code) {
        self.refusals[code as usize].fetch_add(1, Relaxed);
    }

    /// The metrics of the capabilities and routes that `is_visible` accepts.
    pub fn text(&self, registry: &Registry, is_visible: impl Fn(&Capability) -> bool, running: usize) -> String {
        let mut calls = family("calls_total", "counter", "Calls that have ended.");
        let mut times = family("call_duration_seconds", "histogram", "How long calls took in the dispatcher.");
        for entry in registry.entries().iter().filter(|entry| is_visible(entry)) {
            for (&surface, series) in Surface::ALL.iter().zip(&self.calls[&key(entry)]) {
                series.get().inspect(|series| series.write(&entry.id, surface, &mut calls, &mut times));
            }
        }
        let own_routes = self.own_routes.lock().unwrap_or_else(PoisonError::into_inner);
        for (route, series) in own_routes.values().filter(|(route, _)| is_visible(route)) {
            series.write(&route.id, Surface::Http, &mut calls, &mut times);
        }
        let mut refusals = family("http_refusals_total", "counter", "Requests turned away before they became a call.");
        for (code, count) in by_code(&self.refusals) {
            let _ = writeln!(refusals, r#"onefold_http_refusals_total{{code="{code}"}} {count}"#);
        }
        let gauge = family("calls_running", "gauge", "Handlers that are running now.");
        let mut log = family("log_lines_dropped_total", "counter", "Log lines that stderr did not take in time.");
        let _ = writeln!(log, "onefold_log_lines_dropped_total {}", DROPPED_LOG_LINES.load(Relaxed));
        format!("{calls}{times}{refusals}{log}{gauge}onefold_calls_running {running}\n")
    }
}

impl Series {
    pub(super) fn record(&self, failure: Option<Code>, took: Duration) {
        self.outcomes.record(failure);
        self.times.record(&BOUNDS, took);
    }

    fn write(&self, id: &str, surface: Surface, calls: &mut String, times: &mut String) {
        let labels = format!(r#"capability={id:?},surface="{surface}""#);
        self.outcomes.write("calls_total", &labels, calls);
        self.times.write(&BOUNDS, "call_duration_seconds", &labels, times);
    }
}

impl Outcomes {
    pub fn record(&self, failure: Option<Code>) {
        failure.map_or(&self.successes, |code| &self.failures[code as usize]).fetch_add(1, Relaxed);
    }

    pub fn write(&self, name: &str, labels: &str, text: &mut String) {
        for (outcome, count) in [("ok", self.successes.load(Relaxed))].into_iter().chain(by_code(&self.failures)) {
            let _ = writeln!(text, r#"onefold_{name}{{{labels},outcome="{outcome}"}} {count}"#);
        }
    }
}

pub fn family(name: &str, kind: &str, help: &str) -> String {
    format!("# HELP onefold_{name} {help}\n# TYPE onefold_{name} {kind}\n")
}

fn by_code(counts: &[AtomicU64]) -> impl Iterator<Item = (&'static str, u64)> {
    Code::ALL
        .iter()
        .zip(counts)
        .map(|(code, count)| (code.as_str(), count.load(Relaxed)))
        .filter(|(_, count)| *count > 0)
}
