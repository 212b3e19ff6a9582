//! pmcp, with concurrent calls, no sessions, JSON replies and no validation against the schemas.

use std::sync::Arc;

use operation::Query;
use pmcp::axum::{RouterConfig, concurrent_router_with_config};
use pmcp::server::streamable_http_server::StreamableHttpServerConfig;
use pmcp::{ProtocolVersion, Server};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let server = Server::builder()
        .name("records")
        .version("1")
        .with_supported_protocol_versions([ProtocolVersion("2026-07-28".into())])
        .tool_typed_with_output("look_up", |query: Query, _| Box::pin(async { Ok(operation::look_up(query)) }))
        .build()?;
    if peers::is_on_stdio() {
        return Ok(server.run_stdio().await?);
    }
    let config = RouterConfig { server_config: StreamableHttpServerConfig::stateless(), ..RouterConfig::default() };
    let router = concurrent_router_with_config(Arc::new(server), config);
    Ok(peers::serve(axum::Router::new().nest("/mcp", router)).await?)
}
