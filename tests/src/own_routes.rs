//! An app with protected routes of its own and background tasks.

use std::convert::Infallible;
use std::sync::Barrier;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{Path, State, WebSocketUpgrade};
use axum::response::sse::{Event, Sse};
use axum::routing::{get, post};
use futures_util::{StreamExt, stream};
use onefold::http::StatusCode;
use onefold::{App, Call, Caller, Error, Service, capability};
use serde_json::{Value, json};

/// More than the threads of Tokio's default blocking pool.
pub const CROWD: usize = 520;

pub fn app() -> App {
    onefold::app!(self)
        .state(AtomicU32::new(0))
        .state(Barrier::new(CROWD))
        .routes_with(|service, api| api.merge(routes(service)))
        .background(async |_| panic!("the first task is broken"))
        .background(async |service| {
            service.stopping().await;
            tokio::time::sleep(Duration::from_millis(50)).await;
            let janitor = Caller::new("janitor").with_scopes(["*"]);
            eprintln!("the task's last call gave {:?}", service.invoke::<u32>(&janitor, "own_routes.count", ()).await);
        })
        .openapi(|document| document["info"]["x-edited"] = json!(true))
}

#[capability(mcp, http = "GET /count")]
fn count(total: &AtomicU32) -> u32 {
    total.load(Ordering::Relaxed)
}

#[capability(http = "POST /count", tags = ["hidden"])]
fn add(total: &AtomicU32) -> u32 {
    total.fetch_add(1, Ordering::Relaxed) + 1
}

#[capability(http = "POST /twice", cli = "twice")]
fn twice(call: &Call) -> Result<u32, Error> {
    call.invoke_blocking::<u32>("own_routes.add", ())?;
    call.invoke_blocking("own_routes.add", ())
}

/// Invokes a plain `fn` only once a whole crowd of calls is holding threads.
#[capability(mcp = "crowd", kind = query)]
fn crowd(call: &Call, all_here: &Barrier) -> Result<u32, Error> {
    all_here.wait();
    call.invoke_blocking("own_routes.count", ())
}

fn routes(service: Service) -> Router {
    let admin = service.protect(Router::new().route("/admin", get(async || "admin")), ["admin"]);
    let files = service.protect(Router::new().fallback(async || "a file"), ["hooks"]);
    let hooks = Router::new()
        .route("/me", get(async |caller: Caller| caller.id().to_owned()))
        .route("/length", post(async |body: Bytes| body.len().to_string()))
        .route("/invoke/{id}", get(invoke).post(invoke))
        .route("/slow", get(slow).post(slow))
        .route("/secret", get(async || Error::internal("the password is hunter2")))
        .route("/teapot", get(StatusCode::IM_A_TEAPOT))
        .route("/panic", get(broken))
        .route(
            "/events",
            get(async || {
                Sse::new(stream::iter([Ok::<_, Infallible>(Event::default().data("hi"))]).chain(stream::pending()))
            }),
        )
        .route("/socket", get(echo))
        .merge(admin);

    Router::new()
        .merge(service.protect(hooks, ["hooks"]))
        .nest("/files", files)
        .route("/open/me", get(async |caller: Caller| caller.id().to_owned()))
        .with_state(service)
}

async fn invoke(State(service): State<Service>, caller: Caller, Path(id): Path<String>) -> Result<String, Error> {
    Ok(service.invoke::<Value>(&caller, &id, ()).await?.to_string())
}

async fn slow(State(service): State<Service>) -> Result<(), Error> {
    eprintln!("slow has begun");
    tokio::time::sleep(Duration::from_millis(700)).await;
    service.state::<AtomicU32>()?.fetch_add(1, Ordering::Relaxed);
    Ok(())
}

async fn broken() {
    panic!("the route is broken")
}

async fn echo(upgrade: WebSocketUpgrade) -> axum::response::Response {
    upgrade.on_upgrade(async |mut socket| {
        while let Some(Ok(message)) = socket.recv().await {
            let _the_next_read_fails_too = socket.send(message).await;
        }
    })
}
