//! Explains why a request has no answer from the app.

use http::header::LOCATION;
use reqwest::Response;

use super::events::connection_lost;
use crate::model::{Code, Error, Kind};

/// The request or its response broke off, or no connection was made.
pub fn of_transport(error: &reqwest::Error, base: &str, kind: Kind) -> Error {
    let causes = || std::iter::successors(Some(error as &dyn std::error::Error), |cause| cause.source());
    // An upload that cannot be read has its own error.
    if let Some(own) = causes().find_map(|cause| cause.downcast_ref::<Error>()) {
        return own.clone();
    }
    let cause = causes().last().map(ToString::to_string).unwrap_or_default();
    match error.is_connect() {
        true => Error::unavailable(format!("cannot connect to {base}: {cause}")).with_reason("unreachable"),
        false => connection_lost(&cause, kind),
    }
}

/// The response does not name an app, so it is from a proxy or from another program.
pub fn of_stranger(response: &Response, base: &str, app: &str, kind: Kind) -> Error {
    let status = response.status();
    let may_have_run = kind == Kind::Command && (status.is_success() || status.is_server_error());
    let caution = if may_have_run { "; it is a command, so it may have run" } else { "" };
    let location =
        response.headers().get(LOCATION).and_then(|url| url.to_str().ok()).filter(|_| status.is_redirection());
    let by_proxy = [Code::Unauthenticated, Code::Forbidden, Code::TooLarge, Code::RateLimited];
    match (location, by_proxy.into_iter().find(|code| code.http_status() == status)) {
        (Some(location), _) => Error::unavailable(format!(
            "{base} redirects to {location}, and a redirect is never followed; if the app is there, use that server's URL"
        ))
        .with_reason("redirected"),
        _ if status.is_server_error() => {
            Error::unavailable(format!("the server is down: a proxy at {base} answered {status}{caution}")).with_reason("bad_gateway")
        }
        (_, Some(code)) => Error::new(code, format!("{base} answered {status} before the request reached `{app}`")),
        _ => other_app(format!(
            "the server at {base} is not `{app}`, or is a version from before remote calls; it answered {status}{caution}"
        ))
        .with_reason(if status.is_success() { "unexpected_response" } else { "other_app" }),
    }
}

pub fn other_app(message: String) -> Error {
    Error::unavailable(message).with_reason("other_app")
}
