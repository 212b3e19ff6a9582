//! A limit that callers share, and that no single caller can use up.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use tokio::sync::{Notify, oneshot};

use crate::model::Caller;

/// A caller that wants more must leave one unit free for this many that it holds. So a lone caller can use 94%, a
/// second one 94% of the rest, and so on.
const HELD_PER_UNIT_LEFT: usize = 16;

/// A hash of a caller's name or address.
type CallerKey = u64;
type Waiter = (Claim, oneshot::Sender<Share>);

/// A fixed number of units, such as calls or bytes.
pub struct Quota {
    total: usize,
    hasher: foldhash::fast::RandomState,
    state: Mutex<Accounts>,
    emptied: Notify,
}

#[derive(Default)]
struct Accounts {
    used: usize,
    /// What each caller holds through claims that leave something spare.
    held: HashMap<CallerKey, usize>,
    /// Each caller's waiting claims, with the caller whose turn is next at the front.
    waiting: VecDeque<(CallerKey, VecDeque<Waiter>)>,
    /// How many tasks wait for all shares to end. No claim is granted at once while one does.
    draining: usize,
}

/// What a caller asks of a [`Quota`].
#[derive(Clone, Copy)]
pub struct Claim {
    caller: CallerKey,
    amount: usize,
    /// How much must stay free, unless the caller holds nothing yet. `None` if there can be no other caller.
    spare: Option<usize>,
}

/// A granted claim. Dropping it gives its units back.
pub struct Share {
    quota: Arc<Quota>,
    claim: Claim,
}

impl Quota {
    pub fn new(total: usize) -> Arc<Self> {
        Arc::new(Self { total, hasher: Default::default(), state: Mutex::default(), emptied: Notify::new() })
    }

    /// A claim that leaves at least one unit for others. A quota of one or two units has none to spare.
    pub fn claim(&self, caller: &Caller, amount: usize) -> Claim {
        let spare = (self.total > 2 && !caller.is_alone()).then_some(1);
        Claim { caller: self.hasher.hash_one(caller.limit_key()), amount: amount.min(self.total), spare }
    }

    /// A claim that leaves `spare` units for others, or half of the quota if that is less.
    pub fn claim_leaving(&self, caller: &Caller, amount: usize, spare: usize) -> Claim {
        Claim { spare: Some(spare.min(self.total / 2)), ..self.claim(caller, amount) }
    }

    pub fn try_take(self: &Arc<Self>, claim: Claim) -> Option<Share> {
        let mut accounts = self.accounts();
        (accounts.draining == 0 && accounts.grant(claim, self.total)).then(|| Share { quota: self.clone(), claim })
    }

    /// Waits until the claim is granted. Callers take turns, and each caller's claims wait in order.
    pub async fn take(self: &Arc<Self>, claim: Claim) -> Share {
        let granted = {
            let mut accounts = self.accounts();
            if accounts.grant(claim, self.total) {
                return Share { quota: self.clone(), claim };
            }
            accounts.enqueue(claim)
        };
        granted.await.expect("a quota drops only the claims that nobody waits for")
    }

    pub fn used(&self) -> usize {
        self.accounts().used
    }

    /// Waits until every share has ended.
    pub async fn drained(&self) {
        self.accounts().draining += 1;
        let _draining = Draining(self);
        loop {
            let emptied = self.emptied.notified();
            if self.used() == 0 {
                return;
            }
            emptied.await;
        }
    }

    fn release(self: &Arc<Self>, claim: Claim) {
        let mut accounts = self.accounts();
        accounts.release(claim);
        if accounts.waiting.is_empty() && accounts.draining == 0 {
            return;
        }
        let granted = accounts.grant_waiting(self.total);
        if accounts.used == 0 && accounts.draining > 0 {
            self.emptied.notify_waiters();
        }
        // A share that nobody receives is dropped, which takes the lock.
        drop(accounts);
        for (claim, waiter) in granted {
            let _no_longer_waits = waiter.send(Share { quota: self.clone(), claim });
        }
    }

    fn accounts(&self) -> MutexGuard<'_, Accounts> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Accounts {
    fn grant(&mut self, Claim { caller, amount, spare }: Claim, total: usize) -> bool {
        let free = total - self.used;
        match spare.map(|spare| (spare, self.held.entry(caller))) {
            _ if amount > free => return false,
            Some((spare, Entry::Occupied(held))) if free - amount < spare.max(held.get() / HELD_PER_UNIT_LEFT) => {
                return false;
            }
            Some((_, held)) => *held.or_default() += amount,
            None => {}
        }
        self.used += amount;
        true
    }

