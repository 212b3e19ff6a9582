//! Renders types as nested, expandable lists, and builds the page that lists all types.

use std::cell::{Cell, RefCell};

use maud::{Markup, html};
use serde_json::Value;

use super::{SiteContext, parts};
use crate::reference::facts;
use crate::reference::limits::{self, Limit};
use crate::reference::outline::{self, Docs, Member, Members, NodeRole, Word};
use crate::reference::page_names::TYPES;
use crate::registry::{Direction, Entry};
use crate::schema::{Exact, reference_name};

/// After this many rows, named types are linked instead of expanded. Shared types would multiply at each level.
const MAX_ROWS: usize = 400;

pub(super) fn page(site: &SiteContext) -> Markup {
    html! {
        article.page {
            p.eyebrow { "API reference" }
            h1 { "Types" }
            p.lead { "Each named type that a capability takes or returns." }
            @for (name, occurrences) in &site.catalog.types {
                @let first = occurrences[0];
                @let tree = TypeTree::new(site, first.entry, first.direction, 0);
                section.type {
                    (parts::heading(name, name))
                    (tree.whole(Some(first.name), false))
                    p.links {
                        span.faint { "Used by" }
                        @for uses in occurrences.chunk_by(|a, b| a.entry.id == b.entry.id) {
                            " " a href=(parts::href(uses[0].entry)) { (uses[0].entry.id) }
                        }
                    }
                }
            }
        }
    }
}

/// A capability's input or output.
pub(super) fn of(site: &SiteContext, entry: &Entry, direction: Direction) -> (Markup, Markup) {
    let tree = TypeTree::new(site, entry, direction, MAX_ROWS);
    let name = tree.exact.name();
    let label = html! { @if direction == Direction::Output || name.is_some() { (tree.type_of(&tree.exact.root)) } };
    (label, tree.whole(name.as_deref(), direction == Direction::Input))
}

struct TypeTree<'a> {
    site: &'a SiteContext<'a>,
    entry: &'a Entry,
    direction: Direction,
    exact: &'a Exact,
    rows_left: Cell<usize>,
    /// The named types that are being expanded now. A type must not be expanded inside itself.
    within: RefCell<Vec<String>>,
}

impl<'a> TypeTree<'a> {
    fn new(site: &'a SiteContext, entry: &'a Entry, direction: Direction, rows: usize) -> Self {
        Self { site, entry, direction, exact: direction.of(entry), rows_left: rows.into(), within: RefCell::default() }
    }

    /// Renders a named type, or the root if `name` is `None`. `are_fields` is true if its properties are input fields.
    fn whole(&self, name: Option<&str>, are_fields: bool) -> Markup {
        let schema = name.map_or(&self.exact.root, |name| &self.exact.definitions[name]);
        self.within.borrow_mut().extend(name.map(String::from));
        let docs = Docs::of_type(self.exact, name);
        // The heading of an output has its type.
        let is_map = are_fields && outline::elements(schema).is_some();
        let has_type_of_its_own = is_map || (name.is_some() && schema.get("properties").is_none());
        html! {
            (parts::prose(&docs.lead))
            @if has_type_of_its_own { p.faint { "Type: " (self.type_of(schema)) } }
            (limits(limits::of(self.exact, schema)))
            (self.values(schema))
            @if let Some((_, members)) = self.members(schema, are_fields) { (members) }
            (parts::rust_examples(&docs))
        }
    }

    /// Renders the members of a schema, following references. Also returns a label for the list.
    fn members(&self, schema: &'a Value, are_fields: bool) -> Option<(String, Markup)> {
        let schema = outline::innermost(schema);
        let name = reference_name(schema).filter(|name| self.may_open(name));
        let definition = name.as_ref().and_then(|name| self.exact.definitions.get(name));
        let depth = self.within.borrow().len();
        self.within.borrow_mut().extend(name);
        let list = match Members::of(self.exact, schema) {
            own if own.len() == 0 => definition.and_then(|definition| self.members(definition, false)),
            // A tagged variant that holds a named type has both the tag and that type's members.
            mut own => {
                definition.into_iter().for_each(|definition| own.add(self.exact, definition));
                Some(self.list(&own, are_fields))
            }
        };
        self.within.borrow_mut().truncate(depth);
        list
    }

