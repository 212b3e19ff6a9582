//! `skill`: writes an Agent Skill for the command line into a folder, or checks the one that is there.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgMatches, Args, Command, FromArgMatches};

use super::folder::Folder;
use crate::app::resolved::{ResolvedApp, usage_error};
use crate::generated::Generator;
use crate::model::Error;
use crate::model::skill::is_skill_name;
use crate::skill;

#[derive(Args)]
struct Skill {
    /// The skill's folder, which gives the skill its name; files there that `skill` did not write are left alone
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Write nothing, and exit 1 if a file is out of date, missing or no longer needed
    #[arg(long)]
    check: bool,
}

pub fn command(_: &ResolvedApp) -> Command {
    Skill::augment_args(Command::new("skill")).about("Write an Agent Skill that teaches this command line")
}

pub fn run(app: &ResolvedApp, matches: &ArgMatches) -> Result<ExitCode, Error> {
    let Skill { out, check } = Skill::from_arg_matches(matches).map_err(usage_error)?;
    let folder = std::path::absolute(&out)?.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let name = Some(folder).filter(|name| is_skill_name(name)).unwrap_or_else(|| {
        let name = app.registry().info.slug();
        eprintln!("a skill has the name of its folder, so agents will load this one only from a folder named `{name}`");
        name
    });
    let files = skill::files(app.registry(), &name, &app.arguments())?;
    Folder { path: &out, generator: Generator::Skill, files }.update(check, "the skill")
}
