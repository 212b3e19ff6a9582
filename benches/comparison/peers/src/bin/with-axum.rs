//! axum by hand, with no validation, guard or metric. Its async handler is the peer of a plain `fn` too.

use axum::routing::post;
use axum::{Json, Router};
use operation::{Query, Record};

async fn look_up(Json(query): Json<Query>) -> Json<Record> {
    Json(operation::look_up(query))
}

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let router = Router::new().route("/look_up", post(look_up)).route("/look_up_plain", post(look_up));
    peers::serve(router).await
}
