//! A document archive on SQLite. Every operation is an annotated method; `docs/service.md` walks through it.
//!
//! ```sh
//! cargo run --example archive -F jobs,remote -- create 'Lease of the flat' --tags home --correspondent 'Ms Okafor'
//! cargo run --example archive -F jobs,remote -- search lease
//! cargo run --example archive -F jobs,remote -- update 1 --version 1 --null correspondent
//! cargo run --example archive -F jobs,remote -- attach 1 README.md
//! cargo run --example archive -F jobs,remote -- export --csv
//! cargo run --example archive -F jobs,remote -- reindex
//! cargo run --example archive -F jobs,remote -- serve
//! ```

mod cases;
mod document;
mod editing;
mod files;
mod indexing;
mod reading;
mod store;
mod streams;
#[cfg(test)]
mod tests;
mod trash;

use std::process::ExitCode;

use onefold::{App, Error, Fixture};
use store::{Archive, Options};

onefold::module! {
    /// Documents, with their tags and their text.
    documents, destructive = false, open_world = false,
}

fn app() -> App {
    onefold::app!()
        .description("An archive of documents, to file, find and keep up to date.")
        .instructions("Find documents with documents_search. Send the `version` that you read with each change.")
        .state_with(open)
        .jobs_url_with(Options::jobs_url)
        .fixture(async || Ok(Fixture::new().state(cases::sample()?)))
        .background(trash::empty_daily)
}

async fn open(options: Options) -> Result<Archive, Error> {
    let wants_sample = options.sample;
    let archive = Archive::open(options).await?;
    if wants_sample { cases::with_sample(archive) } else { Ok(archive) }
}

fn main() -> ExitCode {
    app().run()
}
