//! MCP Apps and skills.

use std::process::{Command, Stdio};

use onefold::serde_json::json;
use onefold::{Call, Next, Skill, Surface, capability};

const PAGE: &str = "<!doctype html><p>Hello</p>";

/// Show a page.
#[capability(mcp, kind = query, cli, ui = PAGE)]
fn page() -> u8 {
    1
}

/// Show a page that uses other servers.
#[capability(mcp, kind = query, ui(PAGE, connect = ["wss://live.example"], resources = ["https://*.cdn.example"]))]
fn map() -> u8 {
    2
}

pub fn holds() {
    let skill = Skill::new("---\nname: one\ndescription: The first.\n---\n").with_file("references/a.md", "A.");
    let app = onefold::app!(self).skill(skill).skill("---\nname: two\ndescription: The second.\n---\n");
    let app = app.settings(|settings| settings.ignore_argument = vec!["toolCallId".into()]);
    let app = app.middleware(async |call: Call, next: Next| {
        let field: Option<&str> = call.completing();
        assert_eq!(field, None);
        next.run().await
    });
    assert_eq!(app.client().call(Surface::Mcp, "agents.map", json!({ "toolCallId": "a" })), Ok(json!(2)));

    let folder = std::env::temp_dir().join(format!("release-skill-{}", std::process::id()));
    let succeeds = |line: &str| {
        let mut program = Command::new(std::env::current_exe().unwrap());
        program.args(line.split(' ')).current_dir(&folder).stdin(Stdio::null()).output().unwrap().status.success()
    };
    std::fs::create_dir_all(&folder).unwrap();
    let (write, check) = ("skill --out release", "skill --out release --check");
    assert_eq!([succeeds(check), succeeds(write), succeeds(check)], [false, true, true]);
    assert!(folder.join("release/SKILL.md").is_file() && succeeds("mcp --ignore-argument toolCallId"));
    std::fs::remove_dir_all(&folder).unwrap();
}
