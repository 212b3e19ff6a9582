//! `_operations.py`, which has a constant for each capability.

use super::imports::Imports;
use super::syntax::{MARGIN, literal, string};
use super::types::Annotations;
use crate::packages::api::{APP, Api, JOB_OPERATIONS};
use crate::registry::Direction;

pub fn module(api: &Api) -> String {
    let imports = &Imports::default();
    let types = Annotations { imports, direction: Direction::Output, declarations: &api.outputs, is_outside: true };
    let class = imports.name("Operation");
    let constants = api.all_methods().map(|method| {
        let output = types.of(&method.output);
        let facts = method.facts.iter().map(|(name, value)| format!("{name}={}", literal(value)));
        let arguments: Vec<_> = [format!("output={output}")].into_iter().chain(facts).collect();
        MARGIN.list(&format!("{}: {class}[{output}] = {class}(", method.constant), &arguments, ")") + "\n"
    });
    let app = format!("{APP} = {}\n", literal(&api.app_header()));
    let mut statements: Vec<_> = [app].into_iter().chain(constants).collect();
    let jobs: Vec<_> = api.job_methods().map(|job| format!("{}: {}", string(job.name), job.constant)).collect();
    let open = format!("{JOB_OPERATIONS}: dict[str, {class}[{}]] = {{", imports.name("Any"));
    statements.push(MARGIN.list(&open, &jobs, "}") + "\n");
    imports.module("How each capability is called.", &statements)
}
