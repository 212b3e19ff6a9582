//! Checks JWTs against the keys of their issuer.

use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant};

use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::jwk::{Jwk, PublicKeyUse};
use jsonwebtoken::{Algorithm, AlgorithmFamily, DecodingKey, Header, Validation};
use serde::Deserialize;
use serde_json::{Map, Value};
use tokio::sync::Mutex;
use ureq::tls::TlsConfig;

use super::errors::invalid_token;
use crate::model::{Caller, Error, Settings};
use crate::server::host_origin::is_loopback;

/// After this time, the keys are fetched again. The old keys stay in use during the fetch.
const KEY_REFRESH_AGE: Duration = Duration::from_mins(10);
/// After this time, the keys are no longer used, even if no fetch succeeds. This limits how long a revoked key works.
const KEY_MAX_AGE: Duration = Duration::from_hours(1);
const FETCH_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_JWKS_BYTES: u64 = 1 << 20;
/// Allows for clock skew between the issuer and this server.
const LEEWAY_SECONDS: u64 = 30;

pub struct Jwt {
    algorithms: Vec<Algorithm>,
    validation: Validation,
    keys: Arc<KeyStore>,
}

struct KeyStore {
    source: String,
    refetch: Duration,
    known: RwLock<Option<Arc<KeySet>>>,
    /// This lock is held during a fetch, so that concurrent callers cause only one fetch.
    last_attempt: Mutex<Option<Instant>>,
}

struct KeySet {
    keys: Vec<(Option<String>, DecodingKey)>,
    fetched: Instant,
}

impl Jwt {
    /// Returns `None` without `--jwks`. Keys from a URL are fetched on first use, so the server can start while the
    /// issuer is down.
    pub fn new(settings: &Settings) -> Result<Option<Self>, Error> {
        let Some(source) = settings.jwks.clone() else { return Ok(None) };
        let (Some(issuer), Some(audience)) = (&settings.issuer, &settings.audience) else {
            return Err(Error::invalid_input(
                "`--jwks` needs `--issuer` and `--audience`, or another service's tokens would pass",
            ));
        };
        let is_local = || source.parse::<http::Uri>().is_ok_and(|uri| uri.host().is_some_and(is_loopback));
        if source.starts_with("http://") && !is_local() {
            return Err(Error::invalid_input(
                "`--jwks` must be an https URL or a file, or the keys could be swapped on the way",
            ));
        }
        if !source.contains("://") {
            fetch(&source).map_err(|cause| Error::invalid_input(format!("cannot read `--jwks {source}`: {cause}")))?;
        }
        let algorithm = |name: &String| {
            let known = name.parse().ok().filter(|algorithm: &Algorithm| algorithm.family() != AlgorithmFamily::Hmac);
            known.ok_or_else(|| {
                Error::invalid_input(format!(
                    "`--jwt-algorithm {name}` is not a public-key algorithm such as RS256, ES256 or EdDSA"
                ))
            })
        };
        let mut validation = Validation { validate_nbf: true, leeway: LEEWAY_SECONDS, ..Validation::default() };
        validation.set_issuer(&[issuer]);
        validation.set_audience(&[audience]);
        validation.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
        let keys = KeyStore {
            source,
            refetch: settings.jwks_refetch,
            known: RwLock::default(),
            last_attempt: Mutex::default(),
        };
        let algorithms = settings.jwt_algorithm.iter().map(algorithm).collect::<Result<_, _>>()?;
        Ok(Some(Self { algorithms, validation, keys: Arc::new(keys) }))
    }

    pub async fn verify(&self, token: &str) -> Result<Caller, Error> {
        let header =
            jsonwebtoken::decode_header(token).map_err(|_| invalid_token("the bearer token is not a signed JWT"))?;
        if !self.algorithms.contains(&header.alg) {
            return Err(invalid_token(format!(
                "the JWT is signed with {:?}, which `--jwt-algorithm` does not allow",
                header.alg
            )));
        }
        let validation = Validation { algorithms: vec![header.alg], ..self.validation.clone() };
        let mut problem = "the JWT is not signed by a key of the issuer".to_owned();
        for key in self.keys.keys_for(&header).await?.matching(&header) {
            problem =
                match jsonwebtoken::decode(token, key, &validation).map_err(jsonwebtoken::errors::Error::into_kind) {
                    Ok(verified) => return Ok(caller(verified.claims)),
                    Err(ErrorKind::ExpiredSignature) => "the JWT has expired".into(),
                    Err(ErrorKind::ImmatureSignature) => "the JWT is not valid yet".into(),
                    Err(ErrorKind::InvalidAudience) => "the JWT is for another audience".into(),
                    Err(ErrorKind::InvalidIssuer) => "the JWT is from another issuer".into(),
                    Err(ErrorKind::MissingRequiredClaim(claim)) => format!("the JWT has no `{claim}` claim"),
                    Err(_) => continue,
                };
        }
        Err(invalid_token(problem))
    }
}

