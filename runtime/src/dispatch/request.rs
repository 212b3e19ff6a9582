//! What the dispatcher is asked to run.

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::handler::{Allowance, Call, Deadline, DeadlineKind, Origin, Slot, Transfers};
use crate::model::Kind;
use crate::registry::Entry;
use crate::schema::RawInput;

/// A call as a surface passes it to the dispatcher.
pub(crate) struct CallRequest {
    pub input: RawInput,
    pub origin: Origin,
    /// Cancels the call, but lets the surface keep waiting for a command's result. Dropping the future also cancels the
    /// call.
    pub cancel: Option<CancellationToken>,
    pub outer: Option<Box<OuterWork>>,
    pub transfers: Option<Box<Transfers>>,
    /// The slot of a call that the surface has admitted already, before it read a form.
    pub slot: Option<Slot>,
    /// Whether a job runs here and now, and is not stored.
    pub runs_job: bool,
}

/// The work that a call is a part of: another call, or a request to one of the app's own routes.
pub(crate) struct OuterWork {
    pub(super) allowance: Allowance,
    pub(super) call: Option<Call>,
}

impl OuterWork {
    /// The slot and the deadline of an inner call. Returns `None` if the outer work has ended.
    pub(super) fn share(&self, inner: &Entry) -> Option<(Slot, Option<Deadline>)> {
        // A command must learn what became of the commands that it has started, and must be able to undo them.
        let kind = |waits| if waits { DeadlineKind::Advisory } else { DeadlineKind::Fixed };
        let shared = self.allowance.deadline.map(|it| Deadline { kind: kind(self.allowance.must_finish), ..it });
        let own =
            inner.timeout.and_then(|limit| Deadline::after(Instant::now(), limit, kind(inner.kind == Kind::Command)));
        Some((self.allowance.slot.upgrade()?, shared.into_iter().chain(own).min_by_key(|deadline| deadline.at)))
    }
}

impl CallRequest {
    pub fn new(input: RawInput, origin: Origin) -> Self {
        Self { input, origin, cancel: None, outer: None, transfers: None, slot: None, runs_job: false }
    }

    pub fn stores_job(&self, entry: &Entry) -> bool {
        entry.job.is_some() && !self.runs_job
    }
}
