//! The versioned format of `bench --json`, which `bench --baseline` and the reference site read.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::model::{Error, Surface, versioned};

/// One run of the benchmark matrix.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Results {
    pub version: u64,
    pub app: String,
    pub machine: Machine,
    pub targets: Vec<Timing>,
}

/// The machine on which the times were measured.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Machine {
    pub os: String,
    pub arch: String,
    pub cpus: usize,
    /// `debug` or `release`.
    pub profile: String,
}

impl Machine {
    pub fn this() -> Self {
        Self {
            os: std::env::consts::OS.into(),
            arch: std::env::consts::ARCH.into(),
            cpus: std::thread::available_parallelism().map_or(1, usize::from),
            profile: if cfg!(debug_assertions) { "debug" } else { "release" }.into(),
        }
    }
}

/// The measurements of one target.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Timing {
    /// `<capability>/<transport>/<case>`
    pub name: String,
    pub capability: String,
    pub transport: Surface,
    pub case: String,
    pub runs: u64,
    pub median_ns: u64,
    pub p99_ns: u64,
    /// The interquartile range, as a fraction of the median.
    pub spread: f64,
    /// Sequential calls per second.
    pub per_second: f64,
    /// This median minus the median of the same case's `direct` target, if both ran.
    pub over_direct_ns: Option<i64>,
    /// The time divided by that of the reference load, which runs between the calls. A baseline compares this value.
    pub relative: f64,
    /// Whether most of the time was spent waiting, for example for a disk or a timer.
    pub waits: bool,
}

impl Results {
    const VERSION: u64 = 1;

    /// Builds the results, and computes each transport's overhead compared with `direct`.
    pub fn new(app: &str, mut targets: Vec<Timing>) -> Self {
        let direct: Vec<_> = targets.iter().filter(|timing| timing.transport == Surface::Direct).cloned().collect();
        for timing in targets.iter_mut().filter(|timing| timing.transport != Surface::Direct) {
            let same =
                direct.iter().find(|direct| (&direct.capability, &direct.case) == (&timing.capability, &timing.case));
            timing.over_direct_ns = same.map(|direct| timing.median_ns.cast_signed() - direct.median_ns.cast_signed());
        }
        Self { version: Self::VERSION, app: app.into(), machine: Machine::this(), targets }
    }

    pub fn read(path: &Path) -> Result<Self, Error> {
        versioned::read(path, Self::VERSION, "bench --json")
    }

    pub fn get(&self, name: &str) -> Option<&Timing> {
        self.targets.iter().find(|timing| timing.name == name)
    }
}

/// Formats a time with three significant digits and a suitable unit.
pub fn readable_time(nanos: u64) -> String {
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    let Some((size, unit)) = units.into_iter().find(|(size, _)| nanos as f64 >= size * 0.9995) else {
        return format!("{nanos} ns");
    };
    let amount = nanos as f64 / size;
    let decimals = usize::from(amount < 99.95) + usize::from(amount < 9.995);
    format!("{amount:.decimals$} {unit}")
}

#[cfg(test)]
mod tests {
    use super::readable_time;

    #[test]
    fn times_keep_three_figures() {
        let table = [(7, "7 ns"), (999, "999 ns"), (1_234, "1.23 µs"), (9_996, "10.0 µs"), (999_600, "1.00 ms")];
        for (nanos, text) in table {
            assert_eq!(readable_time(nanos), text);
        }
    }
}
