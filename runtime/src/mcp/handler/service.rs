//! Answers each MCP method that rmcp has parsed.

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use bytes::Bytes;
use http::HeaderValue;
use http::request::Parts;
use rmcp::model::*;
use rmcp::service::SubscriptionContext;
use rmcp::{ErrorData, ServerHandler};
use serde::Deserialize;
use serde_json::Value;
use tokio_util::sync::DropGuard;

use super::delivery::{Delivery, RmcpContext, arguments, input_responses, is_stateless, tool_response};
use super::subscriptions::Subscriptions;
#[cfg(feature = "jobs")]
use super::tasks;
use crate::dispatch::{Dispatcher, Share, reported};
use crate::handler::{self, Origin};
use crate::mcp::call::{Asking, CallEnd, Exchange, LogLevel, Reports};
use crate::mcp::output::{ToolResult, content, resource_error, rpc_error};
use crate::mcp::server::catalog::{self, Listed, page, visible};
use crate::mcp::server::{LIST_TTL_MS, McpServer, list_scope, tool};
use crate::model::{ANSWERS_META, Answer, Caller, Error, IDEMPOTENCY_META, MAX_ITEMS_META, Surface};
use crate::schema::RawInput;

/// An app's tools, resources and prompts as an [`rmcp::ServerHandler`], for a program that runs rmcp itself.
///
/// One handler serves one connection. A clone shares the app, and starts with no subscriptions or log level.
///
/// The program does its own authentication. Over HTTP, the caller is the [`Caller`] in the request's extensions. If
/// there is none, the caller is the trusted local user. But if the app has tokens, an issuer or an authenticator, such
/// a caller is anonymous.
///
/// rmcp's own transports cannot carry an integer wider than 64 bits, so a call that needs one fails.
pub struct McpHandler {
    pub(in crate::mcp) server: Arc<McpServer>,
    /// The log level that a client of the older protocol has set on this connection.
    log_level: Mutex<Option<LogLevel>>,
    subscriptions: Subscriptions,
    session: OnceLock<(DropGuard, Option<Arc<Share>>)>,
}

impl Clone for McpHandler {
    fn clone(&self) -> Self {
        Self::of(self.server.clone())
    }
}

impl McpHandler {
    pub(crate) fn new(dispatcher: Arc<Dispatcher>) -> Result<Self, Error> {
        McpServer::new(dispatcher).map(Self::of)
    }

    pub(in crate::mcp) fn of(server: Arc<McpServer>) -> Self {
        Self {
            subscriptions: Subscriptions::new(server.clone()),
            log_level: Mutex::default(),
            session: OnceLock::new(),
            server,
        }
    }

