//! How a handler's result becomes a response.

use axum::body::{Body, Bytes};
use onefold::http::header::{CONTENT_LENGTH, CONTENT_TYPE, SET_COOKIE};
use onefold::http::{Request, Response};
use onefold::{App, Call, Error, File, Next, Reply, Surface, capability};
use serde_json::json;
use tower::ServiceExt;

#[capability(mcp, http = "GET /plain", cli)]
fn plain() -> Result<File, Error> {
    Ok(File::new("image/png", [0xff, 0]))
}

#[capability(http = "GET /boxed")]
fn boxed() -> Box<File> {
    plain().unwrap().into()
}

mod own {
    #[derive(serde::Serialize, schemars::JsonSchema)]
    pub struct File {
        pub media_type: String,
        pub data: String,
    }
}

#[capability(http = "GET /own")]
fn same_name() -> own::File {
    own::File { media_type: "image/png".into(), data: "/wA=".into() }
}

#[capability(mcp, kind = query, render = never)]
fn not_a_number() -> f64 {
    f64::NAN
}

fn never(_: &f64) -> String {
    panic!("rendered")
}

#[capability(http = "GET /late")]
fn late() -> Result<(), Error> {
    Err(Error::timeout("the upstream was slow").with_reason("slow_body"))
}

async fn get(app: App, path: &str) -> Response<Bytes> {
    let router = app.start().await.unwrap().router::<()>().unwrap();
    let (head, body) = router.oneshot(Request::get(path).body(Body::empty()).unwrap()).await.unwrap().into_parts();
    Response::from_parts(head, axum::body::to_bytes(body, usize::MAX).await.unwrap())
}

#[tokio::test]
async fn a_file_is_known_by_its_type_and_not_by_its_name() {
    let from_middleware = onefold::app!(self).middleware(async |_: Call, _: Next| Reply::new(&plain()?));
    for (app, path) in [(onefold::app!(self), "/plain"), (onefold::app!(self), "/boxed"), (from_middleware, "/plain")] {
        let response = get(app, path).await;
        assert_eq!(
            (response.headers()[CONTENT_TYPE].to_str().unwrap(), &response.body()[..]),
            ("image/png", &[0xff, 0][..])
        );
    }
    assert_eq!(get(onefold::app!(self), "/own").await.headers()[CONTENT_TYPE], "application/json");
}

#[test]
fn middleware_sees_the_json_form_of_a_file() {
    let app = onefold::app!(self)
        .middleware(async |_: Call, next: Next| Err(Error::refused(String::from_utf8_lossy(next.run().await?.json()))));
    let seen = app.client().call(Surface::Http, "replies.plain", ()).unwrap_err();
    assert_eq!(seen.message(), json!({ "media_type": "image/png", "data": "/wA=" }).to_string());
}

#[tokio::test]
async fn middleware_adds_headers_and_cannot_replace_those_that_describe_the_body() {
    let app = onefold::app!(self).middleware(async |call: Call, next: Next| {
        call.set_header(SET_COOKIE, "a=1")?;
        let reply = next.run().await?;
        call.set_header(SET_COOKIE, "b=2")?;
        assert!(call.set_header(CONTENT_TYPE, "text/html").is_err() && call.set_header(CONTENT_LENGTH, "9").is_err());
        Ok(reply)
    });
    let response = get(app, "/plain").await;
    let all = |name| Vec::from_iter(response.headers().get_all(name).iter().map(|value| value.to_str().unwrap()));
    assert_eq!([all(SET_COOKIE), all(CONTENT_TYPE), all(CONTENT_LENGTH)], [&["a=1", "b=2"][..], &["image/png"], &[]]);
}

#[test]
fn an_output_that_cannot_be_encoded_is_not_rendered() {
    let app = onefold::app!(self)
        .middleware(async |_: Call, next: Next| Err(Error::refused(next.run().await.unwrap_err().message())));
    let error = app.client().call(Surface::Mcp, "replies.not_a_number", ()).unwrap_err();
    assert!(error.message().contains("holds NaN"), "{error}");
}

#[tokio::test]
async fn a_handler_s_timeout_is_504_whatever_its_reason() {
    assert_eq!(get(onefold::app!(self), "/late").await.status(), 504);
}
