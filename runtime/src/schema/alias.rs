//! Finds serde's aliases, which schemas leave out, by asking the Rust type.
//!
//! Given a key twice, serde names the field that it belongs to. Given a word that is no variant, it lists those that
//! are. A key is then renamed in the tree, so that its field's constraints apply to it.

use std::collections::{HashMap, HashSet};

use super::json::{Address, Json, Repair, quoted};
use super::rules::{RuleId, Rules};
use super::walk::{Report, Stray};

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
    let has_keys = report.strays.iter().any(|stray| stray.is_key);
    if let Some(field) = has_keys.then(|| objection(tree.repaired(&report.repairs))).flatten().and_then(duplicate) {
        return Err(field);
    }
    let (mut learned, mut fields, mut fruitless) = (Learned::default(), HashMap::new(), 0);
    let ask = |stray: &Stray, value: String| {
        let mut repairs = report.repairs.clone();
        repairs.push((stray.value, Repair::Replace(value)));
        objection(tree.repaired(&repairs))
    };
    for stray in &report.strays {
        if stray.rule == Rules::ANY {
            learned.expansions.extend(Json::parse(stray.name.as_bytes(), max_depth).map(|json| (stray.value, json)));
            continue;
        }
        let field = fields.entry((stray.rule, &stray.name, stray.is_key)).or_insert_with(|| {
            let answer = match (fruitless < MOST_FRUITLESS_QUESTIONS).then(|| find(tree, stray.value))?? {
                value if stray.is_key => spellings(value, max_depth).into_iter().find_map(|value| {
                    ask(stray, format!("{value},{}:{value}", quoted(&stray.name))).and_then(duplicate)
                }),
                _ => ask(stray, quoted("\0")).and_then(|objection| {
                    let listed = objection.strip_prefix("unknown variant `\0`")?.contains(&format!("`{}`", stray.name));
                    listed.then(|| learned.words.push((stray.rule, stray.name.clone()))).map(|()| String::new())
                }),
            };
            fruitless += usize::from(answer.is_none());
            answer.filter(|field| stray.is_key && *field != stray.name)
        });
        learned.renames.extend(field.clone().map(|field| (stray.value, field)));
    }
    Ok(learned)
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
