//! An app with jobs and idempotency keys. Its handlers write to a journal, and wait for files that a test creates.

use std::fs::OpenOptions;
use std::io::Write;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::time::Duration;

use onefold::tracing::Level;
use onefold::{App, Call, Case, Code, Error, File, Fixture, Next, capability};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tempfile::TempDir;

onefold::module!(t, idempotent = false);

pub fn app() -> App {
    with_journal(onefold::app!(self)).cache_key(|call| format!("{:?}", call.headers().get("x-tenant"))).middleware(
        async |call: Call, next: Next| match call.caller().id() {
            "mallory" if call.job_id().is_some() => Err(Error::forbidden("middleware saw the job's caller")),
            _ => next.run().await,
        },
    )
}

/// `JOURNAL` names the folder. It names the app too, so that tests can share a database.
pub fn with_journal(app: App) -> App {
    let folder = PathBuf::from(std::env::var("JOURNAL").unwrap_or_default());
    let app = app.name(folder.file_name().map_or("durable".into(), |name| name.to_string_lossy()));
    app.state(Journal { folder, _temporary: None }).fixture(async || {
        let folder = TempDir::new()?;
        Ok(Fixture::new().state(Journal { folder: folder.path().into(), _temporary: Some(folder) }))
    })
}

pub struct Journal {
    folder: PathBuf,
    _temporary: Option<TempDir>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Work {
    /// Names the work in the journal.
    label: String,
    /// Waits until a file with the label's name exists.
    #[serde(default)]
    gated: bool,
    /// Waits for this long.
    #[serde(default)]
    millis: u64,
    /// Goes on when it is cancelled.
    #[serde(default)]
    stubborn: bool,
    /// Only its type can tell whether it is valid.
    #[schemars(with = "Option<String>")]
    _address: Option<Ipv4Addr>,
    /// Fills the store.
    _padding: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Done {
    label: String,
    process: u32,
    caller: String,
    has_headers: bool,
    /// How often work with this label has started.
    starts: usize,
}

impl Journal {
    /// Returns how often the journal has this line.
    fn write(&self, line: String) -> Result<usize, Error> {
        let path = self.folder.join("journal");
        OpenOptions::new().create(true).append(true).open(&path)?.write_all(format!("{line}\n").as_bytes())?;
        Ok(std::fs::read_to_string(path)?.lines().filter(|other| *other == line).count())
    }

    fn run(&self, call: &Call, Work { label, gated, millis, stubborn, .. }: Work) -> Result<Done, Error> {
        let starts = self.write(format!("start {label}"))?;
        call.progress(1, Some(2), "started");
        std::thread::sleep(Duration::from_millis(millis));
        while gated && !self.folder.join(&label).exists() {
            if call.is_cancelled() && !stubborn {
                self.write(format!("cancelled {label}"))?;
                return Err(Error::cancelled("stopped early"));
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        call.progress(2, Some(2), "done");
        self.write(format!("end {label}"))?;
        let (caller, has_headers) = (call.caller().id().into(), !call.headers().is_empty() && call.job_id().is_some());
        Ok(Done { label, process: std::process::id(), caller, has_headers, starts })
    }
}

fn work_cases() -> [Case; 2] {
    [
        Case::new("plain", json!({ "label": "a" })).returns(json!({ "label": "a", "starts": 1 })),
        Case::new("invalid", json!({ "label": "a", "_address": "nowhere" })).fails(Code::InvalidInput),
    ]
}

#[capability]
impl Journal {
    /// Work that must not run twice.
    #[capability(mcp, http = "POST /once", cli = "once <label>", job, idempotency = "24h", cases = work_cases)]
    fn once(&self, call: &Call, input: Work) -> Result<Done, Error> {
        self.run(call, input)
    }

    /// Work that may run again.
    #[capability(mcp, http = "POST /again", cli = "again <label>", job, idempotent, tags = ["again"], cases = work_cases)]
    fn again(&self, call: &Call, input: Work) -> Result<Done, Error> {
        self.run(call, input)
    }

    /// Work with a timeout, for anyone.
    #[capability(mcp, http = "POST /brief", job(requires_tasks), public, timeout = "2s", cases = work_cases)]
    fn brief(&self, call: &Call, input: Work) -> Result<Done, Error> {
        self.run(call, input)
    }

    /// Work that is not a job.
    #[capability(mcp, http = "POST /charge", cli = "charge <label>", status = 201, idempotency = "24h", cases = work_cases)]
    fn charge(&self, call: &Call, input: Work) -> Result<Done, Error> {
        call.set_header("X-Receipt", call.request_id())?;
        self.run(call, input)
    }

    /// Fail at first.
    #[capability(mcp, http = "POST /flaky", cli = "flaky <label>", job(retries = 2), idempotent, cases = failure_cases)]
    fn flaky(&self, input: Failure) -> Result<usize, Error> {
        self.fail(input)
    }

    /// Fail at first, where a retry is safe.
    #[capability(http = "POST /fail-safely", idempotent, idempotency = "1h", cases = failure_cases)]
    fn fail_safely(&self, input: Failure) -> Result<usize, Error> {
        self.fail(input)
    }

    /// Fail at first, and forget the key soon.
    #[capability(http = "POST /fail", idempotency = "3s", cases = failure_cases)]
    fn fail(&self, input: Failure) -> Result<usize, Error> {
        let starts = self.write(format!("start {}", input.label))?;
        if starts > input.times {
            Ok(starts)
        } else {
            Err(Error::new(input.code, "a secret cause").with_reason("asked_for"))
        }
    }
}

#[derive(Deserialize, JsonSchema)]
struct Failure {
    /// Names the work in the journal.
    label: String,
    /// The error's code.
    #[schemars(with = "String")]
    code: Code,
    /// How often it fails.
    times: usize,
}

fn failure_cases() -> [Case; 1] {
    [Case::new("refused", json!({ "label": "a", "code": "refused", "times": 1 })).fails(Code::Refused)]
}

/// Ask two questions at once.
#[capability(mcp, http = "POST /wipe", cli = "wipe", job, idempotency = "24h", cases = wipe_cases)]
fn wipe(call: &Call) -> Result<&'static str, Error> {
    let (first, second) = (call.confirm("first", "Wipe it?"), call.confirm("second", "All of it?"));
    call.log(Level::WARN, "about to wipe");
    first.and(second).map(|()| "wiped")
}

fn wipe_cases() -> [Case; 2] {
    let yes = json!({ "sure": true });
    [
        Case::new("sure", ()).answering("first", &yes).answering("second", &yes).returns("wiped"),
        Case::new("unanswered", ()).fails(Code::InputRequired),
    ]
}

/// Ask before the job is stored.
#[capability(mcp, http = "POST /launch", cli = "launch", job(precheck = confirmed), cases = launch_cases)]
fn launch(call: &Call) -> Result<File, Error> {
    confirmed(call).map(|()| File::new("text/plain", "launched"))
}

fn confirmed(call: &Call) -> Result<(), Error> {
    call.confirm("launch", "Launch it?")
}

fn launch_cases() -> [Case; 1] {
    [Case::new("sure", ()).answering("launch", json!({ "sure": true }))]
}

/// Give the largest number.
#[capability(mcp, http = "GET /largest", cli = "largest", job, render = a_lot)]
async fn largest() -> u128 {
    u128::MAX
}

fn a_lot(_: &u128) -> String {
    "a lot".into()
}

/// Run one job as a part of this one, and start another.
#[capability(http = "POST /chain", cli = "chain", job, cases = chain_cases)]
fn chain(call: &Call) -> Result<(serde_json::Value, String), Error> {
    Ok((
        call.invoke_blocking("t.once", json!({ "label": "part" }))?,
        call.start_job_blocking("t.again", json!({ "label": "next" }))?,
    ))
}

fn chain_cases() -> [Case; 1] {
    [Case::new("plain", ())]
}
