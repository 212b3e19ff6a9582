//! The OpenAPI 3.1 document of an app's routes.
//!
//! utoipa builds the document, but the schemas come from schemars. utoipa supports only part of JSON Schema, so the
//! `schemas` module passes them through unchanged.

mod request;
mod response;
mod schemas;
mod upload;

use std::collections::BTreeSet;

use serde_json::{Value, json};
use utoipa::openapi::path::{Operation, OperationBuilder};
use utoipa::openapi::security::{HttpAuthScheme, HttpBuilder, SecurityRequirement, SecurityScheme};
use utoipa::openapi::tag::TagBuilder;
use utoipa::openapi::{ComponentsBuilder, Deprecated, HttpMethod, InfoBuilder, OpenApiBuilder, Paths, Server};

use self::request::OperationRequest;
use self::schemas::Schemas;
use crate::binding::Route;
use crate::model::Stability;
use crate::model::prose::nonempty;
use crate::registry::{Entry, Registry};

const BEARER: &str = "bearer";

/// The document. `secured` says whether authentication is on, and `prefix` where the app is mounted.
pub(crate) fn document(registry: &Registry, secured: bool, prefix: &str) -> Value {
    let routed: Vec<_> = registry.entries().iter().filter_map(|entry| Some((&**entry, entry.route?))).collect();
    let schemas = Schemas::of(routed.iter().map(|(entry, _)| *entry));
    let mut paths = Paths::new();
    for &(entry, route) in &routed {
        let aliases = entry
            .aliases
            .routes
            .iter()
            .zip(1..)
            .map(|(&old, number)| (old, deprecated(operation(entry, old, &schemas, secured), route, number)));
        for (route, operation) in [(route, operation(entry, route, &schemas, secured))].into_iter().chain(aliases) {
            paths.add_path_operation(route.path.replace("{*", "{"), vec![method(route)], operation);
        }
    }
    let mut components = ComponentsBuilder::new().schema(schemas::PROBLEM, schemas::verbatim(response::problem()));
    if secured {
        let description = "A bearer token. Each operation lists the scopes that it needs, all of them.";
        let bearer = HttpBuilder::new().scheme(HttpAuthScheme::Bearer).description(Some(description));
        components = components.security_scheme(BEARER, SecurityScheme::Http(bearer.build()));
    }
    let modules: BTreeSet<_> = routed.iter().map(|(entry, _)| entry.module).filter(|name| !name.is_empty()).collect();
    let tag = |module| TagBuilder::new().name(module).description(nonempty(&registry.module_docs(module))).build();
    let about = &registry.info;
    let document = OpenApiBuilder::new()
        .info(InfoBuilder::new().title(&about.name).version(&about.version).description(nonempty(&about.description)))
        .servers(nonempty(prefix).map(|prefix| [Server::new(prefix)]))
        .paths(paths)
        .tags((!modules.is_empty()).then(|| modules.into_iter().map(tag)))
        .components(Some(components.build()));
    schemas.complete(json!(document.build()))
}

fn operation(entry: &Entry, route: Route, schemas: &Schemas, secured: bool) -> Operation {
    let cases = entry.cases();
    let request = OperationRequest::new(entry, route, &cases, schemas);
    let needs_token = secured && !entry.public;
    // The module comes first: OpenAPI tools group operations by the first tag, and name client classes after it.
    let tags = [entry.module].into_iter().chain(entry.tags().filter(|tag| *tag != entry.module));
    let tags: Vec<_> = tags.filter(|tag| !tag.is_empty()).collect();
    let parameters = request.parameters();
    let description = [entry.description(), request.caveat()].join("\n\n");
    let security = match needs_token {
        true => SecurityRequirement::new(BEARER, entry.scopes()),
        false => SecurityRequirement::default(),
    };
    OperationBuilder::new()
        .operation_id(Some(entry.id()))
        .summary(nonempty(entry.summary()))
        .description(nonempty(description.trim()))
        .tags((!tags.is_empty()).then_some(tags))
        .deprecated((entry.stability == Stability::Deprecated).then_some(Deprecated::True))
        .parameters((!parameters.is_empty()).then_some(parameters))
        .request_body(request.body())
        .responses(response::all(entry, route, &cases, schemas, needs_token))
        .securities(secured.then_some([security]))
        .build()
}

/// Makes an operation that of an alias. Operation ids must be unique, so it gets a number.
fn deprecated(mut operation: Operation, present: Route, number: usize) -> Operation {
    operation.operation_id = operation.operation_id.map(|id| format!("{id}.alias{number}"));
    operation.description = Some(format!("An earlier route of `{present}`. Use that one instead."));
    operation.deprecated = Some(Deprecated::True);
    operation
}

fn method(route: Route) -> HttpMethod {
    match route.method {
        "GET" => HttpMethod::Get,
        "PUT" => HttpMethod::Put,
        "PATCH" => HttpMethod::Patch,
        "DELETE" => HttpMethod::Delete,
        _ => HttpMethod::Post,
    }
}
