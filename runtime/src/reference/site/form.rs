//! The form that calls a capability from its page. It uses the route if there is one, and otherwise the MCP tool.
//!
//! Each control says where its field goes and how its text is read, so `form.js` needs no schema.

use maud::{Markup, html};
use serde_json::Value;

use super::parts;
use crate::binding::{Field, Form, Place, spelt};
use crate::model::{Case, Kind, MAX_DEPTH, prose, write_answers};
use crate::reference::outline::{self, Word};
use crate::reference::text;
use crate::registry::Entry;
use crate::schema::{Json, Types};

pub(super) fn of(entry: &Entry, cases: &[Case]) -> Markup {
    let tool = entry.tool.as_ref().filter(|_| entry.route.is_none() && cfg!(feature = "mcp"));
    // The form sends JSON, and shows a response only once it has all of it.
    if (entry.route.is_none() && tool.is_none()) || entry.shape().has_transfers {
        return html! {};
    }
    let fields = &entry.shape().fields;
    let presets: Vec<_> = cases.iter().filter_map(|case| Some((&case.name, preset(entry, case)?))).collect();
    html! {
        section.scripted {
            (parts::heading("try", "Try it"))
            form.call data-method=[entry.route.map(|route| route.method)] data-path=[entry.route.map(|route| route.path)]
                data-tool=[tool] data-command[entry.kind == Kind::Command] {
                @if presets.iter().any(|(_, values)| values.as_object().is_some_and(|values| !values.is_empty())) {
                    p.presets {
                        span.faint { "Fill in from" }
                        @for (name, values) in presets { " " button type="button" data-preset=(values) { (name) } }
                    }
                }
                @for field in fields.iter() { (control(entry, field)) }
                @if fields.open { (extra("others", "Other fields", "A JSON object of fields that are not named here.")) }
                div.answers hidden { (extra("answers", "Answers", "A JSON object of answers, by the key of each question.")) }
                p.actions {
                    button.primary { @if entry.kind == Kind::Command { "Run…" } @else { "Send" } }
                    code { @if let Some(route) = entry.route { (route) } @else { "MCP " (tool.map_or("", String::as_str)) } }
                }
                div.confirm role="group" aria-label="Confirmation" hidden {
                    p {
                        code { (entry.id) } " is a command, so it may change "
                        @if entry.hints.destructive { "or delete " } "live data."
                    }
                    button.primary type="button" value="run" { "Run it" } " "
                    button type="button" value="cancel" { "Cancel" }
                }
                div.answer.panel aria-live="polite" {}
            }
        }
    }
}

fn control(entry: &Entry, field: &Field) -> Markup {
    let input = entry.shape().input();
    let place = entry.route.map_or(Place::Body, |route| route.place(&entry.shape().fields, &field.name));
    let types = input.types(&field.schema);
    let header = if let Place::Header(header) = place { Some(header) } else { None };
    let is_tag = entry.route.is_some_and(|route| route.headers.if_match == Some(&field.name));
    let (goes, reads) = match (place, field.form) {
        (Place::Path, _) => ("path", "text"),
        (Place::Header(_), _) if is_tag => ("header", "tag"),
        (Place::Header(_), _) => ("header", "text"),
        (Place::Query, Form::List) => ("query", "lines"),
        (Place::Query, _) => ("query", "text"),
        (Place::Body, _) if types.is_only(Types::STRING) => ("body", "text"),
        (Place::Body, _) if types.has(Types::STRING) => ("body", "json-or-text"),
        (Place::Body, _) => ("body", "json"),
    };
    let options: Option<Vec<_>> = match input.choices(&field.schema) {
        Some(choices) => {
            choices.iter().map(|choice| typed(entry, field, &parsed(&choice.value.to_string())?)).collect()
        }
        None => (field.form == Form::Switch).then(|| vec!["true".into(), "false".into()]),
    };
    let default = field.schema.get("default").filter(|default| !default.is_null());
    let hint = match field.form {
        _ if reads == "lines" => "one item a line".into(),
        Form::List | Form::Json => {
            default.map_or_else(|| sketch(entry, &field.schema, 2).to_string(), ToString::to_string)
        }
        _ => default.map(spelt).unwrap_or_default(),
    };
    let words: String =
        outline::words(&field.schema).into_iter().map(|(Word::Plain(text) | Word::Named(text))| text).collect();
    // An empty control sends `""` for a required string, and `[]` for a required list in a query string.
    let is_needed = place == Place::Path
        || (field.required && reads != "lines" && !(types.has(Types::STRING) && options.is_none()));
    html! {
        label title=(prose::summary(&field.description)) {
            span.signature {
                code.name { (field.name) } " " span.typename { (words) }
                @if field.required { " " span.required { "required" } }
            }
            @if let Some(options) = options {
                select data-field=(field.name) data-place=(goes) data-reads=(reads)
                    data-header=[header] required[is_needed] {
                    option value="" { @if !hint.is_empty() { "(" (hint) ")" } }
                    @for option in options { option value=(option) { (option) } }
                }
            } @else {
                textarea rows="1" spellcheck="false" placeholder=(hint) data-field=(field.name) data-place=(goes)
                    data-reads=(reads) data-header=[header] data-always[field.required] required[is_needed] {}
            }
        }
    }
}

