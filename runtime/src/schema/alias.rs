//! Finds serde's aliases, which schemas leave out, by asking the Rust type.
//!
//! Given a key twice, serde names the field that it belongs to. Given a word that is no variant, it lists those that
//! are. A key is then renamed in the tree, so that its field's constraints apply to it.

use std::collections::{HashMap, HashSet};

use super::json::{Address, Json, Repair, quoted};
use super::report::{Report, Stray, Unknown};
use super::rules::RuleId;

/// Each question parses the whole input, so an input full of unknown names gets only a few.
const MOST_FRUITLESS_QUESTIONS: usize = 6;

/// What serde says against a whole input, if anything.
pub type Objection<'a> = &'a dyn Fn(String) -> Option<String>;

#[derive(Default)]
pub struct Learned {
    renames: HashMap<Address, String>,
    expansions: HashMap<Address, Json>,
    words: Vec<(RuleId, String)>,
}

/// Fails with the name of a field that the input gives twice already, which would be the answer to every question.
pub fn learn(tree: &Json, report: &Report, max_depth: usize, objection: Objection) -> Result<Learned, String> {
    let has_keys = report.strays.iter().any(Stray::is_key);
    if let Some(field) = has_keys.then(|| objection(tree.repaired(&report.repairs))).flatten().and_then(duplicate) {
        return Err(field);
    }
    let asker = Asker { tree, repairs: &report.repairs, max_depth, objection };
    let (mut learned, mut answers, mut fruitless) = (Learned::default(), HashMap::new(), 0);
    for Stray { what, value } in &report.strays {
        let mut known_as = |ask: &dyn Fn() -> Option<String>| {
            let ask_once = || {
                let answer = (fruitless < MOST_FRUITLESS_QUESTIONS).then(ask).flatten();
                fruitless += usize::from(answer.is_none());
                answer
            };
            answers.entry(what).or_insert_with(ask_once).clone()
        };
        match what {
            Unknown::Key(_, key) => {
                learned.renames.extend(known_as(&|| asker.field(key, *value)).map(|field| (*value, field)));
            }
            Unknown::Word(rule, word) => {
                learned.words.extend(known_as(&|| asker.variant(word, *value)).map(|word| (*rule, word)));
            }
            Unknown::Within(json) => {
                learned.expansions.extend(Json::parse(json.as_bytes(), max_depth).map(|json| (*value, json)));
            }
        }
    }
    Ok(learned)
}

struct Asker<'a> {
    tree: &'a Json,
    repairs: &'a [(Address, Repair)],
    max_depth: usize,
    objection: Objection<'a>,
}

impl Asker<'_> {
    /// The field that a key is an alias of.
    fn field(&self, key: &str, value: Address) -> Option<String> {
        let twice = |text| self.with(value, format!("{text},{}:{text}", quoted(key))).and_then(duplicate);
        spellings(find(self.tree, value)?, self.max_depth).into_iter().find_map(twice).filter(|field| field != key)
    }

    /// The word, if it is an alias of a variant.
    fn variant(&self, word: &str, value: Address) -> Option<String> {
        let objection = self.with(value, quoted("\0"))?;
        // serde's own list comes last. What is before it may be the caller's text, made to look like one.
        let (_, variants) = objection.strip_prefix("unknown variant `\0`")?.rsplit_once(", expected ")?;
        variants.contains(&format!("`{word}`")).then(|| word.into())
    }

    /// What serde says against the input, with `text` in the place of one value.
    fn with(&self, value: Address, text: String) -> Option<String> {
        (self.objection)(self.tree.repaired(&[self.repairs, &[(value, Repair::Replace(text))]].concat()))
    }
}

fn duplicate(objection: String) -> Option<String> {
    Some(objection.strip_prefix("duplicate field `")?.rsplit_once('`')?.0.into())
}

impl Learned {
    /// Whether there was anything to apply.
    pub fn apply(mut self, tree: &mut Json, words: &mut HashSet<(RuleId, String)>) -> bool {
        let any = !(self.renames.is_empty() && self.expansions.is_empty() && self.words.is_empty());
        words.extend(self.words.drain(..));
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

/// The texts that a value may stand for. serde reads the first copy before it meets the second, so one must fit.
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
