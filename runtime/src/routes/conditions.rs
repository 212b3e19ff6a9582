//! Conditional requests, as RFC 9110 defines them in section 13.

use std::collections::BTreeSet;

use axum::body::Body;
use axum::response::Response;
use http::header::{
    CONTENT_TYPE, ETAG, IF_MATCH, IF_MODIFIED_SINCE, IF_NONE_MATCH, IF_RANGE, IF_UNMODIFIED_SINCE, LAST_MODIFIED,
};
use http::request::Parts;
use http::{HeaderMap, StatusCode};

use crate::binding::{Route, Tags, tagged_text};
use crate::model::{Code, Error, Kind};
use crate::registry::Entry;

/// Each tag of `If-Match` can cost a call.
const MAX_TAGS: usize = 16;

/// The values that `If-Match` offers for the field of `if_match`. It is empty if the request sets no condition.
pub fn versions_to_try(entry: &Entry, route: &Route, headers: &HeaderMap) -> Result<Vec<String>, Error> {
    // A command cannot be undone, so a condition that nothing would check must not look as if it had held.
    let uses_tags = entry.sends_etag() || route.headers.if_match.is_some() || entry.shape().fields.has_uploads;
    let is_unchecked =
        |name: &_| uses_tags && entry.kind == Kind::Command && headers.contains_key(name) && !route.headers.binds(name);
    if let Some(name) = [IF_MATCH, IF_NONE_MATCH].into_iter().find(is_unchecked) {
        return Err(Error::invalid_input(format!("this route cannot check `{name}`; leave the header out")));
    }

    let (Some(field), Some(tags)) = (route.headers.if_match, Tags::of(headers, &IF_MATCH)) else {
        return Ok(Vec::new());
    };
    let can_be_version = |text: &str| entry.shape().fields.get(field).is_some_and(|field| field.is_written_as(text));
    match tags {
        Tags::Any => Ok(Vec::new()),
        Tags::Malformed => {
            Err(Error::invalid_input(r#"`If-Match` takes an `ETag` with its quotes, as in `If-Match: "3"`"#))
        }
        Tags::List(tags) if tags.len() > MAX_TAGS => {
            Err(Error::invalid_input(format!("`If-Match` may list at most {MAX_TAGS} tags")))
        }
        Tags::List(tags) => {
            let versions = tags.into_iter().filter_map(tagged_text).filter(|text| can_be_version(text));
            let versions = Vec::from_iter(versions.collect::<BTreeSet<_>>());
            if versions.is_empty() { Err(no_match()) } else { Ok(versions) }
        }
    }
}

/// Turns the decoder's refusal of a tag into a 412. A value that the field cannot hold is not the current one.
pub fn blame_tag(error: Error, route: &Route) -> Error {
    let problems =
        error.data().filter(|_| error.code() == Code::InvalidInput).and_then(|data| data["problems"].as_array());
    let is_about_the_tag = |problem: &serde_json::Value| problem["path"].as_str() == route.headers.if_match;
    if problems.is_some_and(|all| !all.is_empty() && all.iter().all(is_about_the_tag)) { no_match() } else { error }
}

/// Checks the conditions of a query against the `ETag` and the `Last-Modified` of its response.
pub fn check_after(entry: &Entry, route: &Route, request: &Parts, response: Response) -> Result<Response, Error> {
    if entry.kind == Kind::Command || !entry.sends_etag() {
        return Ok(response);
    }
    let tags = |name| Tags::of(&request.headers, &name).filter(|_| !route.headers.binds(&name));
    let current = response.headers().get(ETAG).and_then(|tag| tag.to_str().ok()).unwrap_or_default();

    let is_unchanged_since = |name| {
        let dates = [request.headers.get(name), response.headers().get(LAST_MODIFIED).filter(|_| entry.downloads())];
        let [asked, current] = dates.map(|date| httpdate::parse_http_date(date?.to_str().ok()?).ok());
        Some(current? <= asked?)
    };
    match tags(IF_MATCH) {
        Some(tags) if !tags.match_strongly(current) => return Err(no_match()),
        None if is_unchanged_since(IF_UNMODIFIED_SINCE) == Some(false) => {
            return Err(Error::precondition_failed("the file has changed after `If-Unmodified-Since`"));
        }
        _ => {}
    }
    let by_date = || request.method.is_safe() && is_unchanged_since(IF_MODIFIED_SINCE) == Some(true);
    match tags(IF_NONE_MATCH).map_or_else(by_date, |tags| tags.match_weakly(current)) {
        true if request.method.is_safe() => Ok(not_modified(response)),
        true => Err(Error::precondition_failed("`If-None-Match` lists the current `ETag`")),
        false => Ok(response),
    }
}

/// Whether `If-Range` is absent, or names the version that `response` describes.
pub fn range_applies(request: &HeaderMap, response: &HeaderMap) -> bool {
    let Some(version) = request.get(IF_RANGE) else { return true };
    !version.as_bytes().starts_with(b"W/")
        && [ETAG, LAST_MODIFIED].iter().any(|name| response.get(name) == Some(version))
}

/// Turns a response into a 304, which keeps the headers that a cache needs.
pub fn not_modified(response: Response) -> Response {
    let mut response = response.map(|_| Body::empty());
    *response.status_mut() = StatusCode::NOT_MODIFIED;
    response.headers_mut().remove(CONTENT_TYPE);
    response
}

fn no_match() -> Error {
    Error::precondition_failed("`If-Match` does not list the current `ETag`; a weak tag never matches")
}
