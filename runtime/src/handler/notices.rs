//! Tells subscribed MCP clients that something changed.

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

/// A notice, and the one caller who may hear it, if not all may.
pub(crate) type ChangeNotification = (Change, Option<Caller>);

/// Tells the MCP clients that subscribed to this process that something changed, whichever surface changed it.
///
/// A handler gets it from [`Call::notices`](crate::Call::notices), and a background task from
/// [`App::notices`](crate::App::notices). Sending never waits, and with no subscriber it does nothing.
#[derive(Clone, Debug)]
pub struct Notices {
    channel: Arc<broadcast::Sender<ChangeNotification>>,
    only: Option<Caller>,
}

/// Notices that nobody hears.
impl Default for Notices {
    fn default() -> Self {
        Self { channel: broadcast::Sender::new(1024).into(), only: None }
    }
}

impl Notices {
    /// The same, for that caller's clients alone: where each has data of its own, a change is nobody else's business.
    #[must_use]
    pub fn to(&self, caller: &Caller) -> Self {
        Self { channel: self.channel.clone(), only: Some(caller.clone()) }
    }

    /// The resource at `uri` has new content.
    pub fn resource_updated(&self, uri: impl Into<String>) {
        self.send(Change::ResourceUpdated(uri.into()));
    }

    /// The list of resources is worth reading again.
    pub fn resources_changed(&self) {
        self.send(Change::ResourcesChanged);
    }

    /// The list of tools is worth reading again, as when a caller's scopes have changed.
    pub fn tools_changed(&self) {
        self.send(Change::ToolsChanged);
    }

    /// The list of prompts is worth reading again.
    pub fn prompts_changed(&self) {
        self.send(Change::PromptsChanged);
    }

    pub(crate) fn subscribe(&self) -> broadcast::Receiver<ChangeNotification> {
        self.channel.subscribe()
    }

    fn send(&self, notice: Change) {
        let _nobody_listens = self.channel.send((notice, self.only.clone()));
    }
}
