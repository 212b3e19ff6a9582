//! An error as an MCP client receives it.

use rmcp::ErrorData;
use rmcp::model::{CallToolResult, ContentBlock, ErrorCode};
use serde_json::json;

use crate::model::{Code, Error};

/// Clients check `structuredContent` against the output schema even on an error, so an error is text alone.
pub fn error_result(error: &Error) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(json!(error).to_string())])
}

/// A failure where the protocol has no `isError`. What JSON-RPC has no code for takes its HTTP status as one.
pub fn rpc_error(error: &Error) -> ErrorData {
    let code = match error.code() {
        Code::InvalidInput | Code::NotFound => ErrorCode::INVALID_PARAMS,
        Code::Internal => ErrorCode::INTERNAL_ERROR,
        other => ErrorCode(other.http_status().into()),
    };
    ErrorData::new(code, error.message().to_owned(), Some(json!(error)))
}

/// rmcp gives "not found" the code of the client's protocol version.
pub fn resource_error(error: &Error, uri: &str) -> ErrorData {
    let mut data = json!(error);
    data["uri"] = uri.into();
    let code = if error.code() == Code::NotFound { ErrorCode::RESOURCE_NOT_FOUND } else { rpc_error(error).code };
    ErrorData::new(code, error.message().to_owned(), Some(data))
}
