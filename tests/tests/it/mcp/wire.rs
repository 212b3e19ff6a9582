//! Bare clients for MCP on stdio and over HTTP, which send just what a test gives them.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

use crate::process::{Response, Server, eventually, test_app};

pub const MODERN: &str = "2026-07-28";
pub const LEGACY: &str = "2025-11-25";
pub const ACCEPT: (&str, &str) = ("accept", "application/json, text/event-stream");
pub const VERSION: &str = "io.modelcontextprotocol/protocolVersion";
pub const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";

/// A request of the older protocol, which says nothing of its client.
pub fn legacy(id: u64, method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params })
}

/// A request from a client that can answer questions, unless its `_meta` says otherwise.
pub fn modern(id: u64, method: &str, mut params: Value) -> Value {
    params["_meta"][VERSION] = MODERN.into();
    params["_meta"].as_object_mut().unwrap().entry(CAPABILITIES).or_insert(json!({ "elicitation": {} }));
    legacy(id, method, params)
}

pub fn initialize() -> Value {
    let client = json!({ "name": "test", "version": "1" });
    legacy(
        0,
        "initialize",
        json!({ "protocolVersion": LEGACY, "capabilities": { "elicitation": {} }, "clientInfo": client }),
    )
}

pub fn notification(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "method": format!("notifications/{method}"), "params": params })
}

pub fn tool(name: &str, arguments: Value) -> Value {
    json!({ "name": name, "arguments": arguments })
}

/// The error of an `isError` result.
#[track_caller]
pub fn failure(response: &Value) -> Value {
    assert_eq!(response["result"]["isError"], true, "{response}");
    assert_eq!(response["result"].get("structuredContent"), None);
    serde_json::from_str(response["result"]["content"][0]["text"].as_str().unwrap()).unwrap()
}

#[track_caller]
pub fn names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap_or_else(|| panic!("{list}")).iter().map(|item| item["name"].as_str().unwrap()).collect()
}

/// Lines from another thread, so that a test fails and does not hang.
pub struct Lines(Receiver<String>);

impl Lines {
    pub fn of(stream: impl Read + Send + 'static) -> Self {
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            BufReader::new(stream).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self(lines)
    }

    /// `None` at the end of the stream.
    #[track_caller]
    pub fn line(&self) -> Option<String> {
        match self.0.recv_timeout(Duration::from_secs(30)) {
            Err(std::sync::mpsc::RecvTimeoutError::Timeout) => panic!("no line came"),
            line => line.ok(),
        }
    }

    /// The next message of a stream of server-sent events.
    #[track_caller]
    pub fn event(&self) -> Option<Value> {
        std::iter::from_fn(|| self.line()).find_map(|line| serde_json::from_str(line.strip_prefix("data:")?).ok())
    }
}

/// `mcp`, killed when dropped.
pub struct Process {
    pub child: Child,
    pub input: Option<ChildStdin>,
    pub output: Lines,
    requests: u64,
}

impl Process {
    pub fn start(flags: &[&str]) -> Self {
        Self::of(test_app("protocol").arg("mcp").args(flags).stderr(Stdio::null()))
    }

    pub fn of(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { input: child.stdin.take(), output: Lines::of(child.stdout.take().unwrap()), child, requests: 1000 }
    }

    /// After the older protocol's handshake.
    pub fn initialized(flags: &[&str]) -> Self {
        let mut process = Self::start(flags);
        assert_eq!(process.exchange(initialize())["result"]["protocolVersion"], LEGACY);
        process.send(notification("initialized", json!({})));
        process
    }

    pub fn send(&mut self, line: impl std::fmt::Display) {
        self.input.as_ref().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    #[track_caller]
    pub fn receive(&self) -> Value {
        let line = self.output.line().expect("the output has ended");
        serde_json::from_str(&line).unwrap_or_else(|_| panic!("not JSON: {line}"))
    }

    #[track_caller]
    pub fn exchange(&mut self, line: impl std::fmt::Display) -> Value {
        self.send(line);
        self.receive()
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        let response = self.exchange(modern(self.requests, method, params));
        assert_eq!(response["id"], self.requests, "{response}");
        response
    }

    #[track_caller]
    pub fn call(&mut self, name: &str, arguments: Value) -> Value {
        self.request("tools/call", tool(name, arguments))
    }

    /// Ends the input, and expects the process to end well with no more output.
    #[track_caller]
    pub fn finish(&mut self) {
        self.input = None;
        assert_eq!(self.output.line(), None);
        assert!(self.child.wait().unwrap().success());
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

/// Waits until the protocol app's journal has an event.
#[track_caller]
pub fn journal_has(event: &str, mut call: impl FnMut(Value) -> Value) {
    eventually(event, || {
        let journal = call(tool("journal", json!({})));
        journal["result"]["structuredContent"]["result"].as_array().unwrap().contains(&event.into())
    });
}

/// The headers that the protocol wants with this message.
pub fn headers_for(message: &Value) -> Vec<(&str, &str)> {
    let params = &message["params"];
    let Some(version) = params["_meta"][VERSION].as_str() else { return vec![ACCEPT] };
    let name =
        params["name"].as_str().or(params["uri"].as_str()).or(params["taskId"].as_str()).map(|name| ("mcp-name", name));
    let method = message["method"].as_str().map(|method| ("mcp-method", method));
    [ACCEPT, ("mcp-protocol-version", version)].into_iter().chain(method).chain(name).collect()
}

pub fn post(server: &Server, extra: &[(&str, &str)], message: &Value) -> Response {
    server.send("POST /mcp", &[&headers_for(message), extra].concat(), message.to_string())
}

/// The messages of a response, whether it is JSON or a stream.
pub fn messages(response: &Response) -> Vec<Value> {
    match response.header("content-type") {
        "text/event-stream" => {
            response.text().lines().filter_map(|line| serde_json::from_str(line.strip_prefix("data:")?).ok()).collect()
        }
        _ => vec![response.json()],
    }
}

#[track_caller]
pub fn request(server: &Server, method: &str, params: Value) -> Value {
    messages(&post(server, &[], &modern(1, method, params))).pop().unwrap()
}

/// A request whose response is read as it comes, and which is cut off when dropped.
pub struct Stream {
    socket: TcpStream,
    pub events: Lines,
}

impl Stream {
    /// With a null message it is a GET.
    pub fn open(server: &Server, extra: &[(&str, &str)], message: &Value) -> Self {
        let (method, body) = if message.is_null() { ("GET", String::new()) } else { ("POST", message.to_string()) };
        let mut head = format!("{method} /mcp HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n");
        head += &format!("content-type: application/json\r\ncontent-length: {}\r\n", body.len());
        head.extend(headers_for(message).iter().chain(extra).map(|(name, value)| format!("{name}: {value}\r\n")));
        let mut socket = TcpStream::connect(&server.address).unwrap();
        socket.write_all(format!("{head}\r\n{body}").as_bytes()).unwrap();
        Self { events: Lines::of(socket.try_clone().unwrap()), socket }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let _ = self.socket.shutdown(std::net::Shutdown::Both);
    }
}

/// Makes the older protocol's handshake, and gives the session's id.
#[track_caller]
pub fn open_session(server: &Server, extra: &[(&str, &str)]) -> String {
    let response = post(server, extra, &initialize());
    assert_eq!(response.status, 200, "{}", response.text());
    let session = response.header("mcp-session-id");
    let headers = [extra, &[("mcp-session-id", session)]].concat();
    assert_eq!(post(server, &headers, &notification("initialized", json!({}))).status, 202);
    session.into()
}
