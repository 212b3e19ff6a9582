//! `docs`: writes the reference into a folder, or checks the one that is there.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgMatches, Args, Command, FromArgMatches, ValueEnum};

use super::folder::Folder;
use crate::app::resolved::{ResolvedApp, usage_error};
use crate::generated::Generator;
use crate::model::Error;
use crate::reference::Reference;
use crate::targets::{self, results::Results};

#[derive(Args)]
struct Docs {
    /// The folder to write into; files there that `docs` did not write are left alone
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// What to write [default: html if the folder holds the site, and else markdown]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Write nothing, and exit 1 if a page is out of date, missing or no longer needed
    #[arg(long)]
    check: bool,
    /// The output of `bench --json`, to show its timings on the benchmark matrix page
    #[arg(long, value_name = "FILE")]
    results: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// An index, the benchmark matrix and a page for each capability
    Markdown,
    /// The same pages as a website, plus the Markdown files and `llms.txt`
    Html,
}

pub fn command(_: &ResolvedApp) -> Command {
    Docs::augment_args(Command::new("docs")).about("Write the reference, as Markdown or as a site")
}

pub async fn run(app: &ResolvedApp, matches: &ArgMatches) -> Result<ExitCode, Error> {
    let Docs { out, format, check, results } = Docs::from_arg_matches(matches).map_err(usage_error)?;
    let registry = app.registry();
    let results = results.as_deref().map(Results::read).transpose()?;
    if let Some(Results { app, .. }) = results.as_ref().filter(|results| results.app != registry.info.name) {
        return Err(Error::invalid_input(format!(
            "`--results` holds the timings of `{app}`, not `{}`",
            registry.info.name
        )));
    }
    let reference = Reference {
        registry,
        matrix: &targets::matrix(registry, &app.definition.hooks.fixture().await?),
        results: results.as_ref(),
        address: app.definition.settings.bind,
        public_url: app.definition.settings.routes_url(),
        prefix: "",
        served: false,
        secured: false,
    };
    let has_site =
        || fs::read_to_string(out.join("index.html")).is_ok_and(|page| page.contains(&Generator::Docs.signature()));
    let files = match format.unwrap_or_else(|| if has_site() { Format::Html } else { Format::Markdown }) {
        Format::Markdown => reference.markdown(),
        Format::Html => reference.html(),
    };
    Folder { path: &out, generator: Generator::Docs, files }.update(check, "the reference")
}
