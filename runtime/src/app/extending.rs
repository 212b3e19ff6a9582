//! The methods of an app that add what is not a capability.

use futures_util::FutureExt;

use super::{App, Service};

impl App {
    /// Adds your own routes and layers to `serve`, around the router from [`Service::router`].
    ///
    /// Authentication, the Host and Origin checks and the request limits do not cover the routes that you add here. For
    /// those, use [`Self::routes_with`] and [`Service::protect`]. Cases never pass through these routes and layers.
    ///
    /// ```
    /// use onefold::axum::routing::get;
    ///
    /// let app = onefold::app!().routes(|api| api.route("/", get("Welcome")));
    /// ```
    #[cfg(feature = "http")]
    pub fn routes(self, extend: impl Fn(axum::Router) -> axum::Router + Send + Sync + 'static) -> Self {
        self.routes_with(move |_, api| extend(api))
    }

    /// Like [`Self::routes`], but the closure also gets the running app.
    ///
    /// ```
    /// use onefold::axum::{Router, routing::post};
    /// use onefold::{Caller, serde_json::json};
    ///
    /// let app = onefold::app!().routes_with(|service, api| {
    ///     let inbox = service.clone();
    ///     let receive = move |caller: Caller, text: String| async move {
    ///         inbox.invoke::<()>(&caller, "inbox.add", json!({ "text": text })).await
    ///     };
    ///     api.merge(service.protect(Router::new().route("/hooks/mail", post(receive)), ["hooks:write"]))
    /// });
    /// ```
    #[cfg(feature = "http")]
    pub fn routes_with(
        mut self,
        extend: impl Fn(Service, axum::Router) -> axum::Router + Send + Sync + 'static,
    ) -> Self {
        self.extensions.routes.push(Box::new(extend));
        self
    }

    /// Adds a task that starts with `serve`, `mcp` and [`Self::start`]. Other subcommands and tests do not start it.
    ///
    /// The task should end soon after [`Service::stopping`] completes. A shutdown waits for it, for at most
    /// `--drain-timeout`. If it panics, the panic is logged and the server goes on without it.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// use onefold::{Caller, tokio::time::timeout};
    ///
    /// let app = onefold::app!().background(async |service| {
    ///     let janitor = Caller::new("janitor").with_scopes(["trash:write"]);
    ///     while timeout(Duration::from_secs(60), service.stopping()).await.is_err() {
    ///         let _logged = service.invoke::<u64>(&janitor, "trash.empty", ()).await;
    ///     }
    /// });
    /// ```
    pub fn background<Fut>(mut self, task: impl FnOnce(Service) -> Fut + Send + 'static) -> Self
    where
        Fut: Future<Output = ()> + Send + 'static,
    {
        self.extensions.add_task(Box::new(|service| task(service).boxed()));
        self
    }

    /// Adds a last edit of the OpenAPI document, both as it is served and as `openapi` prints it.
    ///
    /// ```
    /// use onefold::serde_json::json;
    ///
    /// let app = onefold::app!().openapi(|document| document["info"]["license"] = json!({ "name": "MIT" }));
    /// ```
    #[cfg(feature = "http")]
    pub fn openapi(mut self, edit: impl Fn(&mut serde_json::Value) + Send + Sync + 'static) -> Self {
        self.hooks.openapi.push(Box::new(edit));
        self
    }
}
