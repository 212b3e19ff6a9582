//! Converts errors to the forms that an MCP client receives.

use rmcp::ErrorData;
use rmcp::model::{CallToolResult, ContentBlock, ErrorCode};
use serde_json::json;

use crate::model::prose::cut;
use crate::model::{Code, Error};

/// An error result has only text, because clients validate `structuredContent` against the output schema even on
/// errors.
pub fn error_result(error: &Error) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(json!(error).to_string())])
}

/// Converts an error for a method whose result has no `isError`. If JSON-RPC has no matching code, the HTTP status is
/// used as the code.
pub fn rpc_error(error: &Error) -> ErrorData {
    let code = match error.code() {
        Code::InvalidInput | Code::NotFound => ErrorCode::INVALID_PARAMS,
        Code::Internal => ErrorCode::INTERNAL_ERROR,
        other => ErrorCode(other.http_status().into()),
    };
    ErrorData::new(code, error.message().to_owned(), Some(json!(error)))
}

/// The error that protocol 2026-07-28 requires for a question to a client that cannot be asked.
pub fn needs_elicitation(unanswered: &Error) -> ErrorData {
    let mut data = json!(unanswered);
    data["questions"] = data["data"]["questions"].clone();
    data["requiredCapabilities"] = json!({ "elicitation": { "form": {} } });
    ErrorData::new(ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY, unanswered.message().to_owned(), Some(data))
}

/// rmcp converts `RESOURCE_NOT_FOUND` to the code that the client's protocol version uses.
pub fn resource_error(error: &Error, uri: &str) -> ErrorData {
    let mut data = json!(error);
    data["uri"] = cut(uri, 4096).into();
    let code = if error.code() == Code::NotFound { ErrorCode::RESOURCE_NOT_FOUND } else { rpc_error(error).code };
    ErrorData::new(code, error.message().to_owned(), Some(data))
}
