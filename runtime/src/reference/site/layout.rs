//! The frame around every page: the head, search, the token field and the navigation.

use maud::{DOCTYPE, Markup, html};

use super::{SiteContext, parts};
use crate::reference::page_names::{INDEX, MATRIX, TYPES, page_name};
use crate::reference::{example, facts};

/// The most capabilities that the navigation lists. Listing all on every page would make the site's size quadratic.
const MAX_LISTED: usize = 60;

const ICON: &str = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E\
                    %3Cpath d='M1 1h14v8l-6 6H1z' fill='%235145cd'/%3E%3Cpath d='M15 9H9v6z' fill='%23b4aefc'/%3E%3C/svg%3E";

/// The page called `name`, whose navigation is centred on the capability at `position`.
pub(super) fn page(site: &SiteContext, name: &str, title: &str, position: usize, main: &Markup) -> String {
    let (reference, info) = (site.reference, &site.reference.registry.info);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="color-scheme" content="light dark";
                title { (title) " · " (info.name) }
                link rel="icon" href=(ICON);
                link rel="stylesheet" href="site.css";
                script src="site.js" defer {}
                @if reference.served { script src="form.js" defer {} }
            }
            body data-origin=[reference.served.then(|| example::origin(reference))] {
                a.skip href="#content" { "Skip to the content" }
                header.bar {
                    a.brand href={ (INDEX) ".html" } { img src=(ICON) alt="" width="20" height="20"; (info.name) }
                    form #search.scripted role="search" {
                        input type="search" placeholder="Search" aria-label="Search the capabilities" autocomplete="off"
                            role="combobox" aria-controls="results" aria-expanded="false" aria-keyshortcuts="/";
                        kbd aria-hidden="true" { "/" }
                        div #found hidden { div #results role="listbox" aria-label="Matches" {} p role="status" {} }
                    }
                    @if reference.secured {
                        form #token.scripted {
                            input type="password" placeholder="Bearer token" aria-label="Bearer token" autocomplete="off";
                            button { "Use" }
                            output {}
                        }
                    }
                }
                nav.side aria-label="Reference" { (navigation(site, name, position)) }
                main #content tabindex="-1" { (main) }
            }
        }
    };
    page.into_string()
}

fn navigation(site: &SiteContext, current: &str, position: usize) -> Markup {
    let first = position.saturating_sub(MAX_LISTED / 2).min(site.listed.len().saturating_sub(MAX_LISTED));
    let shown = &site.listed[first..site.listed.len().min(first + MAX_LISTED)];
    let here = |name: &str| (name == current).then_some("page");
    html! {
        ul.general {
            @for (name, title) in [(INDEX, "Overview"), (TYPES, "Types"), (MATRIX, "Benchmarks")] {
                li { a href={ (name) ".html" } aria-current=[here(name)] { (title) } }
            }
        }
        @for entries in shown.chunk_by(|a, b| a.module == b.module) {
            @let module = entries[0].module;
            section {
                h2 { (facts::module_title(module)) }
                ul {
                    @for entry in entries {
                        li {
                            a href=(parts::href(entry)) aria-current=[here(&page_name(entry))] {
                                span { (entry.id.strip_prefix(&format!("{module}.")).unwrap_or(&entry.id)) }
                                @if let Some(route) = entry.route { (parts::method(route)) }
                            }
                        }
                    }
                }
            }
        }
        @if shown.len() < site.listed.len() {
            section { a href={ (INDEX) ".html" } { "All " (site.listed.len()) " capabilities" } }
        }
    }
}
