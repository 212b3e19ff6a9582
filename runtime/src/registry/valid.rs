//! Finds, at startup, the problems that would otherwise appear at the first request.

use std::collections::{BTreeSet, HashMap, hash_map};
use std::sync::Arc;

use super::Entry;
use crate::binding::{CommandLine, Delivery, Fields};
use crate::handler::{Shim, StateKey};
use crate::model::Error;

/// The problems of an app. They are collected so that one start reports all of them.
#[derive(Clone, Default)]
pub(crate) struct Problems(Vec<String>);

impl Problems {
    pub fn add(&mut self, entry: &Entry, problem: impl std::fmt::Display) {
        let (file, line) = entry.location();
        self.0.push(format!("{file}:{line}: {}: {problem}", entry.id));
    }

    pub fn add_general(&mut self, problem: String) {
        self.0.push(problem);
    }

    pub fn into_result(self) -> Result<(), Error> {
        match self.0.len() {
            0 => Ok(()),
            1 => Err(Error::internal(format!("the app cannot start:\n  {}", self.0[0]))),
            count => {
                Err(Error::internal(format!("the app cannot start, for {count} reasons:\n  {}", self.0.join("\n  "))))
            }
        }
    }

    pub(super) fn check_names(&mut self, entries: &[Arc<Entry>]) {
        if entries.is_empty() && self.0.is_empty() {
            let advice = "put `#[capability]` on a function, or `.include(library::capabilities())`: \
                          a library that no code names is not linked";
            self.add_general(format!("the app has no capability; {advice}"));
        }
        self.distinct(entries, "id", |entry| Some(entry.id.clone()));
        self.distinct(entries, "tool", |entry| entry.tools().map(String::from));
        self.distinct(entries, "prompt", |entry| entry.prompt.clone());
        self.distinct(entries, "resource", |entry| entry.resource.map(|template| template.outline()));
        self.distinct(entries, "route", |entry| entry.routes().map(ToString::to_string));
        self.distinct(entries, "command", |entry| entry.commands().map(|command| command.words.join(" ")));

        let groups = entries.iter().flat_map(|entry| entry.commands());
        let groups: BTreeSet<_> =
            groups.flat_map(|command| (1..command.words.len()).map(|n| &command.words[..n])).collect();
        for entry in entries {
            for name in entry.tool.iter().chain(&entry.prompt) {
                if name.len() > 64 || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-') {
                    let rule = "up to 64 letters, digits, `_` and `-`";
                    self.add(
                        entry,
                        format!("MCP clients refuse the name `{name}`; give one of {rule}, as in `mcp = \"name\"`"),
                    );
                }
            }
            for CommandLine { words, .. } in entry.commands() {
                if words[0] == "self" {
                    self.add(entry, "`self` is kept for the built-in commands");
                } else if groups.contains(&words[..]) {
                    let words = words.join(" ");
                    self.add(entry, format!("`{words}` is both a command and a group of commands; rename one"));
                }
            }
        }
    }

    /// Checks for conflicting routes. Neither a router nor OpenAPI can distinguish two paths that differ only in a
    /// placeholder's name.
    pub fn check_routes(&mut self, entries: &[Arc<Entry>]) {
        let (mut router, mut paths) = (matchit::Router::new(), BTreeSet::new());
        for (entry, route) in entries.iter().flat_map(|entry| entry.routes().map(move |route| (entry, route))) {
            match paths.insert(route.path).then(|| router.insert(route.path, ())) {
                _ if route.path == "/mcp" => self.add(entry, "`/mcp` is where MCP is served; choose another path"),
                Some(Err(matchit::InsertError::Conflict { with })) => {
                    self.add(
                        entry,
                        format!(
                            "`{}` matches the same requests as `{with}`; name their placeholders alike",
                            route.path
                        ),
                    );
                }
                Some(Err(cause)) => self.add(entry, format!("`{}` is not a valid path: {cause}", route.path)),
                _ => {}
            }
        }
    }

    /// Checks one entry against its types, and against the state that the app provides.
    pub fn check(&mut self, entry: &Entry, provides: impl Fn(StateKey) -> bool) {
        let completers = entry.completers.iter().filter_map(|(_, completer)| completer.needs);
        for state in entry.needs().chain(completers).filter(|&state| !provides(state)) {
            let methods = "`.state(..)`, `.shared(..)`, `.state_with(..)` or `.per_call(..)`";
            let problem = match state {
                _ if state == StateKey::of::<http::HeaderMap>() => {
                    "takes `&HeaderMap`, which is not state; take `&Call`, and read `call.headers()`".into()
                }
                _ if state == StateKey::of::<crate::model::Upload>() => "takes `&Upload`; remove the `&`".into(),
                _ => format!("takes `&{state}`, which nobody provides; add {methods} to the app"),
            };
            self.add(entry, problem);
        }
        let shape = match entry.try_shape() {
            Ok(shape) => shape,
            Err(problem) => return self.add(entry, problem),
        };
        let fields = &shape.fields;
        let mut found = Vec::new();
        found.extend(entry.routes().flat_map(|route| route.problems(fields)));
        found.extend(entry.route.iter().flat_map(|route| route.headers.problems(fields)));
        let unfit = unfit_for_transfers(entry);
        if !entry.response_headers.is_empty() && unfit.is_empty() {
            found.extend(entry.response_headers.problems(&Fields::of(&shape.output)));
        }
        found.extend(unfit);
        found.extend(entry.commands().flat_map(|command| command.problems(fields)));
        found.extend(entry.resource.iter().flat_map(|template| template.problems(fields)));
        let uncompleted = entry.completers.iter().filter(|(field, _)| fields.get(field).is_none());
        found.extend(
            uncompleted.map(|(field, _)| format!("`complete` names `{field}`, which is not a field of the input")),
        );
        if entry.job.is_some_and(|job| job.retries > 0) && !entry.is_repeatable() {
            found.push("`retries` runs the job again, which must be safe; add `idempotent` if it is".into());
        }
        if entry.prompt.is_some() && !shape.returns.can_be_prompt() {
            found.push("a prompt returns `String` or `onefold::Messages`".into());
        }
        if let Some(status @ (204 | 205)) = entry.status.filter(|_| shape.returns.http().default_status() != 204) {
            found.push(format!("status {status} has no body, so the output would be lost; return `()`"));
        }
        found.into_iter().for_each(|problem| self.add(entry, problem));
    }

    fn distinct<'a, N: IntoIterator<Item = String>>(
        &mut self,
        entries: &'a [Arc<Entry>],
        what: &str,
        names: impl Fn(&'a Entry) -> N,
    ) {
        let mut first = HashMap::with_capacity(entries.len());
        for (entry, name) in entries.iter().flat_map(|entry| names(entry).into_iter().map(move |name| (entry, name))) {
            match first.entry(name) {
                hash_map::Entry::Vacant(free) => _ = free.insert(entry.location()),
                hash_map::Entry::Occupied(taken) => {
                    let (name, (file, line)) = (taken.key(), taken.get());
                    self.add(entry, format!("the {what} `{name}` is already taken, at {file}:{line}"));
                }
            }
        }
    }
}

