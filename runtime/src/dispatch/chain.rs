//! Middleware, then the cache, then the handler.

use std::fmt;
use std::sync::Arc;

use super::cache::Forget;
use super::{Dispatcher, Slot, lifetime};
use crate::handler::{Call, Invocation, Reply, Shim, StateKey, States};
use crate::model::{Error, Kind, Surface};
use crate::registry::Entry;

/// The rest of a call, from a middleware's point of view. See [`App::middleware`](crate::App::middleware).
#[must_use = "the handler runs only if `run` is awaited"]
pub struct Next {
    dispatcher: Arc<Dispatcher>,
    entry: Arc<Entry>,
    pub(super) call: Call,
    slot: Slot,
    position: usize,
}

impl Next {
    pub(super) fn new(dispatcher: Arc<Dispatcher>, entry: Arc<Entry>, call: Call, slot: Slot) -> Self {
        Self { dispatcher, entry, call, slot, position: 0 }
    }

    /// Runs the later middleware and the handler.
    ///
    /// # Errors
    /// Whatever they fail with. A panic among them is `internal`.
    pub async fn run(self) -> Result<Reply, Error> {
        let Self { dispatcher, entry, call, slot, position } = self;
        lifetime::caught(async {
            if let Some(middleware) = dispatcher.hooks.middleware.get(position) {
                let next =
                    Self { position: position + 1, ..Self::new(dispatcher.clone(), entry, call.clone(), slot.clone()) };
                return middleware(call, next).await;
            }
            match (&dispatcher.cache, entry.cache) {
                // An answer to a question is part of what was asked, and no part of the key.
                (Some(cache), Some((_, lifetime))) if call.context().origin.answers.is_empty() => {
                    let own_key = dispatcher.hooks.cache_key.as_ref().map(|key| key(&call));
                    Box::pin(cache.through(&call, own_key, lifetime, invoke(&entry, call.clone(), slot, None))).await
                }
                (Some(cache), _) if entry.kind == Kind::Command => {
                    // Even a command that fails or panics may have changed something.
                    invoke(&entry, call, slot, cache.forget_on_drop(entry.module)).await
                }
                _ => invoke(&entry, call, slot, None).await,
            }
        })
        .await
    }
}

impl fmt::Debug for Next {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Next").field("call", &self.call).finish_non_exhaustive()
    }
}

async fn invoke(entry: &Entry, call: Call, slot: Slot, forget: Option<Forget>) -> Result<Reply, Error> {
    let invocation = Invocation {
        per_call: provide(&call, entry.needs()).await?,
        // A cached reply may be read on any surface.
        wants_text: matches!(call.surface(), Surface::Mcp | Surface::Cli) || entry.cache.is_some(),
        may_hold_floats: entry.shape().may_hold_floats,
        call,
        _slot: slot,
    };
    match entry.descriptor.shim {
        Shim::Async(shim) => shim(&invocation).await,
        Shim::Inline(shim) => shim(&invocation),
        Shim::Blocking(shim) => {
            on_blocking_pool(move || {
                // Middleware may stop waiting long before the handler returns.
                let _on_return = forget;
                shim(&invocation)
            })
            .await
        }
    }
}

/// Builds those of `needs` that are per-call state, each once.
pub(super) async fn provide(call: &Call, needs: impl Iterator<Item = StateKey>) -> Result<States, Error> {
    let mut built = States::default();
    for key in needs {
        if let Some(provider) = call.context().states.provider(key).filter(|_| !built.provides(key)) {
            built.insert_erased(key, provider(call.clone()).await?);
        }
    }
    Ok(built)
}

/// The pool is bounded by the slots, since the work holds one.
pub(super) async fn on_blocking_pool<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    let span = tracing::Span::current();
    match tokio::task::spawn_blocking(move || span.in_scope(work)).await {
        Ok(result) => result,
        Err(ended) if ended.is_panic() => lifetime::panicked(ended.into_panic()),
        Err(_) => Err(Error::unavailable("the server is stopping")),
    }
}
