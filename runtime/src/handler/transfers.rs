//! What a call with a stream or an upload has, beside its input.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use super::{Deadline, DeadlineKind, ItemQueue};
use crate::model::Attachments;

#[derive(Clone, Default)]
pub(crate) struct Transfers {
    pub uploads: Attachments,
    pub items: Option<Arc<ItemQueue>>,
    /// Whether the items go out as they come. The default deadline then ends with the first one.
    pub is_live: bool,
    pub clock: Arc<TransferClock>,
}

/// Holds the default deadline back while a transfer goes on.
#[derive(Default)]
pub(crate) struct TransferClock(Mutex<Hold>);

#[derive(Clone, Copy, Default)]
enum Hold {
    #[default]
    Never,
    /// The timeout starts again at this time.
    Until(Instant),
    ForGood,
}

impl TransferClock {
    /// Starts the timeout again after `pause`.
    pub fn restart_after(&self, pause: Duration) {
        let mut hold = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let (Hold::Never | Hold::Until(_), Some(restart)) = (*hold, Instant::now().checked_add(pause)) {
            *hold = Hold::Until(restart);
        }
    }

    pub fn stop(&self) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Hold::ForGood;
    }

    /// The earliest time at which the deadline can now pass.
    pub fn applied_to(&self, deadline: Deadline) -> Option<Deadline> {
        match (deadline.kind, *self.0.lock().unwrap_or_else(PoisonError::into_inner)) {
            (DeadlineKind::Fixed | DeadlineKind::Advisory, _) | (_, Hold::Never) => Some(deadline),
            (DeadlineKind::Default, Hold::Until(at)) => {
                Deadline::after(at.min(Instant::now()), deadline.limit, deadline.kind)
            }
            (DeadlineKind::Default, Hold::ForGood) => None,
        }
    }
}
