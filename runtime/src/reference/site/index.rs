//! The first page: every capability, by module and by tag.

use maud::{Markup, html};

use super::{SiteContext, parts};
use crate::model::{Stability, Surface};
use crate::reference::facts;
use crate::registry::Entry;

pub(super) fn page(site: &SiteContext) -> Markup {
    let (reference, info) = (site.reference, &site.reference.registry.info);
    let tags = reference.by_tag();
    html! {
        article.page {
            p.eyebrow { "API reference" }
            h1 { (info.name) " " span.version { (info.version) } }
            div.lead { (parts::prose(&info.description)) }
            p.links {
                @if reference.served { a href="../openapi.json" { "OpenAPI" } }
                a href="llms.txt" { "llms.txt" }
                a href="index.md" { "Markdown" }
            }
            @if reference.secured {
                p.note { "This server asks for a token. The reference shows what you may call: without one, only what is public." }
            }
            @for (module, entries) in reference.by_module() {
                section {
                    (parts::heading(&format!("module-{module}"), facts::module_title(module)))
                    (parts::prose(&reference.registry.module_docs(module)))
                    ul.capabilities { @for entry in entries { (item(entry)) } }
                }
            }
            @if !tags.is_empty() {
                section {
                    (parts::heading("tags", "By tag"))
                    dl.facts {
                        @for (tag, entries) in tags {
                            dt id={ "tag-" (tag) } { (tag) }
                            dd.links { @for entry in entries { a href=(parts::href(entry)) { (entry.id) } " " } }
                        }
                    }
                }
            }
        }
    }
}

fn item(entry: &Entry) -> Markup {
    html! {
        li {
            div {
                a.name href=(parts::href(entry)) { (entry.id) }
                @if matches!(entry.stability, Stability::Experimental | Stability::Deprecated) {
                    " " span.badge.(entry.stability) { (entry.stability) }
                }
            }
            (parts::prose(entry.summary()))
            div.reach {
                @for surface in [Surface::Mcp, Surface::Http, Surface::Cli] {
                    span { @if entry.is_on(surface) { (surface.as_str().to_uppercase()) } }
                }
            }
        }
    }
}
