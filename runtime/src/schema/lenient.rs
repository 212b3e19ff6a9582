//! Reads text as the value that it stands for, where that loses nothing.

use super::json::{Json, Repair};
use super::report::{Report, Stray, Unknown};
use super::rules::RuleId;
use super::walk::{Evaluated, Walk};
use super::{Types, problem};

/// Each string of JSON within another is walked once for every branch of a union that reaches it.
const MOST_QUOTINGS: u8 = 2;

impl<'a> Walk<'a> {
    /// Checks one value, first giving a string the type that the schema says it stands for.
    pub fn read(&mut self, id: RuleId, value: &'a Json, report: &mut Report) {
        let types = self.rules[id].types;
        let text = match value {
            Json::Text(text) if !types.is_only(Types::STRING) => text,
            Json::String(text) if self.lenient && !types.is_only(Types::STRING) => text,
            _ => return self.visit(id, value, report, &mut Evaluated::default()),
        };
        self.work += text.len();
        let as_string = types.has(Types::STRING).then(|| self.trial(id, value).0);
        // Where both would fit, a JSON string is a string, and a flag's `7` is a number.
        if as_string.as_ref().is_none_or(|string| string.count > 0 || matches!(value, Json::Text(_)))
            && let Some(decoded) = self.decoded(id, text, value)
            && as_string.as_ref().is_none_or(|string| decoded.count == 0 || string.count > 0)
        {
            return report.absorb(decoded);
        }
        let as_string = as_string.unwrap_or_else(|| self.trial(id, value).0);
        report.absorb(as_string);
    }

    /// Reads a string as the JSON that it holds.
    fn decoded(&self, id: RuleId, text: &str, string: &Json) -> Option<Report> {
        let (types, is_text) = (self.rules[id].types, matches!(string, Json::Text(_)));
        let value = match Json::parse(text.as_bytes(), self.max_depth.saturating_sub(self.steps.len())) {
            Ok(value) if types.has(value.types()) => value,
            // One `key=value` of a query is also a list of one.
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
        let is_too_quoted = self.quotings >= MOST_QUOTINGS && matches!(value, Json::Object(_) | Json::Array(_));
        if !types.has(value.types()) || (!is_text && (value.as_str().is_some() || is_too_quoted)) {
            return None;
        }
        let mut inner =
            Walk::new(self.rules, self.lenient, self.max_depth.saturating_sub(self.steps.len()), self.aliases);
        inner.start = problem::path(&self.start, &self.steps);
        inner.quotings = self.quotings + u8::from(!is_text);
        let mut report = Report::default();
        inner.visit(id, &value, &mut report, &mut Evaluated::default());
        if report.strays.is_empty() {
            report.repairs = vec![(string.address(), Repair::Replace(value.repaired(&report.repairs)))];
        } else {
            // Aliases are looked for in the tree, so the decoded value has to become part of it first.
            report.strays = vec![Stray { what: Unknown::Within(value.to_string()), value: string.address() }];
            report.repairs.clear();
        }
        Some(report)
    }

    /// Models send null, and forms the empty string, for a field that they mean to leave out.
    pub fn means_unset(&self, types: Types, value: &Json) -> bool {
        match value {
            Json::Null => self.lenient && !types.has(Types::NULL),
            Json::String(text) => self.lenient && text.is_empty() && !types.has(Types::STRING),
            Json::Text(text) => text.is_empty() && !types.has(Types::STRING),
            _ => false,
        }
    }
}
