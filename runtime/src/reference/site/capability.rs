//! A capability's page.

use maud::{Markup, html};

use super::{SiteContext, form, parts, types};
use crate::model::{Case, Expected, prose};
use crate::reference::page_names::{INDEX, MATRIX, page_name};
use crate::reference::{example, facts, text};
use crate::registry::{Direction, Entry};

pub(super) fn page(site: &SiteContext, entry: &Entry) -> Markup {
    let cases = entry.cases();
    html! {
        article.capability {
            header {
                p.eyebrow { a href={ (INDEX) ".html#module-" (entry.module) } { (facts::module_title(entry.module)) } }
                h1 { (entry.id) }
                p.badges {
                    span.badge.(entry.kind) { (entry.kind) } " "
                    span.badge.(entry.stability) { (entry.stability.as_str().replace('_', " ")) }
                    @for tag in entry.tags() { " " a.badge href={ (INDEX) ".html#tag-" (tag) } { "#" (tag) } }
                }
                div.lead { (parts::prose(&prose::for_page(&entry.docs()))) }
            }
            div.contract {
                section { (parts::heading("surfaces", "Surfaces")) (parts::facts(&facts::surfaces(site.reference, entry))) }
                @for direction in Direction::BOTH { (schema(site, entry, direction)) }
            }
            div.practice {
                @if !cases.is_empty() { (examples(site, entry, &cases)) }
                @if site.reference.served { (form::of(entry, &cases)) }
            }
            div.particulars {
                (failures(entry))
                section {
                    (parts::heading("policies", "Properties and policies"))
                    (parts::facts(&facts::identity(entry).into_iter().chain(facts::policies(entry)).collect::<Vec<_>>()))
                }
                (targets(site, entry))
                p.links { a href={ (page_name(entry)) ".md" } { "This page as Markdown" } }
            }
        }
    }
}

fn schema(site: &SiteContext, entry: &Entry, direction: Direction) -> Markup {
    let (label, tree) = types::of(site, entry, direction);
    html! {
        section {
            div.titled { (parts::heading(&direction.title().to_lowercase(), direction.title())) (label) }
            (tree)
            (parts::prose(facts::note(entry, direction)))
            details.schema {
                summary { "JSON Schema" }
                div.panel.copyable { (parts::listing(&text::pretty(&direction.of(entry).standalone().to_string()))) }
            }
        }
    }
}

fn examples(site: &SiteContext, entry: &Entry, cases: &[Case]) -> Markup {
    let opened = cases.iter().position(Case::succeeds).unwrap_or(0);
    html! {
        section {
            (parts::heading("examples", "Examples"))
            div.panel {
                @for (at, case) in cases.iter().enumerate() {
                    @let examples = example::of(site.reference, entry, case);
                    details.case name="case" open[at == opened] {
                        summary {
                            span { (case.name) } " "
                            @if let Expected::Fails(code) = case.expected { span.fails { (code) } }
                        }
                        @if examples.is_empty() { (parts::listing(&text::pretty(&case.input))) }
                        @for example in examples {
                            div.example data-surface=(example.surface) {
                                h3 { (example.label) }
                                div.copyable { (parts::listing(&example.call)) }
                                div.expected {
                                    (parts::prose(&example.caption()))
                                    @if let Some(json) = &example.holds { (parts::listing(json)) }
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn failures(entry: &Entry) -> Markup {
    html! {
        section {
            (parts::heading("errors", "Errors"))
            p.faint { (facts::FAILURES_NOTE) }
            div.scrolls { table {
                thead { tr { th { "Code" } th.number { "HTTP" } th.number { "Exit" } th { "Meaning" } } }
                tbody {
                    @for code in facts::failures(entry) {
                        tr {
                            td { code { (code) } }
                            td.number { (code.http_status()) }
                            td.number { (code.exit_code()) }
                            td { (code.meaning()) }
                        }
                    }
                }
            } }
        }
    }
}

fn targets(site: &SiteContext, entry: &Entry) -> Markup {
    html! {
        section {
            div.titled {
                (parts::heading("targets", "Benchmark targets"))
                a href={ (MATRIX) ".html" } { "The matrix" }
            }
            div.scrolls { table {
                thead { tr { th { "Transport" } th { "State" } th.number { "Cases" } th { "Names" } } }
                tbody {
                    @for row in site.reference.coverage(entry) {
                        tr {
                            td { code { (row.transport) } }
                            td { (parts::state(row)) }
                            td.number { (row.cases.len()) }
                            td { (row.cases.iter().map(|case| &*case.name).collect::<Vec<_>>().join(", ")) }
                        }
                    }
                }
            } }
        }
    }
}
