//! Passes change notices on to the clients that subscribed.

use rmcp::model::{
    PromptListChangedNotification, ResourceListChangedNotification, ResourceUpdatedNotification,
    ResourceUpdatedNotificationParam, ServerNotification, SubscriptionFilter, ToolListChangedNotification,
};
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

use crate::handler::Notice;

/// How many resources one stream or session may watch.
pub const MOST_WATCHED: usize = 1024;

/// Waits for a notice, and gives what a client that then wants `filter()` must hear of it, which may be nothing.
pub async fn next<F: std::ops::Deref<Target = SubscriptionFilter>>(
    notices: &mut Receiver<Notice>,
    filter: impl FnOnce() -> F,
) -> Vec<ServerNotification> {
    let received = notices.recv().await;
    if received == Err(RecvError::Closed) {
        return std::future::pending().await;
    }
    let filter = filter();
    let watched = || filter.resource_subscriptions.iter().flatten();
    let notices = match received {
        Ok(notice) => vec![notice],
        // Nobody knows what a client that fell behind has missed, so it hears of all that it watches.
        Err(_) => {
            let lists = [Notice::ToolsChanged, Notice::PromptsChanged, Notice::ResourcesChanged];
            watched().cloned().map(Notice::ResourceUpdated).chain(lists).collect()
        }
    };
    let notification = |notice| match notice {
        Notice::ToolsChanged => filter.tools_list_changed?.then(|| ToolListChangedNotification::default().into()),
        Notice::PromptsChanged => filter.prompts_list_changed?.then(|| PromptListChangedNotification::default().into()),
        Notice::ResourcesChanged => {
            filter.resources_list_changed?.then(|| ResourceListChangedNotification::default().into())
        }
        Notice::ResourceUpdated(uri) => watched()
            .any(|watched| *watched == uri)
            .then(|| ResourceUpdatedNotification::new(ResourceUpdatedNotificationParam::new(uri)).into()),
    };
    notices.into_iter().filter_map(notification).collect()
}
