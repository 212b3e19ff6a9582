//! Calls an app's router in this process, with any bytes.

use std::sync::LazyLock;

use onefold::App;
use onefold::axum::Router;
use onefold::axum::body::{Body, to_bytes};
use onefold::http::Request;
use tokio::runtime::Runtime;
use tower::ServiceExt;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().expect("a runtime can be started"));

pub struct RouterClient(Router);

impl RouterClient {
    pub fn of(app: App) -> Self {
        Self(RUNTIME.block_on(app.start()).and_then(|service| service.router()).expect("the app is valid"))
    }

    /// Returns the status and the body, or `None` if HTTP cannot carry the request.
    pub fn send(&self, method: &str, target: &str, headers: &[(&str, &str)], body: &[u8]) -> Option<(u16, String)> {
        let request = Request::builder().method(method).uri(target).header("content-type", "application/json");
        let request = request.header("accept", "application/json, text/event-stream");
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let request = request.body(Body::from(body.to_vec())).ok()?;
        let (status, body) = RUNTIME.block_on(async {
            let Ok(response) = self.0.clone().oneshot(request).await;
            (response.status().as_u16(), to_bytes(response.into_body(), usize::MAX).await.expect("the body ends"))
        });
        let body = String::from_utf8(body.into()).expect("a response is UTF-8");
        assert!(status != 500 && !body.contains("the server's log has the cause"), "{method} {target}: {body}");
        Some((status, body))
    }
}
