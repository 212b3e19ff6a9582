//! A million mixed calls, and then ten times as many calls at once as the server allows.

use onefold::serde_json::json;

use crate::Result;
use crate::server::{Server, send};

const CONNECTIONS: usize = 16;
const CAP: usize = 64;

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

pub async fn run() -> Result<bool> {
    let (mut server, mut resident) = (Server::start(&format!("--max-calls {CAP} --cache-size 2MiB"))?, Vec::new());
    server.discard_log();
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
        resident.push(server.mib("VmRSS")?);
        println!("after {to:>9} calls: {:.1} MiB resident", server.mib("VmRSS")?);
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