/// RFC 9068 puts space-separated scopes in `scope`. Several issuers use `scp` instead, as such a string or as a list.
fn caller(claims: Map<String, Value>) -> Caller {
    let granted = ["scope", "scp"].into_iter().filter_map(|name| claims.get(name));
    let granted = granted.flat_map(|claim| claim.as_array().map_or(std::slice::from_ref(claim), Vec::as_slice));
    let scopes = granted.filter_map(Value::as_str).flat_map(str::split_whitespace);
    let caller = Caller::new(claims.get("sub").and_then(Value::as_str).unwrap_or_default()).with_scopes(scopes);
    claims.into_iter().fold(caller, |caller, (name, value)| caller.with_claim(name, value))
}

impl KeyStore {
    /// Returns the keys. If none matches the header, they are fetched again first. If a stale key matches, it is used
    /// while the keys are fetched in the background.
    async fn keys_for(self: &Arc<Self>, header: &Header) -> Result<Arc<KeySet>, Error> {
        // Fetch in a separate task, so that the fetch finishes even if the caller disconnects.
        let renew = || tokio::spawn(self.clone().renew());
        if let Some(known) = self.known().filter(|known| known.matching(header).next().is_some()) {
            if known.fetched.elapsed() > KEY_REFRESH_AGE && self.last_attempt.try_lock().is_ok() {
                renew();
            }
            return Ok(known);
        }
        let _logged_there = renew().await;
        self.known().ok_or_else(|| Error::unavailable("the issuer's keys cannot be fetched; try again soon"))
    }

    fn known(&self) -> Option<Arc<KeySet>> {
        self.known
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
            .filter(|known| known.fetched.elapsed() < KEY_MAX_AGE)
    }

    async fn renew(self: Arc<Self>) {
        let mut last_attempt = self.last_attempt.lock().await;
        if last_attempt.is_some_and(|attempt| attempt.elapsed() < self.refetch) {
            return;
        }
        let source = self.source.clone();
        match tokio::task::spawn_blocking(move || fetch(&source)).await.unwrap_or_else(|cause| Err(cause.into())) {
            Ok(keys) => *self.known.write().unwrap_or_else(PoisonError::into_inner) = Some(Arc::new(keys)),
            Err(cause) => tracing::error!(target: "onefold", %cause, "cannot fetch the keys of `--jwks`"),
        }
        *last_attempt = Some(Instant::now());
    }
}

impl KeySet {
    fn matching(&self, header: &Header) -> impl Iterator<Item = &DecodingKey> {
        let fits = |(id, key): &&(_, DecodingKey)| {
            key.family() == header.alg.family() && (header.kid.is_none() || *id == header.kid)
        };
        self.keys.iter().filter(fits).map(|(_, key)| key)
    }
}

fn fetch(source: &str) -> anyhow::Result<KeySet> {
    #[derive(Deserialize)]
    struct Jwks {
        keys: Vec<Value>,
    }
    let text = if source.contains("://") {
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange, and builds in a fraction of the time of aws-lc"
        )]
        let tls =
            TlsConfig::builder().unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
        let config = ureq::Agent::config_builder().timeout_global(Some(FETCH_TIMEOUT)).tls_config(tls.build());
        let config =
            if source.starts_with("http://") { config.proxy(None).max_redirects(0) } else { config.https_only(true) };
        config
            .build()
            .new_agent()
            .get(source)
            .call()?
            .body_mut()
            .with_config()
            .limit(MAX_JWKS_BYTES)
            .read_to_string()?
    } else {
        std::fs::read_to_string(source)?
    };
    // Skip keys of an unknown type, so that the other keys can still be used.
    let jwks = serde_json::from_str::<Jwks>(text.trim_start_matches('\u{feff}'))?.keys.into_iter();
    let jwks = jwks.filter_map(|key| Jwk::deserialize(key).ok());
    let signing = jwks.filter(|jwk| jwk.common.public_key_use != Some(PublicKeyUse::Encryption));
    let keys: Vec<_> =
        signing.filter_map(|jwk| Some((jwk.common.key_id.clone(), DecodingKey::from_jwk(&jwk).ok()?))).collect();
    anyhow::ensure!(!keys.is_empty(), "it holds no key for signatures");
    Ok(KeySet { keys, fetched: Instant::now() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn keys_that_cannot_be_renewed_are_used_until_they_expire() {
        for (age, is_used) in [(KEY_REFRESH_AGE * 2, true), (KEY_MAX_AGE, false)] {
            let keys = vec![(None, DecodingKey::from_ed_der(&[0; 32]))];
            let known = RwLock::new(Some(Arc::new(KeySet { keys, fetched: Instant::now() - age })));
            let store = KeyStore { source: "gone.json".into(), refetch: age, known, last_attempt: Mutex::default() };
            assert_eq!(Arc::new(store).keys_for(&Header::new(Algorithm::EdDSA)).await.is_ok(), is_used);
        }
    }
}
