//! An app with an MCP App and two skills, and with what only some protocol versions can carry.

use std::sync::atomic::{AtomicI64, Ordering};

use onefold::{Call, Case, Download, Error, File, Skill, capability};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

pub fn app() -> onefold::App {
    let counting = Skill::new(include_str!("agents/counting.md"))
        .with_file("references/big numbers.md", "Add them in parts.\n")
        .with_file("references/deep/dot.png", [137, 80, 0, 255]);
    let short = "---\r\nname: short\r\ndescription: 'Be brief: say the count.'\r\n---\r\nSay only the number.\r\n";
    onefold::app!(self).state(AtomicI64::new(40)).skill(counting).skill(short)
}

#[derive(Serialize, JsonSchema)]
struct Count {
    count: i64,
}

/// Show the counter.
#[capability(mcp = "show", kind = query, ui(include_str!("agents/counter.html"), connect = ["https://api.example"]))]
fn show(counter: &AtomicI64) -> Count {
    Count { count: counter.load(Ordering::Relaxed) }
}

/// Add to the counter.
#[capability(mcp = "add", cases = add_cases)]
fn add(counter: &AtomicI64, amount: i64) -> Count {
    Count { count: counter.fetch_add(amount, Ordering::Relaxed) + amount }
}

fn add_cases() -> Vec<Case> {
    vec![Case::new("nothing", json!({ "amount": 0 }))]
}

/// Ring a bell.
#[capability(mcp = "ring", kind = query)]
fn ring() -> File {
    File::new("audio/wav", [0, 255]).with_name("bell.wav")
}

/// Give a file whose URI no parser takes.
#[capability(mcp = "misplaced", kind = query)]
fn misplaced() -> File {
    File::new("text/plain", "here").with_uri("notes/today.txt")
}

/// Give a file that is too large to embed.
#[capability(mcp = "backup", http = "GET /backup")]
fn backup() -> Download {
    File::new("application/zip", vec![0; 1 << 20]).into()
}

/// A menu, at a URI that a parser rewrites.
#[capability(resource = "Https://Example.com/café/{dish}")]
fn menu(dish: String) -> String {
    dish
}

/// The home page, at a URI to which a parser adds a slash.
#[capability(resource = "https://example.com")]
fn home() -> &'static str {
    "home"
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Size {
    /// A cup.
    #[default]
    Small,
    /// A mug.
    Large,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Order {
    #[serde(default)]
    size: Size,
    refills: Vec<Size>,
}

/// Ask for an order.
#[capability(mcp = "order", kind = query)]
fn order(call: &Call) -> Result<Order, Error> {
    call.ask("order", "What will it be?")?.accepted()
}
