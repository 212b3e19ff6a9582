//! Converts a string to the type that the schema expects, if no information is lost.

use super::json::{Json, Repair};
use super::report::{Report, Unknown, UnknownName};
use super::rules::RuleId;
use super::walk::{Evaluated, Walk};
use super::{Types, problem};

/// Limits how deeply JSON can nest inside strings. Each level is walked once per union branch that reaches it.
const MAX_QUOTE_DEPTH: u8 = 2;

impl<'a> Walk<'a> {
    /// Checks one value. A string is first converted to the type that the schema expects, if that is allowed.
    pub fn read(&mut self, id: RuleId, value: &'a Json, report: &mut Report) {
        let types = self.rules[id].types;
        let text = match value {
            Json::Text(text) if !types.is_only(Types::STRING) => text,
            Json::String(text) if self.lenient && !types.is_only(Types::STRING) => text,
            _ => return self.visit(id, value, report, &mut Evaluated::default()),
        };
        self.work += text.len();
        let as_string = types.has(Types::STRING).then(|| self.trial(id, value).0);
        // If both readings are valid, a JSON string stays a string, but a flag's `7` becomes a number.
        if as_string.as_ref().is_none_or(|string| string.count > 0 || matches!(value, Json::Text(_)))
            && let Some(decoded) = self.decoded(id, text, value)
            && as_string.as_ref().is_none_or(|string| decoded.count == 0 || string.count > 0)
        {
            return report.absorb(decoded);
        }
        let as_string = as_string.unwrap_or_else(|| self.trial(id, value).0);
        report.absorb(as_string);
    }

    /// Parses a string as JSON, and checks the result.
    fn decoded(&self, id: RuleId, text: &str, string: &Json) -> Option<Report> {
        let (types, is_text) = (self.rules[id].types, matches!(string, Json::Text(_)));
        let value = match Json::parse(text.as_bytes(), self.max_depth.saturating_sub(self.steps.len())) {
            Ok(value) if types.has(value.types()) => value,
            // A single `key=value` in a query string also counts as a list with one item.
            _ if is_text && types.is_only(Types::ARRAY) && self.steps.len() < self.max_depth => {
                Json::Array(vec![string.clone()])
            }
            Ok(_) => return None,
            Err(_) if types.has(Types::STRING) => return None,
            Err(_) if text.is_empty() => Json::Null,
            // People also type `007`, `+5` and `.5`.
            Err(_) if is_text => {
                let float = || text.parse::<f64>().ok().filter(|float| float.is_finite()).map(|f| format!("{f:?}"));
                Json::Number(text.parse::<i128>().map(|integer| integer.to_string()).ok().or_else(float)?)
            }
            Err(_) => return None,
        };
        let is_too_deep = self.quote_depth >= MAX_QUOTE_DEPTH && matches!(value, Json::Object(_) | Json::Array(_));
        if !types.has(value.types()) || (!is_text && (value.as_str().is_some() || is_too_deep)) {
            return None;
        }
        let mut inner =
            Walk::new(self.rules, self.lenient, self.max_depth.saturating_sub(self.steps.len()), self.aliases);
        inner.start = problem::path(&self.start, &self.steps);
        inner.quote_depth = self.quote_depth + u8::from(!is_text);
        let mut report = Report::default();
        inner.visit(id, &value, &mut report, &mut Evaluated::default());
        if report.unknown_names.is_empty() {
            report.repairs = vec![(string.address(), Repair::Replace(value.repaired(&report.repairs)))];
        } else {
            // The search for aliases works on the tree, so the decoded value must be put into the tree first.
            report.unknown_names =
                vec![UnknownName { what: Unknown::Within(value.to_string()), value: string.address() }];
            report.repairs.clear();
        }
        Some(report)
    }

    /// Whether the value means "not set". For an omitted field, models send null and forms send the empty string.
    pub fn means_unset(&self, types: Types, value: &Json) -> bool {
        match value {
            Json::Null => self.lenient && !types.has(Types::NULL),
            Json::String(text) => self.lenient && text.is_empty() && !types.has(Types::STRING),
            Json::Text(text) => text.is_empty() && !types.has(Types::STRING),
            _ => false,
        }
    }
}
