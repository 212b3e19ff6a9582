//! Tells when a connection has been idle for long.
//!
//! hyper can time that too, but sets a timer and polls the socket once more for every request.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use http_body_util::BodyExt;

/// How often a connection is looked at within its limit, which it may so outlast by an eighth.
const CHECKS: u32 = 8;

/// Counts a connection's spells of work. Headers that are still arriving are none.
#[derive(Default)]
pub struct Activity {
    begun: AtomicU64,
    ended: AtomicU64,
}

/// A spell of work, which ends when this is dropped.
pub struct Busy(Arc<Activity>);

impl Activity {
    pub fn begin(self: &Arc<Self>) -> Busy {
        self.begun.fetch_add(1, Relaxed);
        Busy(self.clone())
    }

    pub async fn idle_for(&self, limit: Duration) {
        let (mut ended, mut idle_checks) = (0, 0);
        while idle_checks < CHECKS {
            tokio::time::sleep(limit / CHECKS).await;
            idle_checks = if self.begun.load(Relaxed) == ended { idle_checks + 1 } else { 0 };
            ended = self.ended.load(Relaxed);
        }
    }
}

impl Busy {
    /// The same body, which ends the spell when it is dropped. Of the adapters, `map_err` keeps a body's known size.
    pub fn until_sent(self, body: Body) -> impl HttpBody<Data = Bytes, Error = axum::Error> {
        body.map_err(move |error| {
            let _held = &self;
            error
        })
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.ended.fetch_add(1, Relaxed);
    }
}
