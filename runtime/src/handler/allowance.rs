//! The slot and the time that a call may use.

use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::time::Instant;

/// A permit to run one call. There are `--max-calls` of them.
pub(crate) type Slot = Arc<dyn Send + Sync>;

/// What running work may use. It does not keep the slot taken, since a [`Call`](crate::Call) may be kept for ever.
#[derive(Clone)]
pub(crate) struct Allowance {
    pub slot: Weak<dyn Send + Sync>,
    pub deadline: Option<Deadline>,
    /// Whether the work is a command or a part of one. Its inner calls are then never cut short.
    pub must_finish: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Deadline {
    pub at: Instant,
    /// The timeout that it comes from.
    pub limit: Duration,
    pub kind: DeadlineKind,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum DeadlineKind {
    /// The server's `--timeout`. It does not count the time of a transfer.
    Default,
    Fixed,
    /// It only signals the call to cancel, and the wait for the result goes on.
    Advisory,
}

impl Deadline {
    /// Returns `None` for a limit that is too long for the clock.
    pub fn after(start: Instant, limit: Duration, kind: DeadlineKind) -> Option<Self> {
        Some(Self { at: start.checked_add(limit)?, limit, kind })
    }
}
