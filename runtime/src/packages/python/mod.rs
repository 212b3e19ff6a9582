//! A package for pip, on httpx and pydantic.

mod client;
mod declarations;
mod example;
mod imports;
mod method;
mod operations;
mod syntax;
mod types;

use self::syntax::docstring;
#[cfg(feature = "docs")]
pub(super) use self::{client::names, example::snippet};
use super::api::Api;
use super::example_call::ExampleCall;
use crate::generated::{Files, Generator};
use crate::registry::Registry;
use crate::text::safe_line;

macro_rules! core {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("_core/", $name, ".py")))),*] };
}

const CORE: &[(&str, &str)] = &core!(
    "__init__" "async_transport" "call" "downloads" "errors" "events" "jobs" "operation" "routes" "server" "tools"
    "transport" "uploads" "values"
);

pub fn files(registry: &Registry) -> Files {
    let api = Api::of(registry, imports::RESERVED_TYPES);
    let (package, app) = (api.package(), safe_line(&api.info.name));
    let summary = format!("A client for {app}.");
    let modules = [
        ("__init__", docstring(&summary) + include_str!("template/__init__.txt")),
        ("_client", client::module(&api)),
        ("_operations", operations::module(&api)),
        ("inputs", declarations::inputs(&api)),
        ("models", declarations::models(&api)),
    ];
    let core = CORE.iter().map(|(name, text)| (format!("{package}/_core/{name}.py"), (*text).to_owned()));
    let project = format!(
        include_str!("template/pyproject.txt"),
        name = package.replace('_', "-"),
        version = api.version(),
        description = serde_json::Value::from(summary),
        package = package,
    );
    let readme = format!(include_str!("template/README.txt"), package = package, app = app, example = example(&api));
    let others = [
        (format!("{package}/py.typed"), String::new()),
        ("pyproject.toml".into(), project),
        ("README.md".into(), readme),
    ];
    let modules = modules.into_iter().map(|(name, text)| (format!("{package}/{name}.py"), text));
    modules.chain(core).chain(others).map(|(name, text)| Generator::Client.marked(name, &text)).collect()
}

fn example(api: &Api) -> String {
    let Some(call) = ExampleCall::simplest(api) else { return "help(client)".into() };
    example::statements(api, &client::names(api), &call).replace('\n', "\n    ")
}
