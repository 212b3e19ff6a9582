//! Bounds the sessions of the older protocol in number, and keeps each to the caller who opened it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use http::HeaderValue;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::seal::principal;
use crate::model::{Caller, Error};

/// A session's handler holds its seat, so the seat is free again however the session ends.
type Seat = OwnedSemaphorePermit;

pub struct Sessions {
    most: usize,
    seats: Arc<Semaphore>,
    owners: Mutex<HashMap<HeaderValue, (String, Weak<Seat>)>>,
}

impl Sessions {
    pub fn new(most: usize) -> Self {
        Self { most, seats: Arc::new(Semaphore::new(most)), owners: Mutex::default() }
    }

    pub fn take_seat(&self) -> Result<Arc<Seat>, Error> {
        self.seats.clone().try_acquire_owned().map(Arc::new).map_err(|_| {
            let most = self.most;
            Error::unavailable(format!("the server has its most sessions, {most} (`--max-sessions`); try again later"))
                .with_reason("too_many_sessions")
                .with_data(serde_json::json!({ "retry_after": 10 }))
        })
    }

    pub fn opened(&self, id: HeaderValue, caller: &Caller, seat: &Arc<Seat>) {
        let mut owners = self.owners();
        // Sweeping only when the table would grow keeps the cost of a session constant.
        if owners.len() == owners.capacity() {
            owners.retain(|_, (_, seat)| seat.strong_count() > 0);
        }
        owners.insert(id, (principal(caller), Arc::downgrade(seat)));
    }

    /// Another caller's session is answered like one that has ended.
    pub fn check(&self, id: &HeaderValue, caller: &Caller) -> Result<(), Error> {
        let is_theirs =
            self.owners().get(id).is_some_and(|(owner, seat)| seat.strong_count() > 0 && *owner == principal(caller));
        if is_theirs {
            Ok(())
        } else {
            Err(Error::not_found("there is no such session; send `initialize` for a new one"))
        }
    }

    fn owners(&self) -> MutexGuard<'_, HashMap<HeaderValue, (String, Weak<Seat>)>> {
        self.owners.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
