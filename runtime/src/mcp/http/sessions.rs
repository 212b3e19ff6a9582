//! Limits the number of sessions of the older protocol, and lets only the caller who opened a session use it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use http::HeaderValue;

use crate::dispatch::{Quota, Share};

use crate::model::{Caller, Error};

/// A session's handler holds the permit, so the permit is released no matter how the session ends.
type SessionPermit = Share;

pub struct Sessions {
    max_sessions: usize,
    permits: Arc<Quota>,
    owners: Mutex<HashMap<HeaderValue, (String, Weak<SessionPermit>)>>,
}

impl Sessions {
    pub fn new(max_sessions: usize) -> Self {
        Self { max_sessions, permits: Quota::new(max_sessions), owners: Mutex::default() }
    }

    pub fn take_permit(&self, caller: &Caller) -> Result<Arc<SessionPermit>, Error> {
        self.permits.try_take(self.permits.claim(caller, 1)).map(Arc::new).ok_or_else(|| {
            let max_sessions = self.max_sessions;
            Error::unavailable(format!(
                "the server has all the sessions that it can for this caller (`--max-sessions` is {max_sessions}); \
                 try again later"
            ))
            .with_reason("too_many_sessions")
            .with_data(serde_json::json!({ "retry_after": 10 }))
        })
    }

    pub fn opened(&self, id: HeaderValue, caller: &Caller, permit: &Arc<SessionPermit>) {
        let mut owners = self.owners();
        // Remove ended sessions only when the table is full. This keeps the amortized cost per session constant.
        if owners.len() == owners.capacity() {
            owners.retain(|_, (_, permit)| permit.strong_count() > 0);
        }
        owners.insert(id, (caller.principal(), Arc::downgrade(permit)));
    }

    /// Another caller's session gives the same error as a session that has ended.
    pub fn check(&self, id: &HeaderValue, caller: &Caller) -> Result<(), Error> {
        let is_owner = self
            .owners()
            .get(id)
            .is_some_and(|(owner, permit)| permit.strong_count() > 0 && *owner == caller.principal());
        if is_owner {
            Ok(())
        } else {
            Err(Error::not_found("there is no such session; send `initialize` for a new one"))
        }
    }

    fn owners(&self) -> MutexGuard<'_, HashMap<HeaderValue, (String, Weak<SessionPermit>)>> {
        self.owners.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
