//! Classifies each difference between two snapshots as breaking or compatible.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use bytesize::ByteSize;
use serde_json::Value;

use super::compare::compare;
use super::pair::Effect;
use super::snapshot::{CapabilityContract, Command, Http, Returns, Snapshot, Spellings};
use crate::model::{Kind, Settings};
use crate::schema::{Exact, restore_digits};

/// The changes between two snapshots, with the breaking ones first.
pub struct Changes(Vec<ContractChange>);

struct ContractChange {
    verdict: Compatibility,
    capability: String,
    text: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Compatibility {
    Breaking,
    Compatible,
}

use Compatibility::{Breaking, Compatible};

fn breaking_if(breaks: bool) -> Compatibility {
    if breaks { Breaking } else { Compatible }
}

impl Changes {
    pub fn between(old: &Snapshot, new: &Snapshot) -> Self {
        let mut changes = Vec::new();
        let gone = || old.capabilities.iter().filter(|(id, _)| !new.capabilities.contains_key(*id));
        for id in old.capabilities.keys().chain(new.capabilities.keys()).collect::<BTreeSet<_>>() {
            let mut judge = ChangeFinder { id, changes: &mut changes };
            match (old.capabilities.get(id), new.capabilities.get(id)) {
                (Some(before), Some(after)) => judge.promises(before, after),
                (Some(before), None) => match new.capabilities.iter().find(|(_, after)| after.succeeds(before)) {
                    Some((renamed, after)) => {
                        judge.say(Compatible, format!("the capability is now `{renamed}`"));
                        judge.promises(before, after);
                    }
                    None => judge.say(Breaking, "the capability is gone"),
                },
                (None, Some(after)) if gone().any(|(_, before)| after.succeeds(before)) => {}
                (None, _) => judge.say(Compatible, "the capability is new"),
            }

            let known = || old.capabilities.values().flat_map(CapabilityContract::routes).map(|http| &http.route);
            let routes = new.capabilities.get(id).into_iter().flat_map(CapabilityContract::routes);
            for route in routes.map(|http| &http.route).filter(|route| known().all(|known| known != *route)) {
                for shadowed in known().filter(|known| shadows(route, known)) {
                    judge.say(Breaking, format!("the route `{route}` takes requests that went to `{shadowed}`"));
                }
            }
        }
        changes.sort_by_key(|change| change.verdict);
        // A change to a field shows once for each alias.
        let mut seen = BTreeSet::new();
        changes.retain(|change| seen.insert((change.capability.clone(), change.text.clone())));
        Self(changes)
    }

    pub fn breaking(&self) -> usize {
        self.0.iter().filter(|change| change.verdict == Breaking).count()
    }
}

impl fmt::Display for Changes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for ContractChange { verdict, capability, text } in &self.0 {
            writeln!(f, "{:<10}  {capability}: {text}", if *verdict == Breaking { "breaking" } else { "compatible" })?;
        }
        match (self.0.len(), self.breaking()) {
            (0, _) => writeln!(f, "no change"),
            (all, 0) => writeln!(f, "{all} compatible, and no caller breaks"),
            (all, breaking) => writeln!(f, "{breaking} breaking, {} compatible", all - breaking),
        }
    }
}

struct ChangeFinder<'a> {
    id: &'a str,
    changes: &'a mut Vec<ContractChange>,
}

