//! An app whose commands show every rule of the command line.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use onefold::tracing::Level;
use onefold::{App, Call, Case, Cases, Code, Content, Error, File, Messages, capability, clap};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

onefold::module! {
    /// Orders and stock. A second sentence.
    shop,
}

#[derive(clap::Args)]
struct Arguments {
    /// The branch of the shop.
    #[arg(long, env = "SHOP_BRANCH", default_value = "main")]
    branch: String,
    /// Clashes with a flag of `serve`.
    #[arg(long, short = 'h')]
    bind: Option<u8>,
    /// Make the warehouse fail to open.
    #[arg(long)]
    closed: bool,
}

struct Branch(String);

struct Warehouse;

pub fn app() -> App {
    onefold::app!(self).state_with(async |arguments: Arguments| Ok::<_, Error>(Branch(arguments.branch))).state_with(
        async |arguments: Arguments| match arguments.closed {
            true => Err(Error::unavailable("the warehouse is closed")),
            false => Ok(Warehouse),
        },
    )
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Speed {
    /// Within a week.
    #[default]
    Standard,
    /// By tomorrow.
    #[serde(alias = "fast")]
    Express,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Address {
    city: String,
    zip: u32,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Order {
    /// What to order.
    item: String,
    /// How many. Whole boxes only.
    #[serde(default = "one")]
    #[schemars(range(min = 1, max = 100))]
    count: u32,
    /// How fast to ship.
    #[serde(default)]
    speed: Speed,
    /// Wrap it as a present.
    gift_wrap: bool,
    /// Insure it, or not; the carrier decides otherwise.
    insured: Option<bool>,
    /// A label for the parcel.
    tag: Vec<String>,
    /// A change to the price.
    adjust: Option<f64>,
    /// Where to send it.
    to: Option<Address>,
}

fn one() -> u32 {
    1
}

impl Cases for Order {
    fn cases() -> Vec<Case> {
        let tea =
            json!({ "item": "Ada's tea", "giftWrap": true, "tag": ["a", "b"], "to": { "city": "Oslo", "zip": 1 } });
        vec![
            Case::new("tea", tea).returns(json!({ "count": 1 })),
            Case::new("too-many", json!({ "item": "x", "giftWrap": false, "tag": [], "count": 101 }))
                .fails(Code::InvalidInput),
        ]
    }
}

/// Place an order. It comes back as it was understood.
#[capability(mcp, http = "POST /orders", cli)]
fn place_order(input: Order) -> Order {
    input
}

/// Add numbers up.
#[capability(cli = "sum <first> [rest]...", kind = query)]
fn sum(first: i128, rest: Vec<i64>) -> i128 {
    first + rest.into_iter().map(i128::from).sum::<i128>()
}

/// Give any value back.
#[capability(cli = "echo <value>", kind = query)]
fn echo(value: Value) -> Value {
    value
}

/// Give text back.
#[capability(mcp, cli = "say <text>", kind = query)]
fn say(text: String) -> String {
    text
}

/// Give a file's text back.
#[capability(cli = "read <@text>", kind = query)]
fn read(text: String) -> String {
    text
}

/// Give loose values back.
#[capability(http = "GET /readings", cli = "readings", kind = query)]
fn readings(at: Vec<Option<u8>>, label: Option<Vec<Option<String>>>) -> Value {
    json!([at, label])
}

/// Count the keys of a map.
#[capability(mcp, cli = "keys", kind = query, render = in_words)]
fn keys(input: BTreeMap<String, u8>) -> usize {
    input.len()
}

fn in_words(count: &usize) -> String {
    format!("{count} keys")
}

#[derive(Serialize, JsonSchema)]
struct Stock {
    name: String,
    count: u32,
    note: String,
}

/// List what is in stock.
#[capability(http = "GET /stock", cli, kind = query)]
fn stock(rows: Option<u32>) -> Vec<Stock> {
    let row =
        |n: u32| Stock { name: format!("item {n}"), count: n * 50, note: "keep it dry, ".repeat(n as usize % 4 * 4) };
    (1..=rows.unwrap_or(3)).map(row).collect()
}

/// Fail with a code.
#[capability(mcp, cli = "fail <code>")]
fn fail(code: String) -> Result<(), Error> {
    match code.as_str() {
        "none" => Ok(()),
        "panic" => panic!("dropped it"),
        _ => Err(Error::new(serde_json::from_value(code.into())?, "it went \x1b[31mwrong").with_reason("asked")),
    }
}

/// Has the name of a built-in command, and fields with the names of other flags.
#[capability(cli = "capabilities", kind = query)]
fn shadow(state: &Branch, json: bool, input: Option<String>, branch: Option<String>, help: Option<String>) -> String {
    format!("{} {json} {input:?} {branch:?} {help:?}", state.0)
}

/// Name the branch.
#[capability(cli, kind = query)]
fn branch(state: &Branch) -> String {
    state.0.clone()
}

/// Fill the shelves.
#[capability(cli, stability = deprecated)]
fn restock(_warehouse: &Warehouse) {}

/// Draw the logo.
#[capability(http = "GET /logo", cli = "logo", kind = query)]
fn logo() -> File {
    File::new("image/png", *b"\x89PNG\r\n\x1a\n\0").with_name("logo.png")
}

/// Report on sales.
#[capability(mcp, cli = "report", kind = query)]
fn report() -> Content {
    let table = File::new("text/csv", "jan,12\n").with_name("../sales.csv");
    Content::new().text("Sales:").file(table).file(logo())
}

/// Open a review.
#[capability(http = "GET /review", cli = "review", kind = query)]
fn review() -> Messages {
    Messages::new().user("Review this.").assistant("Which files?")
}

#[derive(Deserialize, JsonSchema)]
struct Confirm {
    /// Whether to go ahead.
    sure: bool,
    /// How fast.
    #[serde(default)]
    speed: Speed,
}

/// Throw the stock away.
#[capability(http = "POST /wipe", cli = "wipe")]
fn wipe(call: &Call) -> Result<(bool, Speed), Error> {
    let Confirm { sure, speed } = call.ask("confirm", "Throw everything away?")?.accepted()?;
    Ok((sure, speed))
}

/// Count slowly.
#[capability(http = "GET /count", cli = "count <to>", kind = query)]
async fn count(call: &Call, to: u64) -> u64 {
    call.log(Level::INFO, "started");
    call.log(Level::DEBUG, "hidden");
    for done in 1..=to {
        tokio::time::sleep(Duration::from_millis(20)).await;
        call.progress(done, Some(to), "counting");
    }
    to
}

/// Wait to be interrupted, and then finish, unless told to be stubborn.
#[capability(http = "POST /ship", cli = "ship <receipt>")]
fn ship(call: &Call, receipt: PathBuf, stubborn: bool) -> Result<&'static str, Error> {
    call.log(Level::INFO, "started");
    while stubborn || !call.is_cancelled() {
        std::thread::sleep(Duration::from_millis(5));
    }
    std::thread::sleep(Duration::from_millis(50));
    std::fs::write(receipt, "whole")?;
    Ok("shipped")
}

/// Outlast the deadline.
#[capability(cli = "dawdle <receipt>", timeout = "1ms")]
fn dawdle(call: &Call, receipt: PathBuf) -> Result<&'static str, Error> {
    ship(call, receipt, false)
}
