//! Names, defaults, and what start-up refuses.

use onefold::{App, Call, Surface, capability};
use serde_json::json;

fn problems(app: App) -> String {
    tokio::runtime::Runtime::new().unwrap().block_on(app.start()).unwrap_err().to_string()
}

mod broken {
    use super::*;

    pub struct Store;

    #[derive(serde::Deserialize, schemars::JsonSchema)]
    #[expect(dead_code, reason = "the app never starts")]
    struct Odd {
        id: u8,
        #[schemars(regex(pattern = "(?=a)"))]
        text: String,
    }

    #[capability(id = "twice", mcp = "tool", http = "GET /a/{id}", cli = "run")]
    fn first(_id: u8) {}

    #[capability(id = "twice", mcp = "tool", http = "GET /a/{id}", cli = "run")]
    fn second(_id: u8) {}

    #[capability(http = "DELETE /a/{name}", cli = "run fast <nme>")]
    fn renamed(_name: u8, _store: &Store) {}

    #[capability(http = "GET /b/{isue}/{tags}", cli)]
    fn placeholders(_issue: u8, _tags: Vec<u8>) {}

    #[capability(mcp)]
    fn a_name_that_goes_on_for_longer_than_any_client_of_mcp_will_accept() {}

    #[capability(cli = "load <@size>")]
    fn load(_size: u8) {}

    #[capability]
    fn clash(_id: u8, _input: Odd) {}

    #[capability]
    fn look_ahead(_input: Odd) {}

    #[capability(http = "POST /mcp", status = 204)]
    fn lost() -> u8 {
        0
    }

    #[capability(prompt, resource = "a://b", cache = "1s")]
    fn personal(_call: &Call, _needed: u8) -> u8 {
        0
    }

    #[capability(resource = "a://{+path}/{a}{b}/{a}")]
    fn unreadable(_path: String, _a: u8, _b: u8) {}
}

#[test]
fn start_up_reports_every_problem_at_once_with_its_place() {
    let report = problems(onefold::app!(broken));
    let expected = [
        "twice: the id `twice` is already taken, at tests/tests/it/registry.rs:",
        "the tool `tool` is already taken",
        "the route `GET /a/{id}` is already taken",
        "the command `run` is already taken",
        "`run` is both a command and a group",
        "`run` is both a command and a group",
        "matches the same requests as",
        "broken.renamed: takes `&it::registry::broken::Store`, which nobody provides",
        "`<nme>` is not a field of the input; did you mean `name`?",
        "`{isue}` is not a field of the input; did you mean `{issue}`?",
        "`<@size>` reads a file's text, and `size` is not a string",
        "`{tags}` is a list or an object",
        "MCP clients refuse the name",
        "`id` is both a parameter and a field of `input`",
        "the pattern `(?=a)` is not supported",
        "`/mcp` is where MCP is served",
        "status 204 has no body",
        "a prompt returns `String` or `onefold::Messages`",
        "`needed` is required, and `a://b` has no placeholder for it",
        "`{+path}` would end at its first slash",
        "nothing tells `{a}` from `{b}`",
        "`{a}` stands twice",
        "is cached, and takes `&onefold::handler::call::Call`",
    ];
    for problem in expected {
        assert!(report.contains(problem), "no {problem:?} in {report}");
    }
    let placed = report.lines().filter(|line| line.starts_with("  tests/tests/it/registry.rs:")).count();
    assert_eq!(placed, expected.len(), "{report}");
}

#[test]
fn a_setting_is_held_to_the_range_of_its_flag() {
    let app = onefold::app!(declared).settings(|settings| (settings.max_calls, settings.max_depth) = (usize::MAX, 0));
    let report = problems(app);
    assert!(report.contains("`max_depth` is 0; set it from 1 to 512") && report.contains("`max_calls` is"), "{report}");
}

mod empty {}

#[test]
fn an_app_with_no_capability_does_not_start() {
    assert!(
        problems(onefold::app!(empty)).contains("the module `empty`, named in `it::registry`, holds no capability")
    );
}

mod declared {
    use super::*;

    onefold::module! { plan, tags = ["a"], scopes = ["own"], stability = experimental }

    fn described(call: &Call) -> String {
        let it = call.capability();
        format!(
            "{} {} {:?} {:?}",
            it.kind(),
            it.stability(),
            it.tags().collect::<Vec<_>>(),
            it.scopes().collect::<Vec<_>>()
        )
    }

    #[capability(http = "GET /inherits")]
    fn inherits(call: &Call) -> String {
        described(call)
    }

    mod deeper {
        use super::*;

        #[capability(tags = ["b"], stability = deprecated, public)]
        fn overrides(call: &Call) -> String {
            described(call)
        }
    }

    mod nested {
        use super::*;

        onefold::module! { inner }

        #[capability]
        fn starts_afresh(call: &Call) -> String {
            described(call)
        }
    }

    #[test]
    fn the_nearest_module_gives_the_name_and_the_defaults() {
        let client = onefold::app!(self).client();
        for (id, expected) in [
            ("plan.inherits", r#"query experimental ["a"] ["own"]"#),
            ("plan.overrides", r#"command deprecated ["b"] []"#),
            ("inner.starts_afresh", r#"command implemented [] ["inner:write"]"#),
        ] {
            assert_eq!(client.call(Surface::Direct, id, ()), Ok(json!(expected)));
        }
    }
}

#[test]
fn a_linked_package_adds_nothing_by_itself() {
    let greet = |app: onefold::App| app.client().call(Surface::Direct, "greet", json!({ "name": "Ada" }));
    assert_eq!(greet(onefold_tests::greet::app()), Ok(json!("Hello, Ada!")));
    let panic = std::panic::catch_unwind(|| greet(onefold::app!(declared))).unwrap_err();
    assert!(panic.downcast_ref::<String>().unwrap().contains("no capability has the id `greet`"));
}

#[test]
fn a_zero_timeout_is_refused_in_code_as_it_is_in_a_flag() {
    let app = onefold::app!(declared).settings(|it| [it.timeout, it.body_timeout] = [std::time::Duration::ZERO; 2]);
    let message = app.command().unwrap_err().to_string();
    assert!(message.contains("`timeout` is 0s") && message.contains("`body_timeout` is 0s"), "{message}");
}
