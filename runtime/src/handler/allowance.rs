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
}

#[derive(Clone, Copy)]
pub(crate) struct Deadline {
    pub at: Instant,
    /// The timeout that it comes from.
    pub limit: Duration,
}

impl Deadline {
    /// Returns `None` for a limit that is too long for the clock.
    pub fn after(start: Instant, limit: Duration) -> Option<Self> {
        Some(Self { at: start.checked_add(limit)?, limit })
    }
}
