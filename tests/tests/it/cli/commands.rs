//! The tree of commands: help, the app's own arguments, names that clash, and the built-ins.

use onefold::clap::Command;
use serde_json::json;

use super::{cli, run};
use crate::process::test_app;

#[test]
fn the_first_example_greets() {
    assert_eq!(run(test_app("greet").args(["greet", "--name", "Ada"]), b"").text(), "Hello, Ada!\n");
}

#[test]
fn help_shows_usage_values_defaults_and_the_cases_that_succeed() {
    let ran = cli("shop place-order --help");
    for text in [
        "Place an order. It comes back as it was understood.",
        "Usage: commands shop place-order [OPTIONS] --item <ITEM>\n",
        "- express:  By tomorrow",
        "How many. Whole boxes only. [min: 1] [max: 100] [default: 1]",
        "--gift-wrap[=<BOOL>]",
        "[repeatable]",
        r#"[as in: {"city": …, "zip": …}]"#,
        r#"shop place-order --item 'Ada'\''s tea' --gift-wrap --tag a --tag b \
    --to '{"city":"Oslo","zip":1}'"#,
        "--branch <BRANCH>",
    ] {
        assert!(ran.text().contains(text), "{text} is not in {}", ran.stdout);
    }
    assert!(!ran.stdout.contains("too-many") && !ran.stdout.contains("--answer") && !ran.stdout.contains('\x1b'));
}

#[test]
fn a_group_has_its_modules_summary_and_marks_what_is_deprecated() {
    assert!(cli("--help").text().contains("Orders and stock\n"));
    cli("shop").fails(2, "Fill the shelves [deprecated]");
}

#[test]
fn a_typo_gets_a_suggestion() {
    cli("shop place-ordre").fails(2, "'place-order'");
    cli("shop place-order --itme x").fails(2, "'--item'");
    cli("shop place-order --item x --speed expres").fails(2, r#"did you mean "express"?"#);
    cli("self capabilities shop.summ").fails(3, "did you mean `shop.sum`?");
}

#[test]
fn the_apps_arguments_stand_anywhere() {
    for line in ["--branch east shop branch", "shop --branch east branch", "shop branch --branch east"] {
        assert_eq!(cli(line).text(), "east\n");
    }
    assert_eq!(cli("shop branch").text(), "main\n");
    assert_eq!(run(test_app("commands").env("SHOP_BRANCH", "west").args(["shop", "branch"]), b"").text(), "west\n");
}

#[test]
fn only_the_state_that_a_command_takes_is_built() {
    cli("shop restock --closed").fails(1, "the warehouse is closed");
    assert_eq!(cli("shop branch --closed").text(), "main\n");
}

#[test]
fn the_users_names_win_and_what_they_shadow_stays_reachable() {
    for (line, expected) in [
        ("capabilities --json --input x", "main true Some(\"x\") None None\n"),
        ("--branch east capabilities --branch x", "east false None Some(\"x\") None\n"),
        ("capabilities --app.branch east --input.help x", "east false None None Some(\"x\")\n"),
        (r#"capabilities --self.json --self.input {"json":true}"#, "\"main true None None None\"\n"),
        ("sum 1 --self.json", "1\n"),
    ] {
        assert_eq!(cli(line).text(), expected, "{line}");
    }
    assert!(cli("capabilities --help").text().contains("--self.json"));
    assert!(cli("self capabilities").text().starts_with("ID "));
    assert!(cli("serve --help").text().contains("--self.bind <ADDR>"));
}

#[test]
fn capabilities_lists_surfaces_and_cases() {
    let all = cli("self capabilities --json").json();
    let order = cli("self capabilities shop.place_order --json").json();
    assert!(all.as_array().unwrap().contains(&order));
    assert_eq!(
        order["surfaces"],
        json!({ "mcp": "shop_place_order", "http": "POST /orders", "cli": "shop place-order", "resource": null, "prompt": null })
    );
    assert_eq!(order["cases"][0]["input"]["item"], "Ada's tea");
    assert_eq!(order["cases"][0]["expected"], json!({ "outcome": "success", "returns": { "count": 1 } }));
    assert_eq!(order["cases"][1]["expected"], json!({ "outcome": "failure", "code": "invalid_input" }));
    assert!(cli("self capabilities shop.place_order").text().contains("POST /orders"));
    cli("self capabilities nothing --json").fails(3, r#"{"code":"not_found""#);
}

#[test]
fn completions_know_commands_flags_and_values() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let ran = cli(&format!("completions {shell}"));
        assert!(ran.text().contains("place-order") && ran.text().contains("gift-wrap"), "{shell}");
    }
    assert!(cli("completions bash").text().contains("standard express"));
}

#[tokio::test]
async fn the_commands_mount_in_another_program() {
    let (app, folder) = (onefold_tests::commands::app(), tempfile::tempdir().unwrap());
    let host = Command::new("host").subcommand(app.command().unwrap().name("store"));
    host.clone().debug_assert();
    let path = folder.path().join("logo.png");
    let matches = host.get_matches_from(["host", "store", "logo", "-o", path.to_str().unwrap()]);
    assert_eq!(app.run_matches(matches.subcommand_matches("store").unwrap()).await, std::process::ExitCode::SUCCESS);
    assert!(std::fs::read(path).unwrap().starts_with(b"\x89PNG"));
}
