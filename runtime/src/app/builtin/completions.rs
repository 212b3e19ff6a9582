//! `completions`: a script that completes commands, flags and enum values.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Arg, ArgMatches, Command, value_parser};
use clap_complete::Shell;

use crate::app::resolved::ResolvedApp;
use crate::cli;
use crate::model::Error;

const SHELL: &str = "self.shell";

/// The word that a shell completes after, whatever the app calls itself.
fn executable() -> String {
    let path = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let name = if cfg!(windows) { path.file_stem() } else { path.file_name() };
    name.map_or("app".into(), |name| name.to_string_lossy().replace(' ', "-"))
}

pub fn command(_: &ResolvedApp) -> Command {
    let name = executable();
    Command::new("completions")
        .about("Print a completion script for a shell")
        .arg(Arg::new(SHELL).value_name("SHELL").required(true).value_parser(value_parser!(Shell)))
        .after_help(format!("In bash or zsh, as it starts:\n  source <({name} completions SHELL)"))
}

pub fn run(mut tree: Command, matches: &ArgMatches) -> Result<ExitCode, Error> {
    let shell = *matches.get_one::<Shell>(SHELL).expect("clap requires it");
    // The generator spells a dash in the name in two ways for bash, whose script then matches nothing.
    let name = executable();
    let stand_in = if shell == Shell::Bash { name.replace('-', "_") } else { name.clone() };
    // It also panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut tree, &stand_in, &mut script);
    let registered = |name: &str| format!("-o default {name}\n");
    let script = String::from_utf8_lossy(&script).replace(&registered(&stand_in), &registered(&name));
    cli::print(script).map(|()| ExitCode::SUCCESS)
}
