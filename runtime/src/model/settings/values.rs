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
    /// Plain text, for people to read.
    Text,
    /// One JSON object per line.
    Json,
}

/// A number of calls per period of time. All of them may arrive in one burst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rate {
    pub(crate) calls: u32,
    pub(crate) per: Duration,
}

impl Rate {
    /// Allows `calls` calls in each period of length `per`. A `calls` of 0 is treated as 1.
    pub fn new(calls: u32, per: Duration) -> Self {
        Self { calls: calls.max(1), per }
    }

    /// The number of calls per period.
    pub fn calls(self) -> u32 {
        self.calls
    }

    /// The length of the period.
    pub fn per(self) -> Duration {
        self.per
    }
}
