//! The in-process cache of query results.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use super::{WeightedCache, weighted_cache};
use crate::handler::{Call, Reply};
use crate::model::Error;
use crate::registry::{Entry, Registry};

/// Roughly how many bytes an entry uses in addition to its key and its reply.
const OVERHEAD: usize = 400;

#[derive(Clone)]
pub struct Cache {
    /// Each reply, and when it was made.
    replies: Arc<WeightedCache<Arc<CacheKey>, (Reply, Instant)>>,
    /// A counter per module, which is part of each key. A command increments its module's counter. Older results are
    /// then never read again, even those of a query that ran at the same time as the command.
    generations: HashMap<&'static str, Arc<AtomicU64>>,
}

#[derive(Hash, PartialEq, Eq)]
struct CacheKey {
    capability: String,
    generation: u64,
    caller: String,
    app_key: Option<String>,
    input: String,
}

/// Invalidates a module's cached results when it is dropped.
pub struct Invalidation(Arc<AtomicU64>);

impl Drop for Invalidation {
    fn drop(&mut self) {
        self.0.fetch_add(1, Ordering::Release);
    }
}

impl Cache {
    /// Returns `None` if no capability is cached, or if `bytes` is 0.
    pub fn new(registry: &Registry, bytes: usize) -> Option<Self> {
        let cached = registry.entries().iter().filter(|entry| entry.cache.is_some());
        let generations: HashMap<_, _> = cached.map(|entry| (entry.module, Arc::default())).collect();
        let size = |key: &Arc<CacheKey>, (reply, _): &(Reply, Instant)| {
            OVERHEAD + key.caller.len() + key.input.len() + key.app_key.as_ref().map_or(0, String::len) + reply.size()
        };
        (bytes > 0 && !generations.is_empty())
            .then(|| Self { replies: weighted_cache(bytes, size).into(), generations })
    }

    /// Returns the cached reply, or else awaits `run`. Concurrent misses share one run. Errors are not cached.
    pub async fn through(
        &self,
        entry: &Entry,
        call: &Call,
        (app_key, input): (Option<String>, String),
        lifetime: Duration,
        run: impl Future<Output = Result<Reply, Error>>,
    ) -> Result<Reply, Error> {
        let key = Arc::new(CacheKey {
            capability: entry.id.clone(),
            generation: self.generations[entry.module].load(Ordering::Acquire),
            caller: call.caller().stable_form(),
            app_key,
            input,
        });
        self.replies.remove_if(&key, |(_, made)| made.elapsed() >= lifetime);
        let run = async { run.await.map(|reply| (reply.compacted(), Instant::now())) };
        self.replies.get_or_insert_async(&key, run).await.map(|(reply, _)| reply)
    }

    pub fn invalidate_on_drop(&self, module: &str) -> Option<Invalidation> {
        self.generations.get(module).cloned().map(Invalidation)
    }

    pub fn invalidate_all(&self) {
        self.generations.keys().for_each(|module| drop(self.invalidate_on_drop(module)));
    }
}
