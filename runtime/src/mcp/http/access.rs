//! Rejects a request that the caller may not make, before rmcp sees it.
//!
//! MCP requires status 401 or 403 for that, which rmcp cannot send. The dispatcher and the handler check again, so a
//! message that is misread here still cannot bypass authorization.

use serde::Deserialize;
use serde_json::Value;

use crate::mcp::server::{McpServer, ToolTarget, TrimmedMessage};
use crate::model::{Caller, Code, Error};

pub fn authorize(server: &McpServer, message: &TrimmedMessage, caller: &Caller) -> Result<(), Error> {
    if caller.is_trusted() {
        return Ok(());
    }
    let (catalog, name) = (&server.catalog, &message.name);
    let whole = || serde_json::from_slice::<Value>(&message.text).unwrap_or_default();
    let at = |uri: &str| match server.documents.get(uri) {
        Some(document) => document.owner.as_ref(),
        None => catalog.resource(uri).ok().map(|(entry, _)| entry),
    };
    let named = match &*message.method {
        "tools/call" if server.calls_capability(name) => {
            return match server.resolve(name, message.payload.arguments.clone(), caller) {
                Some(Ok(ToolTarget::Capability(entry, _))) => caller.authorize(&entry),
                Some(Err(error)) if matches!(error.code(), Code::Unauthenticated | Code::Forbidden) => Err(error),
                _ => Ok(()),
            };
        }
        "prompts/get" => catalog.prompt(name, caller).into_iter().collect(),
        "resources/read" | "resources/subscribe" => {
            whole()["params"]["uri"].as_str().and_then(at).into_iter().collect()
        }
        "completion/complete" => {
            let reference = Deserialize::deserialize(&whole()["params"]["ref"]);
            reference.iter().flat_map(|reference| catalog.referred_to(reference, caller)).collect()
        }
        "subscriptions/listen" => message.uris.iter().filter_map(|uri| at(uri)).collect(),
        _ => Vec::new(),
    };
    named.into_iter().try_for_each(|entry| caller.authorize(entry))
}
