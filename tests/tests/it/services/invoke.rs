//! A capability that calls another.

use std::io::Write;
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use onefold::{App, Call, Caller, Case, Code, Error, Next, Surface, capability};
use onefold_tests::own_routes::CROWD;
use serde_json::{Value, json};

use super::{SURFACES, run};
use crate::process::{Server, test_app};

fn app() -> App {
    onefold::app!(self).settings(|settings| settings.max_calls = 1).cache_key(|_| String::new())
}

#[capability(mcp, http = "POST /relay", cli, scopes = ["relay"])]
fn relay(call: &Call, id: String, payload: Value) -> Result<Value, Error> {
    call.invoke_blocking(&format!("invoke.{id}"), payload)
}

#[capability(mcp, http = "POST /look", cli, kind = query)]
async fn look(call: &Call, id: String) -> Result<Value, Error> {
    call.invoke(&format!("invoke.{id}"), ()).await
}

#[capability(scopes = ["erase"])]
fn erase(call: &Call, n: u8) -> (String, String, u8) {
    (call.caller().id().into(), call.surface().to_string(), n)
}

#[capability(kind = query, cache = "1h")]
fn nest(call: &Call, left: u8, step: u8) -> Result<u8, Error> {
    if left == 0 { Ok(0) } else { call.invoke_blocking("invoke.nest", json!({ "left": left - step, "step": step })) }
}

#[capability]
fn asks(call: &Call) -> Result<(), Error> {
    call.confirm("sure", "Sure?")
}

#[capability(kind = query)]
async fn waits(call: &Call) {
    call.progress(1, None, "");
    std::future::pending().await
}

#[capability(kind = query)]
async fn notices_cancellation(call: &Call) -> bool {
    call.progress(1, None, "");
    call.cancelled().await;
    tokio::task::yield_now().await;
    true
}

#[capability(kind = query, timeout = "1h")]
fn has_outer_deadline(call: &Call) -> bool {
    call.deadline() == call.invoked_by().unwrap().deadline()
}

#[capability(kind = query, timeout = "10ms")]
async fn impatient() {
    std::future::pending().await
}

#[capability(kind = query, timeout = "50ms")]
fn hurried(call: &Call) -> Result<(), Error> {
    call.invoke_blocking("invoke.waits", ())
}

/// Invokes one call across its deadline, and another after it.
#[capability(timeout = "20ms")]
fn overdue(call: &Call) -> Result<(), Error> {
    let results = [(); 2].map(|()| call.invoke_blocking::<bool>("invoke.notices_cancellation", ()));
    call.state::<Mutex<Vec<Result<bool, Error>>>>()?.lock().unwrap().extend(results);
    Ok(())
}

#[capability(mcp, http = "GET /left", cli)]
fn time_left(call: &Call) -> Option<bool> {
    call.deadline().map(|deadline| deadline > Instant::now() && deadline <= Instant::now() + Duration::from_secs(60))
}

fn relayed(id: &str, payload: Value) -> Value {
    json!({ "id": id, "payload": payload })
}

#[test]
fn the_inner_call_has_the_same_caller_and_its_own_scopes_and_validation_at_one_slot() {
    let client = app().client();
    let holding = |scopes: &[&str]| client.acting_as(Caller::new("ada").with_scopes(scopes.iter().copied()));
    for surface in SURFACES {
        let erase = |scopes, n| holding(scopes).call(surface, "invoke.relay", relayed("erase", json!({ "n": n })));
        assert_eq!(erase(&["relay", "erase"], 1), Ok(json!(["ada", surface, 1])));
        assert_eq!(erase(&["relay"], 1).unwrap_err().data(), Some(&json!({ "scopes": ["erase"] })));
        assert_eq!(erase(&["relay", "erase"], 256).unwrap_err().code(), Code::InvalidInput);
    }
}

#[test]
fn middleware_sees_both_calls() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let app = app().middleware(move |call: Call, next: Next| {
        let outer = call.invoked_by().map_or("", |outer| outer.capability().id());
        log.lock().unwrap().push(format!("{outer}>{}", call.capability().id()));
        next.run()
    });
    app.client().call(Surface::Mcp, "invoke.relay", relayed("erase", json!({ "n": 1 }))).unwrap();
    assert_eq!(*seen.lock().unwrap(), [">invoke.relay", "invoke.relay>invoke.erase"]);
}

