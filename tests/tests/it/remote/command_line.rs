use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::{TOKEN, nobody_listens, remote};
use crate::cli::run;
use crate::process::{Server, eventually, signal, test_app};

#[track_caller]
fn same_as_here(app: &str, server: &Server, lines: &[&str], stdin: &[u8]) {
    for line in lines.iter().flat_map(|line| [line.to_string(), format!("{line} --json")]) {
        let here = run(test_app(app).args(line.split_whitespace()), stdin);
        assert!(!here.stderr.contains("Usage:"), "{line}: {here:?}");
        assert_eq!(run(&mut remote(app, &server.url(), &line), stdin), here, "{line}");
    }
}

#[test]
fn output_messages_and_exit_codes_are_the_same_as_here() {
    let server = Server::start("commands", &[]);
    let lines = [
        "shop place-order --item tea --gift-wrap --tag a --tag b --speed fast",
        "shop place-order --item tea --count 101",
        "readings --at 1 --at 2 --label a&b=c",
        "say é\u{7}",
        "shop stock",
        "shop stock --rows 0",
        "logo",
        "review",
        "count 2",
        "wipe",
        r#"wipe --answer confirm={"sure":true}"#,
        r#"wipe --answer confirm={"sure":1}"#,
    ];
    same_as_here("commands", &server, &lines, b"");
    same_as_here("commands", &server, &["keys --input -"], br#"{"a":1,"b":2}"#);
    let codes =
        ["none", "invalid_input", "not_found", "rate_limited", "refused", "forbidden", "unavailable", "timeout"];
    let failures = codes.map(|code| format!("fail {code}"));
    same_as_here("commands", &server, &failures.each_ref().map(String::as_str), b"");
}

#[test]
fn the_files_of_a_report_are_saved_as_here() {
    let server = Server::start("commands", &[]);
    let saved = |mut command: std::process::Command| {
        let folder = tempfile::tempdir().unwrap();
        let ran = run(command.args(["report", "--output", "out"]).current_dir(&folder), b"");
        (ran, std::fs::read(folder.path().join("out/logo.png")).unwrap())
    };
    assert_eq!(saved(remote("commands", &server.url(), "")), saved(test_app("commands")));
}

#[test]
fn streams_and_files_are_the_same_as_here() {
    let server = Server::start("transfers", &[]);
    let lines = [
        "rows 0",
        "rows 3",
        "rows 2 --then fail",
        "rows 1 --then ask",
        r#"rows 1 --then ask --answer go_on={"sure":true}"#,
        "letters 30",
        "echo --label a --file Cargo.toml",
        "echo --file Cargo.toml --then fail",
        "echo --file missing",
        "several --cover Cargo.toml --pages src/lib.rs --pages src/commands.rs",
    ];
    same_as_here("transfers", &server, &lines, b"");
    same_as_here("transfers", &server, &["size -"], b"from a pipe");
}

#[test]
fn the_cause_of_an_internal_error_stays_on_the_server() {
    let server = Server::start("commands", &[]);
    let ran = run(&mut remote("commands", &server.url(), "fail panic"), b"");
    assert!(ran.exit == 1 && !ran.stderr.contains("dropped it"), "{ran:?}");
}

#[test]
fn no_state_is_opened_here_and_its_flags_are_refused() {
    let server = Server::start("commands", &[]);
    let at_server = |line| run(test_app("commands").env("COMMANDS_REMOTE", server.url()).args(line), b"");
    at_server(&["shop", "stock", "--closed"][..]).fails(2, "is for a command that runs here");
    at_server(&["shop", "branch"]).fails(2, "has no route and no tool");
    assert_eq!(at_server(&["--remote", "", "shop", "branch"]).text(), "main\n");
    assert!(at_server(&["openapi"]).json()["paths"].is_object());
    run(&mut remote("commands", &server.url(), "openapi"), b"").fails(2, "always runs here");
}

#[test]
fn the_token_comes_from_a_variable_or_a_file() {
    let server = Server::of(test_app("commands").env("ONEFOLD_TOKENS", format!("ada {TOKEN} *")).arg("serve"));
    let say = || remote("commands", &server.url(), "say hello");
    let without = run(&mut say(), b"");
    without.fails(5, "COMMANDS_TOKEN");
    assert_eq!(run(say().env("COMMANDS_TOKEN", TOKEN).env("COMMANDS_TOKEN_FILE", ""), b"").text(), "hello\n");
    let file = tempfile::NamedTempFile::new().unwrap();
    for saved in [TOKEN.to_owned(), format!("{TOKEN}\n"), format!("\u{feff}{TOKEN}\r\n")] {
        std::fs::write(&file, saved).unwrap();
        assert_eq!(
            run(say().env("COMMANDS_TOKEN", "another").arg("--token-file").arg(file.path()), b"").text(),
            "hello\n"
        );
    }
    run(say().args(["--token-file", "missing"]), b"").fails(2, "missing");
    run(say().args(["--token", TOKEN]), b"").fails(2, "unexpected argument");
}

#[test]
fn an_address_that_cannot_be_used_is_explained_without_its_password() {
    for url in ["example.test", "ftp://127.0.0.1", "http://a:hunter2@127.0.0.1", "http://127.0.0.1/?a=b"] {
        let ran = run(&mut remote("commands", url, "say a"), b"");
        assert!(ran.exit == 2 && !ran.stderr.contains("hunter2"), "{ran:?}");
    }
}

#[test]
fn a_server_that_is_down_or_is_another_app_is_named() {
    let url = nobody_listens();
    let ran = run(&mut remote("commands", &url, "fail none"), b"");
    assert!(ran.stderr.contains(&url) && !ran.stderr.contains("may have run"), "{ran:?}");
    assert_eq!(ran.exit, run(test_app("commands").args(["fail", "unavailable"]), b"").exit);

    let other = Server::start("transfers", &[]);
    for line in ["shop stock", "say a"] {
        assert!(run(&mut remote("commands", &other.url(), line), b"").stderr.contains("transfers"), "{line}");
    }
}

#[test]
fn a_command_whose_connection_breaks_may_have_run() {
    let folder = tempfile::tempdir().unwrap();
    let receipt = folder.path().join("receipt");
    for interrupted in [true, false] {
        let server = Server::start("commands", &[]);
        let mut ship = remote("commands", &server.url(), "ship");
        let mut child = ship.arg(&receipt).stderr(Stdio::piped()).spawn().unwrap();
        let mut said = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        assert!(said.next().unwrap().contains("started"));
        if interrupted {
            signal(child.id(), "INT");
            assert_eq!(child.wait().unwrap().code(), Some(130));
            eventually("the handler has seen that its caller left", || receipt.exists());
        } else {
            signal(server.process_id(), "KILL");
            assert!(!child.wait().unwrap().success());
        }
        assert!(said.any(|line| line.contains("may have run")));
    }
}
