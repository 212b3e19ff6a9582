//! Converts a value to the type that the schema expects, if no information is lost.

use std::borrow::Cow;
use std::mem;

use super::document::{Document, Node, UNTYPED};
use super::findings::Findings;
use super::rewrite::{Style, rewritten, unedited};
use super::rules::{Rule, RuleId};
use super::walk::{Evaluated, Walk};
use super::{Types, problem};

/// Limits how deeply JSON can nest inside strings. Each level is walked once per union branch that reaches it.
const MAX_QUOTINGS: u8 = 2;

impl<'a> Walk<'a> {
    /// Checks one value. It is first converted to the type that the schema expects, if that is allowed.
    pub fn read(&mut self, id: RuleId, value: Node<'a>) {
        let (types, is_decimal) = (self.rules[id].types, self.rules[id].is_decimal);
        let may_convert = (self.lenient || value.is_untyped()) && !types.is_only(Types::STRING);
        if let Some(text) = may_convert.then(|| value.as_str()).flatten() {
            self.work += text.len();
            let fits_as_string = types.has(Types::STRING) && self.fits(id, value);
            // If both readings are valid, a JSON string stays a string, but a flag's `7` becomes a number.
            if (!fits_as_string || (value.is_untyped() && !is_decimal))
                && let Some(inner) = self.converted(types, &text, value)
                && (!fits_as_string || self.walk_within(value).fits(id, inner.root()))
            {
                return self.visit_within(id, value, inner.root());
            }
        }
        match self.adapted(types, value) {
            Some(json) => self.visit_within(id, value, Document::well_formed(json).root()),
            None => self.visit(id, value, &mut Evaluated::default()),
        }
    }

    /// Models send `12345` for a string, and `"one"` for a list.
    fn adapted(&self, types: Types, value: Node) -> Option<String> {
        if !self.lenient {
            return None;
        }
        let (found, literal) = (value.types(), value.literal());
        // A string that begins like a list is a list with a mistake in it.
        let is_item = |text: Cow<str>| !text.is_empty() && !text.trim_start().starts_with(['[', '{']);
        match found {
            _ if types.has(found) || value.is_container() || found == Types::NULL => None,
            _ if types.has(Types::STRING) => Some(format!("\"{literal}\"")).filter(|_| !types.has(Types::NUMBER)),
            _ if types.is_only(Types::ARRAY) && self.quotings < MAX_QUOTINGS && value.as_str().is_none_or(is_item) => {
                Some(format!("[{literal}]"))
            }
            _ => None,
        }
    }

    /// The value of one of the `types` that a string's text stands for.
    fn converted<'t>(&self, types: Types, text: &'t str, string: Node) -> Option<Document<'t>> {
        let is_untyped = string.is_untyped();
        let inner = match Document::parse(text.as_bytes(), self.depth_left()) {
            Ok(inner) if types.has(inner.root().types()) => inner,
            // A single `key=value` in a query string also counts as a list with one item.
            _ if is_untyped && types.is_only(Types::ARRAY) && self.depth_left() > 0 => {
                Document::well_formed(format!("[{}]", string.literal()))
            }
            Ok(_) => return None,
            Err(_) if types.has(Types::STRING) => return None,
            Err(_) if text.is_empty() => Document::well_formed("null"),
            // People also type `007`, `+5` and `.5`.
            Err(_) if is_untyped => {
                let float = || text.parse::<f64>().ok().filter(|float| float.is_finite()).map(|f| format!("{f:?}"));
                Document::well_formed(text.parse::<i128>().map(|integer| integer.to_string()).ok().or_else(float)?)
            }
            Err(_) => return None,
        };
        let found = inner.root().types();
        let is_too_quoted = found == Types::STRING || (self.quotings >= MAX_QUOTINGS && inner.root().is_container());
        (types.has(found) && (is_untyped || !is_too_quoted)).then_some(inner)
    }

    fn depth_left(&self) -> usize {
        self.max_depth.saturating_sub(self.steps.len())
    }

    /// A walk for the document inside a string.
    fn walk_within(&self, string: Node) -> Self {
        Self {
            quotings: self.quotings + u8::from(!string.is_untyped()),
            gives_reasons: self.gives_reasons,
            ..Self::new(self.rules, self.lenient, self.depth_left(), self.aliases)
        }
    }

    fn visit_within(&mut self, id: RuleId, string: Node, value: Node) {
        let lend = |outer: &mut Findings| Findings { problems: mem::take(&mut outer.problems), ..Findings::default() };
        let findings = self.findings.as_mut().map(lend);
        let outer_path = &|| problem::path(&(self.outer_path)(), &self.steps);
        let mut inner = Walk { findings, outer_path, ..self.walk_within(string) };
        inner.visit(id, value, &mut Evaluated::default());
        let Walk { mut tally, findings, .. } = inner;
        tally.repairs = 1;
        self.tally += tally;
        let (Some(outer), Some(mut inner)) = (&mut self.findings, findings) else { return };
        outer.problems = inner.problems;
        if inner.unknown_names.is_empty() && inner.expansions.len() == 0 {
            outer.repairs.add(string.address, &rewritten(value, &inner.repairs.all(), Style::Plain));
        } else {
            // The search for aliases works on the outer document, so the value must become a part of it first.
            drop((inner.repairs, inner.unknown_keys));
            outer.expansions.add(string.address, &rewritten(value, &unedited, Style::Marked));
        }
    }

    /// Whether the value means "not set". For an omitted field, models send null and forms send the empty string.
    pub fn means_unset(&self, rule: &Rule, value: Node) -> bool {
        match value.literal().trim_start_matches(UNTYPED) {
            "null" => self.lenient && !rule.types.has(Types::NULL),
            r#""""# => (self.lenient || value.is_untyped()) && !rule.takes_empty_string,
            _ => false,
        }
    }
}
