//! Finds out whether an unknown name is one of serde's aliases, which schemas omit, by tracing modified input.
//!
//! If a key appears twice, serde names the key's field. If a variant is unknown, it lists the valid ones. A key that is
//! an alias is then renamed in the input, so that its field's constraints apply to it.
//!
//! A probe leaves out the unknown members that it does not ask about. serde builds a tree of all that a flattened or
//! tagged type is given, and they could be most of the input.

use std::cell::LazyCell;

use super::document::{Address, Document, Node};
use super::findings::{Findings, NameKind, UnknownName};
use super::rewrite::{Edit, Edits, REMOVED, Style, quoted, rewritten, unedited};
use super::rules::RuleId;
use super::trace::{ReadError, ReadErrorKind, Trace};

/// Each probe parses the whole input, so an input with many unknown names gets only a few probes.
const MAX_FAILED_PROBES: usize = 6;

pub struct Learned {
    /// Renames the keys that are aliases.
    pub edits: Edits,
    pub variants: Vec<(RuleId, String)>,
}

/// Finds aliases among the unknown names. One that is missed, because serde stops at a required field that is still
/// under its alias, is found in a later round.
pub fn learn(input: Node, mut findings: Findings, max_depth: usize, trace: &dyn Fn(String) -> Trace) -> Learned {
    findings.unknown_keys.sort_unstable();
    let (keys, repairs) = (&findings.unknown_keys, findings.repairs.all());
    let prober = Prober { input, repairs: &repairs, keys, max_depth, trace };
    let without_unknown_members = LazyCell::new(|| prober.trace_with(None, None));
    let (mut learned, mut failed) = (Learned { edits: findings.expansions, variants: Vec::new() }, 0);
    for (position, UnknownName { kind, rule, name, address }) in (0..).zip(findings.unknown_names) {
        let node = input.sibling(address);
        match kind {
            _ if failed == MAX_FAILED_PROBES => break,
            NameKind::Variant if prober.is_variant(&name, node) => learned.variants.push((rule, name)),
            NameKind::Key if let Some(field) = prober.field(node, &without_unknown_members) => {
                let (field, uses) = (quoted(field), keys.iter().filter(|key| key.1 == Some(position)));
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
    trace: &'a dyn Fn(String) -> Trace,
}

impl Prober<'_, '_> {
    /// The field that a key is an alias of. `before` is the trace of the input without that member.
    fn field(&self, key: Node, before: &Trace) -> Option<&'static str> {
        let (key, value) = key.member();
        let twice = |text: &str| {
            self.trace_with(Some(key.address), Some((value.address, &format!("{text},{}:null", key.literal()))))
        };
        let with_null = twice("null");
        let is_old = |error: &ReadError| {
            error.kind() == ReadErrorKind::UnknownField
                || before.errors.iter().any(|old| old.message() == error.message())
        };
        let [wrong_before, wrong_now] = [before, &with_null].map(|trace| trace.count(ReadErrorKind::WrongType));
        let is_ignored =
            with_null.errors.iter().all(is_old) && wrong_before == wrong_now && duplicate(&with_null).is_none();
        // A duplicate that is there already would be the answer to every probe.
        if is_ignored || duplicate(before).is_some() {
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
        const NO_VARIANT: &str = "\0\0";
        self.trace_with(None, Some((string.address, &quoted(NO_VARIANT))))
            .unknown_variant
            .is_some_and(|(unknown, variants)| unknown == NO_VARIANT && variants.contains(&word))
    }

    /// Traces the input with one node replaced. Of the unknown members, the input has only the one
    /// whose key is `kept`.
    fn trace_with(&self, kept: Option<Address>, replaced: Option<(Address, &str)>) -> Trace {
        let edit = |address| match (replaced, self.keys.binary_search_by_key(&address, |key| key.0 as usize)) {
            (Some((at, text)), _) if at == address => Some(text),
            (_, Ok(_)) if kept != Some(address) => Some(REMOVED),
            _ => (self.repairs)(address),
        };
        (self.trace)(rewritten(self.input, &edit, Style::Plain))
    }
}

fn duplicate(trace: &Trace) -> Option<&'static str> {
    trace.kinds().find_map(|kind| if let ReadErrorKind::Duplicate(field) = kind { Some(field) } else { None })
}