    fn release(&mut self, Claim { caller, amount, spare }: Claim) {
        self.used -= amount;
        if let Some(Entry::Occupied(mut held)) = spare.map(|_| self.held.entry(caller)) {
            *held.get_mut() -= amount;
            if *held.get() == 0 {
                held.remove();
            }
        }
    }

    fn enqueue(&mut self, claim: Claim) -> oneshot::Receiver<Share> {
        let position = self.waiting.iter().position(|(caller, _)| *caller == claim.caller).unwrap_or_else(|| {
            self.waiting.push_back((claim.caller, VecDeque::new()));
            self.waiting.len() - 1
        });
        let (queue, (waiter, granted)) = (&mut self.waiting[position].1, oneshot::channel());
        // Abandoned claims are removed only when the queue is full, which keeps the amortized cost constant.
        if queue.len() == queue.capacity() {
            queue.retain(|(_, waiter)| !waiter.is_closed());
        }
        queue.push_back((claim, waiter));
        granted
    }

    /// Grants the first waiting claim of each caller in turn, until none fits.
    fn grant_waiting(&mut self, total: usize) -> Vec<Waiter> {
        let (mut granted, mut passed_over) = (Vec::new(), VecDeque::new());
        while let Some((caller, mut queue)) = self.waiting.pop_front() {
            while queue.pop_front_if(|(_, waiter)| waiter.is_closed()).is_some() {}
            match queue.pop_front_if(|(claim, _)| self.grant(*claim, total)) {
                Some(first) => {
                    granted.push(first);
                    self.waiting.push_back((caller, queue));
                }
                None if queue.is_empty() => {}
                None => passed_over.push_back((caller, queue)),
            }
        }
        self.waiting = passed_over;
        granted
    }
}

impl Share {
    /// Returns false, and changes nothing, if the share cannot grow that much now.
    pub fn resize(&mut self, amount: usize) -> bool {
        let (quota, amount) = (&self.quota, amount.min(self.quota.total));
        match amount.checked_sub(self.claim.amount) {
            None => quota.release(Claim { amount: self.claim.amount - amount, ..self.claim }),
            Some(0) => {}
            Some(more) if quota.accounts().grant(Claim { amount: more, ..self.claim }, quota.total) => {}
            Some(_) => return false,
        }
        self.claim.amount = amount;
        true
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.quota.release(self.claim);
    }
}

struct Draining<'a>(&'a Quota);

impl Drop for Draining<'_> {
    fn drop(&mut self) {
        self.0.accounts().draining -= 1;
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn fill(quota: &Arc<Quota>, caller: &Caller) -> Vec<Share> {
        std::iter::from_fn(|| quota.try_take(quota.claim(caller, 1))).collect()
    }

    #[test]
    fn each_caller_gets_nearly_all_that_is_left() {
        for (total, expected) in [(512, [482, 29, 1]), (4, [3, 1, 0]), (2, [2, 0, 0]), (1, [1, 0, 0])] {
            let quota = Quota::new(total);
            let shares = ["a", "b", "c"].map(|name| fill(&quota, &Caller::new(name)));
            assert_eq!(shares.each_ref().map(Vec::len), expected);
            drop(shares);
            assert!(quota.used() == 0 && quota.accounts().held.is_empty());
            assert_eq!(fill(&quota, &Caller::LOCAL).len(), total);
        }
    }

    #[test]
    fn waiting_callers_take_turns_and_an_abandoned_claim_is_skipped() {
        let quota = Quota::new(1);
        let mut share = fill(&quota, &Caller::new("first")).pop();
        let wait = |name| (name, Box::pin(quota.take(quota.claim(&Caller::new(name), 1))));
        let mut waiting = Vec::from(["gone", "a", "a", "a", "b"].map(wait));
        assert!(waiting.iter_mut().all(|(_, claim)| claim.now_or_never().is_none()));
        drop(waiting.remove(0));
        let mut order = Vec::new();
        while share.take().is_some() {
            waiting.retain_mut(|(name, claim)| {
                let Some(granted) = claim.now_or_never() else { return true };
                order.push(*name);
                share.replace(granted).is_some()
            });
        }
        assert_eq!(order, ["a", "b", "a", "a"]);
    }

    #[test]
    fn a_share_grows_only_as_far_as_a_new_claim_could() {
        let quota = Quota::new(10);
        let mut share = quota.try_take(quota.claim(&Caller::new("a"), 1)).unwrap();
        assert_eq!([share.resize(10), share.resize(9)], [false, true]);
        assert!(share.resize(2) && quota.used() == 2);
    }
}
