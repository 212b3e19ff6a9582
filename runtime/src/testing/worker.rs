//! The thread on which a test client's app runs.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;

use futures_util::FutureExt;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::Harness;
use super::probe::{Event, Probe};
use crate::dispatch::{AppDefinition, Hooks, Next};
use crate::handler::{Call, States};
use crate::model::{Caller, Case, Surface};
use crate::registry::Entry;

pub struct QueuedCall {
    pub caller: Caller,
    pub surface: Surface,
    pub entry: Arc<Entry>,
    pub case: Case,
    pub probe: Probe,
    /// The test asks to cancel. That is passed on to the probe only once the call has started.
    pub cancel: CancellationToken,
}

/// The cancellation signal of the call that started last.
pub struct StartedCall(watch::Sender<Option<CancellationToken>>);

impl StartedCall {
    /// Adds the middleware that sees each call start.
    pub fn watch(hooks: &mut Hooks) -> Self {
        let started = watch::Sender::new(None);
        let sender = started.clone();
        let record = move |call: Call, next: Next| {
            if call.invoked_by().is_none() {
                sender.send_replace(Some(call.cancellation().clone()));
            }
            next.run().boxed()
        };
        hooks.middleware.insert(0, Arc::new(record));
        Self(started)
    }
}

/// Runs the calls one at a time. If `states` is `None`, the app runs on the fixture.
pub async fn serve(
    definition: AppDefinition,
    states: Option<States>,
    StartedCall(started): StartedCall,
    mut queue: UnboundedReceiver<QueuedCall>,
) {
    let states = match states {
        Some(states) => states,
        None => definition.hooks.fixture().await.unwrap_or_else(|error| panic!("{error}")),
    };
    let (local, mut by_caller) =
        (Harness::new(&definition, states).unwrap_or_else(|error| panic!("{error}")), HashMap::new());
    while let Some(QueuedCall { caller, surface, entry, case, probe, cancel }) = queue.recv().await {
        let harness = by_caller.entry(caller.stable_form()).or_insert_with(|| local.acting_as(caller));
        let probe = Arc::new(probe);
        let mut sent = pin!(harness.send(surface, &entry, &case, Some(&probe)));
        let cancel_when_started = async {
            cancel.cancelled().await;
            let _never_closed = started.subscribe().wait_for(Option::is_some).await.map(drop);
            probe.cancel.cancel();
        };
        let result = tokio::select! {
            result = &mut sent => result,
            () = cancel_when_started => {
                let result = sent.await;
                local.idle().await;
                result
            }
        };
        let was_cancelled = started.send_replace(None).is_some_and(|signal| signal.is_cancelled());
        probe.send(Event::End { result, was_cancelled });
    }
}
