//! The resources that one stream or session watches, counted against `--max-subscriptions`.

use serde_json::json;

use super::McpServer;
use crate::dispatch::Share;
use crate::model::{Caller, Error};

/// How many resources one stream or session may watch.
pub const MAX_WATCHED: usize = 1024;
const MAX_WATCHED_URI_BYTES: usize = 2048;

/// A subscription counts once for each this many bytes that it holds.
const BYTES_PER_SUBSCRIPTION: usize = 8 << 10;

pub struct WatchList {
    pub uris: Vec<String>,
    share: Share,
}

impl WatchList {
    /// Keeps the URIs that the caller may watch. `other_bytes` is what else the subscription holds.
    pub fn new(server: &McpServer, caller: &Caller, mut uris: Vec<String>, other_bytes: usize) -> Result<Self, Error> {
        uris.retain(|uri| may_watch(server, uri, caller).is_ok());
        Ok(Self { share: reserve(server, caller, bytes_of(&uris) + other_bytes)?, uris })
    }

    pub fn add(&mut self, server: &McpServer, uri: &str) -> Result<(), Error> {
        if self.uris.iter().any(|watched| watched == uri) {
            return Ok(());
        }
        if self.uris.len() == MAX_WATCHED {
            return Err(Error::too_large(format!("a client may watch {MAX_WATCHED} resources; unsubscribe from one")));
        }
        let has_room = self.share.resize(weight(bytes_of(&self.uris) + uri.len()));
        has_room.then(|| self.uris.push(uri.into())).ok_or_else(|| too_many(server))
    }

    pub fn remove(&mut self, uri: &str) {
        self.uris.retain(|watched| watched != uri);
        self.share.resize(weight(bytes_of(&self.uris)));
    }
}

pub fn may_watch(server: &McpServer, uri: &str, caller: &Caller) -> Result<(), Error> {
    if uri.len() > MAX_WATCHED_URI_BYTES {
        return Err(Error::too_large(format!("a watched URI may have {MAX_WATCHED_URI_BYTES} bytes")));
    }
    caller.authorize(server.catalog.resource(uri)?.0)
}

/// Makes room for something that waits a long time and holds `bytes`: a subscription, or a call that has asked a
/// question.
pub fn reserve(server: &McpServer, caller: &Caller, bytes: usize) -> Result<Share, Error> {
    server.subscriptions.try_take(server.subscriptions.claim(caller, weight(bytes))).ok_or_else(|| too_many(server))
}

fn bytes_of(uris: &[String]) -> usize {
    uris.iter().map(|uri| size_of::<String>() + uri.len()).sum()
}

fn weight(bytes: usize) -> usize {
    bytes.div_ceil(BYTES_PER_SUBSCRIPTION).max(1)
}

fn too_many(server: &McpServer) -> Error {
    let limit = server.settings().max_subscriptions;
    Error::unavailable(format!(
        "the server has all the subscriptions and open questions that it can for this caller \
         (`--max-subscriptions` is {limit}); close one, or try again later"
    ))
    .with_reason("too_many_subscriptions")
    .with_data(json!({ "retry_after": 10 }))
}