fn extra(place: &str, title: &str, hint: &str) -> Markup {
    html! {
        label {
            span.signature { span.name { (title) } " " span.typename { (hint) } }
            textarea rows="1" spellcheck="false" placeholder="{}" data-place=(place) data-reads="object" {}
        }
    }
}

/// The text that a case fills into each control, keyed by the control's field or place.
fn preset(entry: &Entry, case: &Case) -> Option<Value> {
    let (fields, input) = (&entry.shape().fields, parsed(&case.input)?);
    let (mut values, mut others) = (serde_json::Map::new(), Vec::new());
    for (name, value) in input.members() {
        match fields.get(name) {
            Some(field) => drop(values.insert(format!("field {name}"), typed(entry, field, value)?.into())),
            None if fields.open => others.push((name.clone(), value.clone())),
            None => return None,
        }
    }
    values.extend((!others.is_empty()).then(|| ("others".into(), Json::Object(others).to_string().into())));
    values.extend(write_answers(&case.answers).map(|answers| ("answers".into(), answers.into())));
    Some(values.into())
}

/// The text to put in a control for this value, or `None` if the control cannot express it.
fn typed(entry: &Entry, field: &Field, value: &Json) -> Option<String> {
    let in_body = entry.route.is_none_or(|route| route.place(&entry.shape().fields, &field.name) == Place::Body);
    if in_body && matches!(field.form, Form::List | Form::Json) && *value != Json::Null {
        return Some(text::pretty(&value.to_string()));
    }
    let texts = entry.shape().fields.write(&field.name, value)?;
    let fits = |text: &String| {
        (field.required || !text.is_empty()) && (field.form != Form::List || !(text.is_empty() || text.contains('\n')))
    };
    texts.iter().all(fits).then(|| texts.join("\n"))
}

/// The outline of a value, as a hint of what to type.
fn sketch(entry: &Entry, schema: &Value, depth: usize) -> Value {
    let input = entry.shape().input();
    let (types, first) = (input.types(schema), input.choices(schema).map(|choices| choices[0].value.clone()));
    let inner = |schema: &Value| depth.checked_sub(1).map(|depth| sketch(entry, schema, depth));
    let form =
        ["oneOf", "anyOf"].into_iter().find_map(|keyword| input.target(schema).unwrap_or(schema)[keyword].get(0));
    match first.or_else(|| form.and_then(inner)) {
        Some(first) => first,
        None if types.has(Types::STRING) => "".into(),
        None if types.has(Types::OBJECT) => {
            let properties = input.properties(schema).into_iter().filter(|property| property.required);
            Value::Object(
                properties.filter_map(|property| Some((property.name.into(), inner(&property.schema)?))).collect(),
            )
        }
        None if types.has(Types::ARRAY) => input.keyword(schema, "items").and_then(inner).into_iter().collect(),
        None if types.has(Types::NUMBER) => 0.into(),
        None => types.has(Types::BOOLEAN).then_some(false).into(),
    }
}

fn parsed(json: &str) -> Option<Json> {
    Json::parse(json.as_bytes(), MAX_DEPTH).ok()
}
