//! The in-process cache of query results.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use crate::handler::{Call, Reply};
use crate::model::Error;
use crate::registry::{Entry, Registry};

/// Roughly how many bytes an entry uses in addition to its key and its reply.
const OVERHEAD: usize = 400;

#[derive(Clone)]
pub struct Cache {
    replies: moka::future::Cache<CacheKey, (Reply, Duration)>,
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

struct PerEntryExpiry;

impl moka::Expiry<CacheKey, (Reply, Duration)> for PerEntryExpiry {
    fn expire_after_create(&self, _: &CacheKey, (_, lifetime): &(Reply, Duration), _: Instant) -> Option<Duration> {
        Some(*lifetime)
    }
}

impl Cache {
    /// Returns `None` if no capability is cached, or if `bytes` is 0.
    pub fn new(registry: &Registry, bytes: usize) -> Option<Self> {
        let cached = registry.entries().iter().filter(|entry| entry.cache.is_some());
        let generations: HashMap<_, _> = cached.map(|entry| (entry.module, Arc::default())).collect();
        let weight = |key: &CacheKey, (reply, _): &(Reply, Duration)| {
            let key = key.caller.len() + key.input.len() + key.app_key.as_ref().map_or(0, String::len);
            (OVERHEAD + key + reply.size()).try_into().unwrap_or(u32::MAX)
        };
        let builder =
            || moka::future::Cache::builder().max_capacity(bytes as u64).weigher(weight).expire_after(PerEntryExpiry);
        // Use LRU, because eviction by frequency would keep old generations in preference to the current one.
        let replies = || builder().eviction_policy(moka::policy::EvictionPolicy::lru()).build();
        (bytes > 0 && !generations.is_empty()).then(|| Self { replies: replies(), generations })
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
        let key = CacheKey {
            capability: entry.id.clone(),
            generation: self.generations[entry.module].load(Ordering::Acquire),
            caller: call.caller().stable_form(),
            app_key,
            input,
        };
        let cached =
            self.replies.try_get_with(key, async { run.await.map(|reply| (reply.compacted(), lifetime)) }).await;
        cached.map(|(reply, _)| reply).map_err(Arc::unwrap_or_clone)
    }

    pub fn invalidate_on_drop(&self, module: &str) -> Option<Invalidation> {
        self.generations.get(module).cloned().map(Invalidation)
    }

    pub fn invalidate_all(&self) {
        self.generations.keys().for_each(|module| drop(self.invalidate_on_drop(module)));
    }
}