    pub(in crate::mcp) fn log_level(&self) -> Option<LogLevel> {
        *self.log_level.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn caller(&self, context: &RmcpContext) -> Caller {
        match (Delivery::of(context), context.extensions.get::<Parts>()) {
            (Some(delivery), _) => delivery.origin.caller.clone(),
            (None, Some(parts)) if let Some(caller) = parts.extensions.get::<Caller>() => caller.clone(),
            (None, Some(_)) if self.server.requires_credentials => Caller::ANONYMOUS,
            (None, _) => Caller::LOCAL,
        }
    }

    fn origin(&self, context: &RmcpContext) -> Origin {
        let mut origin = Delivery::of(context).map(|delivery| delivery.origin.clone()).unwrap_or_else(|| {
            let headers = context.extensions.get::<Parts>().map(|parts| parts.headers.clone()).unwrap_or_default();
            let request_id = handler::RequestId::of(&headers);
            Origin::remote(Surface::Mcp, self.caller(context), headers, request_id)
        });
        let traceparent =
            context.meta.get("traceparent").and_then(Value::as_str).and_then(|it| HeaderValue::from_str(it).ok());
        origin.traceparent = traceparent.or(origin.traceparent);
        origin
    }

    fn exchange<'a>(
        &self,
        context: &'a RmcpContext,
        request_state: Option<String>,
        responses: Option<InputResponses>,
    ) -> Result<Exchange<'a>, ErrorData> {
        let mut origin = self.origin(context);
        let answers = match Delivery::of(context) {
            Some(delivery) => delivery.payload.answers.clone(),
            None => context.meta.get(ANSWERS_META).map(|answers| Bytes::from(answers.to_string())),
        };
        // What is not a string is refused as an empty key, if the capability takes one.
        origin.idempotency_key = context
            .meta
            .get(IDEMPOTENCY_META)
            .filter(|key| !key.is_null())
            .map(|key| key.as_str().unwrap_or_default().into());
        if let Some(answers) = answers {
            let answers = Answer::all_up_front(&answers, &format!("`_meta[\"{ANSWERS_META}\"]`"));
            origin.answers = answers.map_err(|error| rpc_error(&error))?;
        }
        let is_modern = context.protocol_version().is_some_and(|version| !version.has_initialize());
        let asking = match is_modern || !is_stateless(context) {
            true => Asking::of(is_modern, context.client_capabilities().as_ref()),
            false => Asking::Impossible,
        };
        let log_level = if is_modern { context.meta.log_level() } else { self.log_level() };
        let reports = Reports::wanted(context.meta.get_progress_token(), log_level);
        let routes = context.extensions.get::<Parts>().and_then(|parts| parts.extensions.get());
        let exchange = Exchange::new(origin, asking, Some(&context.peer), reports);
        let takes_tasks = is_modern && context.client_capabilities().is_some_and(|declared| declared.supports_tasks());
        let input_responses = input_responses(responses, context);
        Ok(Exchange { request_state, input_responses, max_items: max_items(context)?, routes, takes_tasks, ..exchange })
    }

    fn list<T: Clone>(
        &self,
        list: &[Listed<T>],
        request: Option<PaginatedRequestParams>,
        context: &RmcpContext,
    ) -> Result<(Vec<T>, Option<String>, CacheScope), ErrorData> {
        let (caller, cursor) = (self.caller(context), request.and_then(|request| request.cursor));
        let (listed, next) = page(visible(list, &caller), cursor.as_deref(), self.server.settings().page_size)?;
        Ok((listed.into_iter().map(|listed| listed.item.clone()).collect(), next, list_scope(&caller)))
    }
}

impl fmt::Debug for McpHandler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("McpHandler").field("name", &self.server.dispatcher.registry.info.name).finish_non_exhaustive()
    }
}

macro_rules! listing {
    ($result:ident, $page:expr) => {{
        let (items, next, scope) = $page;
        let mut result = $result::with_all_items(items).with_ttl_ms(LIST_TTL_MS).with_cache_scope(scope);
        result.next_cursor = next;
        Ok(result)
    }};
}

#[expect(deprecated, reason = "clients of the older protocol still set a log level and subscribe")]
impl ServerHandler for McpHandler {
    fn get_info(&self) -> ServerConfig {
        let (info, catalog) = (&self.server.dispatcher.registry.info, &self.server.catalog);
        let tools = ServerCapabilities::builder()
            .enable_logging()
            .enable_completions()
            .enable_tools()
            .enable_tool_list_changed();
        let resources = tools.enable_resources().enable_resources_list_changed().enable_resources_subscribe();
        let mut offered = resources.enable_prompts().enable_prompts_list_changed().build();
        offered.prompts.take_if(|_| catalog.prompts.is_empty());
        offered.resources.take_if(|_| !catalog.has_resources());
        offered.completions.take_if(|_| catalog.prompts.is_empty() && !catalog.has_resources());

        if self.server.dispatcher.registry.jobs().next().is_some() {
            offered.extensions = ServerCapabilities::builder().enable_tasks().build().extensions;
        }
        let mut server = Implementation::new(&info.name, &info.version);
        server.description = Some(info.description.clone()).filter(|description| !description.is_empty());
        let mut config = ServerConfig::new(offered).with_server_info(server);
        config.instructions = info.instructions.clone();
        config
    }

    async fn initialize(
        &self,
        mut request: InitializeRequestParams,
        context: RmcpContext,
    ) -> Result<InitializeResult, ErrorData> {
        let mut result = self.negotiate_initialize(&request)?;
        request.protocol_version = result.protocol_version.clone();
        context.peer.set_peer_info(request);
        let (delivery, offered) = (Delivery::of(&context), &mut result.capabilities);
        // A client that shakes hands knows only the earlier form of tasks, and waits for a job instead.
        offered.extensions = None;
        if is_stateless(&context) && delivery.is_some_and(|delivery| delivery.permit.is_none()) {
            offered.logging = None;
            offered.tools = Some(ToolsCapability::default());
            offered.prompts = offered.prompts.take().map(|_| PromptsCapability::default());
            offered.resources = offered.resources.take().map(|_| ResourcesCapability::default());
        } else {
            let permit = delivery.and_then(|delivery| delivery.permit.clone());
            let (peer, caller) = (context.peer.clone(), self.caller(&context));
            self.session.get_or_init(|| (self.subscriptions.open_session(peer, caller, offered), permit));
        }
        Ok(result)
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.server.published(name).map(|published| published.tool.clone())
    }

