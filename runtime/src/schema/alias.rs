//! Finds serde's aliases, which schemas omit, by parsing modified input and reading serde's errors.
//!
//! If a key appears twice, serde's error names the key's field. If a variant is unknown, the error lists the valid
//! ones. A key that is an alias is then renamed in the tree, so that its field's constraints apply to it.

use std::collections::{HashMap, HashSet};

use super::json::{Address, Json, Repair, quoted};
use super::report::{Report, Unknown, UnknownName};
use super::rules::RuleId;

/// Each probe parses the whole input, so an input with many unknown names gets only a few probes.
const MAX_FAILED_PROBES: usize = 6;

/// Parses a whole input and returns serde's error, if there is one.
pub type SerdeError<'a> = &'a dyn Fn(String) -> Option<String>;

#[derive(Default)]
pub struct Aliases {
    renames: HashMap<Address, String>,
    expansions: HashMap<Address, Json>,
    variants: Vec<(RuleId, String)>,
}

/// Finds the aliases among the unknown names in `report`. If the input already has a duplicate field, this fails with
/// that field's name, because every probe would report it.
pub fn learn(tree: &Json, report: &Report, max_depth: usize, serde_error: SerdeError) -> Result<Aliases, String> {
    let has_keys = report.unknown_names.iter().any(UnknownName::is_key);
    if let Some(field) = has_keys.then(|| serde_error(tree.repaired(&report.repairs))).flatten().and_then(duplicate) {
        return Err(field);
    }
    let prober = Prober { tree, repairs: &report.repairs, max_depth, serde_error };
    let (mut aliases, mut answers, mut failed_probes) = (Aliases::default(), HashMap::new(), 0);
    for UnknownName { what, value } in &report.unknown_names {
        let mut known_as = |ask: &dyn Fn() -> Option<String>| {
            let ask_once = || {
                let answer = (failed_probes < MAX_FAILED_PROBES).then(ask).flatten();
                failed_probes += usize::from(answer.is_none());
                answer
            };
            answers.entry(what).or_insert_with(ask_once).clone()
        };
        match what {
            Unknown::Key(_, key) => {
                aliases.renames.extend(known_as(&|| prober.field(key, *value)).map(|field| (*value, field)));
            }
            Unknown::Variant(rule, word) => {
                aliases.variants.extend(known_as(&|| prober.variant(word, *value)).map(|word| (*rule, word)));
            }
            Unknown::Within(json) => {
                aliases.expansions.extend(Json::parse(json.as_bytes(), max_depth).map(|json| (*value, json)));
            }
        }
    }
    Ok(aliases)
}

struct Prober<'a> {
    tree: &'a Json,
    repairs: &'a [(Address, Repair)],
    max_depth: usize,
    serde_error: SerdeError<'a>,
}

impl Prober<'_> {
    /// The field that a key is an alias of.
    fn field(&self, key: &str, value: Address) -> Option<String> {
        let twice = |text| self.with(value, format!("{text},{}:{text}", quoted(key))).and_then(duplicate);
        spellings(find(self.tree, value)?, self.max_depth).into_iter().find_map(twice).filter(|field| field != key)
    }

    /// Returns `word` if it is an alias of a variant.
    fn variant(&self, word: &str, value: Address) -> Option<String> {
        let serde_error = self.with(value, quoted("\0"))?;
        // Use the last list, which is serde's own. An earlier one may be a fake list in the caller's text.
        let (_, variants) = serde_error.strip_prefix("unknown variant `\0`")?.rsplit_once(", expected ")?;
        variants.contains(&format!("`{word}`")).then(|| word.into())
    }

    /// Returns serde's error for the input, with one value replaced by `text`.
    fn with(&self, value: Address, text: String) -> Option<String> {
        (self.serde_error)(self.tree.repaired(&[self.repairs, &[(value, Repair::Replace(text))]].concat()))
    }
}

fn duplicate(serde_error: String) -> Option<String> {
    Some(serde_error.strip_prefix("duplicate field `")?.rsplit_once('`')?.0.into())
}

impl Aliases {
    /// Applies the aliases, and returns whether there were any.
    pub fn apply(mut self, tree: &mut Json, variants: &mut HashSet<(RuleId, String)>) -> bool {
        let any = !(self.renames.is_empty() && self.expansions.is_empty() && self.variants.is_empty());
        variants.extend(self.variants.drain(..));
        self.edit(tree);
        any
    }

    fn edit(&mut self, tree: &mut Json) {
        if let Some(expanded) = self.expansions.remove(&tree.address()) {
            *tree = expanded;
        } else if let Json::Array(items) = tree {
            items.iter_mut().for_each(|item| self.edit(item));
        } else if let Json::Object(members) = tree {
            for (key, value) in members {
                if let Some(field) = self.renames.remove(&value.address()) {
                    *key = field;
                }
                self.edit(value);
            }
        }
    }
}

/// The JSON texts that a value may represent. serde parses the first copy of a field before it sees the duplicate, so
/// one of these must have the right type.
fn spellings(value: &Json, max_depth: usize) -> Vec<String> {
    let decoded = value.as_str().and_then(|text| Json::parse(text.as_bytes(), max_depth).ok());
    let listed = matches!(value, Json::Text(_)).then(|| "[]".into());
    [Some(value.to_string()), decoded.map(|json| json.to_string()), listed].into_iter().flatten().collect()
}

fn find(tree: &Json, address: Address) -> Option<&Json> {
    match tree {
        _ if tree.address() == address => Some(tree),
        Json::Array(items) => items.iter().find_map(|item| find(item, address)),
        _ => tree.members().iter().find_map(|(_, value)| find(value, address)),
    }
}