#[test]
fn the_apps_own_mistakes_are_internal_errors_that_name_the_cause() {
    let client = app().client();
    let nest = |left, step| client.call(Surface::Direct, "invoke.nest", json!({ "left": left, "step": step }));
    assert_eq!(nest(8, 1), Ok(json!(0)));
    let table = [
        (client.call(Surface::Direct, "invoke.look", json!({ "id": "asks" })), "may invoke only queries"),
        (client.call(Surface::Direct, "invoke.look", json!({ "id": "wait" })), "did you mean `invoke.waits`"),
        (nest(9, 1), "at most 8 deep"),
        (nest(1, 0), "at most 8 deep"),
    ];
    for (result, cause) in table {
        let error = result.unwrap_err();
        assert!(error.code() == Code::Internal && error.message().contains(cause), "{error:?}");
    }
}

#[test]
fn an_inner_question_reaches_the_caller_and_its_answer_comes_back() {
    let client = app().client();
    for surface in SURFACES {
        let case = Case::new("", relayed("asks", json!({})));
        let asked = client.call_case(surface, "invoke.relay", case.clone()).unwrap_err();
        assert_eq!(asked.data().unwrap()["questions"][0]["key"], "sure");
        assert_eq!(
            client.call_case(surface, "invoke.relay", case.answering("sure", json!({ "sure": true }))),
            Ok(json!(null))
        );
    }
}

#[test]
fn the_earlier_of_the_two_deadlines_ends_the_inner_call() {
    let client = app().settings(|settings| settings.max_calls = 2).client();
    let look = |id| client.call(Surface::Direct, "invoke.look", json!({ "id": id }));
    assert_eq!(look("has_outer_deadline"), Ok(json!(true)));
    assert_eq!(look("impatient").unwrap_err().message(), "the call passed its deadline of 10ms");
    assert_eq!(look("hurried").unwrap_err().message(), "the call passed its deadline of 50ms");
    for surface in SURFACES {
        assert_eq!(client.call(surface, "invoke.time_left", ()), Ok(json!((surface != Surface::Cli).then_some(true))));
    }
}

#[test]
fn a_command_past_its_deadline_still_gets_the_results_of_its_inner_calls() {
    let results = Arc::new(Mutex::new(Vec::<Result<bool, Error>>::new()));
    let client = app().shared(results.clone()).client();
    // The inner calls end at the deadline, so the handler could otherwise return before its timeout is noticed.
    let held = results.lock().unwrap();
    assert_eq!(client.call(Surface::Direct, "invoke.overdue", ()).unwrap_err().code(), Code::Timeout);
    drop(held);
    crate::process::eventually("both have succeeded", || *results.lock().unwrap() == [Ok(true), Ok(true)]);
}

#[test]
fn cancelling_a_query_ends_its_inner_call_and_cancelling_a_command_only_signals_it() {
    let client = app().client();
    let mut query = client.start(Surface::Cli, "invoke.look", json!({ "id": "waits" }));
    query.next_progress().unwrap();
    assert_eq!(query.cancel().result.unwrap_err().code(), Code::Cancelled);

    let mut command = client.start(Surface::Cli, "invoke.relay", relayed("notices_cancellation", json!({})));
    command.next_progress().unwrap();
    assert_eq!(command.cancel().result, Ok(json!(true)));
}

#[test]
fn inner_calls_are_logged_and_measured_but_not_rate_limited_or_filtered() {
    let flags = ["--id", "own_routes.twice", "--rate-limit", "1/h", "--log-level", "info"];
    let server = Server::start("own_routes", &flags);
    assert_eq!(server.send("POST /twice", &[("x-request-id", "outer-7")], "").json(), 2);
    assert_eq!(server.send("POST /count", &[], "").status, 404);
    let counted = r#"onefold_calls_total{capability="own_routes.add",surface="http",outcome="ok"} 2"#;
    assert!(server.get("/metrics").text().contains(counted));
    crate::process::eventually("all three are logged", || server.log().matches("outer-7").count() == 3);

    assert_eq!(run("own_routes", &["twice"]), (0, "2".into()));
}

#[test]
fn calls_that_fill_every_slot_and_tokios_default_pool_can_all_invoke() {
    let mut mcp = test_app("own_routes");
    mcp.args(["mcp", "--max-calls", &CROWD.to_string()]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let child = mcp.stderr(Stdio::piped()).spawn().unwrap();
    let meta = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {} });
    for id in 0..CROWD {
        let request =
            json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": { "name": "crowd", "_meta": meta } });
        writeln!(child.stdin.as_ref().unwrap(), "{request}").unwrap();
    }
    let output = child.wait_with_output().unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap().matches(r#"{"result":0}"#).count(), CROWD);
    assert!(String::from_utf8(output.stderr).unwrap().contains("the task's last call gave Ok(0)"));
}
