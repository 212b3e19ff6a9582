//! Tells subscribed MCP clients that something changed.

use tokio::sync::broadcast;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Notice {
    ResourceUpdated(String),
    ResourcesChanged,
    ToolsChanged,
    PromptsChanged,
}

/// Tells the MCP clients that subscribed to this process that something changed, whichever surface changed it.
///
/// A handler gets it from [`Call::notices`](crate::Call::notices), and a background task from
/// [`App::notices`](crate::App::notices). Sending never waits, and with no subscriber it does nothing.
#[derive(Clone, Debug)]
pub struct Notices(broadcast::Sender<Notice>);

impl Notices {
    pub(crate) fn new() -> Self {
        Self(broadcast::Sender::new(1024))
    }

    /// The resource at `uri` has new content.
    pub fn resource_updated(&self, uri: impl Into<String>) {
        self.send(Notice::ResourceUpdated(uri.into()));
    }

    /// The list of resources is worth reading again.
    pub fn resources_changed(&self) {
        self.send(Notice::ResourcesChanged);
    }

    /// The list of tools is worth reading again, as when a caller's scopes have changed.
    pub fn tools_changed(&self) {
        self.send(Notice::ToolsChanged);
    }

    /// The list of prompts is worth reading again.
    pub fn prompts_changed(&self) {
        self.send(Notice::PromptsChanged);
    }

    pub(crate) fn subscribe(&self) -> broadcast::Receiver<Notice> {
        self.0.subscribe()
    }

    fn send(&self, notice: Notice) {
        let _nobody_listens = self.0.send(notice);
    }
}
