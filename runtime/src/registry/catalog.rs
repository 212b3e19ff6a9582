//! Gives each named type one name that is unique across all capabilities.
//!
//! Each schema is derived separately, so one name can mean different types in two schemas. Types are therefore compared
//! by structure. If different types have the same name, each name is qualified by where the type is used.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::Hash;

use heck::ToUpperCamelCase;
use serde_json::Value;

use super::Entry;
use crate::schema::{Exact, each_subschema_mut, reference_name};

/// One of a capability's two schemas.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Direction {
    Input,
    Output,
}

impl Direction {
    pub const BOTH: [Self; 2] = [Self::Input, Self::Output];

    pub fn of(self, entry: &Entry) -> &Exact {
        match self {
            Self::Input => entry.shape().input(),
            Self::Output => &entry.shape().output,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Input => "Input",
            Self::Output => "Output",
        }
    }
}

/// A named type in one particular schema.
#[derive(Clone, Copy)]
pub(crate) struct Occurrence<'a> {
    pub entry: &'a Entry,
    pub direction: Direction,
    /// Its name in that schema.
    pub name: &'a str,
}

impl<'a> Occurrence<'a> {
    pub fn definition(self) -> &'a Value {
        &self.direction.of(self.entry).definitions[self.name]
    }

    fn key(self) -> TypeKey<'a> {
        (&self.entry.id, self.direction, self.name)
    }

    /// The name without the number that schemars appends when one schema has two types of the same name.
    fn stem(self) -> &'a str {
        let stem = self.name.trim_end_matches(|c: char| c.is_ascii_digit());
        if self.direction.of(self.entry).definitions.contains_key(stem) { stem } else { self.name }
    }
}

type TypeKey<'a> = (&'a str, Direction, &'a str);

pub(crate) struct TypeCatalog<'a> {
    /// Each distinct type by its name, with all its occurrences.
    pub types: BTreeMap<String, Vec<Occurrence<'a>>>,
    names: HashMap<TypeKey<'a>, String>,
}

impl<'a> TypeCatalog<'a> {
    /// Collects the types of these schemas. No type gets a name that is in `reserved`.
    pub fn new(schemas: impl Iterator<Item = (&'a Entry, Direction)>, reserved: &[&str]) -> Self {
        let occurrences = schemas.flat_map(|(entry, direction)| {
            direction.of(entry).definitions.keys().map(move |name| Occurrence { entry, direction, name })
        });
        let mut claims = BTreeMap::<_, Vec<_>>::new();
        for same in by_structure(&occurrences.collect::<Vec<_>>()) {
            let shortest = same.iter().map(|occurrence| occurrence.name).min().unwrap_or_default();
            claims
                .entry(shortest.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "_"))
                .or_default()
                .push(same);
        }
        let mut taken: HashSet<_> = claims.keys().cloned().chain(reserved.iter().map(ToString::to_string)).collect();
        let mut types = BTreeMap::new();
        for (name, rivals) in claims {
            let is_free = rivals.len() == 1 && !reserved.contains(&name.as_str());
            let names = if is_free { vec![name] } else { qualified(&name, &rivals, &taken) };
            taken.extend(names.iter().cloned());
            types.extend(names.into_iter().zip(rivals));
        }
        let names =
            types.iter().flat_map(|(name, same)| same.iter().map(|occurrence| (occurrence.key(), name.clone())));
        Self { names: names.collect(), types }
    }

    /// Looks up the catalog's name for a type that one of the schemas defines.
    pub fn name(&self, entry: &Entry, direction: Direction, name: &str) -> Option<String> {
        self.names.get(&(entry.id(), direction, name)).cloned()
    }
}

/// Groups the occurrences by type. Two are the same type if they have the same name and keywords, and their references
/// also point to the same types.
fn by_structure<'a>(occurrences: &[Occurrence<'a>]) -> Vec<Vec<Occurrence<'a>>> {
    let positions: HashMap<_, _> = occurrences.iter().enumerate().map(|(at, found)| (found.key(), at)).collect();
    let outline = |occurrence: &Occurrence<'a>| {
        let (mut outline, mut names) = (occurrence.definition().clone(), Vec::new());
        take_references(&mut outline, &mut names);
        let position =
            |name: &String| positions.get(&(occurrence.entry.id(), occurrence.direction, name.as_str())).copied();
        ((occurrence.stem(), outline.to_string()), names.iter().filter_map(position).collect::<Vec<_>>())
    };
    let (outlines, references): (Vec<_>, Vec<_>) = occurrences.iter().map(outline).unzip();
    let mut groups = numbered(outlines);
    // Split the groups until nothing changes, as in automaton minimisation. Recursive types need no special case.
    loop {
        let targets = |at: usize| references[at].iter().map(|&target| groups[target]).collect::<Vec<_>>();
        let finer = numbered((0..groups.len()).map(|at| (groups[at], targets(at))));
        if finer == groups {
            break;
        }
        groups = finer;
    }
    let mut members = BTreeMap::<_, Vec<_>>::new();
    groups.into_iter().zip(occurrences).for_each(|(group, found)| members.entry(group).or_default().push(*found));
    members.into_values().collect()
}

fn take_references(schema: &mut Value, names: &mut Vec<String>) {
    if let Some(name) = reference_name(schema) {
        names.push(name);
        schema["$ref"] = Value::Null;
    }
    each_subschema_mut(schema, &mut |_, subschema| take_references(subschema, names));
}

/// Numbers the keys in order of first appearance. Equal keys get the same number.
fn numbered<K: Hash + Eq>(keys: impl IntoIterator<Item = K>) -> Vec<usize> {
    let mut numbers = HashMap::new();
    let number = |key| {
        let next = numbers.len();
        *numbers.entry(key).or_insert(next)
    };
    keys.into_iter().map(number).collect()
}

/// Makes a name for a type from its occurrences.
type Scheme<'a> = &'a dyn Fn(&[Occurrence]) -> String;

/// Renames the types that share one name, using the first scheme that gives each a unique name.
fn qualified(name: &str, rivals: &[Vec<Occurrence>], taken: &HashSet<String>) -> Vec<String> {
    let module = |same: &[Occurrence]| shared(same.iter().map(|found| found.entry.module)).to_upper_camel_case();
    let direction = |same: &[Occurrence]| shared(same.iter().map(|found| found.direction.title()));
    let capability = |same: &[Occurrence]| same[0].entry.id.to_upper_camel_case();
    let schemes: [Scheme; 6] = [
        &|same| format!("{}{name}", module(same)),
        &|same| format!("{name}{}", direction(same)),
        &|same| format!("{}{name}{}", module(same), direction(same)),
        &|same| format!("{}{name}", same[0].entry.module.to_upper_camel_case()),
        &|same| format!("{}{name}", capability(same)),
        &|same| format!("{}{name}{}", capability(same), direction(same)),
    ];
    let serves = |names: &Vec<String>| {
        let free: BTreeSet<_> = names.iter().filter(|candidate| !taken.contains(*candidate)).collect();
        free.len() == names.len()
    };
    let mut attempts = schemes.into_iter().map(|scheme| rivals.iter().map(|same| scheme(same)).collect());
    attempts.find(serves).unwrap_or_else(|| {
        (1..).map(|number| format!("{name}{number}")).filter(|name| !taken.contains(name)).take(rivals.len()).collect()
    })
}

/// Returns the word if all `words` are equal, and the empty string otherwise.
fn shared(mut words: impl Iterator<Item = &'static str>) -> &'static str {
    words.next().filter(|first| words.all(|word| word == *first)).unwrap_or_default()
}
