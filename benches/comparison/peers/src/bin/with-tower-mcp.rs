//! tower-mcp, with no sessions and no validation against the schemas.

use operation::{Query, Record};
use tower_mcp::{CallToolResult, HttpTransport, McpRouter, StdioTransport, ToolBuilder};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let tool = ToolBuilder::new("look_up")
        .description("Look up a record.")
        .read_only_safe()
        .output_schema_for::<Record>()
        .handler(async |query: Query| CallToolResult::from_serialize(&operation::look_up(query)));
    let router = McpRouter::new().server_info("records", "1").tool(tool.build());
    if peers::is_on_stdio() {
        return Ok(StdioTransport::new(router).run().await?);
    }
    Ok(peers::serve(HttpTransport::new(router).stamp_server_info(false).into_router_at("/mcp")).await?)
}
