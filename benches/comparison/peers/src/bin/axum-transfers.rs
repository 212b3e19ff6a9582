//! A stream, an upload and a download in axum by hand. With `BATCHED`, it sends many rows in one chunk.

use std::io;

use axum::Router;
use axum::body::Body;
use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
use futures_util::{TryStreamExt, stream};
use operation::FILE;
use tokio::fs::File;
use tokio::io::{AsyncWriteExt, BufWriter};
use tokio_util::io::ReaderStream;

const BUFFER_BYTES: usize = 256 << 10;

async fn rows(Path(count): Path<u64>) -> Body {
    let batch = if std::env::var_os("BATCHED").is_some() { 700 } else { 1 };
    let chunk = move |first: u64| {
        let mut lines = Vec::with_capacity(128 * batch);
        for number in (first..count).take(batch) {
            serde_json::to_writer(&mut lines, &operation::row(number))?;
            lines.push(b'\n');
        }
        io::Result::Ok(lines)
    };
    Body::from_stream(stream::iter((0..count).step_by(batch).map(chunk)))
}

/// Replaces the file completely or not at all, as `Upload::save_blocking` does.
async fn put_file(body: Body) -> Result<String, StatusCode> {
    let save = async {
        let mut file = BufWriter::with_capacity(BUFFER_BYTES, File::create("partial").await?);
        let (mut pieces, mut size) = (body.into_data_stream().map_err(io::Error::other), 0);
        while let Some(piece) = pieces.try_next().await? {
            file.write_all(&piece).await?;
            size += piece.len();
        }
        file.flush().await?;
        file.get_ref().sync_data().await?;
        tokio::fs::rename("partial", FILE).await.map(|()| size.to_string())
    };
    save.await.map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
}

async fn get_file() -> Result<impl IntoResponse, StatusCode> {
    let file = File::open(FILE).await.map_err(|_| StatusCode::NOT_FOUND)?;
    let size = file.metadata().await.map_err(|_| StatusCode::NOT_FOUND)?.len();
    Ok(([(header::CONTENT_LENGTH, size)], Body::from_stream(ReaderStream::with_capacity(file, BUFFER_BYTES))))
}

#[tokio::main]
async fn main() -> io::Result<()> {
    peers::serve(Router::new().route("/rows/{count}", get(rows)).route("/file", get(get_file).put(put_file))).await
}
