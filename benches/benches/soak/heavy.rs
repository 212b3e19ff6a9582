//! The most costly requests that the default limits allow. Each load gets a new server, whose log nobody reads.

use std::time::{Duration, Instant};

use onefold::serde_json::json;
use onefold::tokio;
use onefold::tokio::io::{AsyncBufReadExt, AsyncWriteExt};
use onefold::tokio::time::{sleep, timeout};

use crate::Result;
use crate::server::{Connection, Server, begin, head, send};

/// Runs a load, and returns the connections that it leaves open. Meanwhile another caller keeps calling.
///
/// Returns whether the server's peak memory grew by less than `goal_mib`, and the other caller was always served.
async fn measure(
    name: &str,
    flags: &str,
    goal_mib: f64,
    load: impl AsyncFnOnce(&Server) -> Result<Vec<Connection>>,
) -> Result<bool> {
    let server = Server::start(flags)?;
    let (mut other, hello) = (server.connect_as_other().await?, r#"{"text":"hello"}"#);
    send(&mut other, "POST /echo", hello).await?;
    let (before, started, mut longest_wait) = (server.mib("VmRSS")?, Instant::now(), Duration::ZERO);
    let keep_calling = async {
        loop {
            let sent = Instant::now();
            if send(&mut other, "POST /echo", hello).await? != 200 {
                return Err(format!("{name}: another caller was rejected").into());
            }
            longest_wait = longest_wait.max(sent.elapsed());
            sleep(Duration::from_millis(1)).await;
        }
    };
    let _open = tokio::select! {
        open = timeout(Duration::from_mins(2), load(&server)) => open??,
        rejected = keep_calling => return rejected,
    };
    let (added, waited) = (server.mib("VmHWM")? - before, longest_wait.div_duration_f64(started.elapsed()));
    let largest = json!({ "text": "t".repeat(4_000_000) }).to_string();
    let status =
        timeout(Duration::from_secs(20), send(&mut server.connect_as_other().await?, "POST /echo", &largest)).await??;
    println!("{name:<44} +{added:5.1} MiB (under {goal_mib:3}); another caller waited at most {waited:.3} of its time");
    Ok(added < goal_mib && status == 200)
}

/// Sends a request `times` times on each of `connections` connections, and requires one of the `statuses`.
async fn flood(
    server: &Server,
    (connections, times): (usize, usize),
    (line, body): (&str, &str),
    statuses: &'static [u16],
) -> Result<Vec<Connection>> {
    let request = std::sync::Arc::new((line.to_owned(), body.to_owned()));
    let client = |_, mut stream| {
        let request = request.clone();
        async move {
            for _ in 0..times {
                let status = send(&mut stream, &request.0, &request.1).await?;
                if !statuses.contains(&status) {
                    return Err(format!("{:.40}: expected {statuses:?}, got {status}", request.0).into());
                }
            }
            Ok(stream)
        }
    };
    server.load(connections, client).await
}

/// Sends as much of a request as the server takes within three seconds, and reads no response.
async fn unanswered(server: &Server, connections: usize, request: String) -> Result<Vec<Connection>> {
    let request = std::sync::Arc::new(request);
    let client = |_, mut stream: Connection| {
        let request = request.clone();
        async move {
            let _not_read = timeout(Duration::from_secs(3), stream.get_mut().write_all(request.as_bytes())).await;
            sleep(Duration::from_secs(1)).await;
            Ok(stream)
        }
    };
    server.load(connections, client).await
}

fn rpc(method: &str, params: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":1,"method":"{method}","params":{params}}}"#)
}

fn junk(items: usize) -> String {
    format!("[{}]", vec!["[[[[[[[[0]]]]]]]]"; items].join(","))
}

async fn subscriptions(server: &Server) -> Result<Vec<Connection>> {
    let uris: Vec<_> = (0..1024).map(|n| format!("item://{n:02041}")).collect();
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let params = json!({ "_meta": meta, "notifications": { "resourceSubscriptions": uris } });
    let line = "POST /mcp\r\nmcp-protocol-version: 2026-07-28\r\nmcp-method: subscriptions/listen";
    let (listen, mut streams) = (rpc("subscriptions/listen", &params.to_string()), Vec::new());
    for _ in 0..100 {
        let (mut stream, mut event) = (server.connect().await?, String::new());
        if begin(&mut stream, line, &listen).await?.0 == 200 {
            while !event.contains("acknowledged") && stream.read_line(&mut event).await? > 0 {}
            streams.push(stream);
        }
    }
    if (1..100).contains(&streams.len()) {
        Ok(streams)
    } else {
        Err(format!("{} streams opened", streams.len()).into())
    }
}

pub async fn run() -> Result<bool> {
    let ping = rpc("ping", &format!(r#"{{"_meta":{{"junk":{}}}}}"#, junk(222_000)));
    let unknown = format!(r#"{{"text":"","unknown":{}}}"#, junk(222_000));
    let deep = format!(r#"{}{{"items":[{}-1]}}{}"#, r#"{"next":"#.repeat(120), "-1,".repeat(133_000), "}".repeat(120));
    let client = r#""protocolVersion":"2025-11-25","clientInfo":{"name":"soak","version":"1"}"#;
    let hello = rpc(
        "initialize",
        &format!(r#"{{{client},"capabilities":{{"experimental":{{"a":{{"b":{}}}}}}}}}"#, junk(22_000)),
    );
    let long_path = format!("GET /{}", "p".repeat(60_000));
    let floods: [(_, _, _, _, _, &[u16]); 6] = [
        ("a 4 MB ping", "", 48.0, (1, 1), ("POST /mcp", &*ping), &[200]),
        ("a 4 MB unknown field", "", 48.0, (1, 1), ("POST /echo", &unknown), &[400]),
        ("200 of those pings at once", "", 192.0, (200, 1), ("POST /mcp", &ping), &[200]),
        ("400 KB of bad items, 120 deep, 2 x 20 times", "", 48.0, (2, 20), ("POST /nested", &deep), &[400]),
        ("10,000 requests for a 60 KB path", "", 48.0, (4, 2500), (&long_path, ""), &[404]),
        ("1,200 times a 400 KB initialize", "--sessions", 256.0, (16, 75), ("POST /mcp", &hello), &[200, 503]),
    ];
    let mut held = true;
    for (name, flags, goal, counts, request, statuses) in floods {
        held &= measure(name, flags, goal, async |server| flood(server, counts, request, statuses).await).await?;
    }
    let unfinished = head("POST /echo", 4_000_000) + &" ".repeat(3_999_000);
    held &= measure("200 unfinished 4 MB bodies", "", 128.0, async |server| unanswered(server, 200, unfinished).await)
        .await?;
    held &= measure("600 slow commands", "", 48.0, async |server| unanswered(server, 600, head("POST /slow", 0)).await)
        .await?;
    Ok(held & measure("100 subscriptions with 2 MB of URIs", "", 128.0, subscriptions).await?)
}
