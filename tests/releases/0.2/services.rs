//! Methods, headers, patches, aliases, invoked calls and routes of the app's own.

use std::sync::Arc;

use onefold::axum::{Router, extract::State, routing::get};
use onefold::serde_json::{Value, json};
use onefold::testing::{Observed, TestCall};
use onefold::{App, Call, Caller, Error, Patch, Progress, Service, Surface, capability};

struct Shelf(u64);

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Item {
    version: u64,
    note: Option<String>,
}

#[capability]
impl Shelf {
    #[capability(
        mcp,
        http = "PATCH /item",
        cli = "edit",
        if_match = "version",
        etag = "version",
        location = "/item/{version}",
        header(tenant = "X-Tenant"),
        alias(mcp = "change", http = "POST /change", cli = "change")
    )]
    fn edit(&self, call: &Call, version: u64, tenant: Option<String>, note: Patch<String>) -> Result<Item, Error> {
        if version != self.0 {
            return Err(Error::precondition_failed("stale"));
        }
        call.set_header("X-Timed", call.deadline().is_some().to_string())?;
        call.progress(1, None, "");
        let note = match note {
            Patch::Keep => tenant,
            Patch::Clear => None,
            Patch::Set(note) => Some(note),
        };
        Ok(Item { version: version + 1, note })
    }

    #[capability(mcp)]
    fn relay(&self, call: &Call) -> Result<Value, Error> {
        call.invoke_blocking::<Value>("services.edit", json!({ "version": self.0 }))
    }

    #[capability(mcp)]
    async fn relay_twice(&self, call: &Call) -> Result<Value, Error> {
        assert!(call.invoked_by().is_none());
        call.invoke::<Value>("services.relay", ()).await
    }
}

async fn own_route(State(service): State<Service>, caller: Caller) -> Result<String, Error> {
    service.invoke::<String>(&caller, "greet", json!({ "name": service.state::<Shelf>()?.0.to_string() })).await
}

pub fn with_state(app: App) -> App {
    app.state(Shelf(1))
        .routes_with(|service, api| {
            api.merge(service.protect(Router::new().route("/own", get(own_route)), ["own"]).with_state(service))
        })
        .background(async |service| {
            service.notices().tools_changed();
            service.stopping().await;
        })
        .openapi(|document| document["info"]["summary"] = json!("edited"))
}

pub fn holds() {
    let client = crate::app().client();
    let input = json!({ "version": 1, "tenant": "t" });
    let seen: Observed = client.with_header("x-any", "1").start(Surface::Http, "services.edit", &input).finish();
    assert_eq!(
        [&seen.headers["etag"], &seen.headers["location"], &seen.headers["x-timed"]],
        ["\"2\"", "/item/2", "true"]
    );
    assert_eq!((seen.result.unwrap()["note"].take(), seen.was_cancelled), (json!("t"), false));
    let stale = client.start(Surface::Http, "services.edit", json!({ "version": 0 })).finish();
    assert_eq!(
        (stale.status.unwrap().as_u16(), stale.result.unwrap_err().reason()),
        (412, Some("precondition_failed"))
    );

    let mut running = client.start(Surface::Mcp, "services.relay_twice", ());
    assert!(matches!(running.next_progress(), Some(Progress { done: 1, total: None, .. })));
    assert_eq!(running.finish().result.unwrap()["version"], 2);
    assert!(client.acting_as(Caller::anonymous()).call(Surface::Cli, "services.edit", input).is_err());
    let line = "release change --version 1 --null note".split(' ');
    assert!(crate::app().command().unwrap().try_get_matches_from(line).is_ok());

    let call: TestCall = Call::test().acting_as(Caller::anonymous()).with_stub("services.edit", |_| Ok(7));
    let call = call.with_surface(Surface::Mcp).with_header("x-any", "1").with_state(1u8).with_shared(Arc::new(2u16));
    assert_eq!(Shelf(1).relay(&call), Ok(json!(7)));
}
