use serde_json::json;

use super::{begin, logs, mcp, rest_of};
use crate::process::{Server, eventually, test_app};

#[test]
fn a_result_is_kept_by_input_until_a_command_of_its_module_runs() {
    let server = Server::start("guarded", &[]);
    let runs = |queries: &[&str]| {
        queries.iter().map(|query| server.get(&format!("/cached?{query}")).json()).collect::<Vec<_>>()
    };
    assert_eq!(runs(&["key=a", "key=b", "key=a"]), [0, 1, 0]);
    let over_mcp = mcp(&server, &[], "tools/call", json!({ "name": "notes_cached", "arguments": { "key": "b" } }));
    assert_eq!(over_mcp.json()["result"]["structuredContent"], json!({ "result": 1 }));
    server.post("/held/open", json!({}));
    assert_eq!(runs(&["key=a"]), [0]);
    server.post("/notes", json!({ "note": 1 }));
    assert_eq!(runs(&["key=a", "key=a"]), [2, 2]);
    assert_ne!(runs(&["key=fail"]), runs(&["key=fail"]));
}

#[test]
fn no_caller_is_served_another_s_result() {
    let tokens = "ada one notes:read; bob two notes:read; ada three *; eve four other";
    let server = Server::of(test_app("guarded").env("ONEFOLD_TOKENS", tokens).arg("serve"));
    let get = |token: &str| server.send("GET /cached", &[("authorization", &format!("Bearer {token}"))], "");
    assert_eq!(["one", "two", "three", "one", "two"].map(|token| get(token).json()), [0, 1, 2, 0, 1]);
    assert_eq!((get("four").status, server.get("/cached").status), (403, 401));
}

#[test]
fn simultaneous_misses_share_one_run_which_a_command_beside_it_outdates() {
    let server = Server::start("guarded", &[]);
    let waiting: Vec<_> = (0..8).map(|_| begin(&server, "GET /cached?held=true", "")).collect();
    logs(&server, "cached began");
    eventually("all are waiting", || server.get("/metrics").text().contains("onefold_calls_running 8"));
    server.post("/notes", json!({ "note": 1 }));
    server.post("/held/open", json!({}));
    assert!(waiting.into_iter().all(|stream| rest_of(stream).ends_with("\r\n0")));
    assert_eq!(server.get("/cached?held=true").json(), 1);
}

#[test]
fn a_result_expires_and_the_cache_is_bounded_in_bytes() {
    let server = Server::start("guarded", &["--cache-size", "16KiB"]);
    let first = server.get("/brief").json();
    eventually("it expires", || server.get("/brief").json() != first);

    let get = |key: usize| server.get(&format!("/cached?key={key:04000}")).json();
    let before: Vec<_> = (0..200).map(get).collect();
    let kept = (0..200).rev().filter(|&key| get(key) == before[key]).count();
    assert!((1..100).contains(&kept), "{kept} of 200 results of 4 KB were kept in 16 KiB");
}

mod abandoned {
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicU32, Ordering};
    use std::time::Duration;

    use onefold::{Call, Error, Kind, Next, Surface, capability};

    use super::*;

    #[capability(kind = query, cache = "1h")]
    fn read(value: &AtomicU32) -> u32 {
        value.load(Ordering::Relaxed)
    }

    #[capability]
    fn write(value: &AtomicU32, gate: &Barrier) {
        gate.wait();
        value.store(1, Ordering::Relaxed);
    }

    #[test]
    fn a_command_that_middleware_gave_up_on_still_empties_the_cache_when_it_ends() {
        let gate = std::sync::Arc::new(Barrier::new(2));
        let app = onefold::app!(self).state(AtomicU32::new(0)).shared(gate.clone());
        let client = app
            .middleware(async |call: Call, next: Next| match call.capability().kind() {
                Kind::Command => tokio::time::timeout(Duration::ZERO, next.run()).await.or(Err(Error::timeout("")))?,
                _ => next.run().await,
            })
            .client();
        let call = |id| client.call(Surface::Direct, id, ());
        assert_eq!([call("abandoned.write"), call("abandoned.read")], [Err(Error::timeout("")), Ok(json!(0))]);
        gate.wait();
        eventually("the write shows", || call("abandoned.read") == Ok(json!(1)));
    }
}
