//! State, middleware and the call in progress.

use std::sync::{Arc, Mutex};

use onefold::{Answer, Call, Caller, Case, Code, Error, Fixture, Next, Reply, Surface, capability};
use serde_json::{Value, json};

const SURFACES: [Surface; 4] = [Surface::Direct, Surface::Mcp, Surface::Http, Surface::Cli];

trait Clock: Send + Sync {
    fn now(&self) -> u32;
}

impl Clock for u32 {
    fn now(&self) -> u32 {
        *self
    }
}

struct Tenant(String);

#[capability(mcp, http = "GET /seen", cli)]
fn seen(clock: &dyn Clock, tenant: &Tenant, call: &Call) -> Value {
    json!([clock.now(), tenant.0, call.surface(), call.headers().contains_key("host")])
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Confirm {
    sure: bool,
}

#[capability(mcp, http = "POST /wipe", cli)]
fn wipe(call: &Call) -> Result<Option<bool>, Error> {
    Ok(match call.ask("confirm", "Really?")? {
        Answer::Accepted(Confirm { sure }) => Some(sure),
        _ => None,
    })
}

#[capability(mcp, http = "POST /burn", cli)]
fn burn(call: &Call) -> Result<(), Error> {
    call.confirm("burn", "Really?")
}

#[capability(mcp, http = "POST /double", cli)]
async fn double(n: u32) -> u32 {
    assert_ne!(n, 13);
    n * 2
}

fn app() -> onefold::App {
    let tenant = async |call: Call| {
        Ok::<_, Error>(Tenant(format!("{} at {}", call.caller().id(), call.state::<dyn Clock>()?.now())))
    };
    onefold::app!(self).shared::<dyn Clock>(Arc::new(7)).per_call(tenant)
}

#[test]
fn a_handler_gets_shared_and_per_call_state_and_its_call() {
    let client = app().client();
    for surface in SURFACES {
        let expected = json!([7, "local at 7", surface, surface == Surface::Http]);
        assert_eq!(client.call(surface, "state.seen", ()), Ok(expected));
    }
}

#[test]
fn a_client_acts_as_a_caller_on_every_surface() {
    let local = app().client();
    let (ada, bob) =
        (local.acting_as(Caller::new("ada").with_scopes(["state:read"])), local.acting_as(Caller::new("bob")));
    for surface in SURFACES {
        let tenant = |client: &onefold::testing::Client| {
            client.call(surface, "state.seen", ()).map(|seen| seen[1].clone()).map_err(|error| error.code())
        };
        let expected = [Ok(json!("ada at 7")), Err(Code::Forbidden), Ok(json!("local at 7"))];
        assert_eq!([tenant(&ada), tenant(&bob), tenant(&local)], expected, "{surface}");
    }
    drop(local);
    assert!(ada.call(Surface::Mcp, "state.seen", ()).is_ok());
}

#[test]
fn only_a_yes_confirms() {
    let client = app().client();
    for surface in SURFACES {
        let outcomes = [json!({ "sure": true }), json!({ "sure": false }), Value::Null].map(|answer| {
            let outcome = client.call_case(surface, "state.burn", Case::new("", ()).answering("burn", answer));
            outcome.map_err(|error| (error.code(), error.reason() == Some("declined")))
        });
        assert_eq!(outcomes, [Ok(Value::Null), Err((Code::Refused, true)), Err((Code::Refused, true))], "{surface}");
    }
    assert!(client.call(Surface::Http, "state.burn", ()).unwrap_err().message().contains("Onefold-Answers"));
}

#[tokio::test]
async fn a_started_app_has_the_settings_of_the_flags_that_were_parsed() {
    let matches = app().command().unwrap().get_matches_from(["app", "serve", "--tokens-file", "tokens"]);
    let service = app().start_with(&matches).await.unwrap();
    assert_eq!(service.settings().tokens_file, Some("tokens".into()));
}

#[test]
fn a_provider_that_fails_stops_only_the_handlers_that_take_its_state() {
    let client = app().per_call(async |_| Err::<Tenant, _>(Error::forbidden("no tenant"))).client();
    assert_eq!(client.call(Surface::Http, "state.seen", ()), Err(Error::forbidden("no tenant")));
    assert_eq!(client.call(Surface::Http, "state.double", json!({ "n": 1 })), Ok(json!(2)));
}

#[test]
fn a_test_runs_on_the_fixture_and_builds_no_live_state() {
    let fixture = async || Ok(Fixture::new().shared::<dyn Clock>(Arc::new(1)).state(Tenant("sample".into())));
    let live = async |()| -> Result<Tenant, Error> { panic!("live state was built") };
    let client = app().state_with(live).fixture(fixture).client();
    assert_eq!(client.call(Surface::Direct, "state.seen", ()), Ok(json!([1, "sample", "direct", false])));
}

#[tokio::test]
async fn state_that_cannot_be_built_stops_the_start() {
    let started = app().state_with(async |()| Err::<Tenant, _>(Error::unavailable("no database"))).start().await;
    assert_eq!(started.unwrap_err(), Error::unavailable("no database"));
}

#[test]
fn middleware_wraps_valid_calls_on_every_surface_in_order() {
    let log = Arc::new(Mutex::new(Vec::new()));
    let outer = async |call: Call, next: Next| {
        let result = next.run().await;
        let outcome = result
            .as_ref()
            .map_or_else(|error| error.code().to_string(), |reply| String::from_utf8_lossy(reply.json()).into());
        call.state::<Mutex<Vec<String>>>()?.lock().unwrap().push(format!("{} {outcome}", call.surface()));
        result
    };
    let inner =
        async |call: Call, next: Next| if call.input() == br#"{"n":0}"# { Reply::new(&99) } else { next.run().await };
    let client = app().shared::<Mutex<Vec<String>>>(log.clone()).middleware(outer).middleware(inner).client();
    for surface in SURFACES {
        let outcomes = [1, 0, 13, -1]
            .map(|n| client.call(surface, "state.double", json!({ "n": n })).map_err(|error| error.code()));
        assert_eq!(outcomes, [Ok(json!(2)), Ok(json!(99)), Err(Code::Internal), Err(Code::InvalidInput)]);
        assert_eq!(
            std::mem::take(&mut *log.lock().unwrap()),
            ["2", "99", "internal"].map(|outcome| format!("{surface} {outcome}"))
        );
    }
}

#[test]
fn a_question_can_be_answered_up_front_on_every_surface() {
    let client = app().client();
    for surface in SURFACES {
        let answered = |answer: Value| {
            client
                .call_case(surface, "state.wipe", Case::new("", ()).answering("confirm", answer))
                .map_err(|e| e.code())
        };
        assert_eq!(answered(json!({ "sure": true })), Ok(json!(true)), "{surface}");
        assert_eq!(answered(Value::Null), Ok(Value::Null), "{surface}");
        assert_eq!(answered(json!({ "shure": true })), Err(Code::InvalidInput), "{surface}");
    }
    let error = client.call(Surface::Http, "state.wipe", ()).unwrap_err();
    let question = &error.data().unwrap()["questions"][0];
    assert_eq!(
        (error.code(), &question["key"], &question["schema"]["required"]),
        (Code::InputRequired, &json!("confirm"), &json!(["sure"]))
    );
}

#[test]
fn a_panic_or_an_anyhow_error_is_internal_and_its_cause_stays_local() {
    let client = onefold_tests::guarded::app().client();
    for surface in SURFACES {
        for id in ["notes.panic", "notes.panic_later", "notes.broken"] {
            let error = client.call(surface, id, ()).unwrap_err();
            let is_local = matches!(surface, Surface::Direct | Surface::Cli);
            assert_eq!(
                (error.code(), error.message().contains("the secret is 42")),
                (Code::Internal, is_local),
                "{id} on {surface}"
            );
            assert_eq!(client.call(surface, "notes.write", json!({ "note": 1 })), Ok(json!(1)));
        }
    }
}

#[test]
fn an_error_keeps_its_code_through_anyhow() {
    let wrapped = anyhow::Error::from(Error::not_found("no such plan")).context("while loading");
    assert_eq!(Error::from(wrapped), Error::not_found("no such plan"));
}
