//! What reaches stdout and stderr, and the exit code.

use serde_json::{Value, json};

use super::{cli, run};
use crate::process::test_app;

#[test]
fn each_kind_of_result_is_readable_or_bare_json() {
    for (line, readable, json) in [
        ("say hi", "hi\n", "\"hi\"\n"),
        ("fail none", "", "null\n"),
        (r#"keys --input {"a":1}"#, "1 keys\n", "1\n"),
        (r#"echo [{"a":1,"b":"x"}]"#, "A  B\n1  x\n", "[{\"a\":1,\"b\":\"x\"}]\n"),
    ] {
        assert_eq!((cli(line).text(), cli(&format!("{line} --json")).text()), (readable, json));
    }
}

#[test]
fn each_code_has_its_exit() {
    for (code, exit) in [
        ("invalid_input", 2),
        ("too_large", 2),
        ("input_required", 2),
        ("not_found", 3),
        ("refused", 4),
        ("forbidden", 5),
        ("unauthenticated", 5),
        ("timeout", 1),
        ("internal", 1),
        ("cancelled", 130),
    ] {
        cli(&format!("fail {code}")).fails(exit, "error: it went \\u001b[31mwrong\n");
    }
    cli("fail panic").fails(1, "error: the handler panicked: dropped it");
}

#[test]
fn with_json_every_failure_is_json() {
    let failure = |line| serde_json::from_str::<Value>(&cli(line).stderr).unwrap();
    let expected = json!({ "code": "refused", "message": "it went \x1b[31mwrong", "reason": "asked" });
    assert_eq!(failure("fail refused --json"), expected);
    for line in ["sum --json", "sum 1 --json --stray", "sum --json --input @absent"] {
        assert_eq!(failure(line)["code"], "invalid_input", "{line}");
    }
}

#[test]
fn control_characters_never_come_out_raw() {
    let text = "\x1b]0;title\x07\u{9b}2J\r";
    let (data, stray) = (json!([{ text: text }]).to_string(), format!("--{text}"));
    for arguments in [&["say", text][..], &["say", text, "--json"], &["echo", &data], &["sum", text], &["sum", &stray]]
    {
        let ran = run(test_app("commands").args(arguments), b"");
        let all = ran.stdout + &ran.stderr;
        assert!(!all.is_empty() && !all.contains(|c: char| c.is_control() && c != '\n'), "{all:?}");
    }
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    for line in [
        "shop stock",
        "logo",
        "--help",
        "self capabilities",
        "completions bash",
        "openapi",
        "contract",
        "bench --list",
        "--branch main mcp --print-config",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = test_app("commands").args(line.split(' ')).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), str::from_utf8(&output.stderr)), (Some(0), Ok("")), "{line}");
    }
}

#[test]
fn a_file_goes_to_a_pipe_or_to_output() {
    let (logo, folder) = (b"\x89PNG\r\n\x1a\n\0", tempfile::tempdir().unwrap());
    assert_eq!(test_app("commands").arg("logo").output().unwrap().stdout, logo);
    let to = |name: &str| run(test_app("commands").args(["logo", "--output"]).arg(folder.path().join(name)), b"");
    assert_eq!(to("a.png").text(), "");
    assert_eq!(std::fs::read(folder.path().join("a.png")).unwrap(), logo);
    to("absent/a.png").fails(2, "`--output` cannot be");
    assert_eq!(cli("logo --json").json()["media_type"], "image/png");
}

#[test]
fn mixed_content_shows_text_and_names_files() {
    let expected =
        "Sales:\n[../sales.csv: text/csv, 7 B]\njan,12\n[logo.png: image/png, 9 B; `--output DIR` saves it]\n";
    assert_eq!(cli("report").text(), expected);
    assert_eq!(cli("review").text(), "user:\nReview this.\n\nassistant:\nWhich files?\n");
}

#[test]
fn saved_content_stays_in_its_directory_and_replaces_nothing() {
    let outer = tempfile::tempdir().unwrap();
    let folder = outer.path().join("new");
    for _ in 0..2 {
        assert!(run(test_app("commands").args(["report", "-o"]).arg(&folder), b"").text().contains("saved as"));
    }
    let mut names: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["2-sales.csv", "3-logo.png", "logo.png", "sales.csv"]);
    assert_eq!(outer.path().read_dir().unwrap().count(), 1);
}
