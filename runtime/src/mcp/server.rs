//! What all the connections of one MCP server share, and its tools as both the lane and rmcp reach them.

use std::sync::Arc;

use bytes::Bytes;
use rmcp::ErrorData;
use rmcp::model::CacheScope;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::catalog::{Catalog, Published, page, visible};
use super::exchange::{Ending, Exchange};
use super::lane::PreparedLists;
use super::outcome::{Outcome, rpc_error};
use super::seal::Seal;
use super::search::Search;
use crate::dispatch::Dispatcher;
use crate::model::{Caller, Error, Settings};
use crate::registry::Entry;
use crate::schema::Input;

/// A list never changes while a process runs, but the next deployment may change it.
pub const LIST_TTL_MS: u64 = 60_000;

pub struct Server {
    pub dispatcher: Arc<Dispatcher>,
    pub catalog: Catalog,
    pub search: Option<Search>,
    pub seal: Seal,
    pub prepared: PreparedLists,
    /// Ends what only waits, such as a subscription: when the process stops, or stdio's input has ended.
    pub closing: CancellationToken,
    /// Whether a request that came over HTTP with no caller is anonymous, and not trusted.
    pub is_closed: bool,
}

/// What a `tools/call` comes to.
pub enum Target<'a> {
    /// A call, with its arguments.
    Capability(&'a Arc<Entry>, Bytes),
    /// The result of one of search mode's own tools.
    Answered(Value),
}

impl Server {
    pub fn new(dispatcher: Arc<Dispatcher>) -> Result<Arc<Self>, Error> {
        Ok(Arc::new(Self {
            catalog: Catalog::new(&dispatcher),
            search: dispatcher.settings.tool_search.then(|| Search::new(&dispatcher)).transpose()?,
            seal: Seal::new(&dispatcher.settings)?,
            prepared: PreparedLists::default(),
            closing: dispatcher.stopping.child_token(),
            is_closed: dispatcher.hooks.authenticator.is_some() || dispatcher.settings.expects_tokens(),
            dispatcher,
        }))
    }

    pub fn settings(&self) -> &Settings {
        &self.dispatcher.settings
    }

    pub fn published(&self, name: &str) -> Option<&Published> {
        let own = self.search.as_ref().and_then(|search| search.tool(name)).map(|own| &own.published);
        own.or_else(|| Some(self.catalog.tool(name)?.published(self.settings())))
    }

    pub fn list_tools(
        &self,
        caller: &Caller,
        cursor: Option<&str>,
    ) -> Result<(Vec<&Published>, Option<String>), ErrorData> {
        let settings = self.settings();
        if let Some(search) = &self.search {
            return page(search.listed(&self.catalog, caller).into_iter(), cursor, settings.page_size);
        }
        let (tools, next) = page(visible(&self.catalog.tools, caller), cursor, settings.page_size)?;
        Ok((tools.into_iter().map(|tool| tool.published(settings)).collect(), next))
    }

    /// `None` if there is no such tool.
    pub fn resolve(&self, name: &str, arguments: Bytes, caller: &Caller) -> Option<Result<Target<'_>, Error>> {
        match self.search.as_ref().and_then(|search| Some((search, search.tool(name)?))) {
            Some((search, own)) => Some(search.resolve(own, arguments, &self.catalog, caller, self.settings())),
            None => self.catalog.tool(name).map(|tool| Ok(Target::Capability(&tool.entry, arguments))),
        }
    }

    pub async fn call_tool(
        &self,
        name: &str,
        arguments: Bytes,
        exchange: &mut Exchange<'_>,
    ) -> Result<Outcome, ErrorData> {
        let caller = &exchange.origin.caller;
        match self.resolve(name, arguments, caller) {
            None => Err(rpc_error(&self.catalog.unknown_tool(name, caller))),
            Some(Err(error)) => Ok(Outcome::failed(&error)),
            Some(Ok(Target::Answered(result))) => Ok(Outcome::object(&result)),
            Some(Ok(Target::Capability(entry, arguments))) => self.call(entry, arguments, exchange).await,
        }
    }

    pub async fn call(
        &self,
        entry: &Arc<Entry>,
        arguments: Bytes,
        exchange: &mut Exchange<'_>,
    ) -> Result<Outcome, ErrorData> {
        let id = exchange.origin.request_id.clone();
        Ok(match exchange.run(self, entry, Input::Lenient(arguments)).await? {
            Ending::Replied(reply) => Outcome::of(entry, reply, self.settings().max_output, &id),
            Ending::Failed(error) => Outcome::failed(&error),
            Ending::Asks(questions) => Outcome::other(*questions),
        })
    }
}

/// Lists differ by caller once there is authentication.
pub fn list_scope(caller: &Caller) -> CacheScope {
    if caller.is_trusted() { CacheScope::Public } else { CacheScope::Private }
}
