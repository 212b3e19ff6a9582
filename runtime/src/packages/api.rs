//! An app as a client sees it: groups of methods, and their types.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::lowering::Lowering;
use super::names::{Scope, snake};
use super::operation::facts;
use super::types::{Declarations, Record, Type};
use crate::model::{Kind, prose};
use crate::registry::{Direction, Entry, Info, Registry};

pub struct Api<'a> {
    pub info: &'a Info,
    /// The methods of the client itself.
    pub methods: Vec<Method<'a>>,
    pub groups: Vec<Group<'a>>,
    pub inputs: Declarations,
    pub outputs: Declarations,
}

/// The capabilities whose ids differ only after the last dot.
pub struct Group<'a> {
    pub name: &'a str,
    pub docs: String,
    pub methods: Vec<Method<'a>>,
}

pub struct Method<'a> {
    pub entry: &'a Entry,
    pub name: &'a str,
    /// The name of the constant that holds `facts`.
    pub constant: String,
    pub facts: Map<String, Value>,
    pub input: Type,
    /// The type of the output, of a stream's item, or of a job's result.
    pub output: Type,
    pub answer: Answer,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Answer {
    Value,
    Stream,
    File,
    Job,
}

impl Answer {
    /// The method of `Transport` that makes such a call.
    pub fn sender(self) -> &'static str {
        match self {
            Self::Value => "call",
            Self::Stream => "stream",
            Self::File => "download",
            Self::Job => "start",
        }
    }
}

/// The constant that holds the operations behind a job's handle.
pub const JOB_OPERATIONS: &str = "JOBS";
/// The constant that holds the value of the `Onefold-App` header.
pub const APP: &str = "APP";

impl<'a> Api<'a> {
    pub fn app_header(&self) -> serde_json::Value {
        crate::binding::app_and_version(&self.info.name, &self.info.version).into()
    }

    /// No type gets one of the `reserved` names.
    pub fn of(registry: &'a Registry, reserved: &'static str) -> Self {
        let entries = registry.entries().iter().filter(|entry| entry.route.is_some() || entry.tool.is_some());
        let entries: Vec<&Entry> = entries.map(AsRef::as_ref).collect();
        let [mut inputs, mut outputs] = Direction::BOTH.map(|direction| Lowering::new(&entries, direction, reserved));
        let mut constants = Scope::new(&[APP, JOB_OPERATIONS]);
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for entry in entries {
            let (shape, id) = (entry.shape(), entry.id());
            let (answer, output) = match &shape.output.root {
                root if entry.job.is_some() => (Answer::Job, outputs.root(entry, root)),
                _ if entry.returns_file() => (Answer::File, Type::Null),
                root if entry.streams() => (Answer::Stream, outputs.root(entry, &root["items"])),
                root => (Answer::Value, outputs.root(entry, root)),
            };
            let (group, name) = id.rsplit_once('.').unwrap_or(("", id));
            let constant = constants.claim(&snake(id).to_uppercase());
            let input = inputs.root(entry, &shape.input().root);
            let method = Method { entry, name, constant, facts: facts(entry), input, output, answer };
            groups.entry(group).or_default().push(method);
        }
        let methods = groups.remove("").unwrap_or_default();
        let groups = groups.into_iter().map(|(name, methods)| Group {
            name,
            docs: prose::for_wire(&registry.module_docs(name)).to_string(),
            methods,
        });
        let (inputs, outputs) = (inputs.declarations, outputs.declarations);
        Self { info: &registry.info, methods, groups: groups.collect(), inputs, outputs }
    }

    pub fn all_methods(&self) -> impl Iterator<Item = &Method<'a>> {
        self.methods.iter().chain(self.groups.iter().flat_map(|group| &group.methods))
    }

    /// The members of the input, if they are all known.
    pub fn parameters(&self, method: &Method) -> Option<&Record> {
        self.inputs.record(&method.input).filter(|record| !record.is_open)
    }

    pub fn takes_input(&self, method: &Method) -> bool {
        self.parameters(method).is_none_or(|record| !record.members.is_empty())
    }

    /// The type of an item, if the method answers with one page of them.
    pub fn page_item(&self, method: &Method) -> Option<&Type> {
        let is_query = method.answer == Answer::Value && method.entry.kind == Kind::Query;
        let page = self.outputs.record(&method.output).filter(|_| is_query)?;
        self.parameters(method)?.member("cursor").filter(|cursor| !cursor.required).and(page.member("next_cursor"))?;
        match &page.member("items")?.type_ {
            Type::List(item) => Some(item),
            _ => None,
        }
    }

    /// The built-in capabilities that a job's handle calls.
    pub fn job_methods(&self) -> impl Iterator<Item = &Method<'a>> {
        self.all_methods().filter(|method| method.entry.is_built_in() && method.name != "list")
    }

    /// The numbers at the start of the app's version. pip and npm disagree on what may follow them.
    pub fn version(&self) -> String {
        let numbers = self.info.version.split(['.', '-', '+']).map_while(|part| part.parse::<u64>().ok());
        numbers.chain([0; 3]).take(3).map(|number| number.to_string()).collect::<Vec<_>>().join(".")
    }

    /// `<app>_client`, in the letters that both pip and npm allow.
    pub fn package(&self) -> String {
        snake(&format!("{} client", self.info.name.replace(|c: char| !c.is_ascii_alphanumeric(), " ")))
    }
}
