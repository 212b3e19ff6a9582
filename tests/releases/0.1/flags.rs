//! Every built-in command, flag and path, and the snapshot and the baseline that they stored.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use onefold::serde_json::{self, Value, json};

use crate::{command, printed, stored};

const TOKEN: &str = "sample-0123456789abcdef0123456789abcdef";

/// The flags that `serve` and `mcp` share.
const SHARED: &str = "--read-only=false --tag shop,prices --module shop --id shop.price --id shop.order \
    --max-body 1MiB --max-depth 32 --max-calls 8 --timeout 30s --rate-limit 1000/s --cache-size 1MiB \
    --drain-timeout 1s --tool-search=false --exact-schemas --max-output 64KiB --page-size 10 --question-timeout 1m \
    --state-key-file state-key --short-lane=false --log-level error --log-format json";

const SERVE: &str = "serve --bind 127.0.0.1:0 --allow-host shop.example --allow-origin https://shop.example --cors \
    --tokens-file tokens --issuer https://issuer.example --audience https://shop.example --jwks jwks.json \
    --jwt-algorithm EdDSA --jwks-refetch 1m --allow-unauthenticated --max-connections 8 --header-timeout 30s \
    --body-timeout 30s --send-timeout 1m --sessions --max-sessions 2 --session-timeout 1m";

pub fn hold() {
    commands();
    built_in();
    serve(&mut command(&format!("{SERVE} {SHARED}")));
    serve(command("serve").envs(variables()));
    mcp();
}

fn commands() {
    let table = [
        ("price tea", "3 euros"),
        (r#"price --input {"item":"tea"} --json"#, "300"),
        ("order ada tea tea --json", "2"),
        ("note tokens --json", "3"),
        ("shop cheap --item tea", "little for tea"),
        (r#"pour --answer size={"cups":2} --json"#, "2"),
        ("--owner bob sign", "open for local, at bob's"),
        ("--version", "release 0.1.0"),
    ];
    for (line, expected) in table {
        assert_eq!(printed(&mut command(line)).trim(), expected, "{line}");
    }
    for flag in ["--output", "-o"] {
        let folder = tempfile::tempdir().unwrap();
        printed(command("label tea").arg(flag).arg(folder.path().join("label")));
        assert_eq!(std::fs::read(folder.path().join("label")).unwrap(), b"tea");
    }
}

fn built_in() {
    let table = [
        ("--help", "A shop."),
        ("capabilities", "shop.price"),
        ("self capabilities shop.price --json", r#""input_schema""#),
        ("openapi --secured", "shop:look"),
        ("completions bash", "--max-body"),
        ("mcp --print-config", "mcpServers"),
        ("contract", "shop.price"),
        ("contract --against contract.json", ""),
        ("bench --list --check --markdown", "shop.price"),
        ("bench shop.price/direct --time 1ms --json", r#""median_ns""#),
        // No machine is so much slower than the one that made the baseline.
        ("bench shop.price/direct --time 1ms --baseline baseline.json --tolerance 1000000 --gate-waiting", "%"),
    ];
    for (line, expected) in table {
        assert!(printed(&mut command(line)).contains(expected), "{line}");
    }
    printed(&mut command("check"));
    assert_eq!(command("check --strict").output().unwrap().status.code(), Some(1), "some capabilities have no case");

    let site = tempfile::tempdir().unwrap();
    for line in ["docs --format markdown", "docs --check", "docs --format html --results baseline.json"] {
        printed(command(line).arg("--out").arg(site.path()));
    }
    assert!(["index.md", "index.html", "llms.txt"].iter().all(|file| site.path().join(file).exists()));
}

struct Running(Child);

impl Running {
    fn address(&mut self) -> String {
        let mut log = BufReader::new(self.0.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
        let address = |line: String| Some(line.split_once("listening on http://")?.1.split('"').next()?.into());
        log.find_map(address).expect("the server listens")
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

/// The same settings as the flags give, and the secrets that have no flag.
fn variables() -> BTreeMap<String, String> {
    let mut variables = BTreeMap::new();
    for flag in format!("{SERVE} {SHARED}").split(" --").skip(1) {
        let (name, value) = flag.split_once([' ', '=']).unwrap_or((flag, "true"));
        let variable = variables.entry(format!("ONEFOLD_{}", name.to_uppercase().replace('-', "_")));
        variable.and_modify(|list: &mut String| list.extend([",", value])).or_insert_with(|| value.to_owned());
    }
    for secret in ["ONEFOLD_TOKENS", "ONEFOLD_STATE_KEY"] {
        let file = variables.remove(&format!("{secret}_FILE")).unwrap();
        variables.insert(secret.into(), std::fs::read_to_string(stored().join(file)).unwrap());
    }
    variables
}

fn serve(command: &mut Command) {
    let mut server = Running(command.stderr(Stdio::piped()).spawn().unwrap());
    let address = &server.address();
    let call = tool_call();
    let table = [
        ("GET /", "", "200", "Welcome"),
        ("GET /prices/tea", "", "200", "300"),
        ("GET /prices/coffee", "", "404", r#""code":"not_found""#),
        ("POST /orders", r#"{"name":"ada"}"#, "201", "x-request-id"),
        ("POST /mcp", &call, "200", "3 euros"),
        ("GET /healthz", "", "200", "ok"),
        ("GET /metrics", "", "200", "onefold_calls_total"),
        ("GET /openapi.json", "", "200", "/prices/{item}"),
        ("GET /docs/", "", "200", "shop.price"),
        ("GET /.well-known/oauth-protected-resource", "", "200", "https://issuer.example"),
    ];
    for (request, body, status, expected) in table {
        let headers = [
            "Host: shop.example\r\nConnection: close\r\nContent-Type: application/json",
            "Accept: application/json, text/event-stream",
            "MCP-Protocol-Version: 2026-07-28\r\nMcp-Method: tools/call\r\nMcp-Name: price",
            &format!("Authorization: Bearer {TOKEN}\r\nContent-Length: {}", body.len()),
        ];
        let (mut socket, mut response) = (TcpStream::connect(address).unwrap(), String::new());
        write!(socket, "{request} HTTP/1.1\r\n{}\r\n\r\n{body}", headers.join("\r\n")).unwrap();
        socket.read_to_string(&mut response).unwrap();
        assert!(response[9..].starts_with(status) && response.contains(expected), "{request}: {response}");
    }
}

fn mcp() {
    let mut command = command(&format!("mcp {SHARED}"));
    let mut server = Running(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    writeln!(server.0.stdin.take().unwrap(), "{}", tool_call()).unwrap();
    let response: Value = serde_json::from_reader(server.0.stdout.take().unwrap()).unwrap();
    assert_eq!(response["result"]["content"][0]["text"], "3 euros");
}

fn tool_call() -> String {
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let params = json!({ "name": "price", "arguments": { "item": "tea" }, "_meta": meta });
    json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params }).to_string()
}
