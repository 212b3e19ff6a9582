//! A later version of the app in `durable`. It has only one of the jobs, and that one takes another input.

use onefold::{App, capability};

pub fn app() -> App {
    crate::durable::with_journal(onefold::app!(self))
}

#[capability(id = "t.once", http = "POST /once", job, scopes = ["t:write"])]
fn once(label: u32) -> u32 {
    label
}
