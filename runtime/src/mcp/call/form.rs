//! Converts a question to an elicitation form, and the client's response to an answer.

use rmcp::model::{
    ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction, InputRequest, InputRequests, ProtocolVersion,
};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::mcp::wire::{Object, verbatim};
use crate::model::prose::cut;
use crate::model::{Answer, Error, JsonAnswer, Question};
use crate::schema::{Choice, Exact, Types};

pub fn request(question: &Question, version: &ProtocolVersion) -> Result<ElicitRequest, Error> {
    let field = if *version < ProtocolVersion::V_2025_11_25 { early_field } else { field };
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
    let form = |question| request(question, &ProtocolVersion::V_2026_07_28).map(InputRequest::Elicitation);
    questions.iter().map(|question| Ok((question.key.clone(), form(question)?))).collect()
}

pub fn answer(response: ElicitResult) -> JsonAnswer {
    answer_of(&response.action, response.content.map(verbatim::text_of).as_deref())
}

/// Reads one member of a request's `inputResponses`.
pub fn read_answer(key: &str, response: &RawValue) -> Result<JsonAnswer, Error> {
    #[derive(Deserialize)]
    struct RawResponse<'a> {
        #[serde(borrow)]
        action: &'a RawValue,
        #[serde(borrow)]
        content: Option<&'a RawValue>,
    }

    let read = || {
        let Object(RawResponse { action, content }) = serde_json::from_str(response.get())?;
        // serde's error would quote all of a long action.
        Ok(answer_of(&serde_json::from_str(&cut(action.get(), 64))?, content.map(RawValue::get)))
    };
    read().map_err(|cause: serde_json::Error| {
        Error::invalid_input(format!("`inputResponses.{}` is not the result of an elicitation: {cause}", cut(key, 64)))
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

/// Protocol 2025-06-18 has no lists, gives labels as `enumNames`, and has a default only for a boolean.
fn early_field(exact: &Exact, schema: &Value) -> Value {
    let mut field = field(exact, schema);
    let Some(keywords) = field.as_object_mut() else { return field };
    let mut notes = Vec::from_iter(keywords.get("description").and_then(Value::as_str).map(String::from));
    if keywords["type"] == "array" {
        let choices = exact.keyword(schema, "items").and_then(|items| exact.choices(items)).unwrap_or_default();
        notes.push(format!("A JSON list of some of {}.", choices.iter().map(|it| it.value.clone()).collect::<Value>()));
        keywords.retain(|keyword, _| keyword == "title" || keyword == "default");
        keywords.insert("type".into(), "string".into());
    }
    if let Some(Value::Array(titled)) = keywords.shift_remove("oneOf") {
        keywords.insert("enum".into(), titled.iter().map(|choice| choice["const"].clone()).collect());
        keywords.insert("enumNames".into(), titled.iter().map(|choice| choice["title"].clone()).collect());
    }
    if keywords["type"] != "boolean" {
        notes.extend(keywords.shift_remove("default").map(|default| format!("The default is {default}.")));
    }
    keywords.extend((!notes.is_empty()).then(|| ("description".into(), notes.join(" ").into())));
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
