//! Describes a capability as an MCP tool.

use std::sync::Arc;

use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Value, json};

use super::documents::ui_meta;
use crate::binding::ToolOutput;
use crate::mcp::output::items;
use crate::model::{Kind, Settings, Stability};
use crate::registry::Entry;
use crate::schema::portable;

/// Returns the tool as `tools/list` shows it, or `None` if the capability is not a tool.
pub(crate) fn tool(entry: &Entry, settings: &Settings) -> Option<Value> {
    entry.tool.as_ref().map(|name| json!(publish(name, entry, settings)))
}

pub(super) fn publish(name: &str, entry: &Entry, settings: &Settings) -> Tool {
    let shape = entry.shape();
    let input =
        if settings.exact_schemas { portable::exact(shape.input(), false) } else { portable::input(shape.input()) };
    let hints = ToolAnnotations::new()
        .read_only(entry.kind == Kind::Query)
        .destructive(entry.hints.destructive)
        .idempotent(entry.hints.idempotent)
        .open_world(entry.hints.open_world);
    let mut tool =
        Tool::new_with_raw(name.to_owned(), description(entry).map(Into::into), input).with_annotations(hints);
    // A list must not depend on the connection, so every client gets this. One without the extension ignores it.
    tool.meta = entry.ui.as_ref().map(|ui| ui_meta(json!({ "resourceUri": ui.uri })));
    let output = if settings.exact_schemas { portable::exact } else { portable::output };
    match shape.returns.tool() {
        ToolOutput::Blocks => tool,
        ToolOutput::Object => tool.with_raw_output_schema(Arc::new(output(&shape.output, false))),
        ToolOutput::Wrapped => tool.with_raw_output_schema(Arc::new(output(&shape.output, true))),
        ToolOutput::Items => tool.with_raw_output_schema(Arc::new(items::schema(output(&shape.output, true)))),
    }
}

/// The protocol has no field for deprecation, so the warning goes in the description.
pub fn description(entry: &Entry) -> Option<String> {
    let warning = if entry.stability == Stability::Deprecated { "Deprecated. " } else { "" };
    Some(format!("{warning}{}", entry.description()).trim_end().to_owned()).filter(|text| !text.is_empty())
}
