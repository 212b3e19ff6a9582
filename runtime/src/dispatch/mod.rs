//! The one call path.
//!
//! ```text
//! authorize -> limit -> decode and validate -> middleware -> cache -> handler -> encode
//! ```

mod blueprint;
mod cache;
mod chain;
mod lifetime;
mod metrics;
mod observe;
mod rate;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::{Arc, PoisonError, RwLock};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

#[cfg(feature = "http")]
pub(crate) use blueprint::Routes;
pub(crate) use blueprint::{Blueprint, Hooks};
pub use chain::Next;
pub(crate) use lifetime::caught;
pub(crate) use observe::reported;

use crate::handler::{Call, Context, Invocation, Origin, Reply, States};
use crate::model::{Error, Settings, Surface};
use crate::registry::{Entry, Registry};
use crate::schema::{Arguments, Input};

/// One of `--max-calls`.
type Slot = Arc<OwnedSemaphorePermit>;

/// A call as a surface hands it over.
pub(crate) struct Request {
    pub input: Input,
    pub origin: Origin,
    /// Cancels the call while the surface goes on waiting for a command's result. Dropping the future cancels it too.
    pub cancel: Option<CancellationToken>,
}

impl Request {
    pub fn new(input: Input, origin: Origin) -> Self {
        Self { input, origin, cancel: None }
    }
}

pub(crate) struct Dispatcher {
    pub registry: Arc<Registry>,
    pub settings: Settings,
    pub hooks: Arc<Hooks>,
    /// Cancelled when the server begins to stop, which ends its idle streams.
    pub stopping: CancellationToken,
    pub metrics: metrics::Metrics,
    states: RwLock<Arc<States>>,
    slots: Arc<Semaphore>,
    rate: Option<rate::Limiter>,
    cache: Option<cache::Cache>,
}

impl Dispatcher {
    pub fn new(registry: Arc<Registry>, settings: Settings, hooks: Arc<Hooks>, states: States) -> Arc<Self> {
        Arc::new(Self {
            metrics: metrics::Metrics::new(&registry),
            stopping: CancellationToken::new(),
            states: RwLock::new(Arc::new(states)),
            slots: Arc::new(Semaphore::new(settings.max_calls)),
            rate: settings.rate_limit.map(rate::Limiter::new),
            cache: cache::Cache::new(&registry, settings.cache_size),
            registry,
            settings,
            hooks,
        })
    }

    // As an `async fn` it would hold the request twice, and every surface's future holds this one.
    pub fn call<'a>(
        self: &'a Arc<Self>,
        entry: &'a Arc<Entry>,
        request: Request,
    ) -> impl Future<Output = Result<Reply, Error>> {
        let watch = observe::Watch::begin(self, entry, &request.origin);
        async move {
            let admitted = self.admit(entry, &request.origin).await;
            // Someone at a terminal can press Ctrl-C, and did not ask for the server's deadline.
            let deadline = entry.timeout.or((request.origin.surface != Surface::Cli).then_some(self.settings.timeout));
            let result = match admitted.and_then(|slot| self.prepare(entry, request.input, request.origin, slot)) {
                Ok(next) => {
                    pin!(lifetime::supervise(next, deadline, request.cancel)).instrument(watch.span.clone()).await
                }
                Err(refusal) => Err(refusal),
            };
            watch.end(result)
        }
    }

    fn prepare(self: &Arc<Self>, entry: &Arc<Entry>, input: Input, origin: Origin, slot: Slot) -> Result<Next, Error> {
        let decode = || entry.shape().decoder.decode(input, self.settings.max_depth);
        let arguments = catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(lifetime::panicked)?;
        Ok(Next::new(self.clone(), entry.clone(), self.begin(entry, origin, arguments), slot))
    }

    /// Suggests values for a field, with a call's scopes, rate and slot, and no middleware.
    /// `None` if the field has no function for that.
    pub async fn complete(
        &self,
        entry: &Arc<Entry>,
        field: &str,
        typed: String,
        origin: Origin,
    ) -> Result<Option<Vec<String>>, Error> {
        let slot = self.admit(entry, &origin).await?;
        let Some(index) = entry.completers.iter().position(|(name, _)| *name == field) else { return Ok(None) };
        let request_id = origin.request_id.clone();
        let (call, entry) = (self.begin(entry, origin, Arguments::default()), entry.clone());
        let suggest = async {
            let per_call = chain::provide(&call, entry.completers[index].1.needs.into_iter()).await?;
            let invocation = Invocation { call, per_call, wants_text: false, may_hold_floats: false, _slot: slot };
            chain::on_blocking_pool(move || (entry.completers[index].1.run)(&invocation, &typed)).await
        };
        let suggested = tokio::time::timeout(self.settings.timeout, lifetime::caught(suggest)).await;
        let suggested = suggested.unwrap_or_else(|_| Err(Error::timeout("completion passed its deadline")));
        suggested.map(Some).map_err(|error| reported(error, request_id.as_str(), "completion"))
    }

    async fn admit(&self, entry: &Entry, origin: &Origin) -> Result<Slot, Error> {
        origin.caller.authorize(entry)?;
        if let Some(rate) = &self.rate {
            Box::pin(rate.admit(&origin.caller)).await?;
        }
        let slot = match self.slots.clone().try_acquire_owned() {
            Err(_) if origin.waits_for_slot => Box::pin(self.slots.clone().acquire_owned()).await.ok(),
            slot => slot.ok(),
        };
        slot.map(Arc::new).ok_or_else(|| {
            let most = self.settings.max_calls;
            Error::unavailable(format!(
                "the server is running its most calls at once, {most} (`--max-calls`); try again soon"
            ))
            .with_reason("overloaded")
            .with_data(serde_json::json!({ "retry_after": 1 }))
        })
    }

    fn begin(&self, entry: &Entry, origin: Origin, arguments: Arguments) -> Call {
        let states = self.states.read().unwrap_or_else(PoisonError::into_inner).clone();
        Call::new(Context {
            capability: entry.capability.clone(),
            origin,
            arguments,
            states,
            notices: self.hooks.notices.clone(),
        })
    }

    /// Puts a fresh fixture under the calls that follow, and forgets what was cached of the last.
    pub fn replace_states(&self, states: States) {
        *self.states.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(states);
        self.cache.iter().for_each(cache::Cache::forget_all);
    }

    pub fn calls_running(&self) -> usize {
        self.settings.max_calls - self.slots.available_permits()
    }

    /// Waits for every handler to return, those whose callers have gone too. It admits no call meanwhile.
    pub async fn drained(&self) {
        let _all_slots = self.slots.acquire_many(self.settings.max_calls as u32).await;
    }
}
