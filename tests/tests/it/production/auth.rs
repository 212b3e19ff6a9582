use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde_json::{Value, json};

use super::{logs, mcp, refusal};
use crate::process::{Response, Server, eventually, test_app};

const ISSUER: &str = "https://login.example";
const AUDIENCE: &str = "https://notes.example/mcp";

/// An Ed25519 key, whose PKCS #8 form is a fixed prefix and any 32 bytes.
fn key(number: u8) -> EncodingKey {
    EncodingKey::from_ed_der(&[&[48, 46, 2, 1, 0, 48, 5, 6, 3, 43, 101, 112, 4, 34, 4, 32], &[number; 32][..]].concat())
}

fn claims(changes: Value) -> Value {
    let mut claims =
        json!({ "iss": ISSUER, "aud": AUDIENCE, "sub": "ada", "scope": "notes:read", "exp": 4_000_000_000u64 });
    claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    claims.as_object_mut().unwrap().retain(|_, claim| !claim.is_null());
    claims
}

fn signed(kid: u8, by: u8, changes: Value) -> String {
    let mut header = Header::new(Algorithm::EdDSA);
    header.kid = Some(kid.to_string());
    jsonwebtoken::encode(&header, &claims(changes), &key(by)).unwrap()
}

/// An authorization server on loopback, which publishes one key at a time.
struct Issuer {
    url: String,
    published: Arc<Mutex<Option<u8>>>,
    fetches: Arc<AtomicUsize>,
}

impl Issuer {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/jwks", listener.local_addr().unwrap());
        let issuer = Self { url, published: Arc::new(Mutex::new(Some(1))), fetches: Arc::default() };
        let (published, fetches) = (issuer.published.clone(), issuer.fetches.clone());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().map_while(Result::ok) {
                BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
                fetches.fetch_add(1, SeqCst);
                let Some(number) = *published.lock().unwrap() else { continue };
                let mut jwk = Jwk::from_encoding_key(&key(number), Algorithm::EdDSA).unwrap();
                jwk.common.key_id = Some(number.to_string());
                let _ = write!(
                    stream,
                    "HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{}",
                    json!({ "keys": [{ "kty": "new" }, jwk] })
                );
            }
        });
        issuer
    }

    fn guarding(&self, flags: &[&str]) -> Server {
        let own = ["--jwks", &self.url, "--issuer", ISSUER, "--audience", AUDIENCE, "--jwt-algorithm", "EdDSA"];
        Server::start("guarded", &[&own, flags].concat())
    }
}

fn get(server: &Server, path: &str, token: &str) -> Response {
    server.send(&format!("GET {path}"), &[("authorization", &format!("Bearer {token}"))], "")
}

