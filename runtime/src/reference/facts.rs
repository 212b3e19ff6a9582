//! The information on a capability's page, other than its types and examples.

use bytesize::ByteSize;

use super::Reference;
use crate::binding::{HttpOutput, OutputKind, Place, ToolOutput, flag_name};
use crate::model::{Code, Kind};
use crate::registry::{Direction, Entry};
use crate::targets::results::{Machine, Results};

/// A label and its values, spelled as in the attribute or on a surface. `otherwise` is shown if there are no values.
pub(super) struct Fact {
    pub label: &'static str,
    pub words: Vec<String>,
    pub otherwise: &'static str,
}

fn fact(label: &'static str, words: impl IntoIterator<Item = impl ToString>, otherwise: &'static str) -> Fact {
    Fact { label, words: words.into_iter().map(|word| word.to_string()).collect(), otherwise }
}

pub(super) fn identity(entry: &Entry) -> Vec<Fact> {
    let hints = entry.hints;
    let hints = [
        ("read_only", entry.kind == Kind::Query),
        ("idempotent", hints.idempotent),
        ("destructive", hints.destructive),
        ("open_world", hints.open_world),
    ];
    vec![
        fact("Kind", [entry.kind], ""),
        fact("Stability", [entry.stability], ""),
        fact("Module", Some(entry.module).filter(|name| !name.is_empty()), "none"),
        fact("Tags", entry.tags(), "none"),
        fact("Hints", hints.into_iter().filter(|(_, holds)| *holds).map(|(name, _)| name), "none"),
        fact(
            "Scopes",
            entry.scopes(),
            if entry.public { "none: it is public" } else { "none: any valid token will do" },
        ),
    ]
}

pub(super) fn surfaces(reference: &Reference, entry: &Entry) -> Vec<Fact> {
    let command = entry.command.as_ref().map(|command| format!("{} {command}", reference.registry.info.name));
    let mut facts = vec![
        fact("MCP tool", &entry.tool, "absent"),
        fact("MCP resource", entry.resource.map(|template| template.0), "absent"),
        fact("MCP prompt", &entry.prompt, "absent"),
        fact("HTTP", entry.route, "absent"),
        fact("OpenAPI operation", entry.route.map(|_| entry.id()), "absent"),
        fact("Command line", command, "absent"),
    ];
    facts.extend(entry.ui.as_ref().map(|ui| fact("MCP App", [&ui.uri], "")));
    let own = entry.response_headers;
    let headers =
        [own.location.map(|url| format!("Location: {url}")), own.etag.map(|it| format!("ETag: \"{{{it}}}\""))];
    facts.extend((!own.is_empty()).then(|| fact("Response headers", headers.into_iter().flatten(), "")));
    facts
}

pub(super) fn policies(entry: &Entry) -> Vec<Fact> {
    let mut facts = vec![
        fact("Benchmark", [entry.benchmark], ""),
        fact("Cache", [entry.cache.map_or("off".into(), |(written, _)| format!("{written:?}"))], ""),
        fact(
            "Timeout",
            entry.timeout.map(humantime::format_duration),
            if entry.job.is_some() { "none" } else { "the app's" },
        ),
    ];
    facts.extend(entry.job.map(|job| {
        let on_death = if entry.is_repeatable() { "runs again" } else { "fails with outcome_unknown" };
        fact("Job", [format!("retries = {}", job.retries), format!("{on_death} if its worker dies")], "")
    }));
    facts
        .extend(entry.idempotency.map(|time| fact("Idempotency key kept for", [humantime::format_duration(time)], "")));
    facts.extend(entry.max_body.map(|bytes| fact("Largest body", [ByteSize(bytes)], "")));
    facts
}

pub(super) const FAILURES_NOTE: &str = "These are the failures that its cases and its attribute show; a call may fail \
                                        in other ways too. Scopes apply only on a server that has authentication on.";

/// The failures that a page lists. They include authentication errors, because a page cannot know whether the server
/// requires tokens.
pub(super) fn failures(entry: &Entry) -> Vec<Code> {
    entry.known_failures(&entry.cases(), !entry.public)
}