/// The options that cannot work with a stream, a download or an upload, each with the reason.
fn unfit_for_transfers(entry: &Entry) -> Vec<String> {
    let output = match entry.descriptor.output.delivery {
        Delivery::Whole => None,
        Delivery::Items => Some("a stream"),
        Delivery::Download => Some("a download"),
    };
    let either = output.or(entry.shape().fields.has_uploads.then_some("an upload"));
    let is_inline = matches!(entry.descriptor.shim, Shim::Inline(_));
    let rules = [
        ("cache", entry.cache.is_some(), either, "is never whole in memory"),
        ("job", entry.job.is_some(), either, "cannot be stored; keep the file yourself, and pass its name"),
        ("idempotency", entry.idempotency.is_some(), either, "cannot be stored for a retry"),
        ("inline", is_inline, either, "may wait for the client, and would hold up other calls"),
        ("resource", entry.resource.is_some(), either, "does not fit in one MCP message; use a tool"),
        ("prompt", entry.prompt.is_some(), either, "does not fit in one MCP message; use a tool"),
        ("etag", entry.response_headers.etag.is_some(), output, "has no output fields when the headers are sent"),
        (
            "location",
            entry.response_headers.location.is_some(),
            output,
            "has no output fields when the headers are sent",
        ),
    ];
    let broken = rules.into_iter().filter(|(_, is_set, ..)| *is_set);
    broken
        .filter_map(|(option, _, what, why)| Some(format!("`{option}` cannot work with {}, which {why}", what?)))
        .collect()
}
