//! The decoder's quick scan and its slow pass agree.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use onefold::capability;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::client::RouterClient;

#[derive(Serialize, Deserialize, JsonSchema)]
struct Record {
    #[schemars(range(min = 1, max = 100))]
    count: Option<u8>,
    big: Option<i128>,
    ratio: Option<f64>,
    #[schemars(length(max = 3))]
    code: Option<String>,
    #[serde(alias = "colour")]
    color: Option<Color>,
    pair: Option<(bool, i8)>,
    list: Option<Vec<Record>>,
    set: Option<BTreeSet<u8>>,
    map: Option<BTreeMap<String, u8>>,
    shape: Option<Shape>,
    any: Option<Value>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Color {
    Red,
    #[serde(alias = "grey")]
    Gray,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Shape {
    Dot,
    Circle { radius: u8 },
}

#[capability(http = "POST /echo")]
async fn echo(value: Record) -> Record {
    value
}

static CLIENT: LazyLock<RouterClient> = LazyLock::new(|| RouterClient::of(onefold::app!(self)));

/// `value` is the JSON text of a record, or anything else.
pub fn scanner(value: &[u8]) -> bool {
    let send = |start: &str, value: &[u8]| {
        CLIENT.send("POST", "/echo", &[], &[start.as_bytes(), value, b"}"].concat()).expect("any body can be sent")
    };
    // The scan gives up at a key with an escape. Both starts are equally long, so that errors name the same column.
    let (scanned, walked) = (send(r#"{     "value":"#, value), send(r#"{"\u0076alue":"#, value));
    assert_eq!(scanned, walked, "{}", value.escape_ascii());
    let (status, output) = scanned;
    if status == 200 {
        assert_eq!(send(r#"{"value":"#, output.as_bytes()), (200, output), "{}", value.escape_ascii());
    }
    status == 200
}
