//! Sends change notifications to the clients that subscribed.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rmcp::model::{
    PromptListChangedNotification, ResourceListChangedNotification, ResourceUpdatedNotification,
    ResourceUpdatedNotificationParam, ServerCapabilities, ServerNotification, SubscriptionFilter,
    ToolListChangedNotification,
};
use rmcp::service::SubscriptionContext;
use rmcp::{Peer, RoleServer};
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::watch;
use tokio_util::sync::DropGuard;

use crate::handler::{Change, ChangeNotification};
use crate::mcp::server::McpServer;
use crate::model::{Caller, Error};

/// How many resources one stream or session may watch.
const MAX_WATCHED: usize = 1024;
const MAX_WATCHED_URI_BYTES: usize = 2048;

/// The subscriptions of one connection.
pub struct Subscriptions {
    server: Arc<McpServer>,
    /// The notifications that a client of the older protocol has subscribed to.
    wanted: watch::Sender<SubscriptionFilter>,
    /// rmcp acknowledges a subscription before it calls `listen`. These receivers catch the changes in between.
    pending_receivers: Mutex<VecDeque<Receiver<ChangeNotification>>>,
}

impl Subscriptions {
    pub fn new(server: Arc<McpServer>) -> Self {
        Self { server, wanted: watch::Sender::default(), pending_receivers: Mutex::default() }
    }

    /// Returns the part of a `subscriptions/listen` request that the server accepts.
    pub fn accept(&self, requested: &SubscriptionFilter) -> SubscriptionFilter {
        let mut accepted = requested.clone();
        // Drop a list that is too long. Truncating it is not enough, because rmcp restores all duplicates of a kept
        // URI.
        accepted.resource_subscriptions.take_if(|uris| uris.len() > MAX_WATCHED);
        self.keep_watchable(&mut accepted, &Caller::LOCAL);
        self.pending_receivers().push_back(self.subscribe_to_changes());
        accepted
    }

    /// Sends the accepted notifications until the client cancels or the server stops.
    pub async fn listen(&self, subscription: &SubscriptionContext, caller: &Caller) {
        let subscribed_early = self.pending_receivers().pop_front();
        let mut receiver = subscribed_early.unwrap_or_else(|| self.subscribe_to_changes());
        let mut filter = subscription.accepted().clone();
        self.keep_watchable(&mut filter, caller);
        let forward = async {
            loop {
                for notification in next(&mut receiver, caller, || &filter).await {
                    let _cancellation_follows = subscription.sink().send(notification).await;
                }
            }
        };
        tokio::select! {
            () = forward => {}
            () = subscription.cancelled() => {}
            () = self.server.closing.cancelled() => {}
        }
    }

    /// Starts to send change notifications to a client of the older protocol. Dropping the returned value stops them.
    pub fn open_session(&self, peer: Peer<RoleServer>, caller: Caller, offered: &ServerCapabilities) -> DropGuard {
        self.wanted.send_modify(|filter| {
            filter.tools_list_changed = Some(true);
            filter.prompts_list_changed = Some(offered.prompts.is_some());
            filter.resources_list_changed = Some(offered.resources.is_some());
        });
        let (filter, mut receiver, ended) =
            (self.wanted.subscribe(), self.subscribe_to_changes(), self.server.closing.child_token());
        tokio::spawn(ended.clone().run_until_cancelled_owned(async move {
            loop {
                for notification in next(&mut receiver, &caller, || filter.borrow()).await {
                    let _client_may_not_listen = peer.send_notification(notification).await;
                }
            }
        }));
        ended.drop_guard()
    }

    /// Subscribes the session to a resource.
    pub fn watch(&self, uri: &str, caller: &Caller) -> Result<(), Error> {
        self.may_watch(uri, caller)?;
        let is_watched = self.wanted.send_if_modified(|filter| {
            let uris = filter.resource_subscriptions.get_or_insert_default();
            uris.retain(|watched| watched != uri);
            let has_room = uris.len() < MAX_WATCHED;
            uris.extend(has_room.then(|| uri.into()));
            has_room
        });
        let full = || Error::too_large(format!("a client may watch {MAX_WATCHED} resources; unsubscribe from one"));
        is_watched.then_some(()).ok_or_else(full)
    }

    pub fn unwatch(&self, uri: &str) {
        self.wanted.send_modify(|filter| {
            filter.resource_subscriptions.get_or_insert_default().retain(|watched| watched != uri);
        });
    }

    fn keep_watchable(&self, filter: &mut SubscriptionFilter, caller: &Caller) {
        if let Some(uris) = &mut filter.resource_subscriptions {
            uris.retain(|uri| self.may_watch(uri, caller).is_ok());
        }
    }

    fn may_watch(&self, uri: &str, caller: &Caller) -> Result<(), Error> {
        if uri.len() > MAX_WATCHED_URI_BYTES {
            return Err(Error::too_large(format!("a watched URI may have {MAX_WATCHED_URI_BYTES} bytes")));
        }
        caller.authorize(self.server.catalog.resource(uri)?.0)
    }

    fn subscribe_to_changes(&self) -> Receiver<ChangeNotification> {
        self.server.dispatcher.hooks.notices.subscribe()
    }

    fn pending_receivers(&self) -> MutexGuard<'_, VecDeque<Receiver<ChangeNotification>>> {
        self.pending_receivers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Waits for a change, and returns the notifications to send for it, if any. `filter` is called after the change
/// arrives, so that the client's current subscriptions are used.
async fn next<F: std::ops::Deref<Target = SubscriptionFilter>>(
    receiver: &mut Receiver<ChangeNotification>,
    caller: &Caller,
    filter: impl FnOnce() -> F,
) -> Vec<ServerNotification> {
    let received = receiver.recv().await;
    if matches!(received, Err(RecvError::Closed)) {
        return std::future::pending().await;
    }
    let filter = filter();
    let watched = || filter.resource_subscriptions.iter().flatten();
    let changes = match received {
        Ok((_, Some(recipient))) if !recipient.is(caller) => Vec::new(),
        Ok((change, _)) => vec![change],
        // The receiver lagged and lost some changes, so notify the client about everything that it watches.
        Err(_) => {
            let lists = [Change::ToolsChanged, Change::PromptsChanged, Change::ResourcesChanged];
            watched().cloned().map(Change::ResourceUpdated).chain(lists).collect()
        }
    };
    let notification = |change| match change {
        Change::ToolsChanged => filter.tools_list_changed?.then(|| ToolListChangedNotification::default().into()),
        Change::PromptsChanged => filter.prompts_list_changed?.then(|| PromptListChangedNotification::default().into()),
        Change::ResourcesChanged => {
            filter.resources_list_changed?.then(|| ResourceListChangedNotification::default().into())
        }
        Change::ResourceUpdated(uri) => watched()
            .any(|watched| *watched == uri)
            .then(|| ResourceUpdatedNotification::new(ResourceUpdatedNotificationParam::new(uri)).into()),
    };
    changes.into_iter().filter_map(notification).collect()
}
