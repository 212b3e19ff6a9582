//! A server's memory and answers under a long load, under overload, and under the most costly requests.
//!
//! `cargo bench -p onefold-benches --bench soak`, or with `-- heavy` for the costly requests alone. It reads `/proc`,
//! so it runs on Linux. The load stays on loopback, and each server's address space is capped.

mod app;
mod heavy;
mod long;
mod server;

use std::process::ExitCode;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn main() -> Result<ExitCode> {
    let command = std::env::args().nth(1).unwrap_or_default();
    if command == "serve" {
        return Ok(onefold::app!().run());
    }
    let runtime = onefold::tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let held = runtime.block_on(heavy::run())? & (command == "heavy" || runtime.block_on(long::run())?);
    Ok(if held { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