    async fn list_tools(
        &self,
        request: Option<PaginatedRequestParams>,
        context: RmcpContext,
    ) -> Result<ListToolsResult, ErrorData> {
        let (caller, cursor) = (self.caller(&context), request.and_then(|request| request.cursor));
        let (tools, next) = self.server.list_tools(&caller, cursor.as_deref())?;
        listing!(ListToolsResult, (tools.into_iter().map(|it| it.tool.clone()).collect(), next, list_scope(&caller)))
    }

    async fn list_prompts(
        &self,
        request: Option<PaginatedRequestParams>,
        context: RmcpContext,
    ) -> Result<ListPromptsResult, ErrorData> {
        offered::<ListPromptsRequestMethod>(!self.server.catalog.prompts.is_empty())?;
        listing!(ListPromptsResult, self.list(&self.server.catalog.prompts, request, &context)?)
    }

    async fn list_resources(
        &self,
        request: Option<PaginatedRequestParams>,
        context: RmcpContext,
    ) -> Result<ListResourcesResult, ErrorData> {
        offered::<ListResourcesRequestMethod>(self.server.catalog.has_resources())?;
        listing!(ListResourcesResult, self.list(&self.server.catalog.resources, request, &context)?)
    }

    async fn list_resource_templates(
        &self,
        request: Option<PaginatedRequestParams>,
        context: RmcpContext,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        offered::<ListResourceTemplatesRequestMethod>(self.server.catalog.has_resources())?;
        listing!(ListResourceTemplatesResult, self.list(&self.server.catalog.templates, request, &context)?)
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RmcpContext,
    ) -> Result<CallToolResponse, ErrorData> {
        let exchange = &mut self.exchange(&context, request.request_state, request.input_responses)?;
        let result = match arguments(request.arguments, &context) {
            Ok(arguments) => {
                until_cancelled(&context, exchange.call_tool(&self.server, &request.name, arguments)).await
            }
            Err(error) => Ok(ToolResult::failed(&error)),
        };
        #[cfg(feature = "jobs")]
        tasks::cancel_if_asked(&self.server, exchange, &context).await;
        Ok(tool_response(result?, &context))
    }

    #[cfg(feature = "jobs")]
    async fn get_task(&self, request: GetTaskParams, context: RmcpContext) -> Result<GetTaskResult, ErrorData> {
        tasks::get(&self.server, &self.origin(&context), &request.task_id, &context).await.map(GetTaskResult::new)
    }

    #[cfg(feature = "jobs")]
    async fn update_task(&self, request: UpdateTaskParams, context: RmcpContext) -> Result<(), ErrorData> {
        let responses = input_responses(Some(request.input_responses), &context).unwrap_or_default();
        tasks::update(&self.server, &self.origin(&context), &request.task_id, &responses).await
    }

    #[cfg(feature = "jobs")]
    async fn cancel_task(&self, request: CancelTaskParams, context: RmcpContext) -> Result<(), ErrorData> {
        tasks::cancel(&self.server, &self.origin(&context), &request.task_id).await
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: RmcpContext,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let failed = |error| resource_error(&error, &request.uri);
        let (entry, input) = self.server.catalog.resource(&request.uri).map_err(failed)?;
        let exchange = &mut self.exchange(&context, request.request_state, request.input_responses)?;
        let id = exchange.origin.request_id.clone();
        match until_cancelled(&context, exchange.run(&self.server, entry, input.map_err(failed)?)).await? {
            CallEnd::Replied(reply) => {
                let contents = content::resource(&reply, entry.shape().returns, &request.uri);
                let contents = contents.map_err(|error| reported(error, id.as_str(), entry.id()));
                let ttl = entry.cache.map_or(0, |(_, ttl)| ttl.as_millis() as u64);
                Ok(ReadResourceResult::new(contents.map_err(failed)?).with_ttl_ms(ttl).into())
            }
            CallEnd::Failed(error) => Err(failed(error)),
            CallEnd::Asks(questions) => Ok((*questions).into()),
        }
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        context: RmcpContext,
    ) -> Result<GetPromptResponse, ErrorData> {
        let failed = |error| rpc_error(&error);
        let exchange = &mut self.exchange(&context, request.request_state, request.input_responses)?;
        let entry = self.server.catalog.prompt(&request.name, &exchange.origin.caller).map_err(failed)?;
        let input = RawInput::Lenient(arguments(request.arguments, &context).map_err(failed)?);
        let id = exchange.origin.request_id.clone();
        match until_cancelled(&context, exchange.run(&self.server, entry, input)).await? {
            CallEnd::Replied(reply) => {
                let messages = content::messages(&reply, entry.shape().returns);
                let messages = messages.map_err(|error| reported(error, id.as_str(), entry.id()));
                let mut result = GetPromptResult::new(messages.map_err(failed)?);
                result.description = tool::description(entry);
                Ok(result.into())
            }
            CallEnd::Failed(error) => Err(failed(error)),
            CallEnd::Asks(questions) => Ok((*questions).into()),
        }
    }