#[test]
fn one_token_gets_one_verdict_on_every_surface() {
    let issuer = Issuer::start();
    let (server, searching) = (issuer.guarding(&["--log-level", "trace"]), issuer.guarding(&["--tool-search"]));
    let part = |json: Value| BASE64_URL_SAFE_NO_PAD.encode(json.to_string());
    let unsigned = format!("{}.{}.", part(json!({ "alg": "none" })), part(claims(json!({}))));
    let secret = EncodingKey::from_secret(&[1; 64]).unwrap();
    let symmetric = jsonwebtoken::encode(&Header::new(Algorithm::HS256), &claims(json!({})), &secret).unwrap();
    let invalid = r#"error="invalid_token""#;
    for (what, token, status, challenge) in [
        ("no token", None, 401, r#"scope="notes:read""#),
        ("expired", Some(signed(1, 1, json!({ "exp": 1_000_000_000 }))), 401, invalid),
        ("no expiry", Some(signed(1, 1, json!({ "exp": null }))), 401, invalid),
        ("not valid yet", Some(signed(1, 1, json!({ "nbf": 3_900_000_000u64 }))), 401, invalid),
        ("wrong audience", Some(signed(1, 1, json!({ "aud": "https://other.example" }))), 401, invalid),
        ("no audience", Some(signed(1, 1, json!({ "aud": null }))), 401, invalid),
        ("wrong issuer", Some(signed(1, 1, json!({ "iss": "https://other.example" }))), 401, invalid),
        ("wrong key", Some(signed(1, 2, json!({}))), 401, invalid),
        ("alg none", Some(unsigned), 401, invalid),
        ("symmetric", Some(symmetric), 401, invalid),
        (
            "too few scopes",
            Some(signed(1, 1, json!({ "scope": "notes:write" }))),
            403,
            r#"error="insufficient_scope", scope="notes:read""#,
        ),
        ("the right scopes", Some(signed(1, 1, json!({}))), 200, ""),
        ("a wider scope", Some(signed(1, 1, json!({ "scope": null, "scp": ["other", "notes:*"] }))), 200, ""),
    ] {
        let credentials = token.as_ref().map(|token| format!("Bearer {token}"));
        let headers: Vec<_> = credentials.iter().map(|value| ("authorization", value.as_str())).collect();
        for (surface, response) in [
            ("route", server.send("GET /notes", &headers, "")),
            ("tool", mcp(&server, &headers, "tools/call", json!({ "name": "notes_read" }))),
            ("resource", mcp(&server, &headers, "resources/read", json!({ "uri": "notes://all" }))),
            ("prompt", mcp(&server, &headers, "prompts/get", json!({ "name": "notes_prompt" }))),
            (
                "search",
                mcp(
                    &searching,
                    &headers,
                    "tools/call",
                    json!({ "name": "call_read_only_tool", "arguments": { "name": "notes_read" } }),
                ),
            ),
        ] {
            let found = response.header("www-authenticate");
            assert_eq!(response.status, status, "{what} on {surface}: {}", response.text());
            assert_eq!(
                response.text().contains("notes of ada"),
                status == 200,
                "{what} on {surface}: {}",
                response.text()
            );
            let metadata = r#"resource_metadata="https://notes.example/.well-known/oauth-protected-resource/mcp""#;
            assert!(
                status == 200 || (found.contains(challenge) && found.contains(metadata)),
                "{what} on {surface}: {found}"
            );
            assert!(token.iter().all(|token| !response.text().contains(token)));
        }
        assert!(token.iter().all(|token| !server.log().contains(token)), "{what} is in the log");
    }
}

#[test]
fn lists_and_documents_show_a_caller_only_what_they_may_call() {
    let server = Issuer::start().guarding(&[]);
    let reader = format!("Bearer {}", signed(1, 1, json!({})));
    for (headers, expected) in
        [(&[][..], [true, false, false]), (&[("authorization", reader.as_str())], [true, true, false])]
    {
        let tools = mcp(&server, headers, "tools/list", json!({}));
        assert_eq!(["notes_hello", "notes_read", "notes_write"].map(|tool| tools.text().contains(tool)), expected);
        for path in ["/openapi.json", "/docs/"] {
            let document = server.send(&format!("GET {path}"), headers, "");
            assert_eq!(
                ["notes.hello", "notes.read", "notes.write"].map(|id| document.text().contains(id)),
                expected,
                "{path}"
            );
        }
    }
    assert_eq!(server.get("/hello").json(), "anonymous");
    assert_eq!(get(&server, "/hello", "nonsense").status, 401);
    assert_eq!([server.get("/healthz").status, server.get("/metrics").status], [200, 401]);
    assert_eq!(server.send("GET /metrics", &[("authorization", &reader)], "").status, 200);
    for path in ["", "/mcp"] {
        let metadata = server.get(&format!("/.well-known/oauth-protected-resource{path}")).json();
        assert_eq!((&metadata["resource"], &metadata["authorization_servers"]), (&json!(AUDIENCE), &json!([ISSUER])));
    }
}

#[test]
fn a_new_key_is_fetched_and_unknown_ones_cannot_cause_a_flood() {
    let issuer = Issuer::start();
    let server = issuer.guarding(&["--jwks-refetch", "1h"]);
    assert!((2..30).all(|kid| get(&server, "/notes", &signed(kid, kid, json!({}))).status == 401));
    assert_eq!((get(&server, "/notes", &signed(1, 1, json!({}))).status, issuer.fetches.load(SeqCst)), (200, 1));

    *issuer.published.lock().unwrap() = None;
    let server = issuer.guarding(&["--jwks-refetch", "20ms"]);
    assert_eq!(get(&server, "/notes", &signed(1, 1, json!({}))).status, 503);
    for number in [1, 2] {
        *issuer.published.lock().unwrap() = Some(number);
        eventually("the new key works", || get(&server, "/notes", &signed(number, number, json!({}))).status == 200);
    }
    assert_eq!(get(&server, "/notes", &signed(1, 1, json!({}))).status, 401);
}

#[test]
fn a_tokens_file_saved_on_windows_reads_like_any_other() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "\u{feff}ada\ts3cret notes:read, held:read # laptop\r\n\r\n# no scopes\r\nbob 0ther")
        .unwrap();
    let server = Server::start("guarded", &["--tokens-file", file.path().to_str().unwrap()]);
    assert_eq!(get(&server, "/notes", "s3cret").json(), "notes of ada");
    assert_eq!(["0ther", "s3cre", "two words"].map(|token| get(&server, "/notes", token).status), [403, 401, 400]);
    assert_eq!(server.get("/notes?access_token=s3cret").status, 401);
    logs(&server, "needs a bearer token");
    assert!(!server.log().contains("s3cre"));
}

#[test]
fn a_mistake_in_the_settings_stops_the_start_and_shows_no_token() {
    for (tokens, flags, cause) in [
        (None, "--bind 0.0.0.0:0", "`--allow-unauthenticated`"),
        (Some("s3cret"), "", "ONEFOLD_TOKENS, line 1: expected `CALLER TOKEN SCOPE...`"),
        (Some("a s3cret; b s3cret"), "", "line 2: this token is given twice"),
        (Some(""), "", "holds no token"),
        (None, "--tokens-file s3cret", "cannot read `--tokens-file`"),
        (None, "--jwks keys.json", "needs `--issuer` and `--audience`"),
        (None, "--issuer https://a.example --audience https://b.example", "nothing checks the tokens"),
        (
            None,
            "--issuer https://a.example --audience https://b.example --jwks http://a.example",
            "must be an https URL",
        ),
        (
            None,
            "--issuer https://a.example --audience https://b.example --jwks http://localhost --jwt-algorithm HS256",
            "not a public-key",
        ),
    ] {
        let mut command = test_app("guarded");
        let said = refusal(
            command.envs(tokens.map(|tokens| ("ONEFOLD_TOKENS", tokens))).arg("serve").args(flags.split_whitespace()),
        );
        assert!(said.contains(cause) && !said.contains("s3cret"), "{said}");
    }
}

#[test]
fn the_app_s_own_authenticator_closes_everything_that_is_not_public() {
    let server = Server::start("keyed", &[]);
    assert_eq!(server.send("GET /notes", &[("x-api-key", "open sesame")], "").json(), "notes of ali");
    assert_eq!(server.send("GET /notes", &[("x-api-key", "open barley")], "").status, 401);
    assert_eq!(server.get("/notes").status, 401);
}
