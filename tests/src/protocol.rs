//! An app that uses all of MCP, for the tests of that surface and for real clients.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use onefold::tracing::Level;
use onefold::{Call, Content, Error, File, Messages, capability};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

onefold::module! {
    /// A shed of tools.
    shop, open_world = false,
}

pub fn app() -> onefold::App {
    onefold::app!(self).instructions("Measure twice.").state(Journal::default())
}

/// What has happened, so that a test can see a handler's end after its caller has gone.
#[derive(Clone, Default)]
pub struct Journal(Arc<Mutex<Vec<String>>>);

impl Journal {
    fn write(&self, event: impl Into<String>) {
        self.0.lock().unwrap().push(event.into());
    }
}

/// Give what has happened so far.
#[capability(mcp = "journal", resource = "shop://journal")]
fn journal(journal: &Journal) -> Vec<String> {
    journal.0.lock().unwrap().clone()
}

/// Write in the journal.
#[capability(mcp = "note", http = "POST /notes", destructive = false)]
fn note(call: &Call, journal: &Journal, text: String) {
    journal.write(text);
    call.notices().resource_updated("shop://journal");
}

/// Remind oneself, and then everybody.
#[capability(http = "POST /reminders")]
fn remind(call: &Call) {
    call.notices().to(call.caller()).resource_updated("shop://journal");
    call.notices().resource_updated("shop://tool/saw");
}

#[derive(Serialize, JsonSchema)]
struct Sum {
    sum: i64,
}

/// Add two numbers.
#[capability(mcp = "add", kind = query, public)]
async fn add(a: i32, b: i32) -> Sum {
    Sum { sum: i64::from(a) + i64::from(b) }
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct AsWritten(#[schemars(with = "Value")] Box<RawValue>);

/// Give back any JSON.
#[capability(mcp = "echo", kind = query)]
fn echo(value: AsWritten) -> AsWritten {
    value
}

/// Give the next number.
#[capability(mcp = "next", kind = query)]
fn next(number: u128) -> u128 {
    number.wrapping_add(1)
}

/// List the shelves.
#[capability(mcp = "shelves", kind = query)]
fn shelves(limit: u32) -> Vec<BTreeMap<&'static str, u32>> {
    (0..limit).map(|id| [("id", id), ("width", 80)].into()).collect()
}

/// Stock so many shelves.
#[capability(mcp = "stock")]
fn stock(limit: u32) -> Vec<u32> {
    (0..limit).collect()
}

/// Count, with progress and log messages.
#[capability(mcp = "count", kind = query)]
async fn count(call: &Call, to: u64, pause_ms: Option<u64>) -> u64 {
    for done in 1..=to {
        call.progress(done, Some(to), "counting");
        if let Some(pause) = pause_ms {
            tokio::time::sleep(Duration::from_millis(pause)).await;
        }
    }
    call.log(Level::DEBUG, "counted");
    call.log(Level::WARN, "out of numbers");
    to
}

struct Leaves<'a>(&'a Journal, String);

impl Drop for Leaves<'_> {
    fn drop(&mut self) {
        self.0.write(&self.1);
    }
}

/// Wait until the call is dropped.
#[capability(mcp = "wait", kind = query)]
async fn wait(journal: &Journal, label: String) {
    journal.write(format!("{label} began"));
    let _leaves = Leaves(journal, format!("{label} ended"));
    std::future::pending().await
}

/// Wait on a thread until told to stop.
#[capability(mcp = "block", kind = query)]
fn block(call: &Call, journal: &Journal, label: String) {
    journal.write(format!("{label} began"));
    while !call.is_cancelled() {
        std::thread::sleep(Duration::from_millis(2));
    }
    journal.write(format!("{label} ended"));
}

/// Glue until told to stop, and then clean up, which takes a while.
#[capability(mcp = "glue")]
async fn glue(call: &Call, journal: &Journal, label: String) {
    journal.write(format!("{label} began"));
    call.cancelled().await;
    tokio::time::sleep(Duration::from_millis(20)).await;
    journal.write(format!("{label} ended"));
}

