//! The same job on bare apalis, behind axum. It reads the same two variables as Onefold, and syncs as often.

use std::time::Duration;

use apalis::prelude::*;
use apalis_postgres::{PgPool, PostgresStorage};
use apalis_sqlite::{SqliteConnectOptions, SqlitePoolOptions, SqliteStorage};
use axum::http::StatusCode;
use axum::routing::post;
use axum::serve::ListenerExt;
use axum::{Json, Router};
use operation::{Query, Record};
use sqlx::sqlite::{SqliteJournalMode, SqliteSynchronous};

async fn look_up(query: Query) -> Result<Record, BoxDynError> {
    println!();
    Ok(operation::look_up(query))
}

/// The two backends share no type that a function could take.
macro_rules! serve {
    ($storage:expr, $woken:expr) => {{
        let (storage, workers) = ($storage, std::env::var("ONEFOLD_WORKERS")?.parse()?);
        if workers > 0 {
            let worker = WorkerBuilder::new(format!("worker-{}", std::process::id())).backend($woken);
            let worker = worker.concurrency(workers).build(look_up);
            tokio::spawn(async { worker.run().await.expect("the worker goes on") });
        }
        let push = async move |Json(query): Json<Query>| match storage.clone().push(query).await {
            Ok(()) => StatusCode::ACCEPTED,
            Err(_) => StatusCode::SERVICE_UNAVAILABLE,
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
        eprintln!("listening on http://{}", listener.local_addr()?);
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        Ok(axum::serve(listener, Router::new().route("/look_up", post(push))).await?)
    }};
}

#[tokio::main]
async fn main() -> Result<(), BoxDynError> {
    let url = std::env::var("ONEFOLD_JOBS_URL")?;
    if let Some(path) = url.strip_prefix("sqlite://") {
        let options = SqliteConnectOptions::new().filename(path).create_if_missing(true);
        let options = options.journal_mode(SqliteJournalMode::Wal).synchronous(SqliteSynchronous::Full);
        // With more connections, writers would sleep while they wait for each other.
        let pool = SqlitePoolOptions::new().max_connections(1).test_before_acquire(false).connect_with(options).await?;
        SqliteStorage::migrations().run(&pool).await?;
        let storage = SqliteStorage::<Query>::new(&pool);
        serve!(storage.clone(), storage.poll_with_interval(Duration::from_millis(20)))
    } else {
        let pool = PgPool::connect(&url).await?;
        PostgresStorage::setup(&pool).await?;
        let storage = PostgresStorage::<Query>::new(&pool);
        // With notifications alone, the last jobs can wait for 30 s.
        serve!(storage.clone(), storage.with_pubsub().poll_with_interval(Duration::from_millis(20)))
    }
}
