//! The frame of the form that calls a capability from its page. `form.js` builds the controls from the input's schema.

use maud::{Markup, html};
use serde_json::{Map, Value, json};

use super::{SiteContext, parts};
use crate::binding::shell_word;
use crate::model::Kind;
use crate::packages::operation;
use crate::reference::example::ShownCase;
use crate::registry::Entry;

pub(super) fn of(site: &SiteContext, entry: &Entry, cases: &[ShownCase]) -> Markup {
    let Some((operation, label)) = way_to_call(site, entry) else { return html! {} };
    let is_local = operation.contains_key("command");
    let jobs = site.listed.iter().filter(|other| entry.job.is_some() && other.is_built_in());
    let jobs: Value = jobs.map(|job| (job.id(), Value::from(operation::facts(job)))).collect();
    let setup = json!({ "operation": operation, "jobs": jobs, "schema": entry.shape().input().standalone() });
    html! {
        section #call.scripted data-setup=(setup) {
            (parts::heading("try", "Try it"))
            @if is_local { p.faint { "It runs only on the command line, so this form writes the command for you." } }
            form.call novalidate autocomplete="off" {
                @if cases.iter().any(|shown| shown.case.input != "{}") {
                    p.presets {
                        span.faint { "Fill in from" }
                        @for ShownCase { case, .. } in cases { " " button type="button" data-input=(case.input) { (case.name) } }
                    }
                }
                div.fields {}
                @if entry.idempotency.is_some() && !is_local {
                    label.field {
                        span.signature { span.name { "Idempotency key" } span.typename { "makes it safe to send again" } }
                        input name="key" spellcheck="false" placeholder="none";
                    }
                }
                p.actions {
                    button.primary {
                        @if is_local { "Write the command" } @else if entry.kind == Kind::Command { "Run…" } @else { "Send" }
                    }
                    code { (label) }
                    label.raw { input type="checkbox" name="raw"; "Edit as JSON" }
                }
                @if entry.kind == Kind::Command && !is_local { (confirmation(entry)) }
            }
            div.answer.panel {}
        }
    }
}

fn confirmation(entry: &Entry) -> Markup {
    html! {
        div.confirm role="group" aria-label="Confirmation" hidden {
            p {
                code { (entry.id) } " is a command, so it may change "
                @if entry.hints.destructive { "or delete " } "live data."
            }
            button.primary type="button" value="run" { "Run it" } " "
            button type="button" value="cancel" { "Cancel" }
        }
    }
}

/// The `Operation` that `form.js` describes, and its name on its surface.
fn way_to_call(site: &SiteContext, entry: &Entry) -> Option<(Map<String, Value>, String)> {
    let mut operation = operation::facts(entry);
    let on_mcp = [("tool", entry.tool.as_deref()), ("resource", entry.resource.map(|it| it.0))];
    let on_mcp = on_mcp.into_iter().chain([("prompt", entry.prompt.as_deref())]);
    let on_mcp = on_mcp.filter(|_| cfg!(feature = "mcp")).find_map(|(kind, name)| Some((kind, name?)));
    let label = match (entry.route, on_mcp) {
        (Some(route), _) => route.to_string(),
        (None, Some((kind, name))) => {
            operation.insert(kind.into(), name.into());
            format!("MCP {kind} {name}")
        }
        (None, None) => {
            let command = entry.command.as_ref()?;
            let words = site.reference.registry.info.name.split(' ').chain(command.words.iter().map(String::as_str));
            let name = words.map(shell_word).collect::<Vec<_>>().join(" ");
            let flag = command.own_flag("input", &entry.shape().fields);
            operation.insert("command".into(), format!("{name} --{flag}").into());
            name
        }
    };
    Some((operation, label))
}
