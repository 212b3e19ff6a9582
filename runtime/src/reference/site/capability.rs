//! A capability's page.

use maud::{Markup, html};

use super::{SiteContext, parts, types};
use crate::model::Expected;
use crate::reference::example::{Examples, ShownCase};
use crate::reference::outline::Docs;
use crate::reference::page_names::{INDEX, MATRIX, page_name};
use crate::reference::{coverage, facts, text};
use crate::registry::{Direction, Entry};

pub(super) fn page(site: &SiteContext, examples: &Examples, entry: &Entry) -> Markup {
    let (cases, docs) = (examples.of(entry), Docs::of(&entry.docs()));
    #[cfg(feature = "http")]
    let form = site.reference.served.then(|| super::form::of(site, entry, &cases));
    #[cfg(not(feature = "http"))]
    let form: Option<Markup> = None;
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
                div.lead { (parts::prose(&docs.lead)) }
            }
            div.contract {
                section { (parts::heading("surfaces", "Surfaces")) (parts::facts(&facts::surfaces(site.reference, entry))) }
                @for direction in Direction::BOTH { (schema(site, entry, direction)) }
                (parts::rust_examples(&docs))
            }
            div.practice {
                section { (parts::heading("examples", "Examples")) div.panel { @for shown in &cases { (case(shown)) } } }
                @if let Some(form) = form { (form) }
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

fn case(ShownCase { case, examples, leads }: &ShownCase) -> Markup {
    html! {
        details.case name="case" open[*leads] {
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

fn failures(entry: &Entry) -> Markup {
    html! {
        section {
            (parts::heading("errors", "Errors"))
            p.faint { (facts::FAILURES_NOTE) }
            table {
                thead { tr { th { "Code" } th.number { "HTTP" } th.number { "Exit" } th { "Meaning" } } }
                tbody {
                    @for code in facts::failures(entry) {
                        tr {
                            td { code { (code) } }
                            td.number data-label="HTTP" { (code.http_status()) }
                            td.number data-label="Exit" { (code.exit_code()) }
                            td.wide { (code.meaning()) }
                        }
                    }
                }
            }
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
            table {
                thead { tr { th { "Transport" } th { "State" } th { "Cases, or why there are none" } } }
                tbody {
                    @for cell in coverage::of(site.reference, entry) {
                        tr {
                            td { code { (cell.surface) } }
                            td { (parts::state(cell.state)) }
                            td.wide { @if cell.reason.is_empty() { (cell.cases.join(", ")) } @else { (parts::prose(&cell.reason)) } }
                        }
                    }
                }
            }
        }
    }
}
