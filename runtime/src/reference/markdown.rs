//! The reference as Markdown.

use serde_json::Value;

use super::example::Examples;
use super::facts::{self, Fact};
use super::outline::{self, Docs, Member, Members, NodeRole, Word};
use super::page_names::{INDEX, MATRIX, page_name};
use super::text::{self, block, cell, code};
use super::{Reference, coverage, limits};
use crate::registry::{Direction, Entry};
use crate::schema::{Choice, Exact};
use crate::targets::results::readable_time;

pub(super) fn pages(reference: &Reference, examples: &Examples) -> impl Iterator<Item = (String, String)> {
    let capabilities = reference.entries().map(|entry| (page_name(entry), capability(reference, examples, entry)));
    let pages = [(INDEX.into(), index(reference)), (MATRIX.into(), matrix(reference))].into_iter().chain(capabilities);
    pages.map(|(name, page)| (name + ".md", page.0))
}

/// A table of contents for a model, in the form that llmstxt.org describes.
pub(super) fn llms(reference: &Reference) -> String {
    let (info, mut page) = (&reference.registry.info, MarkdownPage::default());
    page.heading(1, &text::plain(&info.name));
    page.add(&text::markdown(&info.description).lines().map(|line| format!("> {line}\n")).collect::<String>());
    page.add(&text::markdown(info.instructions.as_deref().unwrap_or_default()));
    for (module, entries) in reference.by_module() {
        page.heading(2, &module_title(module));
        let item =
            |entry: &Entry| format!("- [{}]({}.md): {}", entry.id, page_name(entry), text::inline(entry.summary()));
        page.add(
            &entries
                .into_iter()
                .map(|entry| item(entry).trim_end_matches([':', ' ']).to_owned() + "\n")
                .collect::<String>(),
        );
    }
    page.heading(2, "Optional");
    page.add(&format!("- [Benchmark matrix]({MATRIX}.md): the cases that are timed, on each surface"));
    page.0
}

#[derive(Default)]
struct MarkdownPage(String);

impl MarkdownPage {
    fn add(&mut self, block: &str) {
        if !block.is_empty() {
            self.0.extend([block.trim_end(), "\n\n"]);
        }
    }

    fn heading(&mut self, level: usize, title: &str) {
        self.add(&format!("{} {}", "#".repeat(level), title.replace(['\n', '\r'], " ")));
    }

    /// Adds nothing if there is no content.
    fn folded(&mut self, title: &str, content: &str) {
        if !content.is_empty() {
            self.add(&format!("<details>\n<summary>{title}</summary>\n\n{content}\n\n</details>"));
        }
    }

    /// Adds nothing if there are no rows.
    fn table<const N: usize>(&mut self, head: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
        let rows: String =
            rows.into_iter().map(|row| format!("| {} |\n", row.map(|text| cell(&text)).join(" | "))).collect();
        if !rows.is_empty() {
            self.add(&format!("| {} |\n|{}\n{rows}", head.join(" | "), "---|".repeat(N)));
        }
    }

    fn facts(&mut self, head: [&str; 2], facts: Vec<Fact>) {
        let value = |fact: &Fact| if fact.words.is_empty() { fact.otherwise.into() } else { codes(&fact.words) };
        self.table(head, facts.iter().map(|fact| [fact.label.into(), value(fact)]));
    }
}

fn index(reference: &Reference) -> MarkdownPage {
    let (info, mut page) = (&reference.registry.info, MarkdownPage::default());
    page.heading(1, &text::plain(format!("{} {}", info.name, info.version).trim_end()));
    page.add(&text::markdown(&info.description));
    page.add(&format!("Each capability has a page. The [benchmark matrix]({MATRIX}.md) lists what is timed."));
    for (module, entries) in reference.by_module() {
        page.heading(2, &module_title(module));
        page.add(&text::markdown(&reference.registry.module_docs(module)));
        let row = |entry: &Entry| {
            let on_mcp =
                entry.tool.iter().chain(&entry.prompt).map(String::as_str).chain(entry.resource.map(|uri| uri.0));
            let names = [codes(on_mcp), codes(entry.route), codes(&entry.command)];
            let [mcp, http, cli] = names.map(|names| if names.is_empty() { "absent".into() } else { names });
            [link(entry), text::inline(entry.summary()), entry.kind.to_string(), mcp, http, cli]
        };
        page.table(["Capability", "Summary", "Kind", "MCP", "HTTP", "Command"], entries.into_iter().map(row));
    }
    let tags = reference.by_tag();
    if !tags.is_empty() {
        page.heading(2, "By tag");
        let links = |entries: Vec<&Entry>| entries.into_iter().map(link).collect::<Vec<_>>().join(", ");
        page.table(["Tag", "Capabilities"], tags.into_iter().map(|(tag, entries)| [code(tag), links(entries)]));
    }
    page
}