    fn list(&self, members: &Members<'a>, are_fields: bool) -> (String, Markup) {
        self.rows_left.update(|left| left.saturating_sub(members.len()));
        let label = match (members.fixed.is_empty(), members.len()) {
            (true, 1) => "1 variant".into(),
            (true, count) => format!("{count} variants"),
            (false, 1) => "1 member".into(),
            (false, count) => format!("{count} members"),
        };
        let rows = |rows: &[Member<'a>]| html! { ul.members { @for row in rows { (self.member(row, are_fields)) } } };
        let list = html! {
            @if !members.fixed.is_empty() { (rows(&members.fixed)) }
            @for (at, union) in members.unions.iter().enumerate() {
                div.union {
                    p.faint {
                        @match (at > 0 || !members.fixed.is_empty(), union.is_optional) {
                            (false, false) => "One of these:",
                            (false, true) => "At most one of these:",
                            (true, false) => "And one of these:",
                            (true, true) => "And at most one of these:",
                        }
                    }
                    (rows(&union.variants))
                }
            }
        };
        (label, list)
    }

    fn member(&self, member: &Member<'a>, is_field: bool) -> Markup {
        let mut notes = limits::of(self.exact, member.schema);
        if is_field && self.entry.shape().fields.get(&member.name).is_some() && member.role != NodeRole::Variant {
            notes.extend(
                facts::bindings(self.entry, &member.name).into_iter().map(|(place, name)| (place.into(), name)),
            );
        }
        let about = self.about(member);
        let nested = self.members(member.schema, is_field && member.role == NodeRole::Variant);
        html! {
            li {
                p.signature {
                    code.name { (member.name) } " " (self.type_of(member.schema)) " "
                    @match (member.role, self.direction) {
                        (NodeRole::Required, Direction::Input) => span.required { "required" },
                        (NodeRole::Optional, Direction::Output) => span.faint { "may be absent" },
                        (NodeRole::Variant, _) => span.variant { "variant" },
                        _ => {},
                    }
                }
                (parts::prose(self.exact.description(member.schema)))
                (limits(notes))
                @if member.schema.get("const").is_none() { (self.values(member.schema)) }
                @if nested.is_some() || !about.lead.is_empty() || !about.with_examples.is_empty() {
                    @let (label, members) = nested.unwrap_or_else(|| ("About this type".into(), html! {}));
                    details.nested { summary { (label) } (parts::prose(&about.lead)) (members) (parts::rust_examples(&about)) }
                }
            }
        }
    }

    /// The docs of a member's named type, without what the member's description already says.
    fn about(&self, member: &Member) -> Docs {
        let name = reference_name(outline::innermost(member.schema)).filter(|name| self.may_open(name));
        let docs = name.map(|name| Docs::of_type(self.exact, Some(&name))).unwrap_or_default();
        if docs.lead == self.exact.description(member.schema) { Docs { lead: String::new(), ..docs } } else { docs }
    }

    fn may_open(&self, name: &String) -> bool {
        self.rows_left.get() > 0 && !self.within.borrow().contains(name)
    }

    /// The values of an enum.
    fn values(&self, schema: &Value) -> Markup {
        let choices = self.exact.choices(outline::innermost(schema)).unwrap_or_default();
        html! {
            @if choices.iter().any(|choice| choice.description.is_some()) {
                dl.values {
                    @for choice in choices {
                        dt { code { (choice.value) } }
                        dd { (parts::prose(choice.description.unwrap_or_default())) }
                    }
                }
            } @else if !choices.is_empty() {
                p.limits { span { "one of" @for choice in choices { " " code { (choice.value) } } } }
            }
        }
    }

    fn type_of(&self, schema: &Value) -> Markup {
        html! {
            span.typename {
                @for word in outline::words(schema) {
                    @match word {
                        Word::Plain(text) => (text),
                        Word::Named(name) => {
                            @let shared = self.site.catalog.name(self.entry, self.direction, &name).unwrap_or_default();
                            // `Status2` is schemars' name for a second `Status`, and means nothing to a reader.
                            a href={ (TYPES) ".html#" (shared) } { (if shared.contains(&name) { &name } else { &shared }) }
                        },
                    }
                }
            }
        }
    }
}

fn limits(limits: Vec<Limit>) -> Markup {
    html! {
        @if !limits.is_empty() {
            p.limits { @for (phrase, value) in limits { span { (phrase) @if !value.is_empty() { " " code { (value) } } } " " } }
        }
    }
}
