//! Runs the middleware, then the cache, then the handler.

use std::fmt;
use std::mem::take;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;

use super::cache::{Cache, Invalidation};
#[cfg(feature = "jobs")]
use super::durable::Durable;
use super::offload::{MAX_INLINE_SCAN, MAX_INLINE_WALK, Offload};
use super::{batch, complete, transfer};
use crate::handler::{Call, Invocation, Reply, Shim, Slot, States};
use crate::model::running::caught;
use crate::model::{Error, Kind};
use crate::registry::Entry;
#[cfg(feature = "jobs")]
use crate::store::LazyStore;

pub type Middleware = Arc<dyn Fn(Call, Next) -> BoxFuture<'static, Result<Reply, Error>> + Send + Sync>;
pub type CacheKeyFn = Arc<dyn Fn(&Call) -> String + Send + Sync>;

/// What a call passes through once its input is valid.
#[derive(Clone)]
pub struct Chain {
    pub middleware: Vec<Middleware>,
    pub cache: Option<Cache>,
    pub cache_key: Option<CacheKeyFn>,
    pub offload: Offload,
    pub states: States,
    #[cfg(feature = "jobs")]
    pub store: Arc<LazyStore>,
}

#[cfg(feature = "jobs")]
impl Chain {
    fn durable(&self) -> Durable<'_> {
        Durable { store: &self.store, offload: &self.offload, app_key: self.cache_key.as_deref() }
    }
}

/// The rest of a call, from a middleware's point of view. See [`App::middleware`](crate::App::middleware).
#[must_use = "the handler runs only if `run` is awaited"]
pub struct Next {
    chain: Arc<Chain>,
    entry: Arc<Entry>,
    pub(super) call: Call,
    slot: Slot,
    step: Step,
}

#[derive(Clone, Copy)]
enum Step {
    /// The middleware at this position, or the handler if there is none.
    Middleware(usize),
    /// Middleware sees a job when it runs, and not when it is stored.
    #[cfg(feature = "jobs")]
    StoreJob,
}

impl Next {
    pub(super) fn new(chain: Arc<Chain>, entry: Arc<Entry>, call: Call, slot: Slot) -> Self {
        Self { chain, entry, call, slot, step: Step::Middleware(0) }
    }

    #[cfg(feature = "jobs")]
    pub(super) fn storing_job_if(self, is_job: bool) -> Self {
        if is_job { Self { step: Step::StoreJob, ..self } } else { self }
    }

    pub(super) fn is_keyed(&self) -> bool {
        is_keyed(&self.entry, &self.call)
    }

