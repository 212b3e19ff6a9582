//! What was written against a release, or stored by one, goes on working.

use std::process::Command;

use onefold::clap;

#[test]
fn the_program_of_each_release_runs() {
    for (release, program) in [("0.1", env!("CARGO_BIN_EXE_release-0-1")), ("0.2", env!("CARGO_BIN_EXE_release-0-2"))] {
        let folder = tempfile::tempdir().unwrap();
        let output = Command::new(program).current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        assert!(output.stdout.ends_with(format!("release {release} holds\n").as_bytes()));
    }
}

#[test]
fn every_built_in_flag_is_in_the_program_of_some_release() {
    let folders = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/releases")).unwrap();
    let sources = folders.flat_map(|folder| folder.unwrap().path().read_dir().unwrap());
    let text: String = sources.filter_map(|file| std::fs::read_to_string(file.unwrap().path()).ok()).collect();
    let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric() && c != '-').collect();

    let planner = onefold_planner::app().command().unwrap();
    let commands = planner.find_subcommand("self").unwrap().get_subcommands().chain([&planner]);
    let flags: Vec<_> = commands.flat_map(clap::Command::get_arguments).filter_map(clap::Arg::get_long).collect();
    assert!(flags.len() > 50, "only {flags:?} were found");
    let unused: Vec<_> = flags.iter().filter(|flag| !words.contains(&&*format!("--{flag}"))).collect();
    assert!(unused.is_empty(), "use {unused:?} in the program of the next release, in tests/releases");
}
