//! The reference as a site. It has no subfolders and only relative links, so it works from a folder or under any path.
//!
//! The pages are complete without JavaScript. `site.js` adds search, tabs, copy buttons and the token field, and
//! `form.js` runs the form. Each is joined from plain scripts that share one scope, because a browser does not load
//! modules from a folder.

mod capability;
mod context;
#[cfg(feature = "http")]
mod form;
mod index;
mod layout;
mod matrix;
mod parts;
mod search;
mod types;

use self::context::SiteContext;
use super::Reference;
use super::example::Examples;
use super::page_names::{INDEX, MATRIX, TYPES, page_name};

macro_rules! joined {
    ($($path:literal)*) => { concat!($(include_str!(concat!("../assets/", $path)), "\n"),*) };
}

const STYLES: &str =
    joined!("styles/base.css" "styles/pages.css" "styles/panels.css" "styles/form.css" "styles/sizes.css");
const SITE_SCRIPT: &str = joined!("site/dom.js" "site/token.js" "site/ranking.js" "site/search.js" "site/examples.js");
const FORM_SCRIPT: &str = joined!(
    "form/json.js" "form/files.js" "form/schema.js" "form/inputs.js" "form/field.js" "form/objects.js"
    "form/collections.js" "form/editor.js" "form/reply.js" "form/route.js" "form/mcp.js" "form/output.js"
    "form/panel.js" "form/questions.js" "form/call.js" "form/form.js"
);

pub(super) fn files(reference: &Reference, examples: &Examples) -> impl Iterator<Item = (String, String)> + use<> {
    let site = SiteContext::new(reference);
    let general = [
        (INDEX, "API reference", index::page(&site)),
        (TYPES, "Types", types::page(&site)),
        (MATRIX, "Benchmark matrix", matrix::page(&site)),
    ];
    let general = general.map(|(name, title, main)| (name.to_owned(), layout::page(&site, name, title, 0, &main)));
    let capabilities = site.listed.iter().enumerate().map(|(position, entry)| {
        let name = page_name(entry);
        let page = layout::page(&site, &name, entry.id(), position, &capability::page(&site, examples, entry));
        (name, page)
    });
    let pages: Vec<_> = general.into_iter().chain(capabilities).map(|(name, page)| (name + ".html", page)).collect();
    let assets =
        [("site.css", STYLES.into()), ("site.js", SITE_SCRIPT.into()), ("search-index.js", search::index(&site))];
    let form = reference.served.then(|| ("form.js", FORM_SCRIPT.into()));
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
