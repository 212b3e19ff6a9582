//! rmcp's `#[tool]`, with the router built once, no sessions and JSON replies. `TOOLS` pads the list of tools.

use std::sync::Arc;

use operation::{Query, Record};
use rmcp::handler::server::router::tool::{ToolRoute, ToolRouter};
use rmcp::handler::server::wrapper::{Json, Parameters};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ServerHandler, ServiceExt, tool, tool_handler, tool_router};

#[derive(Clone)]
struct Records {
    tools: Arc<ToolRouter<Self>>,
}

#[tool_router]
impl Records {
    /// Look up a record.
    #[tool(annotations(
        read_only_hint = true,
        destructive_hint = false,
        idempotent_hint = true,
        open_world_hint = true
    ))]
    async fn look_up(&self, Parameters(query): Parameters<Query>) -> Json<Record> {
        Json(operation::look_up(query))
    }

    /// Look up a record.
    #[tool(annotations(
        read_only_hint = true,
        destructive_hint = false,
        idempotent_hint = true,
        open_world_hint = true
    ))]
    fn look_up_plain(&self, Parameters(query): Parameters<Query>) -> Json<Record> {
        Json(operation::look_up(query))
    }
}

#[tool_handler(router = self.tools)]
impl ServerHandler for Records {}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut tools = Records::tool_router();
    for number in 2..std::env::var("TOOLS").map_or(Ok(2), |count| count.parse())? {
        let mut tool = Records::look_up_tool_attr();
        tool.name = format!("filler_{number}").into();
        tools.add_route(ToolRoute::new(tool, Records::look_up));
    }
    let records = Records { tools: Arc::new(tools) };
    if peers::is_on_stdio() {
        records.serve(rmcp::transport::io::stdio_pipes()).await?.waiting().await?;
        return Ok(());
    }
    let config = StreamableHttpServerConfig::default().with_legacy_session_mode(false).with_json_response(true);
    let service =
        StreamableHttpService::new(move || Ok(records.clone()), Arc::new(NeverSessionManager::default()), config);
    Ok(peers::serve(axum::Router::new().route_service("/mcp", service)).await?)
}
