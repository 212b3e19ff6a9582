//! A package for npm, on `fetch` alone.

mod client;
mod example;
mod syntax;
mod types;

use serde_json::json;

use self::syntax::{MARGIN, key, literal, object};
#[cfg(feature = "docs")]
pub(super) use self::{client::names, example::snippet};
use super::api::{APP, Api, JOB_OPERATIONS};
use super::example_call::ExampleCall;
use super::names::camel;
use crate::generated::{Files, Generator};
use crate::registry::{Direction, Registry};
use crate::text::safe_line;

macro_rules! core {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("core/", $name, ".ts")))),*] };
}

const CORE: &[(&str, &str)] =
    &core!("errors" "events" "files" "index" "job" "json" "operation" "retry" "route" "tool" "transport");

pub fn files(registry: &Registry) -> Files {
    let api = Api::of(registry, types::RESERVED);
    let (package, app) = (api.package().replace('_', "-"), safe_line(&api.info.name));
    let modules = [
        ("index", include_str!("template/index.txt").into()),
        ("client", client::module(&api)),
        ("operations", operations(&api)),
        ("inputs", types::module(&api, Direction::Input)),
        ("models", types::module(&api, Direction::Output)),
    ];
    let core = CORE.iter().map(|(name, text)| (format!("src/core/{name}.ts"), (*text).to_owned()));
    let readme = format!(include_str!("template/README.txt"), package = package, app = app, example = example(&api));
    let others = [("tsconfig.json".into(), include_str!("template/tsconfig.txt").into()), ("README.md".into(), readme)];
    let modules = modules.into_iter().map(|(name, text)| (format!("src/{name}.ts"), text));
    let marked = modules.chain(core).chain(others).map(|(name, text)| Generator::Client.marked(name, &text));

    let manifest = json!({
        "//": Generator::Client.mark("package.json"),
        "name": package,
        "version": api.version(),
        "description": format!("A client for {app}."),
        "type": "module",
        "exports": { "types": "./dist/index.d.ts", "default": "./dist/index.js" },
        "files": ["dist", "src"],
        "sideEffects": false,
        "engines": { "node": ">=20" },
        // When npm installs from a folder, it runs this without installing any `devDependencies`.
        "scripts": { "prepare": "npx --yes --package typescript@5.9 tsc" },
    });
    marked.chain([("package.json".into(), format!("{manifest:#}\n"))]).collect()
}

fn operations(api: &Api) -> String {
    let constants = api.all_methods().map(|method| {
        let facts = method.facts.iter().map(|(name, value)| format!("{}: {}", camel(name), literal(value)));
        object(MARGIN, &format!("export const {}: Operation = ", method.constant), facts, ";")
    });
    let jobs = api.job_methods().map(|job| format!("{}: {}", key(job.name), job.constant));
    let jobs = object(MARGIN, &format!("export const {JOB_OPERATIONS}: {{ [name: string]: Operation }} = "), jobs, ";");
    let head = "// How each capability is called.\n\nimport type { Operation } from \"./core/index.ts\";".to_owned();
    let app = format!("export const {APP} = {};", literal(&api.app_header()));
    [head, app].into_iter().chain(constants).chain([jobs]).collect::<Vec<_>>().join("\n\n") + "\n"
}

fn example(api: &Api) -> String {
    let Some(call) = ExampleCall::simplest(api) else { return "console.log(client);".into() };
    example::statements(api, &client::names(api), &call).replace('\n', "\n  ")
}
