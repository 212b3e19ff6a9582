//! The rate limit of each caller.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::model::{Caller, Error, Rate};

const MAX_CALLERS: u64 = 100_000;

/// Uses the generic cell rate algorithm (GCRA). It stores one number per caller: the time at which that caller's
/// allowance is full again.
pub struct RateLimiter {
    rate: Rate,
    epoch: Instant,
    full_at: moka::future::Cache<String, Arc<AtomicU64>>,
}

impl RateLimiter {
    pub fn new(rate: Rate) -> Self {
        let forget_after = rate.per.min(Duration::from_hours(24 * 365));
        let full_at = moka::future::Cache::builder().max_capacity(MAX_CALLERS).time_to_idle(forget_after);
        Self {
            rate,
            epoch: Instant::now(),
            full_at: full_at.eviction_policy(moka::policy::EvictionPolicy::lru()).build(),
        }
    }

    /// Counts a call against the caller's limit. An unauthenticated caller is identified by its IP address.
    pub async fn admit(&self, caller: &Caller) -> Result<(), Error> {
        let key =
            if caller.is_authenticated() { format!("id {}", caller.id()) } else { format!("at {:?}", caller.address) };
        let full_at = self.full_at.get_with(key, async { Arc::default() }).await;
        let nanos = |time: Duration| u64::try_from(time.as_nanos()).unwrap_or(u64::MAX / 4);
        let (now, window, cost) =
            (nanos(self.epoch.elapsed()), nanos(self.rate.per), nanos(self.rate.per / self.rate.calls));
        let spend = |full_at: u64| Some(full_at.max(now) + cost).filter(|&next| next <= now + window);
        full_at.fetch_update(Ordering::Relaxed, Ordering::Relaxed, spend).map(drop).map_err(|full_at| {
            let seconds = (full_at + cost - now - window).div_ceil(1_000_000_000);
            let Rate { calls, per } = self.rate;
            let per = humantime::format_duration(per);
            Error::rate_limited(format!("more than {calls} calls in {per} (`--rate-limit`); try again in {seconds}s"))
                .with_data(json!({ "retry_after": seconds }))
        })
    }
}
