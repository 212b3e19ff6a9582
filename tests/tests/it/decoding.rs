//! What the one decoder takes, repairs and refuses.

use onefold::testing::Client;
use onefold::{Code, Error, Surface, capability};
use serde_json::value::RawValue;
use serde_json::{Value, json};

fn call(client: &Client, surface: Surface, name: &str, input: &str) -> Result<Value, Error> {
    client.call(surface, &format!("shapes.{name}"), RawValue::from_string(input.into()).unwrap())
}

#[test]
fn a_refusal_names_the_field_and_what_was_expected() {
    let client = onefold_tests::shapes::app().client();
    for (name, input, message) in [
        ("empty", "[]", "expected an object, got an array"),
        ("empty", r#"{"force":true}"#, "`force`: unknown field; none is expected"),
        ("version", r#"{"force":true}"#, "`force`: unknown field; none is expected"),
        ("duration", "[1,2]", "expected an object, got an array"),
        ("duration", r#"{"secs":1}"#, "`nanos`: missing; expected an integer"),
        ("duration", r#"{"secs":"1","nanos":0}"#, r#"`secs`: expected an integer, got "1""#),
        ("duration", r#"{"secs":1.5,"nanos":0}"#, "`secs`: expected an integer, got 1.5"),
        (
            "duration",
            r#"{"secs":1.0000000000000000001,"nanos":0}"#,
            "`secs`: expected an integer, got 1.0000000000000000001",
        ),
        (
            "duration",
            r#"{"secs":18446744073709551616,"nanos":0}"#,
            "`secs`: expected at most 18446744073709551615, got 18446744073709551616",
        ),
        ("duration", r#"{"secs":1,"secs":2,"nanos":0}"#, "`secs`: given more than once"),
        ("floats", r#"{"single":1e300,"double":0}"#, "`single`: expected at most 3.4028235e38, got 1e300"),
        (
            "renamed",
            r#"{"dry_run":true,"dryRun":true,"type":"","in":1}"#,
            "`dry_run`: unknown field; did you mean `dryRun`?",
        ),
        (
            "nested",
            r#"{"filter":{"tag":""},"others":[{"tag":"","sinse":1}]}"#,
            "`others[0].sinse`: unknown field; did you mean `since`?",
        ),
        ("flattened", r#"{"query":"","offset":1,"limt":1}"#, "`limt`: unknown field; did you mean `limit`?"),
        ("skipped", r#"{"secret":"","computed":1}"#, "`computed`: unknown field; the fields are `secret`, `note`"),
        ("defaults", r#"{"page":null}"#, "`page`: expected an integer, got null"),
        (
            "words",
            r#"{"plain":"first-one","level":"lout","levels":[]}"#,
            r#"`level`: expected one of "quiet", "loud", got "lout"; did you mean "loud"?"#,
        ),
        ("external", r#"{"value":"Unt"}"#, r#"`value`: expected "Unit", got "Unt"; did you mean "Unit"?"#),
        ("external", r#"{"value":{"Struct":{"size":-1}}}"#, "`value.Struct.size`: expected at least 0, got -1"),
        ("internal", r#"{"type":"oval"}"#, r#"`type`: expected one of "dot", "circle", "square", "label", got "oval""#),
        ("internal", r#"{"type":"dot","radius":1}"#, "`radius`: unknown field; the fields are `type`"),
        (
            "drawing",
            r#"{"title":"a","type":"circle","radius":1,"sideLength":1}"#,
            "`sideLength`: unknown field; the fields are `title`, `type`, `radius`",
        ),
        ("lookup", r#"{"id":1,"nam":"a"}"#, "`nam`: unknown field; the fields are `id`"),
        (
            "sets",
            r#"{"sorted":[1,1.0],"hashed":[]}"#,
            "`sorted[1]`: repeats an earlier item, and the items must differ",
        ),
        ("tuples", r#"{"pair":["a"],"three":[1,2,3],"unit":null}"#, "`pair`: expected exactly 2 items, got 1"),
        (
            "maps",
            r#"{"by_name":{},"by_number":{"x":""},"by_side":{}}"#,
            r"`by_number.x`: expected a key that matches `^\d+$`",
        ),
        ("maps", r#"{"by_name":{"a":1,"a":2},"by_number":{},"by_side":{}}"#, "`by_name.a`: given more than once"),
        (
            "newtypes",
            r#"{"slug":"a٣","height":1,"point":[0,0]}"#,
            r#"`slug`: expected text that matches `^[a-z]+\d*$`, got "a٣""#,
        ),
        ("contact", r#"{"email":"ada","site":"a:b","name":""}"#, r#"`email`: expected an email address, got "ada""#),
        (
            "maps",
            r#"{"by_name":{},"by_number":{"1":"","406":""},"by_side":{}}"#,
            "`by_number.406`: invalid value: integer `406`, expected u8",
        ),
        ("converted", r#"{"even":3,"big":"1"}"#, "`even`: 3 is odd"),
        ("converted", r#"{"big":"1","even":3}"#, "`even`: 3 is odd"),
        ("converted", r#"{"big":"x","even":2}"#, "`big`: invalid digit found in string"),
        ("pass", r#"{"value":[{"a":1,"a":2}]}"#, "`value[0].a`: given more than once"),
        (
            "pass",
            r#"{"value":18446744073709551616}"#,
            "`value`: an integer past 64 bits would be rounded here; send it as a string",
        ),
        (
            "numbers",
            r#"{"cursor":"made-up"}"#,
            "`cursor` is not a `next_cursor` of this list; leave it out to start again",
        ),
        // An alias is no way around its field's constraints.
        ("aliased", r#"{"max":500}"#, "`limit`: expected at most 100, got 500"),
        ("aliased", r#"{"max":1,"limit":2}"#, "`limit`: given more than once"),
        ("flattened", r#"{"query":"","offset":1,"max":101}"#, "`limit`: expected at most 100, got 101"),
        ("internal", r#"{"type":"circle","r":101}"#, "`radius`: expected at most 100, got 101"),
    ] {
        let error = call(&client, Surface::Direct, name, input).expect_err(input);
        assert_eq!((error.code(), error.message()), (Code::InvalidInput, message), "{name} {input}");
    }
}

#[test]
fn every_problem_is_reported_at_once() {
    let client = onefold_tests::shapes::app().client();
    let input = r#"{"count":500,"code":"a","tags":["","b","c"],"marked":"no","step":7,"extra":1}"#;
    let error = call(&client, Surface::Direct, "constrained", input).unwrap_err();
    let paths: Vec<_> =
        error.data().unwrap()["problems"].as_array().unwrap().iter().map(|p| p["path"].as_str().unwrap()).collect();
    assert_eq!(paths, ["count", "code", "tags", "tags[0]", "marked", "step", "extra"]);
}

#[test]
fn a_flood_of_problems_is_counted_and_not_listed() {
    let client = onefold_tests::shapes::app().client();
    let error = client.call(Surface::Direct, "shapes.reverse", json!({ "input": vec![-1; 10_000] })).unwrap_err();
    assert!(error.message().ends_with("and 9950 more"), "{error}");
}

#[test]
fn what_the_schema_allows_and_serde_alone_would_not_is_taken() {
    let client = onefold_tests::shapes::app().client();
    for (name, input, output) in [
        ("duration", r#"{"secs":1.0,"nanos":2e1}"#, json!({ "secs": 1, "nanos": 20 })),
        ("duration", r#"{"s\u0065cs":-0,"nanos":1}"#, json!({ "secs": 0, "nanos": 1 })),
        ("key", r#"{"key":7.0}"#, json!({ "key": 7 })),
        (
            "aliased",
            r#"{"top":5,"items":[{"colour":"grey"},{"colour":"red"}]}"#,
            json!({ "limit": 5, "items": [{ "color": "gray" }, { "color": "red" }] }),
        ),
        (
            "scene",
            r#"{"shapes":[{"type":"circle","r":1}],"focus":{"r":2}}"#,
            json!({ "shapes": [{ "type": "circle", "radius": 1 }], "focus": { "radius": 2 } }),
        ),
    ] {
        assert_eq!(call(&client, Surface::Direct, name, input), Ok(output), "{input}");
    }
}

#[test]
fn mcp_reads_what_models_send_and_a_json_body_does_not() {
    let client = onefold_tests::shapes::app().client();
    for (name, input, output) in [
        ("all_default", r#"{"size":"7","name":"007"}"#, json!({ "name": "007", "size": 7 })),
        ("all_default", r#"{"size":null,"name":""}"#, json!({ "name": "", "size": 0 })),
        ("order", r#"{"sell":{"amount":1,"limit":""}}"#, json!({ "sell": { "amount": 1, "limit": null } })),
        (
            "generic",
            r#"{"number":"{\"value\":\"1\"}","text":{"value":"{}"}}"#,
            json!({ "number": { "value": 1 }, "text": { "value": "{}" } }),
        ),
        (
            "aliased",
            r#"{"max":"7","items":"[{\"colour\":\"red\"}]"}"#,
            json!({ "limit": 7, "items": [{ "color": "red" }] }),
        ),
        ("all_default", r#"{"name":12345.10}"#, json!({ "name": "12345.10", "size": 0 })),
        ("reverse", r#"{"input":"7"}"#, json!([7])),
        ("update", r#"{"id":1,"title":null,"done":"true"}"#, json!({ "id": 1, "title": null, "done": true })),
    ] {
        assert_eq!(call(&client, Surface::Mcp, name, input), Ok(output), "{input}");
        assert_eq!(call(&client, Surface::Http, name, input).unwrap_err().code(), Code::InvalidInput, "{input}");
    }
    for (name, input) in [
        ("all_default", r#"{"size":"7.5"}"#),
        ("all_default", r#"{"name":[7]}"#),
        ("lists", r#"{"tag":"[\"a\", \"b\"","numbers":[]}"#),
        ("all_default", r#"{"size":"\"7\""}"#),
        ("generic", r#"{"number":"{\"value\":1,\"other\":2}","text":{"value":""}}"#),
        ("sets", r#"{"sorted":["1",1],"hashed":[]}"#),
        ("constrained", r#"{"count":"500","code":"ab","tags":[]}"#),
    ] {
        assert_eq!(call(&client, Surface::Mcp, name, input).expect_err(input).code(), Code::InvalidInput);
    }
}

#[test]
fn a_body_may_repeat_a_field_of_the_path_only_with_the_same_value() {
    let server = crate::process::Server::start("shapes", &[]);
    for (path, title, status) in [
        ("7", r#""7""#, 200),
        ("%22a%22", r#""\"a\"""#, 200),
        ("7", "7", 400),
        ("null", "null", 400),
        ("%22a%22", r#""a""#, 400),
    ] {
        let response =
            server.send(&format!("PUT /drawings/{path}"), &[], format!(r#"{{"title":{title},"type":"dot"}}"#));
        assert_eq!(response.status, status, "{path} {title}");
    }
}

mod lossy {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
    #[serde(untagged)]
    enum Shadowed {
        Small { a: u8 },
        Large { a: u8, b: u8 },
    }

    #[capability]
    fn shadowed(input: Shadowed) -> Shadowed {
        input
    }

    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Flat {
        page: Option<u8>,
        #[serde(flatten)]
        rest: Shadowed,
    }

    #[capability]
    fn flat(input: Flat) -> (Option<u8>, Shadowed) {
        (input.page, input.rest)
    }

    #[capability]
    fn ratio(a: f64, b: f64) -> Vec<Option<f64>> {
        vec![Some(a / b)]
    }

    #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
    #[serde(untagged)]
    enum Tree {
        Left { next: Option<Box<Tree>>, left: u8 },
        Right { next: Option<Box<Tree>>, right: u8 },
    }

    #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
    struct Onion(Vec<Onion>);

    #[capability(http = "GET /onion")]
    fn onion(layers: Onion) -> Onion {
        layers
    }

    #[test]
    fn text_is_not_wrapped_in_lists_without_end() {
        let error =
            onefold::app!(self).client().call(Surface::Http, "lossy.onion", json!({ "layers": 7 })).unwrap_err();
        assert_eq!(error.code(), Code::InvalidInput);
    }

    #[capability(mcp)]
    fn tree(_input: Tree) {}

    #[test]
    fn a_member_that_an_earlier_untagged_variant_would_drop_is_refused() {
        let client = onefold::app!(self).client();
        assert_eq!(client.call(Surface::Direct, "lossy.shadowed", json!({ "a": 1 })), Ok(json!({ "a": 1 })));
        for id in ["lossy.shadowed", "lossy.flat"] {
            let error = client.call(Surface::Direct, id, json!({ "a": 1, "b": 2 })).unwrap_err();
            assert!(error.message().contains("drop `b`"), "{error}");
        }
    }

    #[test]
    fn a_nan_is_an_error_and_never_null() {
        let error =
            onefold::app!(self).client().call(Surface::Direct, "lossy.ratio", json!({ "a": 0, "b": 0 })).unwrap_err();
        assert_eq!(error, Error::internal("the output holds NaN, for which JSON has no number"));
    }

    /// Each level would double the work.
    #[test]
    fn json_within_strings_is_read_two_deep_and_no_deeper() {
        let quoted = |json: String| format!(r#""{}""#, json.replace('\\', r"\u005c").replace('"', r"\u0022"));
        let client = onefold::app!(self).client();
        let call = |depth| {
            let nest = |next, _| format!(r#"{{"left":1,"next":{}}}"#, quoted(next));
            let input = (0..depth).fold(r#"{"right":1}"#.to_owned(), nest);
            client.call(Surface::Mcp, "lossy.tree", RawValue::from_string(input).unwrap()).map_err(|error| error.code())
        };
        assert_eq!([call(2), call(3), call(40)], [Ok(Value::Null), Err(Code::InvalidInput), Err(Code::InvalidInput)]);
    }

    static PARSES: AtomicUsize = AtomicUsize::new(0);

    #[derive(serde::Deserialize, schemars::JsonSchema)]
    enum Word {
        Only,
    }

    fn counted<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<Word>, D::Error> {
        PARSES.fetch_add(1, Ordering::Relaxed);
        serde::Deserialize::deserialize(deserializer)
    }

    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Words {
        #[serde(deserialize_with = "counted")]
        words: Vec<Word>,
    }

    #[capability]
    fn words(input: Words) -> usize {
        input.words.len()
    }

    #[test]
    fn text_that_looks_like_serde_s_list_of_variants_buys_no_parses() {
        let words: Vec<_> = (0..100).map(|n| format!("w{n}")).collect();
        let forged = format!("\0`, expected one of `{}`", words.join("`, `"));
        let input = json!({ "words": ([vec![forged], words].concat()) });
        let error = onefold::app!(self).client().call(Surface::Direct, "lossy.words", input).unwrap_err();
        assert_eq!((error.code(), PARSES.load(Ordering::Relaxed)), (Code::InvalidInput, 6));
    }

    /// Trying both variants at each of 100 levels would never end.
    #[test]
    fn unions_within_unions_are_not_walked_once_for_each_way_in() {
        let input = (0..100).fold(json!({ "next": 7 }), |next, _| json!({ "next": next }));
        let error = onefold::app!(self).client().call(Surface::Direct, "lossy.tree", input).unwrap_err();
        assert_eq!(error.code(), Code::InvalidInput);
    }
}
