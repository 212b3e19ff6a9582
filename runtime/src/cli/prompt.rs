//! Asks a handler's question on the terminal, one field at a time.

use std::io::{self, BufRead, Write};

use serde_json::{Map, Value};

use crate::binding::{Field, Fields, Form, spelt};
use crate::model::{Answer, Question, prose};
use crate::schema::{Exact, Json, Types, Validator};
use crate::text::{BOLD, Screen, safe, safe_line};

pub struct Prompt<R, W> {
    pub keyboard: R,
    pub display: W,
    pub screen: Screen,
}

impl<R: BufRead, W: Write> Prompt<R, W> {
    /// Asks the question. End of input (Ctrl-D) declines it.
    pub fn ask(&mut self, question: &Question) -> io::Result<Answer<Value>> {
        let schema = Exact::from_standalone(question.schema.clone());
        let fields = Fields::of(&schema);
        writeln!(self.display, "{} (Ctrl-D declines)", self.screen.paint(BOLD, safe(&question.message)))?;
        if fields.iter().len() == 0 {
            let agreed =
                self.until("Go on? [y/n]", |typed| yes_or_no(typed).ok_or_else(|| "expected y or n".into()))?;
            return Ok(if agreed == Some(true) { Answer::Accepted(Map::new().into()) } else { Answer::Declined });
        }
        let mut answer = Map::new();
        for field in fields.iter() {
            match self.until(&label(field, &schema), |typed| read(typed, field, &schema))? {
                Some(value) => answer.extend(value.map(|value| (field.name.clone(), value))),
                None => return Ok(Answer::Declined),
            }
        }
        Ok(Answer::Accepted(answer.into()))
    }

    fn until<T>(&mut self, label: &str, read: impl Fn(&str) -> Result<T, String>) -> io::Result<Option<T>> {
        loop {
            write!(self.display, "  {}: ", safe_line(label))?;
            self.display.flush()?;
            let mut line = String::new();
            if self.keyboard.read_line(&mut line)? == 0 {
                return writeln!(self.display).map(|()| None);
            }
            match read(line.trim()) {
                Ok(value) => return Ok(Some(value)),
                Err(problem) => writeln!(self.display, "  {}", safe_line(&problem))?,
            }
        }
    }
}

fn label(field: &Field, schema: &Exact) -> String {
    let choices = schema
        .choices(field.value_schema(schema))
        .map(|all| all.iter().map(|one| spelt(one.value)).collect::<Vec<_>>());
    let offer = if field.form == Form::Switch { Some("y/n".into()) } else { choices.map(|words| words.join("/")) };
    let unset = match field.schema.get("default").filter(|default| !default.is_null()) {
        Some(default) => Some(format!("default: {}", spelt(default))),
        None => (!field.required).then(|| "optional".into()),
    };
    let commas = (field.form == Form::List).then(|| "with commas between".into());
    let about = Some(prose::label(&field.description)).filter(|about| !about.is_empty());
    let notes = [offer, commas, unset].into_iter().flatten();
    notes.fold(about.unwrap_or(&field.name).to_owned(), |label, note| format!("{label} [{note}]"))
}

/// Parses and validates a typed line. Returns `None` if an optional field was left empty.
fn read(typed: &str, field: &Field, schema: &Exact) -> Result<Option<Value>, String> {
    let one_schema = field.value_schema(schema);
    let is_text = schema.types(one_schema).is_only(Types::STRING) || schema.is_decimal(one_schema);
    let one = |text: &str| match serde_json::from_str::<Value>(text) {
        // A `Value` would round an integer past 64 bits.
        Ok(value) if !is_text && Json::parse(text.as_bytes(), 128).is_ok_and(|exact| exact.equals(&value)) => value,
        _ => text.into(),
    };
    let value = match field.form {
        _ if typed.is_empty() && !field.required => return Ok(None),
        Form::List => typed.split(',').map(str::trim).filter(|item| !item.is_empty()).map(one).collect(),
        _ if typed.is_empty() => return Err("an answer is needed".into()),
        Form::Switch => yes_or_no(typed).ok_or("expected y or n")?.into(),
        Form::Scalar | Form::Json => one(typed),
    };
    let validator = Validator::new(&Exact { root: field.schema.clone(), ..schema.clone() })?;
    let tree = Json::parse(value.to_string().as_bytes(), 128).map_err(|error| error.to_string())?;
    validator.problems(&tree).first().map_or(Ok(Some(value)), |problem| Err(problem.to_string()))
}

fn yes_or_no(typed: &str) -> Option<bool> {
    match typed.to_lowercase().as_str() {
        "y" | "yes" | "true" => Some(true),
        "n" | "no" | "false" => Some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn ask(schema: Value, typed: &str) -> (Answer<Value>, String) {
        let mut prompt = Prompt { keyboard: typed.as_bytes(), display: Vec::new(), screen: Screen::default() };
        let answer = prompt.ask(&Question { key: "k".into(), message: "Book it?".into(), schema }).unwrap();
        (answer, String::from_utf8(prompt.display).unwrap())
    }

    fn booking() -> Value {
        json!({ "type": "object", "required": ["sure", "seats", "code"], "properties": {
            "sure": { "type": "boolean", "description": "Whether to go ahead." },
            "seats": { "type": "integer", "maximum": 4 },
            "code": { "type": "string" },
            "class": { "enum": ["first", "second"], "default": "second" },
        }})
    }

    #[test]
    fn a_field_is_asked_again_until_it_fits() {
        let (answer, shown) = ask(booking(), "maybe\nY\n\n9\n2\n007\n\n");
        assert_eq!(answer, Answer::Accepted(json!({ "sure": true, "seats": 2, "code": "007" })));
        for text in [
            "Whether to go ahead [y/n]",
            "expected y or n",
            "an answer is needed",
            "got 9",
            "[first/second] [default: second]",
        ] {
            assert!(shown.contains(text), "{text} is not in {shown}");
        }
    }

    #[test]
    fn the_end_of_input_declines() {
        assert_eq!(ask(booking(), "y\n").0, Answer::Declined);
    }

    #[test]
    fn a_question_without_fields_is_a_yes_or_a_no() {
        assert_eq!(ask(json!({ "type": "object" }), "y\n").0, Answer::Accepted(json!({})));
        assert_eq!(ask(json!({ "type": "object" }), "n\n").0, Answer::Declined);
    }
}
