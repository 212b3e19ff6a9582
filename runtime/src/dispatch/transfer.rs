//! Runs a handler that streams its result or reads an upload.
//!
//! Items may borrow from the invocation, and their producer may be async although the handler blocks, or the other way
//! round. So one future owns the invocation, and it is polled on the blocking pool or in the task, as it needs.

use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, Waker};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::cache::Invalidation;
use crate::handler::{Invocation, Reply, Returned, Shim};
use crate::model::running::on_blocking_pool;
use crate::model::{Error, Kind};
use crate::registry::Entry;

pub async fn run(entry: &Entry, invocation: Invocation, invalidation: Option<Invalidation>) -> Result<Reply, Error> {
    let (call, wants_pool) = (invocation.call.clone(), Arc::new(AtomicBool::new(false)));
    let transfers = call.transfers().cloned().unwrap_or_default();
    let handler = handle(entry.descriptor.shim, invocation, invalidation, wants_pool.clone());
    let work = drive(transfers.uploads.during(entry.max_body, handler).boxed(), &wants_pool);
    let Some(queue) = transfers.items.filter(|_| entry.kind == Kind::Query) else { return work.await };
    let end = tokio::select! {
        biased;
        end = queue.closed() => end,
        // The queue may have closed just now, and the producer has then failed only because of that.
        result = work => match queue.closed().now_or_never() {
            Some(end) => end,
            None => return result,
        },
    };
    call.cancel();
    end.map(|()| no_items())
}

fn no_items() -> Reply {
    Reply::of_json("[]".into())
}

async fn handle(
    shim: Shim,
    invocation: Invocation,
    _on_return: Option<Invalidation>,
    wants_pool: Arc<AtomicBool>,
) -> Result<Reply, Error> {
    let returned = match shim {
        Shim::Async(shim) => shim(&invocation).await?,
        Shim::Blocking(shim) | Shim::Inline(shim) => shim(&invocation)?,
    };
    match returned {
        Returned::Reply(reply) => return Ok(reply),
        Returned::Async(send_items) => send_items.await?,
        Returned::Blocking(send_items) => {
            wants_pool.store(true, Relaxed);
            tokio::task::yield_now().await;
            send_items()?;
        }
    }
    Ok(no_items())
}

/// Polls `work` once on the blocking pool: at the start, and whenever it sets `wants_pool`.
async fn drive(mut work: BoxFuture<'static, Result<Reply, Error>>, wants_pool: &AtomicBool) -> Result<Reply, Error> {
    loop {
        let poll_once = move || Ok((work.poll_unpin(&mut Context::from_waker(Waker::noop())), work));
        work = match on_blocking_pool(poll_once).await? {
            (Poll::Ready(result), _) => return result,
            (Poll::Pending, work) => work,
        };
        let in_task = poll_fn(|cx| match wants_pool.swap(false, Relaxed) {
            true => Poll::Ready(None),
            false => work.poll_unpin(cx).map(Some),
        });
        if let Some(result) = in_task.await {
            return result;
        }
    }
}
