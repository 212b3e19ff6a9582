//! The search index: the words by which each capability is found.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{SiteContext, parts};
use crate::binding::{flag_name, spelt};
use crate::registry::Entry;
use crate::schema::{Exact, each_subschema};

/// It is a script instead of JSON, because a page that is opened from a folder cannot use `fetch`.
pub(super) fn index(site: &SiteContext) -> String {
    let item = |entry: &&Entry| {
        let places: Value = places(entry)
            .into_iter()
            .filter(|(.., terms)| !terms.is_empty())
            .map(|(label, weight, terms)| json!({ "label": label, "weight": weight, "terms": terms }))
            .collect();
        json!({ "id": entry.id, "page": parts::href(entry), "summary": entry.summary(), "places": places })
    };
    format!("var onefoldIndex =\n{}\n", site.listed.iter().map(item).collect::<Value>())
}

type Terms = BTreeSet<String>;

/// Each part of a page, with how much a match there counts. A result names the part, unless its label is empty.
fn places(entry: &Entry) -> [(&'static str, u8, Terms); 16] {
    let shape = entry.shape();
    let (input, output) = (Vocabulary::of(shape.input()), Vocabulary::of(&shape.output));
    let flags = entry.command.iter().flat_map(|command| command.flags(&shape.fields));
    let docs = shape.fields.iter().map(|field| &*field.description).chain([entry.description()]);
    let words = docs.flat_map(|text| text.split(|c: char| !c.is_alphanumeric())).filter(|word| word.len() > 2);
    [
        ("", 12, terms(entry.id().rsplit('.').take(1).chain([entry.id()]))),
        ("route", 10, terms(entry.routes())),
        ("tool", 10, terms(entry.tools())),
        ("subcommand", 10, terms(entry.commands())),
        ("resource", 10, terms(entry.resource.map(|template| template.0))),
        ("prompt", 10, terms(&entry.prompt)),
        ("", 7, terms([entry.summary()])),
        ("flag", 6, terms(flags.map(|field| format!("--{}", flag_name(&field.name))))),
        ("input field", 6, input.fields),
        ("input value", 6, input.values),
        ("tag", 5, terms(entry.tags())),
        ("example", 4, terms(entry.cases().iter().map(|case| &case.name))),
        ("type", 3, &input.types | &output.types),
        ("output field", 3, output.fields),
        ("output value", 2, output.values),
        ("description", 1, terms(words.map(str::to_lowercase))),
    ]
}

fn terms(all: impl IntoIterator<Item = impl ToString>) -> Terms {
    all.into_iter().map(|term| term.to_string()).collect()
}

/// The names in a schema, at any depth.
#[derive(Default)]
struct Vocabulary {
    types: Terms,
    fields: Terms,
    values: Terms,
}

impl Vocabulary {
    fn of(exact: &Exact) -> Self {
        let mut found = Self { types: exact.reachable(&exact.root), ..Self::default() };
        let mut pending: Vec<_> =
            found.types.iter().map(|name| &exact.definitions[name]).chain([&exact.root]).collect();
        while let Some(schema) = pending.pop() {
            found.fields.extend(schema["properties"].as_object().into_iter().flat_map(|it| it.keys().cloned()));
            let values = schema["enum"].as_array().into_iter().flatten().chain(schema.get("const"));
            found.values.extend(values.filter(|value| !value.is_null()).map(spelt));
            each_subschema(schema, &mut |inner| pending.push(inner));
        }
        found
    }
}
