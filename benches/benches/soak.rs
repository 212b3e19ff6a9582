//! A server's memory over a million mixed calls, and its answers at ten times its concurrency cap.
//!
//! `cargo bench -p onefold-benches --bench soak`. It reads `/proc`, so it runs on Linux. The load stays on loopback.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, ExitCode, Stdio};
use std::time::Duration;

use onefold::serde_json::json;
use onefold::tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufStream};
use onefold::tokio::net::TcpStream;
use onefold::tokio::task::JoinSet;
use onefold::{Error, capability, tokio};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const CONNECTIONS: usize = 16;
const CAP: usize = 64;

#[capability(mcp, http = "POST /echo")]
async fn echo(text: String) -> std::result::Result<String, Error> {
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

/// The `n`th call of the mix: its request line, its body, and the status that it must get.
fn mixed(n: usize) -> (String, String, u16) {
    let rpc =
        |method: &str, params| json!({ "jsonrpc": "2.0", "id": n, "method": method, "params": params }).to_string();
    let hello = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "soak", "version": "1" } });
    match n % 10 {
        0 => ("POST /echo".into(), json!({ "text": n.to_string() }).to_string(), 200),
        1 => ("POST /echo".into(), json!({ format!("text{n}"): 1 }).to_string(), 400),
        2 if n % 100 == 2 => ("POST /echo".into(), json!({ "text": "panic" }).to_string(), 500),
        2 => ("POST /echo".into(), json!({ "text": "refuse" }).to_string(), 409),
        3 | 4 => (format!("GET /square/{n}"), String::new(), 200),
        5 => (format!("GET /nowhere/{n}"), String::new(), 404),
        6 => ("POST /mcp".into(), rpc("initialize", hello), 200),
        7 => ("POST /mcp".into(), rpc("tools/call", json!({ "name": format!("unknown{n}") })), 200),
        _ => (
            "POST /mcp".into(),
            rpc("tools/call", json!({ "name": "echo", "arguments": { "text": n.to_string() } })),
            200,
        ),
    }
}

async fn send(stream: &mut BufStream<TcpStream>, line: &str, body: &str) -> Result<u16> {
    let headers = "host: localhost\r\ncontent-type: application/json\r\naccept: application/json, text/event-stream";
    stream
        .write_all(format!("{line} HTTP/1.1\r\n{headers}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes())
        .await?;
    stream.flush().await?;
    let mut head = String::new();
    while stream.read_line(&mut head).await? > 2 {}
    let length = head.lines().find_map(|header| header.strip_prefix("content-length: ")).map_or(Ok(0), str::parse)?;
    stream.read_exact(&mut vec![0; length]).await?;
    Ok(head.split(' ').nth(1).ok_or("the connection closed")?.parse()?)
}

struct Server {
    child: Child,
    address: String,
}

impl Server {
    fn start() -> Result<Self> {
        let flags = format!("serve --bind 127.0.0.1:0 --max-calls {CAP} --cache-size 2MiB");
        let mut command = Command::new(std::env::current_exe()?);
        let mut child = command.args(flags.split(' ')).env("RUST_BACKTRACE", "0").stderr(Stdio::piped()).spawn()?;
        let (mut log, mut first) = (BufReader::new(child.stderr.take().ok_or("no stderr")?), String::new());
        log.read_line(&mut first)?;
        std::thread::spawn(move || std::io::copy(&mut log, &mut std::io::sink()));
        Ok(Self { child, address: first.trim().trim_start_matches("listening on http://").into() })
    }

    fn resident_kib(&self) -> Result<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id()))?;
        let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).ok_or("no VmRSS")?;
        Ok(line.trim().trim_end_matches(" kB").parse()?)
    }

    /// Runs `client` on so many connections at once, and gives what each returned.
    async fn load<T: Send + 'static, F>(
        &self,
        connections: usize,
        client: impl Fn(usize, BufStream<TcpStream>) -> F,
    ) -> Result<Vec<T>>
    where
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let mut clients = JoinSet::new();
        for number in 0..connections {
            clients.spawn(client(number, BufStream::new(TcpStream::connect(&self.address).await?)));
        }
        tokio::time::timeout(Duration::from_mins(20), clients.join_all()).await?.into_iter().collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _already_gone = (self.child.kill(), self.child.wait());
    }
}

async fn soak() -> Result<bool> {
    let (server, mut resident) = (Server::start()?, Vec::new());
    for (from, to) in [(0, 100_000), (100_000, 1_000_000)] {
        let share = (to - from) / CONNECTIONS;
        let client = |number, mut stream| async move {
            for (line, body, expected) in (from + number * share..).take(share).map(mixed) {
                let status = send(&mut stream, &line, &body).await?;
                if status != expected {
                    return Err(format!("{line} {body}: expected {expected}, got {status}").into());
                }
            }
            Ok(())
        };
        server.load(CONNECTIONS, client).await?;
        resident.push(server.resident_kib()?);
        println!("after {to:>9} calls: {:.1} MiB resident", server.resident_kib()? / 1024.0);
    }
    let growth = resident[1] / resident[0];
    println!("ratio: {growth:.3} (at most 1.1)");

    let client = |_, mut stream| async move {
        let mut statuses = Vec::new();
        for _ in 0..20 {
            statuses.push(send(&mut stream, "GET /wait", "").await?);
        }
        Ok(statuses)
    };
    let statuses = server.load(10 * CAP, client).await?.concat();
    let [answered, refused] = [204, 503].map(|wanted| statuses.iter().filter(|&&status| status == wanted).count());
    println!(
        "{} clients at a cap of {CAP}: {answered} answered and {refused} refused, of {}",
        10 * CAP,
        statuses.len()
    );
    Ok(growth <= 1.1 && answered + refused == statuses.len() && answered > 0 && refused > 0)
}

fn main() -> Result<ExitCode> {
    if std::env::args().nth(1).is_some_and(|command| command == "serve") {
        return Ok(onefold::app!().run());
    }
    let held = tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(soak())?;
    Ok(if held { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
