//! Detects when a connection has been idle for too long.
//!
//! hyper has its own timeout for this, but it costs a timer and an extra poll of the socket for every request.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use axum::body::{Bytes, HttpBody};
use axum::response::Response;
use http::StatusCode;
use http_body_util::BodyExt;

use crate::routes::EndsAtShutdown;

/// How many times a connection is checked per timeout period. So the timeout can fire up to an eighth of a period late.
const CHECKS: u32 = 8;

/// Counts a connection's busy periods. A request counts as active only once its headers are complete.
#[derive(Default)]
pub struct Activity {
    begun: AtomicU64,
    ended: AtomicU64,
    is_upgraded: AtomicBool,
    /// Whether the last response is marked [`EndsAtShutdown`].
    is_streaming: AtomicBool,
}

/// A busy period, which ends when this is dropped.
pub struct Busy(Arc<Activity>);

impl Activity {
    pub fn begin(self: &Arc<Self>) -> Busy {
        self.begun.fetch_add(1, Relaxed);
        Busy(self.clone())
    }

    pub fn begin_request(self: &Arc<Self>) -> Busy {
        self.is_streaming.store(false, Relaxed);
        self.begin()
    }

    pub fn is_streaming(&self) -> bool {
        self.is_streaming.load(Relaxed)
    }

    /// Begins a busy period that never ends, because the connection now speaks another protocol.
    fn upgrade(&self) {
        self.begun.fetch_add(1, Relaxed);
        self.is_upgraded.store(true, Relaxed);
    }

    pub fn is_upgraded(&self) -> bool {
        self.is_upgraded.load(Relaxed)
    }

    /// The number of busy periods so far, or `None` during one.
    pub fn finished(&self) -> Option<u64> {
        Some(self.ended.load(Relaxed)).filter(|&ended| ended == self.begun.load(Relaxed))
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
    /// Makes the busy period end when the response's body is dropped. It uses `map_err` because that adapter keeps the
    /// body's size hint.
    pub fn until_sent(self, response: Response) -> Response<impl HttpBody<Data = Bytes, Error = axum::Error>> {
        if response.status() == StatusCode::SWITCHING_PROTOCOLS {
            self.0.upgrade();
        }
        self.0.is_streaming.store(response.extensions().get::<EndsAtShutdown>().is_some(), Relaxed);
        response.map(|body| {
            body.map_err(move |error| {
                let _held = &self;
                error
            })
        })
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.ended.fetch_add(1, Relaxed);
    }
}
