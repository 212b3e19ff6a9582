//! The types and bounds of the settings' values.

use std::time::Duration;

/// The highest value of a setting that is a count.
pub(super) const MAX_COUNT: usize = 1 << 24;
/// The highest value of `max_depth`. A thread's stack has room for this much nesting.
pub(crate) const MAX_DEPTH: usize = 512;

/// How log lines are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LogFormat {
    /// For people.
    Text,
    /// One JSON object a line.
    Json,
}

/// So many calls in so much time, all of which may come at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rate {
    pub(crate) calls: u32,
    pub(crate) per: Duration,
}

impl Rate {
    /// At most `calls`, and at least one, in each span of `per`.
    pub fn new(calls: u32, per: Duration) -> Self {
        Self { calls: calls.max(1), per }
    }

    /// How many calls.
    pub fn calls(self) -> u32 {
        self.calls
    }

    /// In how much time.
    pub fn per(self) -> Duration {
        self.per
    }
}
