use onefold::serde_json::{Value, json};
use onefold::testing::Client;
use onefold::{Caller, Code, Error, Surface};

use crate::app;

fn query(client: &Client, sql: &str) -> Result<Value, Error> {
    client.call(Surface::Mcp, "db.query", json!({ "sql": sql })).map(|rows| rows["items"].clone())
}

#[test]
fn every_case_holds_on_every_surface() {
    app().check();
}

#[test]
fn callers_do_not_see_each_others_tables() {
    let client = app().client();
    let client_of = |name| client.acting_as(Caller::new(name).with_scopes(["db:*"]));
    let diary = json!({ "table": "diary", "csv": "entry\nsecret" });
    client_of("ada").call(Surface::Http, "db.import", diary).unwrap();
    assert_eq!(query(&client_of("ada"), "SELECT * FROM diary"), Ok(json!([["secret"]])));
    for other in ["bob", "Ada", "./ada", "../ada", "local"] {
        assert_eq!(client_of(other).call(Surface::Http, "db.tables", ()), Ok(json!([])), "{other}");
    }
}

#[test]
fn a_column_is_a_number_only_if_no_digit_is_lost() {
    let client = app().client();
    let csv = "a,b,c,d,e\n1,-0.5,01.5,0.5,1.0e999\n,2,2.5,9007199254740993,\n";
    client.call(Surface::Cli, "db.import", json!({ "table": "t", "csv": csv })).unwrap();
    let rows = json!([[1, -0.5, "01.5", "0.5", "1.0e999"], [null, 2.0, "2.5", "9007199254740993", null]]);
    assert_eq!(query(&client, "SELECT * FROM t"), Ok(rows));
}

#[test]
fn names_from_excel_stay_names() {
    let client = app().client();
    let csv = "\u{feff}zip,\"x\"\"); DROP TABLE planets; --\"\r\n01234,7\r\n";
    client.call(Surface::Mcp, "db.import", json!({ "table": "a\"b", "csv": csv })).unwrap();
    assert_eq!(query(&client, r#"SELECT zip, * FROM "a""b""#), Ok(json!([["01234", "01234", 7]])));
    assert_eq!(query(&client, "SELECT count(*) FROM planets"), Ok(json!([[4]])));
}

#[test]
fn an_import_that_fails_halfway_leaves_nothing() {
    let client = app().client();
    let input = json!({ "table": "notes", "csv": format!("note\nshort\n{}", "x".repeat(2 << 20)) });
    assert_eq!(client.call(Surface::Direct, "db.import", input).unwrap_err().code(), Code::TooLarge);
    assert_eq!(client.call(Surface::Direct, "db.tables", ()), Ok(json!([{ "name": "planets", "rows": 4 }])));
}

#[test]
fn an_endless_query_times_out() {
    let endless = "WITH RECURSIVE n AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT count(*) FROM n";
    assert_eq!(query(&app().client(), endless).unwrap_err().code(), Code::Timeout);
}
