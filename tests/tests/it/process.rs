//! Runs a test app as a real process.

use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStderr, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::Value;
use ureq::http::{HeaderMap, Request};

/// The command of the test app with this name.
pub fn test_app(name: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_test-app"));
    command.env("TEST_APP", name).env_remove("RUST_BACKTRACE");
    command
}

/// Waits for something that another thread or process is about to make true.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !holds() {
        assert!(Instant::now() < deadline, "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn signal(process_id: u32, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {process_id}")]).status().unwrap().success());
}

/// `serve` on a free loopback port, killed when dropped.
pub struct Server {
    child: Child,
    pub address: String,
    log: Arc<Mutex<String>>,
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Server {
    pub fn start(app: &str, flags: &[&str]) -> Self {
        Self::of(test_app(app).arg("serve").args(flags))
    }

    /// Starts a command whose last subcommand is `serve`.
    pub fn of(command: &mut Command) -> Self {
        let (server, log) = Self::with_unread_log(command);
        server.reading(log)
    }

    /// Starts a `worker`, which has no address, and waits until it is ready.
    pub fn worker(command: &mut Command) -> Self {
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let log = BufReader::new(child.stderr.take().unwrap());
        let worker = Self::listening(child, "").reading(log);
        eventually("the worker is ready", || worker.log().contains("running up to"));
        worker
    }

    fn reading(self, log: BufReader<ChildStderr>) -> Self {
        let (written, lines) = (self.log.clone(), log.lines().map_while(Result::ok));
        std::thread::spawn(move || lines.for_each(|line| written.lock().unwrap().push_str(&(line + "\n"))));
        self
    }

    /// Also returns the server's stderr, of which only the first line has been read.
    pub fn with_unread_log(command: &mut Command) -> (Self, BufReader<ChildStderr>) {
        let mut child = command.env("ONEFOLD_BIND", "127.0.0.1:0").stderr(Stdio::piped()).spawn().unwrap();
        let (mut log, mut first) = (BufReader::new(child.stderr.take().unwrap()), String::new());
        log.read_line(&mut first).unwrap();
        let message = first.parse::<Value>().map_or(first.trim().into(), |line| line["message"].clone());
        let Some(address) = message.as_str().unwrap().strip_prefix("listening on http://") else {
            let _ = (child.kill(), child.wait());
            panic!("the server did not start: {first}{}", std::io::read_to_string(log).unwrap());
        };
        (Self::listening(child, address), log)
    }

    pub fn listening(child: Child, address: &str) -> Self {
        Self { child, address: address.into(), log: Arc::default() }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn process_id(&self) -> u32 {
        self.child.id()
    }

    /// Sends `"METHOD /path"`. A body is JSON, unless the headers say otherwise.
    pub fn send(&self, line: &str, headers: &[(&str, &str)], body: impl AsRef<[u8]>) -> Response {
        let (method, path) = line.split_once(' ').unwrap();
        let mut request = Request::builder().method(method).uri(format!("http://{}{path}", self.address));
        if !body.as_ref().is_empty() && headers.iter().all(|(name, _)| !name.eq_ignore_ascii_case("content-type")) {
            request = request.header("content-type", "application/json");
        }
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).max_redirects(0);
        let agent = config.timeout_global(Some(Duration::from_secs(60))).build().new_agent();
        let response = match body.as_ref() {
            [] => agent.run(request.body(()).unwrap()),
            body => agent.run(request.body(body).unwrap()),
        };
        let (parts, mut body) = response.unwrap().into_parts();
        Response { status: parts.status.as_u16(), headers: parts.headers, body: body.read_to_vec().unwrap() }
    }

    pub fn get(&self, path: &str) -> Response {
        self.send(&format!("GET {path}"), &[], "")
    }

    pub fn post(&self, path: &str, body: Value) -> Response {
        self.send(&format!("POST {path}"), &[], body.to_string())
    }

    /// What it has written to stderr since it began to listen.
    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    pub fn terminate(&self) {
        signal(self.child.id(), "TERM");
    }

    pub fn wait(&mut self) -> ExitStatus {
        eventually("the server exits", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

impl Response {
    pub fn text(&self) -> &str {
        str::from_utf8(&self.body).unwrap()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_else(|_| panic!("{} is not JSON: {}", self.status, self.text()))
    }

    /// Empty if it is absent.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}