fn capability(reference: &Reference, examples: &Examples, entry: &Entry) -> MarkdownPage {
    let mut page = MarkdownPage::default();
    page.heading(1, &code(entry.id()));
    let docs = Docs::of(&entry.docs());
    page.add(&text::markdown(&docs.lead));
    page.facts(["Property", "Value"], facts::identity(entry));
    page.heading(2, "Surfaces");
    page.facts(["Surface", "Name"], facts::surfaces(reference, entry));
    Direction::BOTH.into_iter().for_each(|direction| schema(&mut page, entry, direction));
    page.folded(Docs::EXAMPLES_TITLE, &text::markdown(&docs.with_examples));

    page.heading(2, "Examples");
    for shown in examples.of(entry) {
        page.heading(3, &code(&shown.case.name));
        if shown.examples.is_empty() {
            page.add(&block("json", &text::pretty(&shown.case.input)));
        }
        // There are no tabs here, so the clients are shown only once.
        for example in shown.examples.iter().filter(|example| shown.leads || !example.uses_client()) {
            page.add(&format!("**{}**", example.label));
            page.add(&block(example.language, &example.call));
            page.add(&example.caption());
            example.holds.iter().for_each(|json| page.add(&block("json", json)));
        }
    }

    page.heading(2, "Errors");
    page.add(facts::FAILURES_NOTE);
    let failures = facts::failures(entry).into_iter().map(|failure| {
        [
            code(failure.as_str()),
            failure.http_status().to_string(),
            failure.exit_code().to_string(),
            failure.meaning().into(),
        ]
    });
    page.table(["Code", "HTTP", "Exit", "Meaning"], failures);
    page.heading(2, "Policies");
    page.facts(["Policy", "Value"], facts::policies(entry));
    page.heading(2, "Benchmark targets");
    page.table(
        ["Transport", "State", "Cases", "Names"],
        coverage::of(reference, entry)
            .iter()
            .map(|cell| [code(cell.surface.as_str()), state(cell), cell.cases.len().to_string(), codes(&cell.cases)]),
    );
    page
}

fn schema(page: &mut MarkdownPage, entry: &Entry, direction: Direction) {
    let (exact, title) = (direction.of(entry), direction.title());
    let (name, table) = (exact.name(), TypeTables { exact, title });
    page.heading(2, &name.as_ref().map_or(title.into(), |name| format!("{title}: {}", code(name))));
    table.describe(page, name.as_deref());
    page.add(facts::note(entry, direction));
    for nested in exact.reachable(&exact.root).into_iter().filter(|nested| Some(nested) != name.as_ref()) {
        page.heading(3, &format!("{title}: {}", code(&nested)));
        table.describe(page, Some(&nested));
    }
    let json = block("json", &text::pretty(&exact.standalone().to_string()));
    page.folded(&format!("JSON Schema of the {}", title.to_lowercase()), &json);
}

/// The types of one schema. Their links to each other use anchors that start with `title`.
struct TypeTables<'a> {
    exact: &'a Exact,
    title: &'static str,
}

