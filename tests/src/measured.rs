//! An app that reports its own allocations, with an input for each way in which the decoder can be made to work hard.

#![expect(dead_code, reason = "the inputs are only decoded")]

use std::alloc::System;
use std::collections::{BTreeMap, BTreeSet};

use cap::Cap;
use onefold::{Call, Error, capability};
use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize};

onefold::module! { measured }

struct Heap(&'static Cap<System>);

/// Bytes on the heap.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    pub now: usize,
    pub peak: usize,
    /// Everything that was ever allocated.
    pub total: usize,
}

#[capability(mcp = "heap", http = "GET /heap", public)]
async fn heap(heap: &Heap) -> Usage {
    Usage { now: heap.0.allocated(), peak: heap.0.max_allocated(), total: heap.0.total_allocated() }
}

#[derive(Deserialize, JsonSchema)]
struct Note {
    #[serde(alias = "name")]
    title: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "kind")]
enum Tagged {
    Note(Note),
    Empty,
}

#[derive(Deserialize, JsonSchema)]
struct Flattened {
    #[serde(flatten)]
    note: Note,
}

#[derive(JsonSchema)]
struct Nested {
    items: Option<Vec<u8>>,
    next: Option<Box<Nested>>,
}

/// Every value must be tried as both variants.
#[derive(JsonSchema)]
#[serde(untagged)]
enum Either {
    Left { n: Option<Vec<Either>>, left: Option<u8> },
    Right { n: Option<Vec<Either>>, right: Option<u8> },
}

/// The fields that can be large keep nothing. So a test measures the framework, and not the handler's typed input.
#[derive(Deserialize, JsonSchema)]
struct Anything {
    note: Option<Note>,
    notes: Option<Vec<Note>>,
    tagged: Option<Tagged>,
    flattened: Option<Flattened>,
    #[schemars(with = "Option<Nested>")]
    nested: Option<IgnoredAny>,
    #[schemars(with = "Option<Either>")]
    either: Option<IgnoredAny>,
    #[schemars(with = "Option<Vec<Option<u8>>>")]
    list: Option<IgnoredAny>,
    #[schemars(with = "Option<BTreeSet<u32>>")]
    set: Option<IgnoredAny>,
    #[schemars(with = "Option<BTreeMap<String, u8>>")]
    map: Option<IgnoredAny>,
    #[schemars(with = "Option<serde_json::Value>")]
    any: Option<IgnoredAny>,
}

#[capability(mcp = "take", http = "POST /take", prompt = "take")]
async fn take(_input: Anything) -> String {
    "taken".into()
}

#[capability(mcp = "put", http = "PUT /take/{id}")]
async fn put(id: u8, _input: Anything) -> u8 {
    id
}

#[capability(mcp = "cached", http = "POST /cached", kind = query, cache = "1h")]
async fn cached(_input: Anything) {}

#[capability(mcp = "ask", http = "POST /ask")]
async fn ask(call: &Call, _input: Anything) -> Result<(), Error> {
    call.confirm("sure", "Go ahead?")
}

#[derive(Deserialize, JsonSchema)]
struct Routed {
    #[schemars(extend("x-mcp-header" = "Region"))]
    region: Option<String>,
}

#[capability(mcp = "routed")]
async fn routed(_input: Routed) {}

#[capability(resource = "item://{name}")]
async fn item(name: String) -> String {
    name.len().to_string()
}

/// Parsing this never ends.
#[derive(JsonSchema)]
struct Stuck(u8);

impl<'de> Deserialize<'de> for Stuck {
    fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        eprintln!("event: stuck");
        loop {
            std::thread::park();
        }
    }
}

#[capability(mcp = "stuck", http = "POST /stuck")]
async fn stuck(value: Stuck, padding: String) -> usize {
    usize::from(value.0) + padding.len()
}

pub fn app(heap: &'static Cap<System>) -> onefold::App {
    onefold::app!(self).state(Heap(heap))
}
