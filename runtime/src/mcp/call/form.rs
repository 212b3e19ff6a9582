//! Converts a question to an elicitation form, and the client's response to an answer.

use rmcp::model::{ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction, InputRequest, InputRequests};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::mcp::wire::{Object, verbatim};
use crate::model::prose::cut;
use crate::model::{Answer, Answers, Error, JsonAnswer, Question, read_answers};
use crate::schema::{Choice, Exact, Types};

pub fn request(question: &Question) -> Result<ElicitRequest, Error> {
    let exact = Exact::from_standalone(question.schema.clone());
    let properties = exact.properties(&exact.root);
    let schema = json!({
        "type": "object",
        "properties": properties.iter().map(|property| (property.name, field(&exact, &property.schema))).collect::<Value>(),
        "required": properties.iter().filter(|property| property.required).map(|property| property.name).collect::<Value>(),
    });
    Ok(ElicitRequest::new(ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: question.message.clone(),
        requested_schema: serde_json::from_value(schema)?,
    }))
}

/// The forms for several questions, by their keys.
pub fn requests(questions: &[Question]) -> Result<InputRequests, Error> {
    questions.iter().map(|question| Ok((question.key.clone(), InputRequest::Elicitation(request(question)?)))).collect()
}

pub fn answer(response: ElicitResult) -> JsonAnswer {
    answer_of(&response.action, response.content.map(verbatim::text_of).as_deref())
}

/// Reads the `inputResponses` of a request. One whose key is not wanted may be anything.
pub fn answers(responses: &[u8], is_wanted: impl Fn(&str) -> bool) -> Result<Answers, Error> {
    #[derive(Deserialize)]
    struct RawResponse<'a> {
        #[serde(borrow)]
        action: &'a RawValue,
        #[serde(borrow)]
        content: Option<&'a RawValue>,
    }

    read_answers(responses, "`inputResponses`", |key, response| {
        if !is_wanted(key) {
            return Ok(None);
        }
        let read = || {
            let Object(RawResponse { action, content }) = serde_json::from_str(response.get())?;
            // serde's error would quote all of a long action.
            Ok(answer_of(&serde_json::from_str(&cut(action.get(), 64))?, content.map(RawValue::get)))
        };
        read().map(Some).map_err(|cause: serde_json::Error| {
            let key = cut(key, 64);
            Error::invalid_input(format!("`inputResponses.{key}` is not the result of an elicitation: {cause}"))
        })
    })
}

fn answer_of(action: &ElicitationAction, content: Option<&str>) -> JsonAnswer {
    match action {
        ElicitationAction::Accept => Answer::Accepted(content.unwrap_or("{}").into()),
        ElicitationAction::Decline => Answer::Declined,
        _ => Answer::Dismissed,
    }
}

/// A form supports strings, numbers, booleans and choices of strings. The user enters any other type as JSON text,
/// which the decoder parses. Constraints that a form cannot express, such as a pattern, are checked when the answer
/// arrives.
fn field(exact: &Exact, schema: &Value) -> Value {
    let strings = |schema| exact.choices(schema).filter(|all| all.iter().all(|choice| choice.value.is_string()));
    let items = exact.keyword(schema, "items").and_then(strings);
    let (mut field, keywords): (Value, &[&str]) =
        match (exact.types(schema).without(Types::NULL), strings(schema), items) {
            (_, Some(choices), _) => (select(&choices, "oneOf"), &["default", "enumNames"]),
            (Types::ARRAY, _, Some(choices)) => {
                (json!({ "type": "array", "items": select(&choices, "anyOf") }), &["default", "minItems", "maxItems"])
            }
            (Types::STRING, ..) => (json!({ "type": "string" }), &["default", "minLength", "maxLength", "format"]),
            (Types::INTEGER, ..) => (json!({ "type": "integer" }), &["default", "minimum", "maximum"]),
            (Types::NUMBER, ..) => (json!({ "type": "number" }), &["default", "minimum", "maximum"]),
            (Types::BOOLEAN, ..) => (json!({ "type": "boolean" }), &["default"]),
            _ => (json!({ "type": "string" }), &[]),
        };
    for &keyword in ["title", "description"].iter().chain(keywords) {
        let fits = |value: &&Value| match keyword {
            "format" => ["email", "uri", "date", "date-time"].iter().any(|format| value == format),
            _ if field["type"] == "integer" && value.is_number() => value.is_i64(),
            _ => !value.is_null(),
        };
        if let Some(value) = exact.keyword(schema, keyword).filter(fits) {
            field[keyword] = value.clone();
        }
    }
    field
}

/// A variant's doc comment is the label of its choice.
fn select(choices: &[Choice], union: &str) -> Value {
    if choices.iter().all(|choice| choice.description.is_none()) {
        return json!({ "type": "string", "enum": choices.iter().map(|choice| choice.value).collect::<Vec<_>>() });
    }
    let label =
        |choice: &Choice| choice.description.map_or(choice.value.clone(), |docs| docs.trim_end_matches('.').into());
    let titled = choices.iter().map(|choice| json!({ "const": choice.value, "title": label(choice) }));
    json!({ "type": "string", union: titled.collect::<Value>() })
}
