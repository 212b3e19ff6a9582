//! The app under load.

use std::time::Duration;

use onefold::schemars::JsonSchema;
use onefold::serde::Deserialize;
use onefold::{Error, capability, tokio};

#[capability(mcp, http = "POST /echo")]
async fn echo(text: String) -> Result<String, Error> {
    match text.as_str() {
        "refuse" => Err(Error::refused("as asked")),
        "panic" => panic!("as asked"),
        _ => Ok(text),
    }
}

/// In a module of its own, so that `echo` does not empty its cache.
mod cached {
    #[onefold::capability(mcp, http = "GET /square/{n}", cache = "1h")]
    fn square(n: u64) -> u64 {
        n.wrapping_mul(n)
    }
}

#[capability(http = "GET /wait")]
async fn wait() {
    tokio::time::sleep(Duration::from_millis(100)).await;
}

#[capability(http = "POST /slow")]
async fn slow() {
    tokio::time::sleep(Duration::from_secs(60)).await;
}

#[derive(Deserialize, JsonSchema)]
#[serde(crate = "onefold::serde")]
#[schemars(crate = "onefold::schemars")]
struct Nested {
    items: Option<Vec<u8>>,
    next: Option<Box<Nested>>,
}

#[capability(http = "POST /nested")]
async fn nested(input: Nested) -> (Option<Vec<u8>>, bool) {
    (input.items, input.next.is_some())
}

#[capability(resource = "item://{name}")]
async fn item(name: String) -> String {
    name
}
