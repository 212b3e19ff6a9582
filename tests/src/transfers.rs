//! An app with every form of stream, upload and download, and every way for one to fail.

use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use onefold::{App, Call, Case, Code, Download, Error, File, Fixture, Items, Upload, capability};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// `FILES` names the folder of `put` and `get`.
pub fn app() -> App {
    onefold::app!(self).state(Made::default()).fixture(async || Ok(Fixture::new().state(Made::default())))
}

/// How many rows have been made.
#[derive(Default)]
struct Made(AtomicU64);

#[derive(Serialize, JsonSchema)]
struct Row {
    n: u64,
    text: String,
    tags: Vec<u8>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Ending {
    Fail,
    Panic,
    Ask,
}

fn end(call: &Call, ending: Option<Ending>) -> Result<(), Error> {
    match ending {
        Some(Ending::Fail) => Err(Error::refused("the source has dried up")),
        Some(Ending::Panic) => panic!("a secret"),
        Some(Ending::Ask) => call.confirm("go_on", "Go on?"),
        None => Ok(()),
    }
}

#[capability]
impl Made {
    #[capability(mcp = "rows", http = "GET /rows", cli = "rows <count>", cases = rows)]
    fn rows(
        &self,
        call: &Call,
        count: u32,
        text: Option<String>,
        then: Option<Ending>,
    ) -> Result<Items<'_, Row>, Error> {
        call.set_header("X-Count", count)?;
        let call = call.clone();
        Ok(Items::produce(move |out| {
            (0..count).try_for_each(|n| out.send(self.row(n.into(), text.as_deref())))?;
            end(&call, then)
        }))
    }

    #[capability(mcp = "import", http = "POST /import", cli = "import <count>")]
    fn import(&self, count: u32) -> Items<'_, Row> {
        Items::iter((0..count).map(|n| self.row(n.into(), None)))
    }

    /// Sends a number every `millis`, and falls silent after `count`.
    #[capability(mcp = "feed", http = "GET /feed", cli = "feed", cases = feeds)]
    async fn feed(&self, count: u32, millis: Option<u16>) -> Items<'static, u32> {
        let tick = move |n| async move {
            tokio::time::sleep(Duration::from_millis(millis.unwrap_or(0).into())).await;
            n
        };
        Items::stream(stream::iter(0..count).then(tick).chain(stream::pending()))
    }

    #[capability(http = "GET /made")]
    fn made(&self) -> u64 {
        self.0.load(Relaxed)
    }

    fn row(&self, n: u64, text: Option<&str>) -> Row {
        self.0.fetch_add(1, Relaxed);
        Row { n, text: text.unwrap_or("row").into(), tags: vec![1, 2] }
    }
}

fn rows() -> Vec<Case> {
    vec![
        Case::new("two", json!({ "count": 2 })).returns(json!([{ "n": 0 }, { "n": 1 }])),
        Case::new("none", json!({ "count": 0 })).returns(json!([])),
        Case::new("first", json!({ "count": u32::MAX })).take(1).returns(json!([{ "n": 0 }])),
        Case::new("at_once", json!({ "count": 0, "then": "fail" })).fails(Code::Refused),
    ]
}

fn feeds() -> Vec<Case> {
    vec![Case::new("first", json!({ "count": 60_000, "millis": 10 })).take(2).returns([0, 1])]
}

#[capability(mcp = "timed", http = "GET /timed", cli = "timed", timeout = "1s", render = numbered)]
fn timed() -> Items<'static, u8> {
    Items::stream(stream::iter([1, 2]).chain(stream::pending()))
}

#[capability(mcp = "quiet", http = "GET /quiet", cli = "quiet", cases = late_item)]
fn quiet(millis: Option<u16>) -> Items<'static, u16> {
    async fn late(millis: u16) -> u16 {
        tokio::time::sleep(Duration::from_millis(millis.into())).await;
        millis
    }
    match millis {
        Some(millis) => Items::stream(stream::once(late(millis))),
        None => Items::stream(stream::pending()),
    }
    .into_feed()
}

fn late_item() -> Vec<Case> {
    vec![Case::new("late", json!({ "millis": 10 })).returns([10])]
}

fn numbered(n: &u8) -> String {
    format!("item {n}")
}

