//! `inputs.py`, which has a `TypedDict` for each record, and `models.py`, which has a pydantic model for each.

use std::collections::HashSet;

use super::imports::{BUILT_IN_TYPES, Imports};
use super::syntax::{KEYWORDS, MARGIN, STEP, docstring, string};
use super::types::{Annotations, attributes};
use crate::packages::api::Api;
use crate::packages::layout::{Margin, indented};
use crate::packages::names::{Scope, is_plain};
use crate::packages::types::{Declaration, Declarations, Definition, Member, Record, Type};
use crate::registry::Direction;

pub fn inputs(api: &Api) -> String {
    // An input whose members are keyword arguments needs no type of its own.
    let used = api.all_methods().flat_map(|method| match api.parameters(method) {
        Some(record) => record.members.iter().map(|member| &member.type_).collect(),
        None => vec![&method.input],
    });
    let docs = "The types of arguments. Each record is a `dict` with the keys that the server reads.";
    module(docs, Direction::Input, &api.inputs, api.inputs.needed_by(used))
}

pub fn models(api: &Api) -> String {
    module("The types of outputs.", Direction::Output, &api.outputs, api.outputs.0.iter().collect())
}

fn module(docs: &str, direction: Direction, declarations: &Declarations, wanted: Vec<&Declaration>) -> String {
    let imports = &Imports::default();
    let types = Annotations { imports, direction, declarations, is_outside: false };
    let mut module = Module { types, declared: HashSet::new() };
    let statements: Vec<_> = wanted.into_iter().map(|declaration| module.declare(declaration)).collect();
    imports.module(docs, &statements)
}

struct Module<'a> {
    types: Annotations<'a>,
    declared: HashSet<&'a str>,
}

impl<'a> Module<'a> {
    fn declare(&mut self, Declaration { name, docs, definition }: &'a Declaration) -> String {
        let statement = match (definition, self.types.direction) {
            (Definition::Alias(type_), _) => self.alias(name, type_) + "\n" + &docstring(docs),
            (Definition::Record(record), Direction::Output) => self.model(name, docs, record),
            (Definition::Record(record), Direction::Input) if record.is_open => self.mapping(name, docs, record),
            (Definition::Record(record), Direction::Input) => self.typed_dict(name, docs, record),
        };
        self.declared.insert(name);
        statement
    }

    /// Whether Python can evaluate the type at this point of the module.
    fn is_declared(&self, type_: &Type) -> bool {
        type_.names().iter().all(|name| self.declared.contains(name))
    }

    fn alias(&self, name: &str, type_: &Type) -> String {
        if !self.is_declared(type_) {
            let open = format!("{name} = {}(", self.types.imports.name("TypeAliasType"));
            return MARGIN.list(&open, &[string(name), string(&self.types.of(type_))], ")");
        }
        self.annotated(MARGIN, &format!("{name}: {} = ", self.types.imports.name("TypeAlias")), type_, "")
    }

    /// Writes a type between `head` and `tail`, on several lines if it is long.
    fn annotated(&self, margin: Margin, head: &str, type_: &Type, tail: &str) -> String {
        let line = format!("{head}{}{tail}", self.types.of(type_));
        if margin.fits(&line) {
            return line;
        }
        if type_.branches().iter().all(|branch| matches!(branch, Type::Literal(_))) {
            let list = |open: &str, items: &[String]| margin.list(&format!("{head}{open}"), items, &format!("]{tail}"));
            return self.types.branches(type_, list).concat();
        }
        let branches = self.types.branches(type_, |open, items| margin.deeper(1).list(open, items, "]"));
        let separator = if margin.deeper(1).fits(&branches.join(" | ")) { " | " } else { "\n| " };
        format!("{head}(\n{}\n){tail}", indented(&branches.join(separator), STEP))
    }

    fn model(&self, name: &str, docs: &str, record: &Record) -> String {
        let fields = attributes(record).into_iter().map(|(attribute, member)| {
            let (type_, default) = match &member.type_ {
                type_ if member.required => (type_.clone(), None),
                type_ @ Type::List(_) => (type_.clone(), Some("default_factory=list")),
                type_ @ Type::Map(_) => (type_.clone(), Some("default_factory=dict")),
                type_ => (Type::union([type_.clone(), Type::Null]), Some("default=None")),
            };
            let alias = (attribute != member.name).then(|| format!("alias={}", string(&member.name)));
            let arguments: Vec<_> = default.map(String::from).into_iter().chain(alias).collect();
            let value = match arguments.join(", ").as_str() {
                "" => String::new(),
                "default=None" => " = None".into(),
                arguments => format!(" = {}.Field({arguments})", self.types.imports.name("pydantic")),
            };
            let field = self.annotated(MARGIN.deeper(1), &format!("{attribute}: "), &type_, &value);
            field + "\n" + &docstring(&member.docs)
        });
        class(name, &self.types.imports.name("ApiModel"), docs, &fields.collect::<String>())
    }

    fn typed_dict(&self, name: &str, docs: &str, record: &Record) -> String {
        let base = self.types.imports.name("TypedDict");
        let annotation = |member: &Member| match member.required {
            true => self.types.of(&member.type_),
            false => format!("{}[{}]", self.types.imports.name("NotRequired"), self.types.of(&member.type_)),
        };
        let reserved = Scope::new(&[KEYWORDS, BUILT_IN_TYPES]);
        let is_attribute = |key: &str| is_plain(key) && key.starts_with(char::is_lowercase) && !reserved.reserves(key);
        if record.members.iter().all(|member| is_attribute(&member.name)) {
            let field =
                |member: &Member| format!("{}: {}\n{}", member.name, annotation(member), docstring(&member.docs));
            return class(name, &base, docs, &record.members.iter().map(field).collect::<String>());
        }
        let items = record.members.iter().map(|member| {
            let type_ = annotation(member);
            format!(
                "{}: {}",
                string(&member.name),
                if self.is_declared(&member.type_) { type_ } else { string(&type_) }
            )
        });
        let items = MARGIN.deeper(1).list("{", &items.collect::<Vec<_>>(), "}");
        let keys = record.members.iter().filter(|member| !member.docs.is_empty()).map(described);
        let docs = format!("{docs}\n{}", keys.collect::<String>());
        MARGIN.list(&format!("{name} = {base}("), &[string(name), items], ")") + "\n" + &docstring(&docs)
    }

    /// A `TypedDict` cannot have keys of other names.
    fn mapping(&self, name: &str, docs: &str, record: &Record) -> String {
        let keys: String = record.members.iter().map(described).collect();
        let docs = format!("{docs}\n\nIt takes these keys, and others too:\n{keys}");
        self.alias(name, &Type::Map(Type::Any.into())) + "\n" + &docstring(&docs)
    }
}

fn described(Member { name, docs, .. }: &Member) -> String {
    if docs.is_empty() { format!("\n- `{name}`") } else { format!("\n- `{name}`: {}", docs.replace('\n', " ")) }
}

fn class(name: &str, base: &str, docs: &str, fields: &str) -> String {
    let parts: Vec<_> = [docstring(docs), fields.into()].into_iter().filter(|part| !part.is_empty()).collect();
    let body = if parts.is_empty() { "pass\n".into() } else { parts.join("\n") };
    format!("class {name}({base}):\n{}", indented(&body, STEP))
}
