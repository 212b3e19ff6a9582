//! From flags and `--input` to a capability's input.

use onefold::{Code, Surface};
use serde_json::{Value, json};

use super::{Ran, cli, run};
use crate::process::test_app;

fn order(flags: &str) -> Ran {
    cli(&format!("shop place-order --json {flags}"))
}

const WHOLE: &str = r#"{"item":"thé","giftWrap":true,"tag":["a"],"count":2}"#;

#[test]
fn flags_are_typed_by_the_schema() {
    for (flags, field, expected) in [
        ("", "giftWrap", json!(false)),
        ("", "tag", json!([])),
        ("", "insured", Value::Null),
        ("", "item", json!("007")),
        ("--gift-wrap", "giftWrap", json!(true)),
        ("--insured", "insured", json!(true)),
        ("--insured=false", "insured", json!(false)),
        ("--count 7", "count", json!(7)),
        ("--adjust -2.5", "adjust", json!(-2.5)),
        ("--adjust -1e-9", "adjust", json!(-1e-9)),
        ("--tag a,b --tag -3", "tag", json!(["a,b", "-3"])),
        ("--speed fast", "speed", json!("express")),
        (r#"--to {"city":"Oslo","zip":1}"#, "to", json!({ "city": "Oslo", "zip": 1 })),
    ] {
        assert_eq!(order(&format!("--item 007 {flags}")).json()[field], expected, "{flags}");
    }
}

#[test]
fn positionals_may_be_negative_wide_or_absent() {
    assert_eq!(cli("sum -1 -2 10").text(), "7\n");
    assert_eq!(cli("sum 170141183460469231731687303715884105727").text(), format!("{}\n", i128::MAX));
    assert_eq!(cli("say -- --json").text(), "--json\n");
    cli("sum").fails(2, "`<FIRST>`: missing; expected an integer");
    cli("echo").fails(2, "the argument `<value>` is missing");
}

#[test]
fn every_problem_is_named_by_its_flag() {
    let ran = cli(r#"shop place-order --count 500 --gift-wrap=maybe --to {"city":1,"zip":1}"#);
    for message in ["`--item`: missing", "`--count`: expected", "`--gift-wrap`: expected", "`--to` at `city`: expected"]
    {
        ran.fails(2, message);
    }
    assert_eq!(ran.stderr.lines().filter(|line| line.starts_with("  `--")).count(), 4);
    cli("shop place-order --item a --item b").fails(2, "cannot be used multiple times");
}

#[test]
fn the_whole_input_comes_from_an_argument_a_file_or_stdin() {
    let expected = order(&format!("--input {WHOLE}")).json();
    assert_eq!((&expected["item"], &expected["count"]), (&json!("thé"), &json!(2)));
    let windows = format!("\u{feff}{}\r\n", WHOLE.replace(',', ",\r\n"));
    let little_endian: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big_endian: Vec<_> = windows.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    for bytes in [WHOLE.as_bytes(), windows.as_bytes(), &little_endian, &big_endian] {
        std::fs::write(&file, bytes).unwrap();
        for (source, stdin) in [(format!("@{}", file.path().display()), &[][..]), ("-".into(), bytes)] {
            let ran = run(test_app("commands").args(["shop", "place-order", "--json", "--input", &source]), stdin);
            assert_eq!(ran.json(), expected);
        }
    }
}

#[test]
fn input_that_cannot_be_read_names_the_cause() {
    let from_stdin = |bytes| run(test_app("commands").args(["keys", "--input", "-"]), bytes);
    from_stdin(b"{\"th\xe9\":1}").fails(2, "stdin is not UTF-8");
    from_stdin(b"{\0}\0").fails(2, "byte order mark");
    from_stdin(b"{").fails(2, "not valid JSON");
    from_stdin(&[b'['; 5000]).fails(2, "nests more than 128 deep");
    cli("keys --input @absent.json").fails(2, "cannot read the input from `absent.json`");
    cli("keys --input Cargo.toml").fails(2, "write `@Cargo.toml`");
}

#[test]
fn the_whole_input_is_strict_and_flags_override_it() {
    order(r#"--input {"item":"a","giftWrap":true,"tag":[],"count":"2"}"#).fails(2, "expected an integer");
    order(r#"--input {"item":"a","tag":[]}"#).fails(2, "`giftWrap`: missing");
    order("--input [] --item a").fails(2, "expected an object");
    let merged = order(&format!("--input {WHOLE} --tag z --gift-wrap=false --adjust 1")).json();
    let seen = ["item", "tag", "giftWrap", "adjust"].map(|field| merged[field].clone());
    assert_eq!(seen, [json!("thé"), json!(["z"]), json!(false), json!(1.0)]);
}

#[test]
fn any_input_written_as_arguments_means_the_same() {
    let client = onefold_tests::commands::app().client();
    let order = |more: Value| {
        let mut order = json!({ "item": "a", "giftWrap": false, "tag": [] });
        order.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        ("shop.place_order", order)
    };
    for (id, input) in [
        order(json!({ "item": "--json", "tag": ["", "-", "--", "[1]"], "insured": false, "adjust": -1e-9 })),
        order(json!({ "item": "a\0b", "to": null })),
        order(json!({ "item": 7 })),
        order(json!({ "count": "7" })),
        order(json!({ "count": null })),
        order(json!({ "stray": 1 })),
        ("shop.place_order", json!({ "item": "a", "tag": [] })),
        ("shop.place_order", json!({ "item": "a", "giftWrap": true })),
        ("shop.sum", json!({ "first": -1, "rest": [-2, 3] })),
        ("shop.sum", json!({ "rest": [3] })),
        ("shop.echo", json!({ "value": "7" })),
        ("shop.echo", json!({ "value": null })),
        ("shop.say", json!({ "text": "" })),
        ("shop.say", json!({ "text": "--" })),
        ("shop.keys", json!({ "a": 1 })),
        ("shop.keys", json!(-1)),
        ("shop.logo", json!({})),
    ] {
        let outcome = |surface| client.call(surface, id, &input).map_err(|error| error.code());
        assert_eq!(outcome(Surface::Cli), outcome(Surface::Direct), "{id} {input}");
        assert_ne!(outcome(Surface::Cli), Err(Code::Internal));
    }
}

#[test]
fn an_argument_marked_as_a_file_gives_its_text() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let utf16: Vec<_> = "\u{feff}thé,7".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in ["thé,7".as_bytes(), "\u{feff}thé,7".as_bytes(), &utf16] {
        std::fs::write(&file, bytes).unwrap();
        assert_eq!(run(test_app("commands").args(["read", "--json"]).arg(file.path()), b"").json(), "thé,7");
        assert_eq!(run(test_app("commands").args(["read", "--json", "-"]), bytes).json(), "thé,7");
    }
    cli("read absent.txt").fails(2, "cannot read the input from `absent.txt`");
    cli("read").fails(2, "`<TEXT_FILE>`: missing");
    assert!(cli("read --help").text().contains("[required] [a file, or - for stdin]"));
    // A case's text is never taken for a path.
    let client = onefold_tests::commands::app().client();
    assert_eq!(client.call(Surface::Cli, "shop.read", json!({ "text": "Cargo.toml" })), Ok(json!("Cargo.toml")));
}

#[test]
fn a_list_with_gaps_repeats_its_flag_unless_null_could_be_a_string() {
    assert_eq!(cli("readings --json --at 1 --at null").json(), json!([[1, null], null]));
    let client = onefold_tests::commands::app().client();
    for surface in [Surface::Cli, Surface::Http] {
        let input = json!({ "at": [null], "label": ["null", null] });
        assert_eq!(client.call(surface, "shop.readings", input), Ok(json!([[null], ["null", null]])));
    }
}