    async fn complete(
        &self,
        request: CompleteRequestParams,
        context: RmcpContext,
    ) -> Result<CompleteResult, ErrorData> {
        let (ArgumentInfo { name, value, .. }, origin) = (request.argument, self.origin(&context));
        let entry =
            self.server.catalog.referred_to(&request.r#ref, &origin.caller).map_err(|error| rpc_error(&error))?;
        let suggested = self.server.dispatcher.complete(entry, &name, value.clone(), origin).await;
        let mut values =
            suggested.map_err(|error| rpc_error(&error))?.unwrap_or_else(|| catalog::choices(entry, &name, &value));
        let total = values.len();
        values.truncate(CompletionInfo::MAX_VALUES);
        let completion =
            CompletionInfo::with_pagination(values, total.try_into().ok(), total > CompletionInfo::MAX_VALUES);
        completion.map(CompleteResult::new).map_err(|cause| ErrorData::internal_error(cause, None))
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(self.subscriptions.accept(requested))
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Result<(), ErrorData> {
        let caller = self.caller(subscription.request_context());
        self.subscriptions.listen(&subscription, &caller).await.map_err(|error| rpc_error(&error))
    }

    async fn subscribe(&self, request: SubscribeRequestParams, context: RmcpContext) -> Result<(), ErrorData> {
        needs_session(&context)?;
        let watched = self.subscriptions.watch(&request.uri, &self.caller(&context));
        watched.map_err(|error| resource_error(&error, &request.uri))
    }

    async fn unsubscribe(&self, request: UnsubscribeRequestParams, context: RmcpContext) -> Result<(), ErrorData> {
        needs_session(&context).map(|()| self.subscriptions.unwatch(&request.uri))
    }

    async fn set_level(&self, request: SetLevelRequestParams, context: RmcpContext) -> Result<(), ErrorData> {
        needs_session(&context)?;
        *self.log_level.lock().unwrap_or_else(PoisonError::into_inner) = Some(request.level);
        Ok(())
    }
}

fn max_items(context: &RmcpContext) -> Result<Option<NonZeroUsize>, ErrorData> {
    let invalid =
        |_| rpc_error(&Error::invalid_input(format!("`_meta[\"{MAX_ITEMS_META}\"]` must be a whole number above 0")));
    context.meta.get(MAX_ITEMS_META).map_or(Ok(None), Deserialize::deserialize).map_err(invalid)
}

fn needs_session(context: &RmcpContext) -> Result<(), ErrorData> {
    let advice = "this needs a session; use protocol 2026-07-28, or start the server with `--sessions`";
    if is_stateless(context) { Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, advice, None)) } else { Ok(()) }
}

fn offered<M: ConstString>(is_offered: bool) -> Result<(), ErrorData> {
    if is_offered { Ok(()) } else { Err(ErrorData::method_not_found::<M>()) }
}

/// Drops `work` on cancellation. rmcp only sets a token, but the dispatcher expects its future to be dropped.
async fn until_cancelled<T>(
    context: &RmcpContext,
    work: impl Future<Output = Result<T, ErrorData>>,
) -> Result<T, ErrorData> {
    let ended = context.ct.run_until_cancelled(work).await;
    ended.unwrap_or_else(|| Err(rpc_error(&Error::cancelled("the call was cancelled"))))
}