impl ChangeFinder<'_> {
    fn say(&mut self, verdict: Compatibility, text: impl Into<String>) {
        self.changes.push(ContractChange { verdict, capability: self.id.into(), text: text.into() });
    }

    fn promises(&mut self, old: &CapabilityContract, new: &CapabilityContract) {
        self.conduct(old, new);
        self.access(old, new);
        self.durability(old, new);
        self.names("tool", [old, new].map(|promise| promise.tools().collect()), |name| name);
        self.name("resource", [old, new].map(|promise| promise.resource.as_ref()));
        self.name("prompt", [old, new].map(|promise| promise.prompt.as_ref()));
        self.name("page", [old, new].map(|promise| promise.ui.as_ref()));
        let old_input = Exact::from_standalone(old.input.clone());
        let old_fields: Vec<_> = old_input.properties(&old_input.root).iter().map(|field| field.name).collect();
        for [before, after] in self.names("route", [old, new].map(|it| it.routes().collect()), |http| &http.route) {
            self.http(before, after, &old_fields);
        }
        for [before, after] in self.names("command", [old, new].map(|it| it.commands().collect()), |it| &it.words) {
            self.command(before, after, old, &Exact::from_standalone(new.input.clone()));
        }
        match (old.returns, new.returns) {
            (before, after) if before == after => {}
            (Returns::Object | Returns::Value, Returns::Object | Returns::Value) if old.tool.is_none() => {}
            (Returns::Object, Returns::Value) => self.say(Breaking, "the tool now wraps its output in `result`"),
            (Returns::Value, Returns::Object) => self.say(Breaking, "the tool no longer wraps its output in `result`"),
            // A route sends a stream as the same array, and a download as the same bytes.
            (Returns::Value, Returns::Items) | (Returns::File, Returns::Download)
                if old.tool.is_none() && old.command.is_none() =>
            {
                self.say(Compatible, "the output is now sent while it is made");
            }
            (Returns::Items | Returns::Download, _) | (_, Returns::Items | Returns::Download) => {
                self.say(Breaking, "the output moved between one value, a stream and a download");
            }
            _ => self.say(Breaking, "the output moved between data, a file, content and messages"),
        }
        let [before, after] = [old, new].map(|it| ByteSize(it.max_body.unwrap_or(Settings::default().max_body as u64)));
        if before != after {
            self.say(breaking_if(after < before), format!("the limit on the body was {before}, and is now {after}"));
        }
        self.schemas("input", [&old.input, &new.input], Effect::Narrows);
        self.schemas("output", [&old.output, &new.output], Effect::Widens);
    }

    /// Compares the kind, hints and stability. Clients use kind and hints to decide whether to confirm or retry a call.
    fn conduct(&mut self, old: &CapabilityContract, new: &CapabilityContract) {
        if old.kind != new.kind {
            self.say(breaking_if(new.kind == Kind::Command), format!("was a {}, and is now a {}", old.kind, new.kind));
        } else {
            let hints = [
                ("idempotent", old.idempotent, new.idempotent, true),
                ("destructive", old.destructive, new.destructive, false),
            ];
            hints.into_iter().for_each(|(hint, before, after, safe)| self.hint(hint, before, after, safe));
        }
        self.hint("open_world", old.open_world, new.open_world, false);
        if old.stability != new.stability {
            self.say(Compatible, format!("was {}, and is now {}", old.stability, new.stability));
        }
    }

    fn durability(&mut self, old: &CapabilityContract, new: &CapabilityContract) {
        match (old.job, new.job) {
            (false, true) => {
                self.say(Breaking, "is now a job, so a call gives a job or a task, and the output comes later")
            }
            (true, false) => self.say(Breaking, "is no longer a job, so a call gives the output, and no job or task"),
            _ => self.hint("requires_tasks", old.requires_tasks, new.requires_tasks, false),
        }
        match [old, new]
            .map(|it| it.idempotency.map(|millis| humantime::format_duration(Duration::from_millis(millis))))
        {
            [None, Some(_)] => self.say(Compatible, "now takes an idempotency key"),
            [Some(_), None] => self.say(Breaking, "now ignores an idempotency key, so a retry runs it again"),
            [Some(before), Some(after)] if old.idempotency != new.idempotency => self.say(
                breaking_if(new.idempotency < old.idempotency),
                format!("an idempotency key was kept for {before}, and now for {after}"),
            ),
            _ => {}
        }
    }

    fn hint(&mut self, hint: &str, before: bool, after: bool, safe: bool) {
        if before != after {
            self.say(breaking_if(before == safe), format!("is {} `{hint}`", if after { "now" } else { "no longer" }));
        }
    }

    fn access(&mut self, old: &CapabilityContract, new: &CapabilityContract) {
        if old.public != new.public {
            return self.hint("public", old.public, new.public, true);
        }
        for scope in new.scopes.difference(&old.scopes) {
            self.say(Breaking, format!("now needs the scope `{scope}`"));
        }
        for scope in old.scopes.difference(&new.scopes) {
            self.say(Compatible, format!("no longer needs the scope `{scope}`"));
        }
    }

    fn name(&mut self, what: &str, names: [Option<&String>; 2]) {
        match names {
            [Some(old), Some(new)] if old != new => self.say(Breaking, format!("the {what} `{old}` is now `{new}`")),
            [Some(old), None] => self.say(Breaking, format!("the {what} `{old}` is gone")),
            [None, Some(new)] => self.say(Compatible, format!("the {what} `{new}` is new")),
            _ => {}
        }
    }

    /// Compares the names on one surface. In each list, the first is the present name and the others are aliases.
    /// Returns each old name's binding, with the one that takes its place.
    fn names<'a, T>(&mut self, what: &str, [old, new]: [Vec<&'a T>; 2], name: fn(&T) -> &String) -> Vec<[&'a T; 2]> {
        let find = |list: &[&'a T], wanted: &T| list.iter().copied().find(|other| name(other) == name(wanted));
        let (before, after) = (old.first().copied(), new.first().copied());
        match (before, after) {
            (Some(before), Some(after)) if name(before) != name(after) && find(&new, before).is_some() => {
                let (before, after) = (name(before), name(after));
                self.say(Compatible, format!("the {what} `{before}` is now `{after}`, and still works as an alias"));
            }
            _ => self.name(what, [before.map(name), after.map(name)]),
        }
        for gone in old.iter().skip(1).filter(|alias| find(&new, alias).is_none()) {
            self.say(Breaking, format!("the {what} alias `{}` is gone", name(gone)));
        }
        for added in new.iter().skip(1).filter(|alias| find(&old, alias).is_none()) {
            self.say(Compatible, format!("the {what} alias `{}` is new", name(added)));
        }
        let successor =
            |(at, &before): (usize, &&'a T)| Some([before, find(&new, before).or(after.filter(|_| at == 0))?]);
        old.iter().enumerate().filter_map(successor).collect()
    }

    fn http(&mut self, old: &Http, new: &Http, old_fields: &[&str]) {
        let place = |http: &Http, field: &str| {
            http.headers.get(field).map_or("its URL or body".into(), |header| format!("the header `{header}`"))
        };
        for field in old_fields.iter().filter(|field| old.headers.get(**field) != new.headers.get(**field)) {
            self.say(
                Breaking,
                format!("the route took `{field}` from {}, and now from {}", place(old, field), place(new, field)),
            );
        }
        for header in ["Location", "ETag"] {
            match [old, new].map(|http| http.response_headers.get(header)) {
                [Some(_), None] => self.say(Breaking, format!("the response no longer has `{header}`")),
                [before, Some(after)] if before != Some(after) => {
                    self.say(Compatible, format!("the response now has `{header}` from `{after}`"))
                }
                _ => {}
            }
        }
        match (old.uploads.len(), new.uploads.len()) {
            (0, 1..) => self.say(Breaking, "the route's body was JSON, and is now an upload"),
            (1.., 0) => self.say(Breaking, "the route's body was an upload, and is now JSON"),
            (1, 2..) => self.say(Breaking, "the route now takes several uploads, so a file cannot be the whole body"),
            _ => {}
        }
        if old.status != new.status {
            self.say(Breaking, format!("the status of a success was {}, and is now {}", old.status, new.status));
        }
        self.spellings("parameter", &old.parameters, &new.parameters);
    }

    fn command(&mut self, old: &Command, new: &Command, capability: &CapabilityContract, input: &Exact) {
        let is_renamed = |before: &str, after: &str| {
            let field = input.properties(&input.root).into_iter().find(|it| it.name == after.trim_start_matches('@'));
            field.is_some_and(|it| input.aliases(&it.schema).any(|alias| after.replace(it.name, alias) == before))
        };
        for at in 0..old.arguments.len().max(new.arguments.len()) {
            let names = [old, new].map(|command| command.arguments.get(at));
            if !matches!(names, [Some(before), Some(after)] if is_renamed(before, after)) {
                self.name("command's argument", names);
            }
        }
        for flag in old.flags.keys().filter(|flag| !new.flags.contains_key(*flag)) {
            self.say(Breaking, format!("the flag `{flag}` is gone"));
        }
        for argument in new.demanded.difference(&old.demanded) {
            self.say(Breaking, format!("the command's argument `{argument}` must now be given"));
        }
        let of_output = match capability.returns {
            Returns::Object | Returns::Value => None,
            Returns::File | Returns::Content | Returns::Messages | Returns::Download => Some("--output"),
            Returns::Items => Some("--csv"),
        };
        let built_in = ["--json", "--input", "--answer", "--null"].into_iter().chain(of_output);
        let built_in = built_in
            .chain(capability.job.then_some("--detach"))
            .chain(capability.idempotency.map(|_| "--idempotency-key"));
        for flag in built_in.filter(|flag| new.flags.contains_key(*flag) && !old.flags.contains_key(*flag)) {
            self.say(Breaking, format!("a field now takes the built-in flag `{flag}`"));
        }
        self.spellings("flag", &old.flags, &new.flags);
    }

    fn spellings(&mut self, what: &str, old: &Spellings, new: &Spellings) {
        for (name, before) in old {
            if let Some(after) = new.get(name).filter(|after| *after != before) {
                self.say(Breaking, format!("the {what} `{name}` was {before}, and is now {after}"));
            }
        }
    }

    fn schemas(&mut self, side: &str, schemas: [&Value; 2], breaks: Effect) {
        let [mut old, new] = schemas.map(|schema| Exact::from_standalone(schema.clone()));
        // The first release wrote an `f32` with all the digits of an `f64`.
        restore_digits(&mut old);
        for difference in compare(&old, &new) {
            let place = match difference.path.trim_start_matches('.') {
                "" => side.into(),
                path => format!("{side} `{path}`"),
            };
            self.say(breaking_if(difference.effect.includes(breaks)), format!("{place}: {}", difference.text));
        }
    }
}

/// Whether the router prefers `new` for some request that matches `old`. A literal segment wins over a placeholder.
fn shadows(new: &str, old: &str) -> bool {
    let breadth = |segment: &str| usize::from(segment.starts_with('{')) + usize::from(segment.starts_with("{*"));
    let (mut new, mut old, mut order) = (new.split('/'), old.split('/'), std::cmp::Ordering::Equal);
    loop {
        let (ours, theirs) = match (new.next(), old.next()) {
            (Some(ours), Some(theirs)) => (ours, theirs),
            ends => return ends == (None, None) && order.is_lt(),
        };
        order = order.then(breadth(ours).cmp(&breadth(theirs)));
        match breadth(ours).max(breadth(theirs)) {
            0 if ours != theirs => return false,
            2 => return order.is_lt(),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::shadows;

    #[test]
    fn a_route_shadows_a_broader_one_that_it_overlaps() {
        let table = [
            ("GET /issues/next", "GET /issues/{id}", true),
            ("GET /files/{name}", "GET /files/{*path}", true),
            ("GET /a/b/c", "GET /a/{*rest}", true),
            ("GET /issues/{id}", "GET /issues/next", false),
            ("POST /issues/next", "GET /issues/{id}", false),
            ("GET /issues/next/up", "GET /issues/{id}", false),
            ("GET /issues/{key}", "GET /issues/{id}", false),
        ];
        for (new, old, expected) in table {
            assert_eq!(shadows(new, old), expected, "{new} over {old}");
        }
    }
}
