//! Passes change notices on to the clients that subscribed.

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
const MOST_WATCHED: usize = 1024;
const LONGEST_WATCHED_URI: usize = 2048;

/// Those of one connection.
pub struct Subscriptions {
    server: Arc<McpServer>,
    /// What a client of the older protocol has asked for.
    wanted: watch::Sender<SubscriptionFilter>,
    /// rmcp acknowledges a subscription before it calls `listen`, and a change between the two must not be missed.
    about_to_listen: Mutex<VecDeque<Receiver<ChangeNotification>>>,
}

impl Subscriptions {
    pub fn new(server: Arc<McpServer>) -> Self {
        Self { server, wanted: watch::Sender::default(), about_to_listen: Mutex::default() }
    }

    /// The part of a `subscriptions/listen` that will be served.
    pub fn accept(&self, requested: &SubscriptionFilter) -> SubscriptionFilter {
        let mut accepted = requested.clone();
        // Cutting the list would not do: rmcp puts back every repeat of a URI that is kept.
        accepted.resource_subscriptions.take_if(|uris| uris.len() > MOST_WATCHED);
        self.keep_watchable(&mut accepted, &Caller::LOCAL);
        self.about_to_listen().push_back(self.notices());
        accepted
    }

    /// Serves what was accepted, until the client or the server goes.
    pub async fn listen(&self, subscription: &SubscriptionContext, caller: &Caller) {
        let subscribed_early = self.about_to_listen().pop_front();
        let mut notices = subscribed_early.unwrap_or_else(|| self.notices());
        let mut filter = subscription.accepted().clone();
        self.keep_watchable(&mut filter, caller);
        let forward = async {
            loop {
                for notification in next(&mut notices, caller, || &filter).await {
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

    /// Starts to send what a client of the older protocol hears outside any request, until the guard is dropped.
    pub fn open_session(&self, peer: Peer<RoleServer>, caller: Caller, offered: &ServerCapabilities) -> DropGuard {
        self.wanted.send_modify(|filter| {
            filter.tools_list_changed = Some(true);
            filter.prompts_list_changed = Some(offered.prompts.is_some());
            filter.resources_list_changed = Some(offered.resources.is_some());
        });
        let (filter, mut notices, ended) = (self.wanted.subscribe(), self.notices(), self.server.closing.child_token());
        tokio::spawn(ended.clone().run_until_cancelled_owned(async move {
            loop {
                for notification in next(&mut notices, &caller, || filter.borrow()).await {
                    let _client_may_not_listen = peer.send_notification(notification).await;
                }
            }
        }));
        ended.drop_guard()
    }

    /// Adds a resource to the session's.
    pub fn watch(&self, uri: &str, caller: &Caller) -> Result<(), Error> {
        self.may_watch(uri, caller)?;
        let is_watched = self.wanted.send_if_modified(|filter| {
            let uris = filter.resource_subscriptions.get_or_insert_default();
            uris.retain(|watched| watched != uri);
            let has_room = uris.len() < MOST_WATCHED;
            uris.extend(has_room.then(|| uri.into()));
            has_room
        });
        let full = || Error::too_large(format!("a client may watch {MOST_WATCHED} resources; unsubscribe from one"));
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
        if uri.len() > LONGEST_WATCHED_URI {
            return Err(Error::too_large(format!("a watched URI may have {LONGEST_WATCHED_URI} bytes")));
        }
        caller.authorize(self.server.catalog.resource(uri)?.0)
    }

    fn notices(&self) -> Receiver<ChangeNotification> {
        self.server.dispatcher.hooks.notices.subscribe()
    }

    fn about_to_listen(&self) -> MutexGuard<'_, VecDeque<Receiver<ChangeNotification>>> {
        self.about_to_listen.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Waits for a notice, and gives what a client that then wants `filter()` must hear of it, which may be nothing.
async fn next<F: std::ops::Deref<Target = SubscriptionFilter>>(
    notices: &mut Receiver<ChangeNotification>,
    caller: &Caller,
    filter: impl FnOnce() -> F,
) -> Vec<ServerNotification> {
    let received = notices.recv().await;
    if matches!(received, Err(RecvError::Closed)) {
        return std::future::pending().await;
    }
    let filter = filter();
    let watched = || filter.resource_subscriptions.iter().flatten();
    let notices = match received {
        Ok((_, Some(only))) if !only.is(caller) => Vec::new(),
        Ok((notice, _)) => vec![notice],
        // Nobody knows what a client that fell behind has missed, so it hears of all that it watches.
        Err(_) => {
            let lists = [Change::ToolsChanged, Change::PromptsChanged, Change::ResourcesChanged];
            watched().cloned().map(Change::ResourceUpdated).chain(lists).collect()
        }
    };
    let notification = |notice| match notice {
        Change::ToolsChanged => filter.tools_list_changed?.then(|| ToolListChangedNotification::default().into()),
        Change::PromptsChanged => filter.prompts_list_changed?.then(|| PromptListChangedNotification::default().into()),
        Change::ResourcesChanged => {
            filter.resources_list_changed?.then(|| ResourceListChangedNotification::default().into())
        }
        Change::ResourceUpdated(uri) => watched()
            .any(|watched| *watched == uri)
            .then(|| ResourceUpdatedNotification::new(ResourceUpdatedNotificationParam::new(uri)).into()),
    };
    notices.into_iter().filter_map(notification).collect()
}
