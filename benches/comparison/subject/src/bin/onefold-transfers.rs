//! A stream, an upload and a download in Onefold.

use onefold::{Download, Error, Items, Upload, capability};
use operation::{FILE, Row};

/// Export rows.
#[capability(http = "GET /rows/{count}")]
fn rows(count: u64) -> Items<'static, Row> {
    Items::iter((0..count).map(operation::row))
}

/// Replace the file.
#[capability(http = "PUT /file", max_body = "2GiB")]
fn put(file: Upload) -> Result<u64, Error> {
    file.save_blocking(FILE)
}

/// Get the file.
#[capability(http = "GET /file")]
fn get() -> Result<Download, Error> {
    Ok(Download::open(FILE)?)
}

fn main() -> std::process::ExitCode {
    onefold::app!().run()
}
