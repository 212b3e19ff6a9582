//! A distribution of times, in Prometheus's text format.

use std::fmt::Write;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// The upper bound of each bucket, in microseconds.
pub type Bounds = [u64; 11];

#[derive(Default)]
pub struct Histogram {
    buckets: [AtomicU64; 11],
    nanos: AtomicU64,
}

impl Histogram {
    pub fn record(&self, bounds: &Bounds, took: Duration) {
        let nanos = u64::try_from(took.as_nanos()).unwrap_or(u64::MAX);
        self.buckets[bounds.partition_point(|&bound| bound < nanos.div_ceil(1000))].fetch_add(1, Relaxed);
        self.nanos.fetch_add(nanos, Relaxed);
    }

    pub fn write(&self, bounds: &Bounds, name: &str, labels: &str, text: &mut String) {
        let mut count = 0;
        for (&bound, bucket) in bounds.iter().zip(&self.buckets) {
            count += bucket.load(Relaxed);
            let bound = if bound == u64::MAX { "+Inf".into() } else { (bound as f64 / 1e6).to_string() };
            let _ = writeln!(text, r#"onefold_{name}_bucket{{{labels},le="{bound}"}} {count}"#);
        }
        let _ = writeln!(text, "onefold_{name}_sum{{{labels}}} {}", self.nanos.load(Relaxed) as f64 / 1e9);
        let _ = writeln!(text, "onefold_{name}_count{{{labels}}} {count}");
    }
}
