//! axum by hand, with no validation, guard or metric.

use axum::routing::post;
use axum::{Json, Router};
use operation::{Query, Record};

async fn look_up(Json(query): Json<Query>) -> Json<Record> {
    Json(operation::look_up(query))
}

/// How axum runs a function that may block.
async fn look_up_plain(Json(query): Json<Query>) -> Json<Record> {
    Json(tokio::task::spawn_blocking(|| operation::look_up(query)).await.expect("it does not panic"))
}

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let router = Router::new().route("/look_up", post(look_up)).route("/look_up_plain", post(look_up_plain));
    peers::serve(router).await
}