fn described(mut file: Upload) -> Result<Value, Error> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(json!({ "name": file.name(), "type": file.media_type(), "text": String::from_utf8_lossy(&bytes) }))
}

#[capability(mcp = "echo", http = "POST /echo", cli = "echo", max_body = "1MiB", cases = echoes)]
fn echo(call: &Call, label: Option<String>, then: Option<Ending>, file: Upload) -> Result<Value, Error> {
    let file = described(file)?;
    end(call, then).map(|()| json!({ "label": label, "file": file }))
}

fn echoes() -> Vec<Case> {
    let named = File::new("text/plain", "a\nb").with_name("résumé.txt");
    vec![
        Case::new("named", json!({ "label": "x", "file": named }))
            .returns(json!({ "label": "x", "file": { "name": "résumé.txt", "type": "text/plain", "text": "a\nb" } })),
        Case::new("uri", json!({ "file": "data:text/csv;base64,aGk=" })).returns(json!({ "file": { "text": "hi" } })),
        Case::new("path", json!({ "file": "Cargo.toml" })).fails(Code::InvalidInput),
    ]
}

#[capability(mcp = "several", http = "POST /several", cli = "several", max_body = "2MiB", cases = severals)]
fn several(cover: Option<Upload>, pages: Vec<Upload>) -> Result<Vec<Value>, Error> {
    // Read backwards, which works only if each file stands alone.
    pages.into_iter().rev().chain(cover).map(|file| Ok(described(file)?["text"].take())).collect()
}

fn severals() -> Vec<Case> {
    vec![Case::new("none", json!({ "pages": [] })).returns(json!([]))]
}

#[capability(mcp = "size", http = "POST /size", cli = "size <file>", kind = query)]
async fn size(mut file: Upload) -> Result<usize, Error> {
    let first = file.chunk().await?.map_or(0, |piece| piece.len());
    Ok(first + tokio::io::AsyncReadExt::read_to_end(&mut file, &mut Vec::new()).await?)
}

#[capability(http = "POST /note", max_body = "5MiB")]
fn note(text: String) -> usize {
    text.len()
}

fn path(name: &str) -> Result<PathBuf, Error> {
    let folder = std::env::var_os("FILES").filter(|_| name.chars().all(char::is_alphanumeric) && name.len() < 99);
    folder.map(|folder| PathBuf::from(folder).join(name)).ok_or_else(|| Error::not_found("there is no such place"))
}

#[capability(mcp = "put", http = "PUT /files/{name}", cli = "put <name> <file>", max_body = "16MiB")]
fn put(name: String, file: Upload) -> Result<u64, Error> {
    let path = path(&name)?;
    eprintln!("the handler reads");
    file.save_blocking(path).inspect_err(|cause| eprintln!("the handler saw: {cause}"))
}

#[capability(mcp = "get", http = "GET /files/{name}", cli = "get <name>")]
fn get(name: String, save_as: Option<String>) -> Result<Download, Error> {
    Ok(save_as.into_iter().fold(Download::open(path(&name)?)?, Download::with_name))
}

/// Sends `size` letters from a source that cannot seek, and may claim another size.
#[capability(mcp = "letters", http = "GET /letters", cli = "letters <size>", cases = letter_cases)]
fn letters(size: u16, claimed: Option<u16>, fails: Option<bool>) -> Download {
    let end = fails.map(|_| Err(io::Error::other("a secret")));
    let pieces = stream::iter((0..size).map(|_| Ok("a")).chain(end));
    claimed.map(u64::from).into_iter().fold(Download::stream(pieces).with_name("letters.txt"), Download::with_size)
}

fn letter_cases() -> Vec<Case> {
    vec![Case::new("two", json!({ "size": 2 })).returns(json!({ "name": "letters.txt", "data": "YWE=" }))]
}

#[capability(mcp = "relay", kind = query)]
fn relay(call: &Call) -> Result<Value, Error> {
    let file: File = call.invoke_blocking("transfers.letters", json!({ "size": 3 }))?;
    let rows: Value = call.invoke_blocking("transfers.rows", json!({ "count": 1 }))?;
    Ok(json!([call.invoke_blocking::<usize>("transfers.size", json!({ "file": file }))?, rows[0]["n"]]))
}
