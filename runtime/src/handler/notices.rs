//! Change notifications for subscribed MCP clients.

use std::sync::Arc;

use tokio::sync::broadcast;

use crate::model::Caller;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    ResourceUpdated(String),
    ResourcesChanged,
    ToolsChanged,
    PromptsChanged,
}

/// A change, and the only caller who may receive it. With `None`, every subscriber may.
pub(crate) type ChangeNotification = (Change, Option<Caller>);

/// Sends change notifications to the MCP clients that subscribed to this process. The change may come from any surface.
///
/// A handler gets it from [`Call::notices`](crate::Call::notices), and a background task from
/// [`App::notices`](crate::App::notices). Sending never waits, and with no subscriber it does nothing.
#[derive(Clone, Debug)]
pub struct Notices {
    channel: Arc<broadcast::Sender<ChangeNotification>>,
    recipient: Option<Caller>,
}

/// Creates a sender that has no subscribers.
impl Default for Notices {
    fn default() -> Self {
        Self { channel: broadcast::Sender::new(1024).into(), recipient: None }
    }
}

impl Notices {
    /// Returns a sender that notifies only this caller's clients. Use it if each caller has private data.
    #[must_use]
    pub fn to(&self, caller: &Caller) -> Self {
        Self { channel: self.channel.clone(), recipient: Some(caller.clone()) }
    }

    /// Notifies clients that the resource at `uri` has new content.
    pub fn resource_updated(&self, uri: impl Into<String>) {
        self.send(Change::ResourceUpdated(uri.into()));
    }

    /// Notifies clients that the list of resources has changed.
    pub fn resources_changed(&self) {
        self.send(Change::ResourcesChanged);
    }

    /// Notifies clients that the list of tools has changed, for example because a caller's scopes have changed.
    pub fn tools_changed(&self) {
        self.send(Change::ToolsChanged);
    }

    /// Notifies clients that the list of prompts has changed.
    pub fn prompts_changed(&self) {
        self.send(Change::PromptsChanged);
    }

    pub(crate) fn subscribe(&self) -> broadcast::Receiver<ChangeNotification> {
        self.channel.subscribe()
    }

    fn send(&self, change: Change) {
        let _no_subscribers = self.channel.send((change, self.recipient.clone()));
    }
}
