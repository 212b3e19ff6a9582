//! Moves work on large inputs off the async threads, so that it does not hold up other requests.

use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use futures_util::future::BoxFuture;

use super::Quota;
use crate::handler::Call;
use crate::model::running::on_blocking_pool;
use crate::model::{Caller, Error};
use crate::registry::Entry;

/// The largest input that is read once on an async thread, by a scan or a typed parse. That takes about 1 ms.
pub const MAX_INLINE_SCAN: usize = 256 << 10;
/// The largest input that gets the decoder's slow pass, or similar work, on an async thread.
pub const MAX_INLINE_WALK: usize = 4 << 10;

#[derive(Clone)]
pub struct Offload {
    /// About one per core. With more threads than that, the async threads would get too little CPU time.
    threads: Arc<Quota>,
    timeout: Duration,
}

impl Offload {
    pub(super) fn new(timeout: Duration) -> Self {
        let cores = tokio::runtime::Handle::try_current().map_or(1, |runtime| runtime.metrics().num_workers());
        // The quota keeps the extra one for a second caller.
        Self { threads: Quota::new(cores.max(2) + 1), timeout }
    }

    /// Runs `work` on the blocking pool and within `--timeout` if it is heavy, and otherwise in place.
    pub async fn run_if<T: Send + 'static>(
        &self,
        is_heavy: bool,
        caller: &Caller,
        work: impl FnOnce() -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        if !is_heavy {
            return work();
        }
        Box::pin(tokio::time::timeout(self.timeout, self.run(caller, work))).await.unwrap_or_else(|_| {
            let limit = humantime::format_duration(self.timeout);
            Err(Error::timeout(format!("reading the request passed its deadline of {limit}")))
        })
    }

    /// A call's input in the form that is equal for equal inputs.
    pub(super) async fn normalized_input(&self, entry: &Arc<Entry>, call: &Call) -> Result<String, Error> {
        let (entry, arguments) = (entry.clone(), call.context().arguments.clone());
        let normalize = move || entry.shape().decoder.normalized(&arguments);
        self.run_if(call.input().len() > MAX_INLINE_WALK, call.caller(), normalize).await
    }

    pub(super) async fn run<T: Send + 'static>(
        &self,
        caller: &Caller,
        work: impl FnOnce() -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let thread = self.threads.take(self.threads.claim(caller, 1)).await;
        on_blocking_pool(move || {
            let _until_done = thread;
            work()
        })
        .await
    }

    /// Runs a future on the blocking pool until it first waits, and then in the current task.
    pub(super) async fn start<T: Send + 'static>(
        &self,
        caller: Caller,
        mut future: BoxFuture<'static, Result<T, Error>>,
    ) -> Result<T, Error> {
        let poll_once = move || Ok((future.as_mut().poll(&mut Context::from_waker(Waker::noop())), future));
        match self.run(&caller, poll_once).await? {
            (Poll::Ready(result), _) => result,
            (Poll::Pending, future) => future.await,
        }
    }
}
