//! `completions`: prints a script that completes subcommands, flags and enum values.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Arg, ArgMatches, Command, value_parser};
use clap_complete::Shell;

use crate::app::resolved::ResolvedApp;
use crate::cli;
use crate::model::Error;

const SHELL: &str = "self.shell";

/// The executable's name. A shell attaches completions to this name, which may differ from the app's name.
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
        .after_help(format!(
            "For bash or zsh, add this to the shell's startup file:\n  source <({name} completions SHELL)"
        ))
}

pub fn run(mut tree: Command, matches: &ArgMatches) -> Result<ExitCode, Error> {
    let shell = *matches.get_one::<Shell>(SHELL).expect("clap requires it");
    // For bash, the generator writes a dash in the name in two different ways, and the script then matches nothing.
    let name = executable();
    let stand_in = if shell == Shell::Bash { name.replace('-', "_") } else { name.clone() };
    // The generator panics on a closed pipe, so let it write to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut tree, &stand_in, &mut script);
    let registered = |name: &str| format!("-o default {name}\n");
    let script = String::from_utf8_lossy(&script).replace(&registered(&stand_in), &registered(&name));
    cli::print(script).map(|()| ExitCode::SUCCESS)
}
