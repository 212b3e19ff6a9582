//! The rate limit of each caller.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::model::{Caller, Error, Rate};

const MAX_CALLERS: usize = 100_000;

/// Enough for an MCP client to shake hands and fetch every list.
const MIN_OTHER_REQUESTS: u32 = 8;

/// Whether a message counts as a call, whatever it asks for. A large body also needs a share of `--max-buffered`.
pub fn is_large(message_bytes: usize) -> bool {
    message_bytes > 16 << 10
}

/// Uses the generic cell rate algorithm (GCRA). An allowance is one number: the time at which it is full again.
pub struct RateLimiter {
    rate: Rate,
    epoch: Instant,
    allowances: quick_cache::sync::Cache<String, Arc<Allowances>>,
}

/// Small requests that are not calls have their own allowance, so that a handshake does not use up a client's calls.
#[derive(Default)]
struct Allowances {
    calls: AtomicU64,
    other_requests: AtomicU64,
}

impl RateLimiter {
    pub(super) fn new(rate: Rate) -> Self {
        Self { rate, epoch: Instant::now(), allowances: quick_cache::sync::Cache::new(MAX_CALLERS) }
    }

    /// Counts a call, or a large message of any kind.
    pub fn count_call(&self, caller: &Caller) -> Result<(), Error> {
        self.spend(&self.allowances(caller).calls, self.rate.calls, "calls")
    }

    /// Counts a request that is not a call. A large one has been counted as a call already, before it was parsed.
    pub fn count_other_request(&self, caller: &Caller, is_counted: bool) -> Result<(), Error> {
        if is_counted {
            return Ok(());
        }
        let limit = self.rate.calls.max(MIN_OTHER_REQUESTS);
        self.spend(&self.allowances(caller).other_requests, limit, "requests besides calls")
    }

    fn allowances(&self, caller: &Caller) -> Arc<Allowances> {
        let key = format!("{:?}", caller.limit_key());
        let Ok(allowances) = self.allowances.get_or_insert_with(&key, || Ok::<_, Infallible>(Arc::default()));
        allowances
    }

    fn spend(&self, full_at: &AtomicU64, limit: u32, what: &str) -> Result<(), Error> {
        let nanos = |time: Duration| u64::try_from(time.as_nanos()).unwrap_or(u64::MAX / 4);
        let (now, window, cost) = (nanos(self.epoch.elapsed()), nanos(self.rate.per), nanos(self.rate.per / limit));
        let spend = |full_at: u64| Some(full_at.max(now) + cost).filter(|&next| next <= now + window);
        full_at.fetch_update(Ordering::Relaxed, Ordering::Relaxed, spend).map(drop).map_err(|full_at| {
            let seconds = (full_at + cost - now - window).div_ceil(1_000_000_000);
            let per = humantime::format_duration(self.rate.per);
            Error::rate_limited(format!("more than {limit} {what} in {per} (`--rate-limit`); try again in {seconds}s"))
                .with_data(json!({ "retry_after": seconds }))
        })
    }
}
