//! `inputs.ts` and `models.ts`, and the way a type is written.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::syntax::{MARGIN, STEP, comment, key, literal, object};
use crate::packages::api::Api;
use crate::packages::layout::indented;
use crate::packages::types::{Declaration, Definition, Member, Record, Type};
use crate::registry::Direction;

/// The names that the two modules may import.
pub const RESERVED: &str = "Int64 Upload";

/// The names from `core`, and the modules of types, that a module uses.
#[derive(Default)]
pub struct Imports(RefCell<BTreeSet<&'static str>>);

impl Imports {
    pub fn name(&self, name: &'static str) -> &'static str {
        self.0.borrow_mut().insert(name);
        name
    }

    /// A whole module, with these top-level statements.
    pub fn module(self, summary: &str, statements: &[String]) -> String {
        let (modules, names): (Vec<_>, Vec<_>) =
            self.0.into_inner().into_iter().partition(|name| name.starts_with(char::is_lowercase));
        let mut imports = String::new();
        if !names.is_empty() {
            let names =
                names.iter().map(|&name| if name == "Transport" { name.into() } else { format!("type {name}") });
            imports = object(MARGIN, "import ", names, " from \"./core/index.ts\";") + "\n";
        }
        for module in modules {
            let only_types = if module == "operations" { "" } else { "type " };
            imports += &format!("import {only_types}* as {module} from \"./{module}.ts\";\n");
        }
        let body = if statements.is_empty() { "export {};\n".into() } else { statements.join("\n") };
        let parts = [format!("// {summary}\n"), imports, body];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
    }
}

pub struct Annotations<'a> {
    pub imports: &'a Imports,
    pub direction: Direction,
    /// Whether the declarations are in another module.
    pub is_outside: bool,
}

impl Annotations<'_> {
    pub fn of(&self, type_: &Type) -> String {
        self.branches(type_).join(" | ")
    }

    /// A variant that is newer than the client is left out, because a type for it would stop a tag from narrowing.
    fn branches(&self, type_: &Type) -> Vec<String> {
        type_
            .branches()
            .iter()
            .filter(|branch| **branch != Type::NewerVariant)
            .map(|branch| self.branch(branch))
            .collect()
    }

    fn branch(&self, type_: &Type) -> String {
        let is_input = self.direction == Direction::Input;
        let readonly = if is_input { "readonly " } else { "" };
        match type_ {
            Type::Any | Type::NewerVariant => "unknown".into(),
            Type::Never => "never".into(),
            Type::Null => "null".into(),
            Type::Bool => "boolean".into(),
            Type::Integer | Type::Float => "number".into(),
            Type::WideInteger => self.imports.name("Int64").into(),
            Type::Text => "string".into(),
            Type::Literal(value) => literal(value),
            // The intersection keeps the known values in an editor's completions.
            Type::NewerValue(base) => format!("({} & {{}})", self.of(base)),
            Type::Upload => self.imports.name("Upload").into(),
            Type::List(item) => match self.of(item) {
                text if matches!(**item, Type::Union(_)) || text.starts_with("readonly ") => {
                    format!("{readonly}({text})[]")
                }
                text => format!("{readonly}{text}[]"),
            },
            Type::Tuple(parts) => {
                format!("{readonly}[{}]", parts.iter().map(|part| self.of(part)).collect::<Vec<_>>().join(", "))
            }
            Type::Map(value) => format!("{{ [key: string]: {} }}", self.of(value)),
            Type::Named(name) if self.is_outside => {
                format!("{}.{name}", self.imports.name(if is_input { "inputs" } else { "models" }))
            }
            Type::Named(name) => name.clone(),
            Type::Union(_) => self.of(type_),
        }
    }

    fn declare(&self, Declaration { name, docs, definition }: &Declaration) -> String {
        let statement = match definition {
            Definition::Record(record) => {
                format!("export interface {name} {{\n{}}}", indented(&self.members(record), STEP))
            }
            Definition::Alias(type_) => match format!("export type {name} = {};", self.of(type_)) {
                line if MARGIN.fits(&line) => line,
                _ => format!("export type {name} =\n  | {};", self.branches(type_).join("\n  | ")),
            },
        };
        comment(docs) + &statement + "\n"
    }

    fn members(&self, record: &Record) -> String {
        let is_input = self.direction == Direction::Input;
        let members = record.members.iter().map(|Member { name, docs, type_, required }| {
            let (mark, absent) = match required {
                true => ("", ""),
                false => ("?", if is_input && *type_ != Type::Any { " | undefined" } else { "" }),
            };
            format!("{}{}{mark}: {}{absent};\n", comment(docs), key(name), self.of(type_))
        });
        let others = match record.members.is_empty() {
            true if is_input => "[key: string]: never;\n",
            is_empty if is_empty || record.is_open => "[key: string]: unknown;\n",
            _ => "",
        };
        members.collect::<String>() + others
    }
}

pub fn module(api: &Api, direction: Direction) -> String {
    let imports = Imports::default();
    let types = Annotations { imports: &imports, direction, is_outside: false };
    let (summary, declarations) = match direction {
        Direction::Input => {
            let inputs = api.all_methods().filter(|method| api.takes_input(method)).map(|method| &method.input);
            ("The types of inputs.", api.inputs.needed_by(inputs))
        }
        Direction::Output => ("The types of outputs.", api.outputs.0.iter().collect()),
    };
    let statements: Vec<_> = declarations.into_iter().map(|declaration| types.declare(declaration)).collect();
    imports.module(summary, &statements)
}
