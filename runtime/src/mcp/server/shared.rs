//! The state of one MCP server, and the lookup of its tools.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use rmcp::ErrorData;
use rmcp::model::CacheScope;
use tokio_util::sync::CancellationToken;

use super::catalog::{McpCatalog, PublishedTool, page, visible};
use super::search::{ToolSearch, ToolTarget};
use super::signing::StateSigner;
use crate::dispatch::Dispatcher;
use crate::model::{Caller, Error, Settings};

/// A list never changes while a process runs, but the next deployment may change it.
pub const LIST_TTL_MS: u64 = 60_000;

pub struct McpServer {
    pub dispatcher: Arc<Dispatcher>,
    pub catalog: McpCatalog,
    pub search: Option<ToolSearch>,
    pub signer: StateSigner,
    /// The first page of the tools as JSON, for older and newer clients. It is used only without authentication.
    pub prepared_lists: [OnceLock<Bytes>; 2],
    /// Ends what only waits, such as a subscription: when the process stops, or stdio's input has ended.
    pub closing: CancellationToken,
    /// Whether a request that came over HTTP with no caller is anonymous, and not trusted.
    pub requires_credentials: bool,
}

impl McpServer {
    pub fn new(dispatcher: Arc<Dispatcher>) -> Result<Arc<Self>, Error> {
        Ok(Arc::new(Self {
            catalog: McpCatalog::new(&dispatcher),
            search: dispatcher.settings.tool_search.then(|| ToolSearch::new(&dispatcher)).transpose()?,
            signer: StateSigner::new(&dispatcher.settings)?,
            prepared_lists: Default::default(),
            closing: dispatcher.stopping.child_token(),
            requires_credentials: dispatcher.hooks.authenticator.is_some() || dispatcher.settings.expects_tokens(),
            dispatcher,
        }))
    }

    pub fn settings(&self) -> &Settings {
        &self.dispatcher.settings
    }

    pub fn published(&self, name: &str) -> Option<&PublishedTool> {
        let own = self.search.as_ref().and_then(|search| search.tool(name)).map(|own| &own.published);
        own.or_else(|| Some(self.catalog.tool(name)?.published(self.settings())))
    }

    /// Whether clients repeat some of a tool's arguments as `Mcp-Param-*` headers.
    pub fn has_header_params(&self, tool: &str) -> bool {
        self.published(tool).is_some_and(|tool| tool.has_header_params)
    }

    pub fn list_tools(
        &self,
        caller: &Caller,
        cursor: Option<&str>,
    ) -> Result<(Vec<&PublishedTool>, Option<String>), ErrorData> {
        let settings = self.settings();
        if let Some(search) = &self.search {
            return page(search.listed(&self.catalog, caller).into_iter(), cursor, settings.page_size);
        }
        let (tools, next) = page(visible(&self.catalog.tools, caller), cursor, settings.page_size)?;
        Ok((tools.into_iter().map(|tool| tool.published(settings)).collect(), next))
    }

    /// `None` if there is no such tool.
    pub fn resolve(&self, name: &str, arguments: Bytes, caller: &Caller) -> Option<Result<ToolTarget<'_>, Error>> {
        match self.search.as_ref().and_then(|search| Some((search, search.tool(name)?))) {
            Some((search, own)) => Some(search.resolve(own, arguments, &self.catalog, caller, self.settings())),
            None => self.catalog.tool(name).map(|tool| Ok(ToolTarget::Capability(&tool.entry, arguments))),
        }
    }
}

/// Lists differ by caller once there is authentication.
pub fn list_scope(caller: &Caller) -> CacheScope {
    if caller.is_trusted() { CacheScope::Public } else { CacheScope::Private }
}
