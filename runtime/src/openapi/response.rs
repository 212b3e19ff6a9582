//! An operation's responses: its output, and its problem documents.

use schemars::SchemaGenerator;
use serde_json::{Value, json};
use utoipa::openapi::example::{Example, ExampleBuilder};
use utoipa::openapi::header::{Header, HeaderBuilder};
use utoipa::openapi::{Content, ContentBuilder, Ref, Response, ResponseBuilder, Responses, ResponsesBuilder};

use super::schemas::{PROBLEM, Schemas, verbatim};
use crate::binding::{HttpOutput, ItemFormat, Route};
use crate::model::{Case, Code, Expected, Job, Kind, prose};
use crate::registry::{Direction, Entry};
use crate::schema::{self, Json, Validator};

const ETAG: &str = "The version of the result, for `If-Match` and `If-None-Match`.";

pub(super) fn all(entry: &Entry, route: Route, cases: &[Case], schemas: &Schemas, needs_token: bool) -> Responses {
    let responses = ResponsesBuilder::new()
        .response(
            entry.status().to_string(),
            if entry.job.is_some() { accepted(entry, schemas) } else { success(entry, cases, schemas) },
        )
        .response("default", failure("Any other failure; `code` says which."));
    let codes = entry.known_failures(cases, needs_token).into_iter();
    let described =
        codes.map(|code| (code.http_status().to_string(), failure(&format!("`{code}`: {}", code.meaning()))));
    let is_checked = entry.kind == Kind::Query && entry.sends_etag();
    let not_modified = (is_checked && route.method == "GET").then(|| {
        let response = ResponseBuilder::new().description("The `ETag` is one of those in `If-None-Match`.");
        ("304", response.header("ETag", text_header(ETAG)).build())
    });
    let stale = (is_checked || route.headers.if_match.is_some()).then(|| {
        ("412", failure("`refused`, with the reason `precondition_failed`: the `ETag` is not the expected one."))
    });

    let ranged = takes_range(entry, route).then(|| {
        let part = download(ResponseBuilder::new()).description("The bytes that `Range` asks for.");
        let part = part.header("Content-Range", text_header("Which bytes these are, and how many the file has."));
        [("206", part.build()), ("416", failure("`invalid_input`: `Range` asks for none of the file's bytes."))]
    });
    let reused = entry.idempotency.map(|_| {
        (
            "422",
            failure("`invalid_input`, with the reason `idempotency_key_reused`: the key was used with another input."),
        )
    });
    let conditional = not_modified.into_iter().chain(stale).chain(reused).chain(ranged.into_iter().flatten());
    responses.responses_from_iter(described).responses_from_iter(conditional).build()
}

fn success(entry: &Entry, cases: &[Case], schemas: &Schemas) -> Response {
    let (output, status) = (&entry.shape().output, entry.status());
    let own = entry.response_headers;
    let headers = [own.location.map(|_| ("Location", "The URL of the result.")), own.etag.map(|_| ("ETag", ETAG))];
    let response = headers
        .into_iter()
        .flatten()
        .fold(ResponseBuilder::new().description("Success."), |response, (name, about)| {
            response.header(name, text_header(about))
        });
    match entry.shape().returns.http() {
        HttpOutput::Empty if matches!(status, 204 | 205) => response,
        HttpOutput::File => response
            .description("The file's bytes, under its own media type.")
            .header("Content-Disposition", text_header("The name to save the file under, if it has one."))
            .content("*/*", Content::default()),
        HttpOutput::Download => download(response),
        HttpOutput::Items => items(response, entry, cases, schemas),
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

/// The job's `result` has the type of the capability's output.
fn accepted(entry: &Entry, schemas: &Schemas) -> Response {
    let mut job = schema::output(SchemaGenerator::subschema_for::<Job>).standalone();
    job["properties"]["result"] = entry.shape().output.root.clone();
    ResponseBuilder::new()
        .description("The job has been stored. Read it at `Location` until its status is final.")
        .header("Location", text_header("The URL of the job."))
        .content("application/json", Content::new(Some(schemas.publish(entry, Direction::Output, job))))
        .build()
}

pub(super) fn takes_range(entry: &Entry, route: Route) -> bool {
    entry.downloads() && route.method == "GET"
}

fn download(response: ResponseBuilder) -> ResponseBuilder {
    response
        .description("The file's bytes, under its own media type.")
        .header("Content-Disposition", text_header("`attachment`, with the name to save the file under."))
        .header("Accept-Ranges", text_header("`bytes` if the download can be resumed."))
        .header("ETag", text_header("The version of the file, if it has one, for `If-Range` and `If-None-Match`."))
        .content("*/*", Content::default())
}

/// `itemSchema` is from OpenAPI 3.2. Tools for 3.1 ignore it, so `schema` has the item type too.
fn items(response: ResponseBuilder, entry: &Entry, cases: &[Case], schemas: &Schemas) -> ResponseBuilder {
    let array = &entry.shape().output.root;
    let publish = |schema: &Value| Some(schemas.publish(entry, Direction::Output, schema.clone()));
    let content = |format| match format {
        ItemFormat::Array => {
            ContentBuilder::new().schema(publish(array)).examples_from_iter(whole_outputs(entry, cases))
        }
        ItemFormat::Csv => ContentBuilder::new().schema(Some(verbatim(json!({ "type": "string" })))),
        ItemFormat::Lines | ItemFormat::Events => {
            let item = publish(&array["items"]);
            ContentBuilder::new().extensions(Some([("itemSchema", json!(item))].into_iter().collect())).schema(item)
        }
    };
    let description = "The items as they come, in the format that `Accept` chooses. Events end with an `end` event, \
     or with an `error` event that holds the problem. In the other formats, a failure after the first item breaks \
     the connection.";
    let response = response.description(description);
    ItemFormat::ALL
        .into_iter()
        .fold(response, |response, (name, format)| response.content(name, content(format).build()))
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

fn text_header(description: &str) -> Header {
    HeaderBuilder::new().description(Some(description)).schema(Some(verbatim(json!({ "type": "string" })))).build()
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
