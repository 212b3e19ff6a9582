use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::json;
use tempfile::TempDir;

use super::{file_count, read_until};
use crate::cli::{Ran, run};
use crate::process::test_app;

fn command(folder: &TempDir, line: &str) -> Command {
    let mut command = test_app("transfers");
    command.env("FILES", folder.path()).current_dir(folder).args(line.split(' '));
    command
}

fn cli(folder: &TempDir, line: &str) -> Ran {
    run(&mut command(folder, line), b"")
}

#[test]
fn items_are_a_table_or_lines_or_csv() {
    let folder = &TempDir::new().unwrap();
    assert_eq!(cli(folder, "rows 2").text(), "N  TEXT  TAGS\n0  row   1, 2\n1  row   1, 2\n");
    assert_eq!(cli(folder, "rows 1 --json").text(), "{\"n\":0,\"text\":\"row\",\"tags\":[1,2]}\n");
    assert_eq!(cli(folder, "rows 1 --csv --text =1").text(), "\u{feff}n,text,tags\r\n0,'=1,\"[1,2]\"\r\n");
    assert_eq!(
        ["rows 0", "rows 0 --json", "rows 0 --csv"].map(|line| cli(folder, line).stdout.lines().count()),
        [0, 0, 1]
    );
    let long = cli(folder, "rows 20000");
    assert_eq!((long.text().lines().count(), long.text().matches("TEXT").count()), (20_001, 1));
    cli(folder, "rows 1 --csv --json").fails(2, "cannot be used with");
}

#[test]
fn a_broken_stream_exits_with_its_code_after_its_items() {
    let folder = &TempDir::new().unwrap();
    for (line, exit, lines) in
        [("rows 2 --json --then fail", 4, 2), ("rows 2 --csv --then panic", 1, 3), ("timed", 1, 2)]
    {
        let ran = cli(folder, line);
        assert_eq!((ran.exit, ran.stdout.lines().count()), (exit, lines), "{ran:?}");
    }
}

#[test]
fn items_are_printed_as_they_come_and_a_closed_pipe_is_a_quiet_end() {
    let folder = &TempDir::new().unwrap();
    let mut feed = command(folder, "feed --count 60000 --millis 20 --json");
    let mut feed = feed.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    read_until(&mut feed.stdout.take().unwrap(), "0\n1\n");
    let ended = feed.wait_with_output().unwrap();
    assert!(ended.status.success() && ended.stderr.is_empty(), "{ended:?}");
}

#[test]
fn an_upload_is_a_path_or_stdin() {
    let folder = &TempDir::new().unwrap();
    std::fs::write(folder.path().join("a.csv"), "\u{feff}a\r\n").unwrap();
    std::fs::write(folder.path().join("large"), vec![0; 5 << 20]).unwrap();
    let expected = json!({ "name": "a.csv", "type": "text/csv", "text": "\u{feff}a\r\n" });
    assert_eq!(cli(folder, "echo --file ./a.csv --json").json()["file"], expected);
    assert_eq!(run(&mut command(folder, "several --pages - --pages data:,b --json"), b"a").json(), json!(["b", "a"]));
    assert_eq!(cli(folder, "size large").json(), 5 << 20);
    cli(folder, "echo --file large").fails(2, "`max_body`");
    cli(folder, "echo --file missing").fails(2, "cannot read `missing`");
    cli(folder, "echo --file .").fails(2, "directory");
    cli(folder, "several --pages - --cover -").fails(2, "only once");
    cli(folder, r#"echo --input {"file":"a.csv"}"#).fails(2, "never read");
}

#[test]
fn ctrl_c_is_not_the_end_of_a_piped_upload() {
    let folder = &TempDir::new().unwrap();
    let mut put = command(folder, "put a -").stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut pipe = put.stdin.take().unwrap();
    pipe.write_all(b"the start").unwrap();
    read_until(put.stderr.as_mut().unwrap(), "the handler reads");
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", put.id())]).status().unwrap().success());
    assert_eq!((put.wait().unwrap().code(), file_count(folder)), (Some(130), 0));
}

#[test]
fn a_download_is_written_completely_or_not_at_all() {
    let folder = &TempDir::new().unwrap();
    assert_eq!(cli(folder, "letters 3").text(), "aaa");
    assert_eq!(cli(folder, "letters 2 --json").json()["data"], "YWE=");
    assert_eq!(
        cli(folder, "letters 3 --claimed 3 -o out --json").json(),
        json!({ "media_type": "text/plain", "name": "letters.txt", "size": 3 })
    );
    cli(folder, "letters 5 --fails -o out").fails(1, "a secret");
    cli(folder, "letters 5 --claimed 6 -o other").fails(1, "should have 6");
    assert_eq!((std::fs::read_to_string(folder.path().join("out")).unwrap(), file_count(folder)), ("aaa".into(), 1));
    assert_eq!(cli(folder, "letters 5 --fails").exit, 1);
    assert_eq!(cli(folder, "letters 1 -o /dev/stdout").text(), "a");
}

#[test]
fn a_missing_upload_is_asked_for_as_a_path() {
    cli(&TempDir::new().unwrap(), "size").fails(2, "`<FILE>`: missing; expected a path, or `-`");
}
