//! Identifies the caller of a request, and builds the challenge for a rejected request, as RFC 6750 and MCP specify.

use std::collections::BTreeSet;
use std::sync::Arc;

use http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use http::{HeaderMap, HeaderName, HeaderValue, Uri};
use serde_json::{Value, json};

use super::errors::invalid_token;
use super::tokens::Tokens;
use crate::dispatch::{Dispatcher, Hooks};
use crate::model::running::caught;
use crate::model::{Caller, Code, Error, Settings};
use crate::registry::Registry;

const WELL_KNOWN: &str = "/.well-known/oauth-protected-resource";

pub struct Auth {
    tokens: Option<Tokens>,
    #[cfg(feature = "jwt")]
    jwt: Option<super::jwt::Jwt>,
    hooks: Arc<Hooks>,
    issuer: Option<Issuer>,
}

/// The authorization server's URL, and this server's URL as a protected resource.
struct Issuer {
    url: String,
    audience: String,
    /// The audience's origin and path. RFC 9728 puts the well-known segment between them to form the metadata URL.
    origin: String,
    path: String,
}

impl Auth {
    /// Returns `None` if no authentication method is configured.
    pub fn new(dispatcher: &Dispatcher) -> Result<Option<Self>, Error> {
        let (settings, hooks) = (&dispatcher.settings, dispatcher.hooks.clone());
        let auth = Self {
            tokens: Tokens::load(settings)?,
            #[cfg(feature = "jwt")]
            jwt: super::jwt::Jwt::new(settings)?,
            issuer: Issuer::new(settings)?,
            hooks,
        };
        let is_on = auth.tokens.is_some() || auth.hooks.authenticator.is_some();
        #[cfg(feature = "jwt")]
        let is_on = is_on || auth.jwt.is_some();
        if auth.issuer.is_some() && !is_on {
            return Err(Error::invalid_input(
                "nothing checks the tokens of `--issuer`; add `--jwks`, which needs the feature `jwt`",
            ));
        }
        Ok(is_on.then_some(auth))
    }

    pub async fn identify(&self, headers: &mut HeaderMap) -> Result<Caller, Error> {
        headers.get_mut(AUTHORIZATION).into_iter().for_each(|credentials| credentials.set_sensitive(true));
        let token = bearer(headers)?;
        if let Some(caller) = token.zip(self.tokens.as_ref()).and_then(|(token, tokens)| tokens.owner(token)) {
            return Ok(caller);
        }
        let refusal = token.map(|_| invalid_token("the bearer token is not known here"));
        #[cfg(feature = "jwt")]
        let refusal = match token.zip(self.jwt.as_ref()) {
            Some((token, jwt)) => match jwt.verify(token).await {
                Ok(caller) => return Ok(caller),
                Err(refusal) => Some(refusal),
            },
            None => refusal,
        };
        if let Some(authenticate) = &self.hooks.authenticator
            && let Some(caller) = caught(async { authenticate(headers.clone()).await }).await?
        {
            return Ok(caller);
        }
        refusal.map_or(Ok(Caller::ANONYMOUS), Err)
    }

    /// Returns the RFC 9728 metadata document, once for each path where a client looks for it.
    pub fn metadata(&self, registry: &Registry) -> Vec<(String, String)> {
        let Some(issuer) = &self.issuer else { return Vec::new() };
        let scopes: BTreeSet<_> = registry.entries().iter().flat_map(|entry| entry.scopes()).collect();
        let document = json!({
            "resource": issuer.audience,
            "resource_name": registry.info.name,
            "authorization_servers": [issuer.url],
            "scopes_supported": scopes,
            "bearer_methods_supported": ["header"],
        });
        ["", "/mcp", &issuer.path].map(|path| (format!("{WELL_KNOWN}{path}"), document.to_string())).into()
    }
}

impl Issuer {
    fn new(settings: &Settings) -> Result<Option<Self>, Error> {
        let (url, audience) = match (&settings.issuer, &settings.audience) {
            (None, None) => return Ok(None),
            (Some(url), Some(audience)) => (url.clone(), audience.clone()),
            _ => return Err(Error::invalid_input("`--issuer` and `--audience` go together; give both")),
        };
        let uri = audience.parse::<Uri>().ok().filter(|uri| !uri.path().contains(['{', '}', '*', ':', '"']));
        let parts = uri.and_then(|uri| {
            Some((format!("{}://{}", uri.scheme()?, uri.authority()?), uri.path().trim_end_matches('/').into()))
        });
        let expected = || {
            Error::invalid_input(format!(
                "`--audience` is this server's URL, such as `https://plans.example/mcp`, not `{audience}`"
            ))
        };
        let (origin, path) = parts.ok_or_else(expected)?;
        Ok(Some(Self { url, audience, origin, path }))
    }
}

fn bearer(headers: &HeaderMap) -> Result<Option<&str>, Error> {
    let malformed =
        || Error::invalid_input("send one header `Authorization: Bearer TOKEN`").with_reason("invalid_request");
    let mut all = headers.get_all(AUTHORIZATION).iter();
    let Some(credentials) = all.next() else { return Ok(None) };
    let mut words =
        credentials.to_str().ok().filter(|_| all.next().is_none()).ok_or_else(malformed)?.split_whitespace();
    match (words.next(), words.next(), words.next()) {
        (Some(scheme), ..) if !scheme.eq_ignore_ascii_case("bearer") => Ok(None),
        (_, Some(token), None) => Ok(Some(token)),
        _ => Err(malformed()),
    }
}

/// Returns the `WWW-Authenticate` header for an error, if the error needs one.
pub fn challenge(auth: Option<&Auth>, error: &Error) -> Option<(HeaderName, HeaderValue)> {
    let error_code = match (error.code(), error.reason()) {
        (Code::Unauthenticated, Some(error_code @ "invalid_token"))
        | (Code::Forbidden, Some(error_code @ "insufficient_scope"))
        | (Code::InvalidInput, Some(error_code @ "invalid_request")) => Some(error_code.to_owned()),
        (Code::Unauthenticated, _) => None,
        _ => return None,
    };
    let scopes = error.data().and_then(|data| data["scopes"].as_array()).filter(|scopes| !scopes.is_empty());
    let scope = scopes.map(|scopes| scopes.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" "));
    let issuer = auth.and_then(|auth| auth.issuer.as_ref());
    let metadata = issuer.map(|issuer| format!("{}{WELL_KNOWN}{}", issuer.origin, issuer.path));
    let parameters =
        [("realm", Some("api".into())), ("error", error_code), ("scope", scope), ("resource_metadata", metadata)];
    let parameters: Vec<_> =
        parameters.into_iter().filter_map(|(name, value)| Some(format!("{name}={:?}", value?))).collect();
    Some((WWW_AUTHENTICATE, format!("Bearer {}", parameters.join(", ")).try_into().ok()?))
}
