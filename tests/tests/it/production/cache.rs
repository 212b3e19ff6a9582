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

mod keys {
    use std::sync::atomic::{AtomicU32, Ordering};

    use onefold::{Caller, Surface, capability};
    use serde_json::Value;
    use serde_json::value::RawValue;

    use super::*;

    #[capability(kind = query, cache = "1h")]
    fn fields(runs: &AtomicU32, _a: String, _b: Vec<u128>) -> u32 {
        runs.fetch_add(1, Ordering::Relaxed)
    }

    #[capability(kind = query, cache = "1h")]
    fn first_key(map: serde_json::Map<String, Value>) -> Option<String> {
        map.keys().next().cloned()
    }

    fn text(json: &str) -> Box<RawValue> {
        RawValue::from_string(json.into()).unwrap()
    }

    #[test]
    fn the_spelling_of_an_input_does_not_matter_and_its_values_do() {
        let client = onefold::app!(self).state(AtomicU32::new(0)).client();
        let inputs = [
            r#"{"a":"x","b":[18446744073709551616]}"#,
            r#"{ "b": [ 18446744073709551616 ], "a": "\u0078" }"#,
            r#"{"a":"x","b":[18446744073709551617]}"#,
        ];
        assert_eq!(inputs.map(|json| client.call(Surface::Direct, "keys.fields", text(json)).unwrap()), [0, 0, 1]);
        let maps = [r#"{"map":{"a":1,"b":2}}"#, r#"{"map":{"b":2,"a":1}}"#];
        assert_eq!(maps.map(|json| client.call(Surface::Direct, "keys.first_key", text(json)).unwrap()), ["a", "b"]);
    }

    #[test]
    fn the_order_of_a_caller_s_scopes_and_claims_does_not_matter_and_their_values_do() {
        let client = onefold::app!(self).state(AtomicU32::new(0)).client();
        let callers = [
            Caller::new("ada").with_scopes(["keys:read", "x"]).with_claim("a", 1).with_claim("b", 2),
            Caller::new("ada").with_scopes(["x", "keys:read"]).with_claim("b", 2).with_claim("a", 1),
            Caller::new("ada").with_scopes(["x", "keys:read"]).with_claim("b", 2).with_claim("a", 3),
        ];
        let run = |caller| client.acting_as(caller).call(Surface::Direct, "keys.fields", json!({ "a": "", "b": [] }));
        assert_eq!(callers.map(|caller| run(caller).unwrap()), [0, 0, 1]);
    }
}
