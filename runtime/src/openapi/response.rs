//! An operation's responses: its output, and its problem documents.

use serde_json::{Value, json};
use utoipa::openapi::example::{Example, ExampleBuilder};
use utoipa::openapi::header::HeaderBuilder;
use utoipa::openapi::{Content, ContentBuilder, Ref, Response, ResponseBuilder, Responses, ResponsesBuilder};

use super::schemas::{PROBLEM, Schemas, verbatim};
use crate::binding::HttpOutput;
use crate::model::{Case, Code, Expected, prose};
use crate::registry::{Direction, Entry};
use crate::schema::{Json, Validator};

pub(super) fn all(entry: &Entry, cases: &[Case], schemas: &Schemas, needs_token: bool) -> Responses {
    let responses = ResponsesBuilder::new()
        .response(entry.status().to_string(), success(entry, cases, schemas))
        .response("default", failure("Any other failure; `code` says which."));
    let codes = entry.known_failures(cases, needs_token).into_iter();
    let described =
        codes.map(|code| (code.http_status().to_string(), failure(&format!("`{code}`: {}", code.meaning()))));
    responses.responses_from_iter(described).build()
}

fn success(entry: &Entry, cases: &[Case], schemas: &Schemas) -> Response {
    let (output, status) = (&entry.shape().output, entry.status());
    let response = ResponseBuilder::new().description("Success.");
    match entry.shape().returns.http() {
        HttpOutput::Empty if matches!(status, 204 | 205) => response,
        HttpOutput::File => {
            let name = HeaderBuilder::new().description(Some("The name to save the file under, if it has one."));
            response
                .description("The file's bytes, under its own media type.")
                .header("Content-Disposition", name.schema(Some(verbatim(json!({ "type": "string" })))).build())
                .content("*/*", Content::default())
        }
        HttpOutput::Empty | HttpOutput::Json => {
            let content = ContentBuilder::new()
                .schema(Some(schemas.publish(entry, Direction::Output, output.root.clone())))
                .examples_from_iter(whole_outputs(entry, cases));
            let summary = prose::nonempty(prose::summary(output.description(&output.root)));
            response.description(summary.unwrap_or("Success.")).content("application/json", content.build())
        }
    }
    .build()
}

/// The expected outputs that can be examples. A case may expect only part of an output, which would not match the
/// schema.
fn whole_outputs<'a>(entry: &Entry, cases: &'a [Case]) -> Vec<(&'a str, Example)> {
    let Ok(validator) = Validator::new(&entry.shape().output) else { return Vec::new() };
    let example = |case: &'a Case| {
        let Expected::Returns(output) = &case.expected else { return None };
        let fits = validator.problems(&Json::parse(output.to_string().as_bytes(), 128).ok()?).is_empty();
        fits.then(|| {
            (case.name.as_str(), ExampleBuilder::new().summary(&case.name).value(Some(output.clone())).build())
        })
    };
    cases.iter().filter_map(example).collect()
}

fn failure(description: &str) -> Response {
    let content = Content::new(Some(Ref::from_schema_name(PROBLEM)));
    ResponseBuilder::new().description(description).content("application/problem+json", content).build()
}

pub(super) fn problem() -> Value {
    json!({
        "description": "A failure, in the form of RFC 9457.",
        "type": "object",
        "properties": {
            "status": { "description": "The HTTP status.", "type": "integer" },
            "title": { "description": "The kind of failure, in words.", "type": "string" },
            "detail": { "description": "What went wrong, and what to do about it.", "type": "string" },
            "code": { "description": "The kind of failure, as every surface names it.", "type": "string", "enum": Code::ALL },
            "reason": { "description": "The app's own stable word for the failure.", "type": "string" },
            "data": { "description": "Details for programs." },
        },
        "required": ["status", "title", "detail", "code"],
    })
}
