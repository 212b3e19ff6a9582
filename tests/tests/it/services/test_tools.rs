//! The test client's view of a call, and the call of a unit test.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use onefold::{Call, Caller, Code, Error, Surface, capability};
use serde_json::{Value, json};

use super::SURFACES;

#[capability(mcp, http = "GET /steps", cli, public)]
fn steps(call: &Call) -> String {
    (1..=2).for_each(|done| call.progress(done, Some(2), "step"));
    call.caller().id().into()
}

#[capability(mcp, http = "POST /hold", cli)]
async fn hold(call: &Call, has_ended: &AtomicBool) {
    call.cancelled().await;
    tokio::time::sleep(std::time::Duration::from_millis(20)).await;
    has_ended.store(true, Ordering::Relaxed);
}

#[test]
fn the_client_sees_the_progress_that_its_surface_carries_as_an_anonymous_caller() {
    let client = onefold::app!(self).state(AtomicBool::new(false)).client().acting_as(Caller::anonymous());
    for surface in SURFACES {
        let seen = client.start(surface, "test_tools.steps", ()).finish();
        let progress: Vec<_> = seen.progress.iter().map(|it| (it.done, it.total, &*it.message)).collect();
        let expected = if surface == Surface::Http { &[][..] } else { &[(1, Some(2), "step"), (2, Some(2), "step")] };
        assert_eq!((seen.result, &progress[..], seen.was_cancelled), (Ok(json!("anonymous")), expected, false));
        assert_eq!(client.call(surface, "test_tools.hold", ()).unwrap_err().code(), Code::Unauthenticated);
    }
}

#[test]
fn the_client_cancels_on_every_surface_and_waits_for_the_handler() {
    let has_ended = Arc::new(AtomicBool::new(false));
    let client = onefold::app!(self).shared(has_ended.clone()).client();
    for surface in SURFACES {
        let seen = client.start(surface, "test_tools.hold", ()).cancel();
        assert!(seen.was_cancelled && has_ended.swap(false, Ordering::Relaxed), "{surface}");
        assert_eq!(seen.result.is_ok(), matches!(surface, Surface::Direct | Surface::Cli));
        assert_eq!(client.call(surface, "test_tools.steps", ()), Ok(json!("local")));
    }
    let running = client.start(Surface::Mcp, "test_tools.hold", ());
    drop((client, running));
    assert!(has_ended.load(Ordering::Relaxed));
}

#[test]
fn a_test_call_has_what_the_test_chose_and_records_what_the_handler_did() {
    fn handler(call: &Call) -> Result<Value, Error> {
        call.confirm("sure", "Sure?")?;
        call.progress(1, None, "");
        call.set_header("X-Tenant", &call.headers()["x-tenant"])?;
        let inner: u8 = call.invoke_blocking("double", call.state::<u8>()?)?;
        Ok(json!([call.caller().id(), call.surface(), inner, call.is_cancelled()]))
    }

    assert_eq!(handler(&Call::test()).unwrap_err().code(), Code::InputRequired);
    let call = Call::test()
        .acting_as(Caller::new("ada"))
        .with_surface(Surface::Mcp)
        .with_header("x-tenant", "t")
        .with_state(4u8);
    let call = call.answering("sure", json!({ "sure": true }));
    assert!(handler(&call).unwrap_err().message().contains("no stub for `double`"));

    let call = call.with_stub("double", |n| Ok(2 * n.as_u64().unwrap()));
    call.cancel();
    assert_eq!(handler(&call), Ok(json!(["ada", "mcp", 8, true])));
    assert_eq!((call.reported_progress().len(), call.response_headers()["x-tenant"].as_bytes()), (2, &b"t"[..]));
    assert_eq!(call.set_header("Content-Length", 0).unwrap_err().code(), Code::Internal);
}
