//! Writes a type as an annotation.

use std::collections::HashSet;

use serde_json::Value;

use super::imports::{BUILT_IN_TYPES, Imports};
use super::syntax::{KEYWORDS, literal, string};
use crate::packages::names::{Scope, snake};
use crate::packages::types::{Declarations, Member, Record, Type};
use crate::registry::Direction;

/// What a pydantic model already has, and the module that its fields are declared with.
const MODEL_ATTRIBUTES: &str = "construct copy from_orm json model_computed_fields model_config model_construct \
    model_copy model_dump model_dump_json model_extra model_fields model_fields_set model_json_schema \
    model_parametrized_name model_post_init model_rebuild model_validate model_validate_json model_validate_strings \
    mro parse_file parse_obj parse_raw pydantic register schema schema_json update_forward_refs validate";

/// The attribute for each member of a model.
pub fn attributes(record: &Record) -> Vec<(String, &Member)> {
    let mut scope = Scope::new(&[KEYWORDS, BUILT_IN_TYPES, MODEL_ATTRIBUTES]);
    record.members.iter().map(|member| (scope.claim(&snake(&member.name)), member)).collect()
}

pub struct Annotations<'a> {
    pub imports: &'a Imports,
    pub direction: Direction,
    pub declarations: &'a Declarations,
    /// Whether the declarations are in another module.
    pub is_outside: bool,
}

impl Annotations<'_> {
    pub fn of(&self, type_: &Type) -> String {
        let is_input = self.direction == Direction::Input;
        let name = |name| self.imports.name(name);
        // An input takes any sequence or mapping, so that a `list[str]` fits where `str | None` is an item.
        let either = |input, output| name(if is_input { input } else { output });
        match type_ {
            Type::Any => either("object", "Any"),
            Type::Never => either("NoReturn", "Any"),
            Type::Null => "None".into(),
            Type::Bool => name("bool"),
            Type::Integer | Type::WideInteger => name("int"),
            Type::Float => name("float"),
            Type::Text => name("str"),
            Type::NewerValue(base) => self.of(base),
            Type::NewerVariant => name("Unknown"),
            Type::Upload => name("UploadLike"),
            Type::List(item) => format!("{}[{}]", either("Sequence", "list"), self.of(item)),
            Type::Tuple(parts) if parts.is_empty() => format!("{}[()]", name("tuple")),
            Type::Tuple(parts) => format!("{}[{}]", name("tuple"), self.each(parts).join(", ")),
            Type::Map(value) => format!("{}[{}, {}]", either("Mapping", "dict"), name("str"), self.of(value)),
            Type::Named(own) if self.is_outside => format!("{}.{own}", either("inputs", "models")),
            Type::Named(own) => own.clone(),
            Type::Literal(_) | Type::Union(_) => {
                self.branches(type_, |open, items| format!("{open}{}]", items.join(", "))).join(" | ")
            }
        }
    }

    fn each<'t>(&self, types: impl IntoIterator<Item = &'t Type>) -> Vec<String> {
        types.into_iter().map(|type_| self.of(type_)).collect()
    }

    /// The parts of a union, with all literals as one. `subscript` closes a `Literal[` or an `Annotated[`.
    pub fn branches(&self, type_: &Type, subscript: impl Fn(&str, &[String]) -> String) -> Vec<String> {
        let (mut values, mut records, mut others) = (Vec::new(), Vec::new(), Vec::new());
        for branch in type_.branches() {
            match branch {
                Type::Literal(value) => values.push(literal(value)),
                _ if self.declarations.record(branch).is_some() => records.push(branch),
                _ => others.push(branch),
            }
        }
        let mut parts = Vec::new();
        if !values.is_empty() {
            parts.push(subscript(&format!("{}[", self.imports.name("Literal")), &values));
        }
        match self.discriminator(&records) {
            None => parts.extend(self.each(records)),
            Some(tag) => {
                let field = format!("{}.Field(discriminator={})", self.imports.name("pydantic"), string(&tag));
                let open = format!("{}[", self.imports.name("Annotated"));
                parts.push(subscript(&open, &[self.each(records).join(" | "), field]));
            }
        }
        for other in self.each(others) {
            if !parts.contains(&other) {
                parts.push(other);
            }
        }
        parts
    }

    /// The attribute whose value tells these models apart. Without it pydantic tries every model in full, which takes
    /// exponential time for a recursive enum.
    fn discriminator(&self, records: &[&Type]) -> Option<String> {
        let tags = |type_: &&Type| -> Vec<((String, &str), &Value)> {
            let members = self.declarations.record(type_).map(attributes).into_iter().flatten();
            let tags = members.filter_map(|(attribute, member)| match &member.type_ {
                Type::Literal(value) if member.required => Some(((attribute, member.name.as_str()), value)),
                _ => None,
            });
            tags.collect()
        };
        let all: Vec<_> = records.iter().map(tags).collect();
        let first = all.first().filter(|_| all.len() > 1 && self.direction == Direction::Output)?;
        let is_distinct = |tag: &&(String, &str)| {
            let values = all.iter().flatten().filter(|(found, _)| found == *tag).map(|(_, value)| value.to_string());
            values.collect::<HashSet<_>>().len() == all.len()
        };
        first.iter().map(|(tag, _)| tag).find(is_distinct).map(|(attribute, _)| attribute.clone())
    }
}
