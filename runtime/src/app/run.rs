//! From the process's arguments to its exit code.

use std::process::ExitCode;

use clap::Command;

use super::program::Program;
use super::{App, builtin};
use crate::model::Error;

impl App {
    /// Runs the command that the process's arguments name.
    pub fn run(self) -> ExitCode {
        run(Program::new(self)).unwrap_or_else(|error| {
            eprintln!("error: {error}");
            error.code().exit_code().into()
        })
    }
}

fn run(program: Program) -> Result<ExitCode, Error> {
    let info = &program.registry().info;
    let command = Command::new(&info.name).version(&info.version).about(&info.description).subcommand_required(true);
    let command = command.args(program.arguments().into_iter().map(|argument| argument.global(true)));
    let matches = command.subcommands(builtin::ALL.iter().map(|builtin| (builtin.command)(&program))).get_matches();
    let (name, matches) = matches.subcommand().ok_or_else(|| Error::invalid_input("name a command"))?;
    let builtin = builtin::ALL.iter().find(|builtin| builtin.name == name).ok_or_else(|| Error::not_found(name))?;
    program.validate()?;
    let runtime = tokio::runtime::Runtime::new()?;
    let exit = runtime.block_on((builtin.run)(&program, matches));
    // A plain function that is past the drain timeout must not keep the process alive.
    runtime.shutdown_background();
    exit
}
