//! The operation as a job. It prints a line, which the comparison counts.

use onefold::capability;
use operation::{Query, Record};

/// Look a record up.
#[capability(http = "POST /look_up", job)]
async fn look_up(input: Query) -> Record {
    println!();
    operation::look_up(input)
}

fn main() -> std::process::ExitCode {
    onefold::app!().settings(|settings| settings.max_queued_jobs = 1_000_000).run()
}
