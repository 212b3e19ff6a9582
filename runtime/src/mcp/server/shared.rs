//! The state of one MCP server, and the lookup of its tools.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use rmcp::ErrorData;
use rmcp::model::CacheScope;
use tokio_util::sync::CancellationToken;

use super::catalog::{McpCatalog, PublishedTool, page, visible};
use super::documents::Documents;
use super::search::{ToolSearch, ToolTarget};
use super::signing::StateSigner;
use crate::dispatch::{Dispatcher, Quota};
use crate::model::{Caller, Error, Settings};

/// How long a client may cache a list. A list never changes while the process runs, but a new deployment may change it.
pub const LIST_TTL_MS: u64 = 60_000;

pub struct McpServer {
    pub dispatcher: Arc<Dispatcher>,
    pub catalog: McpCatalog,
    pub documents: Documents,
    pub search: Option<ToolSearch>,
    pub signer: StateSigner,
    pub subscriptions: Arc<Quota>,
    /// The first page of the tool list as JSON, for the older and the newer protocol. Only trusted callers use this
    /// cache.
    pub prepared_lists: [OnceLock<Bytes>; 2],
    /// Cancelled when the process stops or stdio's input ends. This ends work that only waits, such as a
    /// subscription.
    pub closing: CancellationToken,
    /// If true, an HTTP request without a caller is anonymous. If false, it is trusted.
    pub requires_credentials: bool,
}

impl McpServer {
    pub fn new(dispatcher: Arc<Dispatcher>) -> Result<Arc<Self>, Error> {
        Ok(Arc::new(Self {
            catalog: McpCatalog::new(&dispatcher),
            documents: Documents::new(&dispatcher.registry)?,
            search: dispatcher.settings.tool_search.then(|| ToolSearch::new(&dispatcher)).transpose()?,
            signer: StateSigner::new(&dispatcher.settings)?,
            subscriptions: Quota::new(dispatcher.settings.max_subscriptions),
            prepared_lists: Default::default(),
            closing: dispatcher.stopping.child_token(),
            requires_credentials: dispatcher.hooks.authenticator.is_some() || dispatcher.settings.expects_tokens(),
            dispatcher,
        }))
    }

    pub fn settings(&self) -> &Settings {
        &self.dispatcher.settings
    }

    pub fn has_resources(&self) -> bool {
        self.catalog.has_resources() || !self.documents.is_empty()
    }

    pub fn published(&self, name: &str) -> Option<&PublishedTool> {
        let search_tool =
            self.search.as_ref().and_then(|search| search.tool(name)).map(|search_tool| &search_tool.published);
        search_tool.or_else(|| Some(self.catalog.tool(name)?.published(self.settings())))
    }

    /// Whether a `tools/call` of this name goes to the dispatcher.
    pub fn calls_capability(&self, tool: &str) -> bool {
        match self.search.as_ref().and_then(|search| search.tool(tool)) {
            Some(search_tool) => search_tool.is_relay(),
            None => self.catalog.tool(tool).is_some(),
        }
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

    /// Returns `None` if there is no such tool.
    pub fn resolve(&self, name: &str, arguments: Bytes, caller: &Caller) -> Option<Result<ToolTarget, Error>> {
        match self.search.as_ref().and_then(|search| Some((search, search.tool(name)?))) {
            Some((search, search_tool)) => {
                Some(search.resolve(search_tool, arguments, &self.catalog, caller, self.settings()))
            }
            None => self.catalog.tool(name).map(|tool| Ok(ToolTarget::Capability(tool.entry.clone(), arguments))),
        }
    }
}

/// With authentication, each caller may see a different list, so a shared cache must not store it.
pub fn list_scope(caller: &Caller) -> CacheScope {
    if caller.is_trusted() { CacheScope::Public } else { CacheScope::Private }
}
