//! Types whose schemas do not tell everything that serde does with them.

use onefold::{Code, Error, Surface, capability};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::check::warnings;
use crate::cli::run;
use crate::mcp::wire::Process;
use crate::process::{Server, test_app};

const ID: &str = "67e55044-10b1-426f-9247-bb680e5fe0c8";

fn call(surface: Surface, name: &str, input: &str) -> Result<Value, Error> {
    let input = RawValue::from_string(input.replace("ID", ID)).unwrap();
    onefold_tests::shapes::app().client().call(surface, &format!("shapes.{name}"), input)
}

fn shapes(line: &str) -> crate::cli::Ran {
    run(test_app("shapes").arg("shapes").args(line.replace("ID", ID).split(' ')), b"")
}

fn tool_schema(name: &str, side: &str) -> Value {
    let list = Process::of(test_app("shapes").arg("mcp")).request("tools/list", json!({}));
    list["result"]["tools"].as_array().unwrap().iter().find(|it| it["name"] == format!("shapes_{name}")).unwrap()[side]
        .clone()
}

#[test]
fn a_decimal_keeps_the_digits_as_typed() {
    let server = Server::start("shapes", &[]);
    for (typed, digits) in
        [("12345678901234567.89", None), ("1.10", None), ("-1.50e-3", Some("-0.00150")), ("1.5E2", Some("150"))]
    {
        let number = format!(r#"{{"price":{typed},"parts":[{typed}]}}"#);
        let expected =
            json!({ "price": digits.unwrap_or(typed), "discount": null, "parts": [digits.unwrap_or(typed)] });
        assert_eq!(server.get(&format!("/money?price={typed}&parts={typed}&discount=")).json(), expected);
        assert_eq!(shapes(&format!("money --json --price {typed} --parts {typed}")).json(), expected);
        assert_eq!(
            [Surface::Direct, Surface::Mcp].map(|it| call(it, "money", &number).unwrap()),
            [&expected; 2].map(Value::clone)
        );
    }
}

#[test]
fn a_refusal_by_a_type_names_the_value_wherever_serde_has_buffered_it() {
    let uuid = r#"expected a UUID, such as "123e4567-e89b-42d3-a456-426614174000", got "7""#;
    let date = r#"expected a date, such as "2030-01-31", got "7""#;
    for (name, input, start) in [
        (
            "chrono_times",
            r#"{"at":"2030-01-31T09:30:00","local":"2030-01-31T09:30:00","time":"09:30:00"}"#,
            r#"`at`: expected a date and time with an offset (RFC 3339), such as "2030-01-31T09:30:00Z", got "2030-01-31T09:30:00""#.into(),
        ),
        ("event", r#"{"ids":["ID","7","ID"],"amount":"1","kind":"paid"}"#, format!("`ids[1]`: {uuid}")),
        ("owners", r#"{"owners":[{"team":"a"},{"since":"7","user":"ID"}]}"#, format!("`owners[1].since`: {date}")),
        ("drafts", r#"{"drafts":[{"title":"a"},{"by":"ID","on":"7","title":"b"}]}"#, format!("`drafts[1].on`: {date}")),
        ("maybe_event", r#"{"title":"a","kind":"stamped","on":"2030-01-31","by":"7"}"#, format!("`by`: {uuid}")),
        ("maybe_event", r#"{"title":"a","kind":"paid","ids":[]}"#, "`amount`: missing".into()),
        ("maybe_event", r#"{"title":"a","kind":"lost"}"#, r#"`kind`: expected one of "paid""#.into()),
    ] {
        let error = call(Surface::Direct, name, input).expect_err(input);
        assert!(error.code() == Code::InvalidInput && error.message().starts_with(&start), "{input}: {error}");
    }
}

#[test]
fn a_flattened_option_is_whole_or_absent() {
    let drafts = |second: &str| format!(r#"{{"drafts":[{{"title":"a"}},{{"title":"b",{second}}}]}}"#);
    for (second, message) in [
        (r#""by":"ID""#, "`drafts[1].on`: missing; it goes with `by`"),
        (r#""note":"n""#, "`drafts[1].by`: missing; it goes with `note`; `drafts[1].on`: missing; it goes with `note`"),
    ] {
        assert_eq!(call(Surface::Http, "drafts", &drafts(second)).unwrap_err().message(), message);
    }
    assert_eq!(
        call(Surface::Mcp, "drafts", &drafts(r#""by":null,"note":null"#)).unwrap()["drafts"][1],
        json!({ "title": "b" })
    );
    let whole = call(Surface::Http, "drafts", &drafts(r#""by":"ID","on":"2030-01-31","remark":"n""#)).unwrap();
    assert_eq!(whole["drafts"], json!([{ "title": "a" }, { "title": "b", "by": ID, "on": "2030-01-31", "note": "n" }]));
}

#[test]
fn integer_keys_are_read_where_serde_would_drop_them() {
    let ranked = r#"{"title":"7","kind":"ranked","by_place":{"1":"2"}}"#;
    assert_eq!(call(Surface::Direct, "maybe_event", ranked), Ok(ranked.parse().unwrap()));
}

#[test]
fn a_bad_key_is_not_blamed_on_the_schema() {
    let error = call(Surface::Direct, "ranking", r#"{"title":"a","by_place":{"1":"a","01":"b"}}"#).unwrap_err();
    assert_eq!(error.message(), r#"`by_place`: invalid type: string "01", expected u32"#);
}

#[test]
fn the_search_for_a_dropped_member_ends_early_in_a_large_input() {
    let stamped = |on: &str| json!({ "title": "a".repeat(1000), "by": ID, "on": on });
    let drafts = [vec![stamped("2030-01-31"); 700], vec![stamped("7")], vec![stamped("2030-01-31"); 99]].concat();
    let error = call(Surface::Direct, "drafts", &json!({ "drafts": drafts }).to_string()).unwrap_err();
    assert!(error.message().starts_with("one of `drafts[600].on` to `drafts[799].on`: "), "{error}");
}

#[test]
fn the_keys_that_serde_json_keeps_for_itself_are_refused_at_any_depth() {
    let server = Server::start("shapes", &[]);
    for (key, depth) in [("Number", 1), ("Number", 5000), ("RawValue", 1)] {
        let open = format!(r#"{{"$serde_json::private::{key}":"#).repeat(depth);
        let response = server.send("POST /pass", &[], format!(r#"{{"value":{open}"1"{}}}"#, "}".repeat(depth)));
        assert_eq!(response.status, 400, "{key} {depth}");
    }
}

#[test]
fn empty_text_is_no_value_for_a_type_that_has_none() {
    assert_eq!(
        call(Surface::Mcp, "ids", r#"{"id":"ID","parent":"","others":"ID"}"#),
        Ok(json!({ "id": ID, "parent": null, "others": [ID] }))
    );
    let words = call(Surface::Mcp, "words", r#"{"plain":"first-one","level":"","levels":"loud"}"#);
    assert_eq!(words, Ok(json!({ "plain": "first-one", "level": null, "levels": ["loud"] })));
    let server = Server::start("shapes", &[]);
    assert_eq!(
        server.get(&format!("/ids/{ID}?parent=&others=")).json(),
        json!({ "id": ID, "parent": null, "others": [] })
    );
    assert_eq!(server.get("/lists?tag=&numbers=").json(), json!({ "tag": [""], "numbers": [] }));
}

#[test]
fn a_value_field_that_is_left_out_of_a_command_is_null() {
    assert_eq!(shapes("anything --json --object {}").json(), json!({ "extra": null, "object": {} }));
}

#[test]
fn null_is_published_only_where_it_differs_from_leaving_out() {
    let null = json!({ "type": "null" });
    assert_eq!(tool_schema("clearable", "inputSchema")["properties"]["note"]["anyOf"][1], null);
    assert_eq!(tool_schema("optional", "inputSchema")["properties"]["text"], json!({ "type": "string" }));
}

#[test]
fn an_f32_keeps_its_digits_in_schemas_and_help() {
    let rate = &tool_schema("rate", "inputSchema")["properties"]["rate"];
    assert_eq!(*rate, json!({ "type": "number", "default": 0.1, "minimum": 0.1, "maximum": 0.7 }));
    assert!(shapes("rate --help").text().contains("[min: 0.1] [max: 0.7] [default: 0.1]"));
}

#[test]
fn only_patterns_that_javascript_reads_alike_are_published_and_all_are_enforced() {
    let document = Server::start("shapes", &[]).get("/openapi.json").json();
    for schema in [
        &tool_schema("codes", "inputSchema"),
        &tool_schema("codes", "outputSchema"),
        &document["components"]["schemas"]["CodesOutput"],
    ] {
        let [phone, word] = ["phone", "word"].map(|name| &schema["properties"][name]);
        assert_eq!((&phone["pattern"], word.get("pattern")), (&json!(r"^\d{3}-\d{4}$"), None), "{schema}");
        assert!(word["description"].as_str().unwrap().contains("(?i)^[a-z]+$"));
    }
    assert_eq!(
        call(Surface::Mcp, "codes", r#"{"phone":"555-0100","word":"1"}"#).unwrap_err().code(),
        Code::InvalidInput
    );
}

#[test]
fn an_alias_is_a_flag_even_in_a_flattened_struct() {
    assert_eq!(shapes("aliased --json --top 7").json()["limit"], 7);
    assert_eq!(shapes("flattened --json --query a --offset 1 --max=7").json()["limit"], 7);
    assert_eq!(shapes("internal --json --type circle --r 7").json()["radius"], 7);
    shapes("aliased --max 500").fails(2, "`--limit`: expected at most 100");
    shapes("flattened --query a --offset 1 --most 7").fails(2, "unexpected argument '--most'");
    assert!(!shapes("aliased --help").text().contains("--top"));
}

#[test]
fn an_alias_makes_a_rename_compatible_until_it_is_removed() {
    let snapshot = String::from_utf8(test_app("shapes").arg("contract").output().unwrap().stdout).unwrap();
    let against = |id: &str, edit: &dyn Fn(String) -> String| {
        let mut old: Value = snapshot.parse().unwrap();
        let capability = &mut old["capabilities"][id];
        let output = capability["output"].take();
        *capability = edit(capability.to_string()).parse().unwrap();
        capability["output"] = output;
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, old.to_string()).unwrap();
        let ran = run(test_app("shapes").args(["contract", "--against"]).arg(file.path()), b"");
        (ran.exit, ran.stdout)
    };
    for (id, old, new) in [
        ("shapes.aliased", "max", "limit"),
        ("shapes.aliased", "colour", "color"),
        ("shapes.flattened", "max", "limit"),
    ] {
        let (exit, said) = against(id, &|text| text.replace(&format!("{new}\""), &format!("{old}\"")));
        assert!(exit == 0 && said.contains(&format!("{old}`: is now `{new}`, and still works as an alias")), "{said}");
    }
    let (exit, said) = against("shapes.aliased", &|text| text.replace("top\"", "peak\""));
    assert!(
        exit == 1 && said.contains("the alias `peak` is gone") && said.contains("the flag `--peak` is gone"),
        "{said}"
    );
    let widened = against("shapes.rate", &|text| text.replace("0.1", &f64::from(0.1_f32).to_string()));
    assert_eq!(widened, (0, "no change\n".into()));
}

#[expect(dead_code, reason = "the inputs are only decoded")]
mod mistaken {
    use super::*;

    fn split_commas<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
        let text: String = serde::Deserialize::deserialize(deserializer)?;
        Ok(text.split(',').map(String::from).collect())
    }

    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Tagged {
        id: uuid::Uuid,
        #[serde(deserialize_with = "split_commas")]
        tags: Vec<String>,
    }

    #[capability(mcp, http = "POST /tags")]
    fn tag(_input: Tagged) {}

    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Mirrored {
        #[schemars(extend("x-mcp-header" = "Two Words"))]
        spaced: String,
        #[schemars(extend("x-mcp-header" = "Ratio"))]
        ratio: f64,
        #[schemars(extend("x-mcp-header" = "ratio"))]
        again: u8,
        #[schemars(extend("items" = { "type": "string", "x-mcp-header": "Item" }))]
        listed: Vec<String>,
        #[schemars(extend("x-mcp-header" = "Region"))]
        #[serde(rename = "$top")]
        top: Option<u8>,
    }

    #[capability(mcp, ui = "board.html")]
    fn mirrored(_input: Mirrored) {}

    #[capability(resource = "my_app://note")]
    fn underscored() {}

    #[capability(resource = "note://issue:title")]
    fn ported() {}

    #[capability(id = "docs.list", cli)]
    fn hiding() {}

    #[capability(id = "serve.list", cli = "serve list")]
    fn hiding_on_purpose() {}

    #[capability(id = "skill.list", cli)]
    fn here_first() {}

    #[test]
    fn a_schema_that_differs_from_its_type_gets_the_fix_whichever_the_caller_follows() {
        let client = onefold::app!(self).client();
        for (surface, tags) in
            [Surface::Http, Surface::Mcp].into_iter().flat_map(|it| [(it, json!("a,b")), (it, json!(["a"]))])
        {
            let error = client.call(surface, "mistaken.tag", json!({ "id": ID, "tags": tags })).unwrap_err();
            assert!(
                error.message().starts_with("`tags`: ") && error.message().contains(r#"#[schemars(with = "String")]"#),
                "{error}"
            );
        }
    }

    #[test]
    fn check_reports_what_a_caller_or_a_client_would_meet() {
        let report = warnings(onefold::app!(self));
        for warning in [
            "input `tags`: this fits the schema, but not the Rust type (invalid type: an array, expected a string); tell",
            "a field such as `$top`",
            r#""Two Words" is not the name of a header"#,
            r#""Ratio" is not on a string, an integer or a boolean"#,
            r#""ratio" is used twice"#,
            r#""Item" is inside a list"#,
            "its `ui` is not HTML",
            "refuse the URI `my_app://note`",
            "refuse the URI `note://issue:title`",
            "hides the built-in `docs`, which is now `self docs`",
        ] {
            assert!(report.contains(warning), "{warning} is not in {report}");
        }
        assert!(["Region", "`self serve`", "`self skill`"].iter().all(|it| !report.contains(it)), "{report}");
    }
}

#[test]
fn no_shape_is_taken_for_a_mistake() {
    let report = warnings(onefold_tests::shapes::app());
    assert!(!report.contains("warning: input"), "{report}");
}

mod reading {
    use std::collections::BTreeMap;

    use super::*;

    #[derive(serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
    struct Corners {
        #[schemars(with = "Value")]
        raw: Box<RawValue>,
        any: Value,
        floats: (f32, f64, f64),
        wide: BTreeMap<i128, u128>,
        flags: BTreeMap<bool, Option<()>>,
        text: (String, char),
        bytes: std::ffi::CString,
    }

    #[capability]
    fn corners(input: Corners) -> String {
        serde_json::to_string(&input).unwrap()
    }

    #[derive(serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
    #[serde(untagged)]
    enum Key {
        Number(u32),
        Name(String),
    }

    #[derive(serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
    struct Keyed {
        #[serde(flatten)]
        keys: BTreeMap<String, Key>,
    }

    #[derive(serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
    struct Part {
        any: Value,
        #[serde(default)]
        by_place: BTreeMap<u8, u8>,
    }

    #[derive(serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
    struct Mixed {
        key: Key,
        #[serde(flatten)]
        part: Option<Part>,
    }

    #[capability]
    fn buffered(keyed: Keyed, mixed: Vec<Mixed>) -> (Keyed, Vec<Mixed>) {
        (keyed, mixed)
    }

    #[test]
    fn the_errors_that_an_untagged_enum_drops_change_nothing() {
        let client = onefold::app!(self).client();
        let (keyed, valid) = (json!({ "1": "7", "2": "8" }), json!({ "key": "abc", "any": 1, "by_place": {} }));
        let call =
            |mixed: Value| client.call(Surface::Direct, "reading.buffered", json!({ "keyed": keyed, "mixed": mixed }));
        assert_eq!(call(json!([valid])), Ok(json!([keyed, [valid]])));
        let error = call(json!([valid, { "key": 1, "any": 1, "by_place": { "01": 1 } }])).unwrap_err();
        assert!(error.message().starts_with("`mixed[1].by_place`: "), "{error}");
    }

    #[test]
    fn the_reader_gives_a_type_what_serde_json_would() {
        let text = r#"{ "raw" : {"a": [1.50, "\"}"]} , "any":[-1,{"":null},"\u00e9",2.5],"floats":[1.00000017881393432617187499,-0,5e-324],
            "wide":{"-170141183460469231731687303715884105728":340282366920938463463374607431768211455},
            "flags":{"true":null},"text":["a\\\"\n\ud83d\ude42","\t"],"bytes":"b"}"#;
        let input = RawValue::from_string(text.into()).unwrap();
        let read = onefold::app!(self).client().call(Surface::Direct, "reading.corners", input).unwrap();
        let expected = corners(serde_json::from_str(text).unwrap());
        assert_eq!(read.as_str().unwrap().replace(' ', ""), expected.replace(' ', ""));
    }
}
