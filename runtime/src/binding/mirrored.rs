//! Finds the arguments of a tool that an MCP client must repeat in `Mcp-Param-*` headers.

use serde_json::Value;

use crate::schema::{Exact, any_schema};

const KEYWORD: &str = "x-mcp-header";
/// Ends the search in a recursive type.
const MAX_DEPTH: usize = 6;

/// The path of each such argument, and its header.
pub fn mirrored_arguments(input: &Exact) -> Vec<(Vec<String>, String)> {
    let mut found = Vec::new();
    let reachable_from = |schema: &Value| input.reachable(schema).iter().any(|name| mentions(&input.definitions[name]));
    let mut pending = vec![(Vec::new(), input.root.clone())];
    while let Some((path, schema)) = pending.pop() {
        if let Some(header) = input.keyword(&schema, KEYWORD).and_then(Value::as_str) {
            found.push((path, format!("Mcp-Param-{header}")));
        } else if path.len() < MAX_DEPTH && (mentions(&schema) || reachable_from(&schema)) {
            let members = input.properties(&schema).into_iter().rev();
            pending.extend(members.map(|it| ([&path[..], &[it.name.into()]].concat(), it.schema.into_owned())));
        }
    }
    found
}

fn mentions(schema: &Value) -> bool {
    any_schema(schema, |it| it.get(KEYWORD).is_some())
}
