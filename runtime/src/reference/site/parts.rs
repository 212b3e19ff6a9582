//! Small components that several pages use.

use std::sync::LazyLock;

use maud::{Markup, PreEscaped, html};
use regex::Regex;

use crate::binding::Route;
use crate::reference::facts::Fact;
use crate::reference::outline::Docs;
use crate::reference::page_names::page_name;
use crate::reference::text;
use crate::registry::Entry;

pub(super) fn href(entry: &Entry) -> String {
    page_name(entry) + ".html"
}

/// Renders a doc comment. This is the only place where text bypasses maud's escaping.
pub(super) fn prose(docs: &str) -> Markup {
    html! { @if !docs.is_empty() { div.prose { (PreEscaped(text::html(docs))) } } }
}

pub(super) fn heading(id: &str, title: &str) -> Markup {
    html! { h2 id=(id) { a href={ "#" (id) } { (title) } } }
}

pub(super) fn method(route: Route) -> Markup {
    html! { span.method.(route.method.to_lowercase()) { (route.method) } }
}

pub(super) fn state(state: &str) -> Markup {
    html! { span.badge.(state) { (state) } }
}

pub(super) fn rust_examples(docs: &Docs) -> Markup {
    html! {
        @if !docs.with_examples.is_empty() {
            details.doctests { summary { (Docs::EXAMPLES_TITLE) } (prose(&docs.with_examples)) }
        }
    }
}

pub(super) fn facts(facts: &[Fact]) -> Markup {
    html! {
        dl.facts {
            @for fact in facts {
                dt { (fact.label) }
                dd {
                    @for word in &fact.words { code { (word) } " " }
                    @if fact.words.is_empty() { span.faint { (fact.otherwise) } }
                }
            }
        }
    }
}

/// Renders JSON, a shell command or a program, and highlights its keys, strings, numbers and flags.
pub(super) fn listing(text: &str) -> Markup {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let (string, literal) = (r#""(?:[^"\\\n]|\\.)*""#, r"(?:true|false|null|-?[0-9][0-9.eE+-]*)");
        Regex::new(&format!(r"(?<k>{string}):|(?<s>{string})|: (?<n>{literal})| (?<f>--?[a-zA-Z][a-z-]*)"))
            .expect("a valid pattern")
    });
    let mut copied = 0;
    let tokens = TOKEN.captures_iter(text).filter_map(|found| {
        let (class, token) = ["k", "s", "n", "f"].into_iter().find_map(|class| Some((class, found.name(class)?)))?;
        let before = &text[std::mem::replace(&mut copied, token.end())..token.start()];
        Some((before, class, token.as_str()))
    });
    let tokens: Vec<_> = tokens.collect();
    html! {
        pre tabindex="0" { code {
            @for (before, class, token) in tokens { (before) span class=(class) { (token) } }
            (&text[copied..])
        } }
    }
}
