//! A case as the arguments of a client's method.

use serde_json::{Map, Value};

use super::api::{Answer, Api, Method};
use crate::model::{Case, Code, Expected, File, InlineFile, Kind, write_answers};

pub struct ExampleCall<'a> {
    pub method: &'a Method<'a>,
    pub input: Map<String, Value>,
    pub answers: Option<Value>,
    /// How many items of a stream to read.
    pub take: Option<usize>,
}

/// Where an example sends its call.
pub struct ExampleServer<'a> {
    pub url: &'a str,
    pub needs_token: bool,
}

impl<'a> ExampleCall<'a> {
    /// Returns `None` for a case that a typed client cannot say.
    pub fn of(api: &Api, method: &'a Method<'a>, case: &Case) -> Option<Self> {
        let input = serde_json::from_str::<Map<_, _>>(&case.input).ok()?;
        // A `Value` rounds a number that has many digits.
        let is_exact = serde_json::to_string(&input).ok()? == case.input;
        let is_known = api.parameters(method).is_none_or(|record| input.keys().all(|key| record.member(key).is_some()));
        let is_valid = !matches!(case.expected, Expected::Fails(Code::InvalidInput));
        let answers = write_answers(&case.answers).and_then(|json| json.parse().ok());
        (is_exact && is_known && is_valid).then_some(Self { method, input, answers, take: case.take })
    }

    /// A call to show in a README. A query with an input is preferred.
    pub fn simplest(api: &'a Api<'a>) -> Option<Self> {
        let is_simple = |method: &&Method| {
            let is_plain = method.answer == Answer::Value && !method.entry.shape().fields.has_uploads;
            is_plain && !method.entry.is_built_in() && api.parameters(method).is_some()
        };
        let calls = api
            .all_methods()
            .filter(is_simple)
            .filter_map(|method| Self::of(api, method, &method.entry.cases().into_iter().find(Case::succeeds)?));
        calls.min_by_key(|call| (call.method.entry.kind != Kind::Query, call.input.is_empty()))
    }

    /// The file that a value stands for, if it is within an upload field.
    pub fn file(&self, field: &str, value: &Value) -> Option<File> {
        self.method.entry.shape().fields.get(field).filter(|field| field.is_upload)?;
        serde_json::from_value(value.clone()).ok().map(|InlineFile(file)| file)
    }
}