    /// Runs the remaining middleware and the handler.
    ///
    /// # Errors
    /// Returns their error. A panic in one of them becomes an `internal` error.
    pub async fn run(self) -> Result<Reply, Error> {
        let Self { chain, entry, call, slot, step } = self;
        caught(async {
            #[cfg_attr(not(feature = "jobs"), expect(clippy::infallible_destructuring_match))]
            let position = match step {
                Step::Middleware(position) => position,
                #[cfg(feature = "jobs")]
                Step::StoreJob => {
                    return Box::pin(chain.durable().submit(&entry, call, slot)).await;
                }
            };
            if let Some(middleware) = chain.middleware.get(position) {
                let next = Self {
                    step: Step::Middleware(position + 1),
                    ..Self::new(chain.clone(), entry, call.clone(), slot.clone())
                };
                return middleware(call, next).await;
            }
            if let Some(field) = call.completing() {
                return Box::pin(complete::suggest(&chain.states, entry, field, call.clone(), slot)).await;
            }
            match (&chain.cache, entry.cache) {
                (Some(cache), Some((_, lifetime))) if may_use_cache(&call) => {
                    Box::pin(run_cached(cache, lifetime, &chain, &entry, call, slot)).await
                }
                #[cfg(feature = "jobs")]
                _ if is_keyed(&entry, &call) => Box::pin(run_once(&chain, &entry, call, slot)).await,
                (Some(cache), _) if entry.kind == Kind::Command => {
                    let (held, run) =
                        (slot.clone(), |invalidation| run_handler(&chain, &entry, call, slot, invalidation));
                    Box::pin(cache.invalidating(entry.module, held, run)).await
                }
                _ => run_handler(&chain, &entry, call, slot, None).await,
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

/// Answers to questions affect the result but are not in the key. A call that invokes itself could wait for its own
/// result.
fn may_use_cache(call: &Call) -> bool {
    call.context().origin.answers.is_empty()
        && call.outer_calls().all(|outer| outer.capability().id != call.capability().id)
}

async fn run_cached(
    cache: &Cache,
    lifetime: Duration,
    chain: &Chain,
    entry: &Arc<Entry>,
    call: Call,
    slot: Slot,
) -> Result<Reply, Error> {
    let input = chain.offload.normalized_input(entry, &call).await?;
    let app_key = chain.cache_key.as_ref().map(|key| key(&call));
    let run = run_for_keeping(chain, entry, call.clone(), slot, None);
    with_kept_headers(&call, cache.through(entry, &call, (app_key, input), lifetime, run)).await
}

/// A job's key is taken when the job is stored, and its run has none.
fn is_keyed(entry: &Entry, call: &Call) -> bool {
    entry.idempotency.is_some() && call.context().origin.idempotency_key.is_some()
}

#[cfg(feature = "jobs")]
async fn run_once(chain: &Arc<Chain>, entry: &Arc<Entry>, call: Call, slot: Slot) -> Result<Reply, Error> {
    let run = {
        let (chain, entry, call, slot) = (chain.clone(), entry.clone(), call.clone(), slot.clone());
        async move {
            let (held, run) = (slot.clone(), |invalidation| run_for_keeping(&chain, &entry, call, slot, invalidation));
            match &chain.cache {
                Some(cache) => cache.invalidating(entry.module, held, run).await,
                None => run(None).await,
            }
        }
    };
    with_kept_headers(&call, chain.durable().once(entry, &call, slot, run)).await
}

/// Runs the handler, and moves the headers that it sets into its reply.
async fn run_for_keeping(
    chain: &Chain,
    entry: &Entry,
    call: Call,
    slot: Slot,
    invalidation: Option<Invalidation>,
) -> Result<Reply, Error> {
    let mut reply = run_handler(chain, entry, call.clone(), slot, invalidation).await?;
    reply.headers = take(&mut call.response_headers());
    Ok(reply)
}

/// Only the handler's headers are kept with a reply. Middleware sets its own on every call.
async fn with_kept_headers(call: &Call, reply: impl Future<Output = Result<Reply, Error>>) -> Result<Reply, Error> {
    let earlier = take(&mut *call.response_headers());
    let mut result = reply.await;
    let mut headers = call.response_headers();
    *headers = earlier;
    result.iter_mut().for_each(|reply| headers.set_all(take(&mut reply.headers)));
    result
}

/// Whether a shim would take long to parse the call's input and answers.
fn is_heavy(call: &Call) -> bool {
    let answers = call.context().origin.answers.values().map(|answer| answer.to_up_front().len());
    call.input().len() > MAX_INLINE_SCAN || answers.sum::<usize>() > MAX_INLINE_WALK
}

async fn run_handler(
    chain: &Chain,
    entry: &Entry,
    call: Call,
    slot: Slot,
    invalidation: Option<Invalidation>,
) -> Result<Reply, Error> {
    let invocation = Invocation {
        per_call: chain.states.build(&call, entry.needs()).await?,
        // A reply that is kept may be read on any surface.
        wants_text: (call.context().origin.wants_text && call.invoked_by().is_none())
            || entry.cache.is_some()
            || entry.job.is_some()
            || entry.idempotency.is_some(),
        may_hold_floats: entry.shape().may_hold_floats,
        call,
        slot,
    };
    match entry.descriptor.shim {
        _ if entry.shape().has_transfers => Box::pin(transfer::run(entry, invocation, invalidation)).await,
        Shim::Async(shim) if is_heavy(&invocation.call) => {
            let caller = invocation.call.caller().clone();
            Box::pin(chain.offload.start(caller, Box::pin(async move { shim(&invocation).await?.into_reply() }))).await
        }
        Shim::Async(shim) => shim(&invocation).await?.into_reply(),
        Shim::Inline(shim) if !is_heavy(&invocation.call) => shim(&invocation)?.into_reply(),
        Shim::Inline(shim) | Shim::Blocking(shim) => {
            batch::run(&entry.was_quick, move || {
                // Invalidate when the handler returns. Middleware may stop waiting long before that.
                let _on_return = invalidation;
                shim(&invocation)?.into_reply()
            })
            .await
        }
    }
}
