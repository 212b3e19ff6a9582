//! Bounds the sessions of the older protocol in number, and keeps each to the caller who opened it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use http::HeaderValue;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::mcp::server::principal;
use crate::model::{Caller, Error};

/// A session's handler holds its seat, so the seat is free again however the session ends.
type SessionPermit = OwnedSemaphorePermit;

pub struct Sessions {
    most: usize,
    permits: Arc<Semaphore>,
    owners: Mutex<HashMap<HeaderValue, (String, Weak<SessionPermit>)>>,
}

impl Sessions {
    pub fn new(most: usize) -> Self {
        Self { most, permits: Arc::new(Semaphore::new(most)), owners: Mutex::default() }
    }

    pub fn take_permit(&self) -> Result<Arc<SessionPermit>, Error> {
        self.permits.clone().try_acquire_owned().map(Arc::new).map_err(|_| {
            let most = self.most;
            Error::unavailable(format!("the server has its most sessions, {most} (`--max-sessions`); try again later"))
                .with_reason("too_many_sessions")
                .with_data(serde_json::json!({ "retry_after": 10 }))
        })
    }

    pub fn opened(&self, id: HeaderValue, caller: &Caller, permit: &Arc<SessionPermit>) {
        let mut owners = self.owners();
        // Sweeping only when the table would grow keeps the cost of a session constant.
        if owners.len() == owners.capacity() {
            owners.retain(|_, (_, permit)| permit.strong_count() > 0);
        }
        owners.insert(id, (principal(caller), Arc::downgrade(permit)));
    }

    /// Another caller's session is answered like one that has ended.
    pub fn check(&self, id: &HeaderValue, caller: &Caller) -> Result<(), Error> {
        let is_theirs = self
            .owners()
            .get(id)
            .is_some_and(|(owner, permit)| permit.strong_count() > 0 && *owner == principal(caller));
        if is_theirs {
            Ok(())
        } else {
            Err(Error::not_found("there is no such session; send `initialize` for a new one"))
        }
    }

    fn owners(&self) -> MutexGuard<'_, HashMap<HeaderValue, (String, Weak<SessionPermit>)>> {
        self.owners.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
