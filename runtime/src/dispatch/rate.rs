//! The rate limit of each caller.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::model::{Caller, Error, Rate};

const MOST_CALLERS: u64 = 100_000;

/// The generic cell rate algorithm: each caller has one number, the time at which its allowance is whole again.
pub struct RateLimiter {
    rate: Rate,
    epoch: Instant,
    whole_at: moka::future::Cache<String, Arc<AtomicU64>>,
}

impl RateLimiter {
    pub fn new(rate: Rate) -> Self {
        let forget_after = rate.per.min(Duration::from_hours(24 * 365));
        let whole_at = moka::future::Cache::builder().max_capacity(MOST_CALLERS).time_to_idle(forget_after);
        Self {
            rate,
            epoch: Instant::now(),
            whole_at: whole_at.eviction_policy(moka::policy::EvictionPolicy::lru()).build(),
        }
    }

    /// A caller without a name is told apart by its address.
    pub async fn admit(&self, caller: &Caller) -> Result<(), Error> {
        let key =
            if caller.is_authenticated() { format!("id {}", caller.id()) } else { format!("at {:?}", caller.address) };
        let whole_at = self.whole_at.get_with(key, async { Arc::default() }).await;
        let nanos = |time: Duration| u64::try_from(time.as_nanos()).unwrap_or(u64::MAX / 4);
        let (now, window, cost) =
            (nanos(self.epoch.elapsed()), nanos(self.rate.per), nanos(self.rate.per / self.rate.calls));
        let spend = |whole_at: u64| Some(whole_at.max(now) + cost).filter(|&next| next <= now + window);
        whole_at.fetch_update(Ordering::Relaxed, Ordering::Relaxed, spend).map(drop).map_err(|whole_at| {
            let seconds = (whole_at + cost - now - window).div_ceil(1_000_000_000);
            let Rate { calls, per } = self.rate;
            let per = humantime::format_duration(per);
            Error::rate_limited(format!("more than {calls} calls in {per} (`--rate-limit`); try again in {seconds}s"))
                .with_data(json!({ "retry_after": seconds }))
        })
    }
}
