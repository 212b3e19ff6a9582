//! The reference as a site. It has no subfolders and only relative links, so it works from a folder or under any path.
//!
//! The pages are complete without JavaScript. `site.js` adds search, tabs, copy buttons and the token field, and
//! `form.js` runs the form.

mod capability;
mod context;
mod form;
mod index;
mod layout;
mod matrix;
mod parts;
mod types;

use serde_json::{Value, json};

use self::context::SiteContext;
use super::Reference;
use super::page_names::{INDEX, MATRIX, TYPES, page_name};
use crate::registry::Entry;

pub(super) fn files(reference: &Reference) -> impl Iterator<Item = (String, String)> + use<> {
    let site = SiteContext::new(reference);
    let general = [
        (INDEX, "API reference", index::page(&site)),
        (TYPES, "Types", types::page(&site)),
        (MATRIX, "Benchmark matrix", matrix::page(&site)),
    ];
    let general = general.map(|(name, title, main)| (name.to_owned(), layout::page(&site, name, title, 0, &main)));
    let capabilities = site.listed.iter().enumerate().map(|(position, entry)| {
        let name = page_name(entry);
        let page = layout::page(&site, &name, entry.id(), position, &capability::page(&site, entry));
        (name, page)
    });
    let pages: Vec<_> = general.into_iter().chain(capabilities).map(|(name, page)| (name + ".html", page)).collect();
    let assets = [
        ("site.css", include_str!("../assets/site.css").into()),
        ("site.js", include_str!("../assets/site.js").into()),
        ("search-index.js", search_index(&site)),
    ];
    let form = reference.served.then(|| ("form.js", include_str!("../assets/form.js").into()));
    pages.into_iter().chain(assets.into_iter().chain(form).map(|(name, text)| (name.to_owned(), text)))
}

#[cfg(feature = "http")]
pub(super) fn absent_page(reference: &Reference) -> String {
    let main = maud::html! {
        article.page {
            h1 { "No such page" }
            p {
                "This reference has no page at this address"
                @if reference.secured { ", or none that you may see. A token may load it." } @else { "." }
            }
            p { a href={ (INDEX) ".html" } { "See all capabilities" } }
        }
    };
    layout::page(&SiteContext::new(reference), "", "No such page", 0, &main)
}

/// Builds the search index. It is a script instead of JSON, because a page opened from a folder cannot use `fetch`.
fn search_index(site: &SiteContext) -> String {
    let item = |entry: &&Entry| {
        let names = [
            entry.tool.clone(),
            entry.route.map(|route| route.to_string()),
            entry.command.as_ref().map(ToString::to_string),
        ];
        let fields = entry.shape().fields.iter().map(|field| field.name.clone());
        let words: Vec<_> = names.into_iter().flatten().chain(entry.tags().map(String::from)).chain(fields).collect();
        json!({ "id": entry.id, "page": parts::href(entry), "summary": entry.summary(), "words": words.join(" ") })
    };
    format!("var onefoldIndex =\n{}\n", site.listed.iter().map(item).collect::<Value>())
}
