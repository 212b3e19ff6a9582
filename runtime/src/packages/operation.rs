//! The facts about a capability that a client's fixed part needs to call it. `Operation` there describes each.

use serde_json::{Map, Value, json};

use super::alternatives::Alternative;
use crate::binding::{Field, Form, ToolOutput, mirrored_arguments};
use crate::model::Kind;
use crate::registry::Entry;

/// Leaves out each fact that is false or empty. A capability is called by its route, or else by its tool.
pub fn facts(entry: &Entry) -> Map<String, Value> {
    let shape = entry.shape();
    let fields = |wanted: &dyn Fn(&Field) -> bool| -> Value {
        shape.fields.iter().filter(|field| wanted(field)).map(|field| field.name.as_str()).collect()
    };
    let returns = match shape.returns.tool() {
        _ if entry.returns_file() => "file",
        ToolOutput::Object => "object",
        ToolOutput::Wrapped => "value",
        ToolOutput::Blocks => "content",
        ToolOutput::Items => "items",
    };
    let mut facts = vec![
        ("returns", json!(returns)),
        ("is_job", json!(entry.job.is_some())),
        ("is_command", json!(entry.kind == Kind::Command)),
        ("is_idempotent", json!(entry.kind == Kind::Command && entry.hints.idempotent)),
        ("takes_key", json!(entry.idempotency.is_some())),
        ("optional", fields(&|field| null_is_absent(entry, field))),
    ];
    if let Some(route) = &entry.route {
        let takes_json = route.takes_json(&shape.fields);
        let is_text = |field: &Field| !takes_json && !field.is_upload;
        let is_outside_body = |field: &Field| {
            route.placeholders().chain(route.headers.iter().map(|(name, _)| name)).any(|name| name == field.name)
        };
        facts.extend([
            ("method", json!(route.method)),
            ("path", json!(route.path)),
            ("takes_json", json!(takes_json)),
            ("headers", json!(route.headers.iter().collect::<Vec<_>>())),
            ("files", fields(&|field| field.is_upload)),
            ("lists", fields(&|field| is_text(field) && field.form == Form::List)),
            ("quoted", fields(&|field| (is_text(field) || is_outside_body(field)) && field.quotes_strings())),
            ("has_null_key", json!(route.has_null_key(&shape.fields) && shape.fields.iter().any(takes_null(entry)))),
        ]);
    } else {
        let mirrored =
            mirrored_arguments(shape.input()).into_iter().map(|(path, header)| [vec![header], path].concat());
        facts.extend([("tool", json!(entry.tool)), ("mirrored", json!(mirrored.collect::<Vec<_>>()))]);
    }
    facts.retain(|(_, value)| *value != false && *value != json!([]));
    facts.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

fn takes_null(entry: &Entry) -> impl Fn(&Field) -> bool {
    |field| field.is_nullable() && !null_is_absent(entry, field)
}

/// Whether a null in this field can be left out. In a variant of an enum, it may be what selects the variant.
pub fn null_is_absent(entry: &Entry, field: &Field) -> bool {
    let input = entry.shape().input();
    let alternatives = Alternative::all_of(input, &input.root);
    let is_optional =
        alternatives.is_some_and(|all| all.iter().flat_map(Alternative::required).all(|it| it != field.name));
    field.is_nullable() && !field.needs_null() && is_optional
}