/// Rest on a thread.
#[capability(mcp = "rest", kind = query)]
fn rest(millis: u64) -> u64 {
    std::thread::sleep(Duration::from_millis(millis));
    millis
}

/// Use the standard streams as no handler should, and give what stdin held.
#[capability(mcp = "shout")]
fn shout() -> std::io::Result<String> {
    println!("noise from the handler");
    std::process::Command::new("echo").arg("noise from a child").status()?;
    std::io::read_to_string(std::io::stdin())
}

/// Say whether rmcp's code is on the stack, which is the one way to tell how a call came.
#[capability(mcp = "is_under_rmcp", kind = query, inline)]
fn is_under() -> bool {
    std::backtrace::Backtrace::force_capture().to_string().contains("rmcp::")
}

/// Panic.
#[capability(mcp = "crash", kind = query)]
fn crash() {
    panic!("the secret cause")
}

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Wood {
    Oak,
    Olive,
    Pine,
}

#[derive(Deserialize, JsonSchema)]
struct Material {
    /// The wood to use.
    wood: Wood,
}

#[derive(Deserialize, JsonSchema)]
struct Confirm {
    sure: bool,
}

/// Build something, after two questions.
#[capability(mcp = "build")]
fn build(call: &Call, item: String, count: Option<u32>) -> Result<Value, Error> {
    let Material { wood } = call.ask("material", format!("What is the {item} made of?"))?.accepted()?;
    let Confirm { sure } = call.ask("confirm", "Really?")?.accepted()?;
    Ok(serde_json::json!({ "item": item, "count": count, "wood": wood, "built": sure }))
}

#[derive(Deserialize, JsonSchema)]
struct Routed {
    #[schemars(extend("x-mcp-header" = "Branch"))]
    branch: String,
}

/// Name the branch that a gateway chose.
#[capability(mcp = "branch", kind = query)]
fn branch(input: Routed) -> String {
    input.branch
}

/// Give a drawing.
#[capability(mcp = "drawing", kind = query)]
fn drawing() -> File {
    File::new("image/png", [137, 80, 78, 71]).with_name("table.png")
}

/// Give a report of text and files.
#[capability(mcp = "report", kind = query, render = caption)]
fn report() -> Content {
    let table = File::new("text/csv", "oak,3\n").with_name("stock list.csv");
    Content::new()
        .text("In stock:")
        .file(table)
        .file(File::new("audio/wav", [0, 255]))
        .file(File::new("application/zip", [1]))
}

fn caption(_: &Content) -> String {
    "Three files.".into()
}

/// Measure a plank.
#[capability(mcp = "measure", kind = query, render = in_words)]
fn measure() -> u32 {
    120
}

fn in_words(length: &u32) -> String {
    format!("{length} cm")
}

/// A tool on the wall.
#[capability(resource = "shop://tool/{name}", complete(name = tool_names), cache = "30s")]
fn tool(name: String) -> Result<String, Error> {
    match &*name {
        "saw" | "sand block" => Ok(format!("The {name} hangs on the wall.")),
        _ => Err(Error::not_found(format!("there is no {name}"))),
    }
}

fn tool_names(typed: &str) -> Vec<String> {
    let drills = (0..150).map(|size| format!("drill {size}"));
    ["saw", "sand block"].map(String::from).into_iter().chain(drills).filter(|name| name.starts_with(typed)).collect()
}

/// The one tool that is never on the wall.
#[capability(resource = "shop://tool/pencil")]
fn pencil() -> &'static str {
    "Behind your ear."
}

/// A plan, by its path.
#[capability(resource = "shop://plans/{+path}")]
fn plan(path: String) -> File {
    File::new("application/pdf", path).with_name("plan.pdf")
}

/// Ask for advice on a wood.
#[capability(prompt = "advice")]
fn advice(wood: Wood, planks: Option<u32>) -> String {
    format!("What can I make of {} planks of {}?", planks.unwrap_or(1), serde_json::json!(wood))
}

/// Begin a review of the drawing.
#[capability(prompt = "review")]
fn review() -> Messages {
    Messages::new().user(drawing()).assistant("What should I look for?")
}
