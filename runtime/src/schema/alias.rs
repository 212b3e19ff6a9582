//! Finds serde's aliases, which schemas omit, by parsing modified input and reading serde's errors.
//!
//! If a key appears twice, serde's error names the key's field. If a variant is unknown, the error lists the valid
//! ones. A key that is an alias is then renamed in the input, so that its field's constraints apply to it.
//!
//! A probe leaves out the unknown members that it does not ask about. serde builds a tree of all that a flattened or
//! tagged type is given, and they could be most of the input.

use std::cell::LazyCell;

use super::document::{Address, Document, Node};
use super::findings::{Findings, NameKind, UnknownName};
use super::rewrite::{Edit, Edits, REMOVED, Style, quoted, rewritten, unedited};
use super::rules::RuleId;

/// Each probe parses the whole input, so an input with many unknown names gets only a few probes.
const MAX_FAILED_PROBES: usize = 6;

/// Parses a whole input and returns serde's errors.
pub type SerdeErrors<'a> = &'a dyn Fn(String) -> Vec<String>;

pub struct Learned {
    /// Renames the keys that are aliases.
    pub edits: Edits,
    pub variants: Vec<(RuleId, String)>,
}

/// Finds aliases among the unknown names. One that is missed, because serde stops at a required field that is still
/// under its alias, is found in a later round.
pub fn learn(input: Node, mut findings: Findings, max_depth: usize, errors: SerdeErrors) -> Learned {
    findings.unknown_keys.sort_unstable();
    let (keys, repairs) = (&findings.unknown_keys, findings.repairs.all());
    let prober = Prober { input, repairs: &repairs, keys, max_depth, errors };
    let without_unknown_members = LazyCell::new(|| prober.errors_with(None, None));
    let (mut learned, mut failed) = (Learned { edits: findings.expansions, variants: Vec::new() }, 0);
    for (position, UnknownName { kind, rule, name, address }) in (0..).zip(findings.unknown_names) {
        let node = input.sibling(address);
        match kind {
            _ if failed == MAX_FAILED_PROBES => break,
            NameKind::Variant if prober.is_variant(&name, node) => learned.variants.push((rule, name)),
            NameKind::Key if let Some(field) = prober.field(node, &without_unknown_members) => {
                let (field, uses) = (quoted(&field), keys.iter().filter(|key| key.1 == Some(position)));
                uses.for_each(|&(key, _)| learned.edits.add(key as usize, &field));
            }
            _ => failed += 1,
        }
    }
    learned
}

struct Prober<'a, 't> {
    input: Node<'a>,
    repairs: Edit<'a, 't>,
    /// [`Findings::unknown_keys`], sorted.
    keys: &'a [(u32, Option<u8>)],
    max_depth: usize,
    errors: SerdeErrors<'a>,
}

impl Prober<'_, '_> {
    /// The field that a key is an alias of. `before` holds serde's errors for the input without that member.
    fn field(&self, key: Node, before: &[String]) -> Option<String> {
        let (key, value) = key.member();
        let twice = |text: &str| {
            self.errors_with(Some(key.address), Some((value.address, &format!("{text},{}:null", key.literal()))))
        };
        let with_null = twice("null");
        let is_ignored = |error: &String| before.contains(error) || error.starts_with("unknown field");
        // A duplicate that is there already would be the answer to every probe.
        if with_null.iter().all(is_ignored) || duplicate(before).is_some() {
            return None;
        }
        // serde parses the first copy of a field before it sees the duplicate, so that copy must have the right type.
        let compact = |value: Node| rewritten(value, &unedited, Style::Plain);
        let within = || {
            let text = value.as_str()?;
            Document::parse(text.as_bytes(), self.max_depth).ok().map(|inner| compact(inner.root()))
        };
        let field = duplicate(&with_null)
            .or_else(|| ["0", r#""""#, "[]"].into_iter().find_map(|text| duplicate(&twice(text))))
            .or_else(|| duplicate(&twice(&compact(value))))
            .or_else(|| duplicate(&twice(&within()?)));
        field.filter(|field| *field != key.name())
    }

    fn is_variant(&self, word: &str, string: Node) -> bool {
        self.errors_with(None, Some((string.address, &quoted("\0")))).iter().any(|error| {
            // Use the last list, which is serde's own. An earlier one may be a fake list in the caller's text.
            let lists = error.strip_prefix("unknown variant `\0`").and_then(|rest| rest.rsplit_once(", expected "));
            lists.is_some_and(|(_, variants)| variants.contains(&format!("`{word}`")))
        })
    }

    /// Returns serde's errors for the input with one node replaced. Of the unknown members, the input has only the one
    /// whose key is `kept`.
    fn errors_with(&self, kept: Option<Address>, replaced: Option<(Address, &str)>) -> Vec<String> {
        let edit = |address| match (replaced, self.keys.binary_search_by_key(&address, |key| key.0 as usize)) {
            (Some((at, text)), _) if at == address => Some(text),
            (_, Ok(_)) if kept != Some(address) => Some(REMOVED),
            _ => (self.repairs)(address),
        };
        (self.errors)(rewritten(self.input, &edit, Style::Plain))
    }
}

fn duplicate(errors: &[String]) -> Option<String> {
    errors.iter().find_map(|error| Some(error.strip_prefix("duplicate field `")?.rsplit_once('`')?.0.into()))
}
