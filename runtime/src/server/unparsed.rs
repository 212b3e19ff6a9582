//! The response to a request that is not valid HTTP, or whose path and headers are too large.

use axum::response::Response;
use bytesize::ByteSize;
use http::StatusCode;
use http_body_util::BodyExt;

use crate::binding::PROBLEM_JSON;
use crate::dispatch::{Dispatcher, reported};
use crate::handler::RequestId;
use crate::model::Error;
use crate::routes;

/// hyper's default. A higher limit would cost an allocation for each request.
const MAX_HEADERS: usize = 100;
/// The `http` crate stores a URL's offsets in 16 bits.
const MAX_TARGET_BYTES: u16 = u16::MAX - 1;

/// The whole response, with the status that hyper chose.
pub async fn response(status: StatusCode, dispatcher: &Dispatcher) -> Vec<u8> {
    let error = match status {
        StatusCode::URI_TOO_LONG => {
            Error::too_large(format!("the path and query string are longer than {MAX_TARGET_BYTES} bytes"))
        }
        StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE => Error::too_large(format!(
            "the path and headers are larger than {} (`--max-header-size`), or there are more than {MAX_HEADERS} headers",
            ByteSize(dispatcher.settings.max_header_size as u64)
        )),
        _ => Error::invalid_input("the request line or a header is not valid HTTP/1.1"),
    };
    let (head, body) = refusal(error.with_status(status), dispatcher).into_parts();
    let body = body.collect().await.unwrap_or_default().to_bytes();
    let head = format!(
        "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-type: {PROBLEM_JSON}\r\ncontent-length: {}\r\n{}: {}\r\n\r\n",
        body.len(),
        RequestId::HEADER,
        head.headers[RequestId::HEADER].to_str().unwrap_or_default(),
    );
    [head.as_bytes(), &body].concat()
}

pub fn refusal(error: Error, dispatcher: &Dispatcher) -> Response {
    dispatcher.metrics.record_refusal(error.code());
    let id = RequestId::new();
    let mut problem = routes::problem(&reported(error, id.as_str(), "reading a request"));
    problem.headers_mut().insert(RequestId::HEADER, id.into_header());
    problem
}