impl TypeTables<'_> {
    /// Describes a named type, or the root if `name` is `None`.
    fn describe(&self, page: &mut MarkdownPage, name: Option<&str>) {
        let schema = name.map_or(&self.exact.root, |name| &self.exact.definitions[name]);
        let docs = Docs::of_type(self.exact, name);
        page.add(&text::markdown(&docs.lead));
        let (mut rows, limits) = (Vec::new(), self.limits(schema));
        self.rows(schema, "", &mut rows);
        if (schema["type"] != "object" || schema.get("properties").is_none()) && schema["type"] != "null" {
            page.add(&format!("Type: {}. {limits}", self.type_of(schema)));
        } else {
            page.add(&limits);
        }
        let values = self.exact.choices(schema).into_iter().flatten();
        let value =
            |choice: Choice| [code(&choice.value.to_string()), text::inline(choice.description.unwrap_or_default())];
        page.table(["Value", "Description"], values.map(value));
        page.table(["Property", "Type", "Required", "Description"], rows);
        page.folded(Docs::EXAMPLES_TITLE, &text::markdown(&docs.with_examples));
    }

    /// Adds a row for each member. An unnamed type has no table of its own, so its members follow with a longer path.
    fn rows(&self, schema: &Value, path: &str, rows: &mut Vec<[String; 4]>) {
        let members = Members::of(self.exact, outline::innermost(schema));
        for member in &members.fixed {
            let dot = if path.is_empty() || member.name.starts_with('[') { "" } else { "." };
            let required = if member.role == NodeRole::Required { "yes" } else { "no" };
            self.row(member, &format!("{path}{dot}{}", member.name), required, rows);
        }
        for (number, union) in (1..).zip(&members.unions) {
            let group = if members.unions.len() > 1 { format!(" group {number}") } else { String::new() };
            let required = format!("{}one of{group}", if union.is_optional { "at most " } else { "" });
            union.variants.iter().for_each(|it| self.row(it, &format!("{path}({})", it.name), &required, rows));
        }
    }

    fn row(&self, Member { schema, .. }: &Member, path: &str, required: &str, rows: &mut Vec<[String; 4]>) {
        let choices = self.exact.choices(outline::innermost(schema)).filter(|_| schema.get("const").is_none());
        let values = choices.map(|choices| format!("One of {}.", codes(choices.iter().map(|choice| choice.value))));
        let description =
            [text::inline(self.exact.description(schema)), values.unwrap_or_default(), self.limits(schema)];
        rows.push([code(path), self.type_of(schema), required.into(), description.join("\n")]);
        self.rows(schema, path, rows);
    }

    fn limits(&self, schema: &Value) -> String {
        let limits = limits::of(self.exact, schema).into_iter();
        let limits = limits.map(|(phrase, value)| format!("{phrase} {}", code(&value)).trim_end().to_owned());
        let sentence = limits.collect::<Vec<_>>().join(", ");
        sentence.split_at_checked(1).map(|(first, rest)| format!("{}{rest}.", first.to_uppercase())).unwrap_or_default()
    }

    fn type_of(&self, schema: &Value) -> String {
        let word = |word| match word {
            Word::Plain(word) => text::plain(&word),
            Word::Named(name) => {
                // The anchor that GitHub and similar sites generate for the type's heading.
                let slug = name
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace(|c: char| !c.is_alphanumeric() && !"_-".contains(c), "");
                format!("[{}](#{}-{slug})", code(&name), self.title.to_lowercase())
            }
        };
        outline::words(schema).into_iter().map(word).collect()
    }
}

fn matrix(reference: &Reference) -> MarkdownPage {
    let mut page = MarkdownPage::default();
    page.heading(1, "Benchmark matrix");
    let cells = reference.entries().flat_map(|entry| {
        let row = |cell: coverage::Cell| [link(entry), code(cell.surface.as_str()), state(&cell), codes(&cell.cases)];
        coverage::of(reference, entry).into_iter().map(row)
    });
    page.table(["State", "Meaning"], coverage::LEGEND.map(|(state, meaning)| [state.into(), meaning.into()]));
    page.table(["Capability", "Transport", "State", "Cases"], cells);
    if let Some(results) = reference.results {
        page.heading(2, "Timings");
        page.add(&text::plain(&facts::machine(results)));
        let timings = reference.entries().flat_map(|entry| reference.timings(entry)).map(|timing| {
            [
                code(&timing.name),
                readable_time(timing.median_ns),
                readable_time(timing.p99_ns),
                format!("{:.0}", timing.per_second),
            ]
        });
        page.table(["Target", "Median", "p99", "Calls a second"], timings);
    }
    page
}

fn state(cell: &coverage::Cell) -> String {
    if cell.reason.is_empty() { cell.state.into() } else { format!("{}: {}", cell.state, cell.reason) }
}

fn module_title(module: &str) -> String {
    text::plain(facts::module_title(module))
}

fn link(entry: &Entry) -> String {
    format!("[{}]({}.md)", code(entry.id()), page_name(entry))
}

fn codes(words: impl IntoIterator<Item = impl ToString>) -> String {
    words.into_iter().map(|word| code(&word.to_string())).collect::<Vec<_>>().join(", ")
}
