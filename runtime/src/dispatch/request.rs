//! What the dispatcher is asked to run.

use std::time::Duration;

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::lifetime::timeout_error;
use crate::handler::{Allowance, Call, Deadline, Origin, Slot};
use crate::model::{Error, Kind};
use crate::schema::RawInput;

/// A call as a surface passes it to the dispatcher.
pub(crate) struct CallRequest {
    pub input: RawInput,
    pub origin: Origin,
    /// Cancels the call, but lets the surface keep waiting for a command's result. Dropping the future also cancels the
    /// call.
    pub cancel: Option<CancellationToken>,
    pub outer: Option<Box<OuterWork>>,
}

/// The work that a call is a part of: another call, or a request to one of the app's own routes.
pub(crate) struct OuterWork {
    pub(super) allowance: Allowance,
    pub(super) call: Option<Call>,
}

impl OuterWork {
    /// The slot and the deadline of an inner call. Returns `None` if the outer work has ended.
    pub(super) fn share(&self, own_limit: Option<Duration>) -> Option<Result<(Slot, Option<Deadline>), Error>> {
        let (slot, now) = (self.allowance.slot.upgrade()?, Instant::now());
        let own = own_limit.and_then(|limit| Deadline::after(now, limit));
        Some(match self.allowance.deadline.into_iter().chain(own).min_by_key(|deadline| deadline.at) {
            Some(passed) if passed.at <= now => Err(timeout_error(passed, Kind::Query)),
            deadline => Ok((slot, deadline)),
        })
    }
}

impl CallRequest {
    pub fn new(input: RawInput, origin: Origin) -> Self {
        Self { input, origin, cancel: None, outer: None }
    }
}
