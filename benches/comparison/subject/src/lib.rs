//! The operation in Onefold.

use onefold::capability;
use operation::{Query, Record};

/// Look up a record.
#[capability(mcp, http = "POST /look_up", cli, kind = query)]
async fn look_up(input: Query) -> Record {
    operation::look_up(input)
}

/// Look up a record.
#[capability(mcp, http = "POST /look_up_plain", cli, kind = query)]
fn look_up_plain(input: Query) -> Record {
    operation::look_up(input)
}

pub fn app() -> onefold::App {
    onefold::app!()
}
