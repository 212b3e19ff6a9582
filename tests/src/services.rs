//! An app that uses the options for headers, aliases and patches.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use onefold::{App, Call, Case, Code, Error, Fixture, Patch, capability};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub fn app() -> App {
    let fixture = async || Ok(Fixture::new().state(Notes::default()));
    onefold::app!(self).state(Notes::default()).fixture(fixture).cache_key(|_| String::new())
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Note {
    version: u64,
    text: Option<String>,
}

pub struct Notes {
    note: Mutex<Note>,
    runs: AtomicU32,
}

impl Default for Notes {
    fn default() -> Self {
        Self { note: Mutex::new(Note { version: 1, text: Some("first".into()) }), runs: AtomicU32::new(0) }
    }
}

#[capability]
impl Notes {
    #[capability(
        mcp = "read",
        http = "GET /note",
        cli = "read",
        etag = "version",
        alias(mcp = "fetch", mcp = "load", http = "GET /old/note", http = "POST /old/read", cli = "old fetch")
    )]
    fn read(&self) -> Note {
        self.note.lock().unwrap().clone()
    }

    #[capability(mcp = "edit", http = "PATCH /note", cli = "edit", if_match = "version", etag = "version", cases = Self::edits)]
    fn edit(&self, version: Option<u64>, text: Patch<String>) -> Result<Note, Error> {
        let mut note = self.note.lock().unwrap();
        if version.is_some_and(|version| version != note.version) {
            return Err(Error::precondition_failed("it has changed"));
        }
        text.apply(&mut note.text);
        note.version += 1;
        Ok(note.clone())
    }

    fn edits() -> Vec<Case> {
        vec![
            Case::new("keep", json!({ "version": 1 })).returns(json!({ "text": "first" })),
            Case::new("clear", json!({ "version": null, "text": null })).returns(json!({ "text": null })),
            Case::new("the_word", json!({ "text": "null" })).returns(json!({ "text": "null" })),
            Case::new("stale", json!({ "version": 9 })).fails(Code::Refused),
        ]
    }

    #[capability(mcp, http = "GET /cached", cache = "1h", etag = "version")]
    fn cached(&self, call: &Call) -> Result<Note, Error> {
        call.set_header("X-Run", self.runs.fetch_add(1, Ordering::Relaxed))?;
        Ok(self.read())
    }
}

#[derive(Serialize, JsonSchema)]
struct Named {
    name: Option<String>,
}

#[capability(http = "POST /names", status = 201, location = "/names/{name}?full", etag = "name")]
fn name(name: Option<String>) -> Named {
    Named { name }
}

#[capability(http = "DELETE /names", if_match = "name")]
fn unname(name: String) -> String {
    name
}

#[capability(http = "POST /headers")]
fn set_headers(call: &Call, value: String) -> Result<(), Error> {
    for name in ["Set-Cookie", "X-Own"] {
        call.set_header(name, "earlier")?;
        call.set_header(name, &value)?;
    }
    Ok(())
}

#[capability(
    mcp, http = "GET /tenants/{id}", cli = "tenant <id>", header(tenant = "X-Tenant", "limit" = "X-Limit"),
    alias(cli = "client", cli = "customer <tenant>"), cases = tenants,
)]
fn tenant(id: u8, tenant: String, limit: Option<u8>) -> (u8, String, Option<u8>) {
    (id, tenant, limit)
}

fn tenants() -> Vec<Case> {
    vec![Case::new("both", json!({ "id": 1, "tenant": "a b", "limit": 2 })).returns(json!([1, "a b", 2]))]
}

#[capability(http = "POST /tenants", header(tenant = "X-Tenant"))]
fn maybe_tenant(tenant: Option<String>, text: Option<String>) -> [Option<String>; 2] {
    [tenant, text]
}

#[derive(Deserialize, JsonSchema)]
struct Filter {
    #[serde(default)]
    due_date: Patch<String>,
    #[serde(default)]
    pages: Patch<u8>,
    #[serde(default)]
    tags: Patch<Vec<String>>,
    #[serde(default = "some_word")]
    word: Option<String>,
}

fn some_word() -> Option<String> {
    Some("word".into())
}

#[capability(mcp = "filter", http = "GET /filter", cli = "filter", cases = filters)]
fn filter(input: Filter) -> String {
    format!("{:?}", (input.due_date, input.pages, input.tags, input.word))
}

fn filters() -> Vec<Case> {
    let case = |name, input: Value, seen| Case::new(name, input).returns(seen);
    vec![
        case("left_out", json!({}), r#"(Keep, Keep, Keep, Some("word"))"#),
        case(
            "null",
            json!({ "due_date": null, "pages": null, "tags": null, "word": null }),
            "(Clear, Clear, Clear, None)",
        ),
        case("empty", json!({ "due_date": "", "pages": 0, "tags": [] }), r#"(Set(""), Set(0), Set([]), Some("word"))"#),
    ]
}