/// How the route and the subcommand receive an input field. A field in the JSON body needs no entry.
pub(super) fn bindings(entry: &Entry, field: &str) -> Vec<(&'static str, String)> {
    let in_route = entry.route.and_then(|route| match route.place(&entry.shape().fields, field) {
        Place::Path => Some(("in the path", String::new())),
        Place::Query => Some(("in the query", String::new())),
        Place::Header(header) => Some(("header", header.into())),
        Place::Body => entry.shape().fields.has_uploads.then(|| ("upload", String::new())),
    });
    let in_command =
        entry.command.as_ref().map(|command| match command.positionals.iter().find(|p| p.field == field) {
            Some(positional) => ("argument", positional.to_string()),
            None => ("flag", format!("--{}", flag_name(field))),
        });
    in_route.into_iter().chain(in_command).collect()
}

/// How much of an output a page can show as JSON.
#[derive(PartialEq)]
pub(super) enum Returned {
    Nothing,
    Data,
    /// A file, mixed content or messages. MCP has its own form for each.
    Media,
}

impl Returned {
    pub fn by(entry: &Entry) -> Self {
        match entry.shape().returns {
            OutputKind::Nothing => Self::Nothing,
            OutputKind::Text | OutputKind::Object | OutputKind::Value | OutputKind::Items => Self::Data,
            OutputKind::File | OutputKind::Download | OutputKind::Content | OutputKind::Messages => Self::Media,
        }
    }
}

/// A sentence about what the schema does not show. It is empty if there is nothing to add.
pub(super) fn note(entry: &Entry, direction: Direction) -> &'static str {
    let (fields, returns) = (&entry.shape().fields, entry.shape().returns);
    let is_tool_data = entry.tool.is_some() && Returned::by(entry) == Returned::Data;
    match (direction, returns.http(), returns.tool()) {
        (Direction::Input, ..) if fields.iter().len() == 0 && !fields.open => "It takes no fields.",
        (Direction::Input, ..) if fields.has_uploads => {
            "On HTTP, an upload is the request's body, or a part of a `multipart/form-data` form. The command line \
             takes a path, or `-` for stdin. MCP takes the JSON form."
        }
        (Direction::Input, ..) => "",
        _ if entry.job.is_some() => {
            "It is a job. HTTP answers 202 with the job, which has this output as its `result` in the end. MCP gives a \
             task or waits. The command line waits, or prints the job's id with `--detach`."
        }
        (_, HttpOutput::Empty, _) => "It returns nothing.",
        (_, HttpOutput::Items, _) | (.., ToolOutput::Items) => {
            "It is a stream, which is sent item by item. HTTP sends a JSON array, or what `Accept` asks for: \
             `application/x-ndjson`, `text/event-stream` or `text/csv`. The command line has `--json` and `--csv`. \
             An MCP tool returns the first items as `{\"items\": [..], \"complete\": ..}`."
        }
        (_, HttpOutput::Download, _) => {
            "It is a download. HTTP answers with the file's bytes, and the command line writes them to `--output`. \
             An MCP tool embeds a small file, and links to a large one."
        }
        (_, HttpOutput::File, _) if entry.route.is_some() => {
            "HTTP answers with the file's bytes, under its own media type."
        }
        (.., ToolOutput::Wrapped) if is_tool_data => "The MCP tool wraps it as `{\"result\": ..}`.",
        (_, HttpOutput::Json | HttpOutput::File, ToolOutput::Object | ToolOutput::Wrapped | ToolOutput::Blocks) => "",
    }
}

/// A sentence that describes the machine on which the times were measured.
pub(super) fn machine(results: &Results) -> String {
    let Machine { os, arch, cpus, profile } = &results.machine;
    format!("Measured in a {profile} build, on {os} {arch} with {cpus} CPU{}.", if *cpus == 1 { "" } else { "s" })
}

/// The crate root is a module with no name.
pub(super) fn module_title(module: &str) -> &str {
    if module.is_empty() { "Capabilities" } else { module }
}
