//! The `skill` command.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use crate::cli::run;
use crate::process::test_app;

fn write(app: &str, folder: &Path, flags: &[&str]) -> crate::cli::Ran {
    run(test_app(app).arg("skill").arg("--out").arg(folder).args(flags), b"")
}

#[test]
fn the_skill_is_short_and_a_shell_runs_each_of_its_examples() {
    for (app, own_flags) in [("planner", "--sample"), ("shapes", ""), ("transfers", "")] {
        let scratch = tempfile::tempdir().unwrap();
        let (folder, program) = (scratch.path().join("skills").join(app), scratch.path().join(app));
        assert_eq!(write(app, &folder, &[]).exit, 0);
        fs::write(&program, format!("#!/bin/sh\nexec '{}' {own_flags} \"$@\"\n", env!("CARGO_BIN_EXE_test-app")))
            .unwrap();
        fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();

        let overview = fs::read_to_string(folder.join("SKILL.md")).unwrap();
        assert!(
            overview.starts_with(&format!("---\nname: \"{app}\"\ndescription: \"")) && overview.len() < 8000,
            "{overview}"
        );
        let mut text = overview.clone();
        for reference in fs::read_dir(folder.join("references")).unwrap().map(Result::unwrap) {
            assert!(overview.contains(&format!("(references/{})", reference.file_name().display())));
            text += &fs::read_to_string(reference.path()).unwrap();
        }
        let examples: Vec<_> =
            text.split("```sh\n").skip(1).flat_map(|block| block.lines().take_while(|line| *line != "```")).collect();
        assert!(examples.len() > 5, "{text}");
        let script = format!("PATH=\"$PWD:$PATH\"\nset -ex\n{}", examples.join("\n"));
        let ran = run(Command::new("sh").args(["-c", &script]).env("TEST_APP", app).current_dir(&scratch), b"");
        assert_eq!(ran.exit, 0, "{}", ran.stderr);
    }
}

#[test]
fn check_finds_an_edit_and_a_skill_takes_the_name_of_its_folder() {
    let scratch = tempfile::tempdir().unwrap();
    let (folder, unfit) = (scratch.path().join("our-plans"), scratch.path().join("Our Plans"));
    assert_eq!([write("planner", &folder, &["--check"]).exit, write("planner", &folder, &[]).exit], [1, 0]);
    let text = fs::read_to_string(folder.join("SKILL.md")).unwrap();
    assert!(text.contains("name: \"our-plans\"") && write("planner", &folder, &["--check"]).exit == 0);
    fs::write(folder.join("SKILL.md"), text.replace("--json", "--yaml")).unwrap();
    write("planner", &folder, &["--check"]).fails(1, "SKILL.md: stale");

    assert!(write("planner", &unfit, &[]).stderr.contains("only from a folder named `planner`"));
    write("protocol", &unfit, &[]).fails(2, "no capability has a subcommand");
}
