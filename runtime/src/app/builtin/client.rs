//! `client`: writes a client package into a folder, or checks the one that is there.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgMatches, Args, Command, FromArgMatches, ValueEnum};

use super::folder::Folder;
use crate::app::resolved::{ResolvedApp, usage_error};
use crate::generated::Generator;
use crate::model::Error;
use crate::packages::{python, typescript};

#[derive(Args)]
struct Client {
    /// The language of the package
    #[arg(long, value_enum)]
    lang: Language,
    /// The folder to write into; files there that `client` did not write are left alone
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Write nothing, and exit 1 if a file is out of date, missing or no longer needed
    #[arg(long)]
    check: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Language {
    /// A package for pip
    Python,
    /// A package for npm
    Typescript,
}

pub fn command(_: &ResolvedApp) -> Command {
    Client::augment_args(Command::new("client")).about("Write a client package, in Python or TypeScript")
}

pub fn run(app: &ResolvedApp, matches: &ArgMatches) -> Result<ExitCode, Error> {
    let Client { lang, out, check } = Client::from_arg_matches(matches).map_err(usage_error)?;
    let files = match lang {
        Language::Python => python::files(app.registry()),
        Language::Typescript => typescript::files(app.registry()),
    };
    Folder { path: &out, generator: Generator::Client, files }.update(check, "the client")
}
