//! The types of an app, in terms that Python and TypeScript both have.

use std::collections::BTreeSet;

use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Any,
    Never,
    Null,
    Bool,
    Integer,
    /// An integer that a double cannot always hold.
    WideInteger,
    Float,
    Text,
    /// One string, integer or boolean.
    Literal(Value),
    /// A value that a newer server adds to an enum of strings or of integers.
    NewerValue(Box<Type>),
    /// An object that a newer server adds to an enum.
    NewerVariant,
    Upload,
    List(Box<Type>),
    Tuple(Vec<Type>),
    Map(Box<Type>),
    Named(String),
    Union(Vec<Type>),
}

impl Type {
    /// The simplest type that allows all of these.
    pub fn union(types: impl IntoIterator<Item = Self>) -> Self {
        let mut branches = Vec::new();
        for branch in types.into_iter().flat_map(|each| each.branches().to_vec()) {
            if branch != Self::Never && !branches.contains(&branch) {
                branches.push(branch);
            }
        }
        if branches.contains(&Self::Text) {
            branches.retain(|branch| !matches!(branch, Self::NewerValue(base) if **base == Self::Text));
        }
        branches.sort_by_key(|branch| match branch {
            Self::NewerValue(_) | Self::NewerVariant => 1,
            Self::Null => 2,
            _ => 0,
        });
        match branches.len() {
            _ if branches.contains(&Self::Any) => Self::Any,
            0 => Self::Never,
            1 => branches.remove(0),
            _ => Self::Union(branches),
        }
    }

    /// The branches of a union, or else the type itself.
    pub fn branches(&self) -> &[Self] {
        match self {
            Self::Union(branches) => branches,
            other => std::slice::from_ref(other),
        }
    }

    /// The names that the type is written with.
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Named(name) => vec![name],
            Self::List(inner) | Self::Map(inner) => inner.names(),
            Self::Tuple(parts) | Self::Union(parts) => parts.iter().flat_map(Self::names).collect(),
            _ => Vec::new(),
        }
    }
}

pub struct Member {
    /// Its name in JSON.
    pub name: String,
    pub docs: String,
    pub type_: Type,
    pub required: bool,
}

pub struct Record {
    pub members: Vec<Member>,
    /// Whether it has members of other names too, as a struct with a flattened map has.
    pub is_open: bool,
}

impl Record {
    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.name == name)
    }
}

pub enum Definition {
    Record(Record),
    Alias(Type),
}

pub struct Declaration {
    pub name: String,
    pub docs: String,
    pub definition: Definition,
}

impl Declaration {
    fn names(&self) -> Vec<&str> {
        match &self.definition {
            Definition::Record(record) => record.members.iter().flat_map(|member| member.type_.names()).collect(),
            Definition::Alias(type_) => type_.names(),
        }
    }
}

/// The named types of all inputs, or of all outputs. Each follows those that it uses, unless they use it too.
#[derive(Default)]
pub struct Declarations(pub Vec<Declaration>);

impl Declarations {
    fn find(&self, name: &str) -> Option<&Declaration> {
        self.0.iter().find(|declaration| declaration.name == name)
    }

    /// The record that the type names, if it names one.
    pub fn record(&self, type_: &Type) -> Option<&Record> {
        let Type::Named(name) = type_ else { return None };
        match &self.find(name)?.definition {
            Definition::Record(record) => Some(record),
            Definition::Alias(_) => None,
        }
    }

    /// What a value of one of these types can be, with no union or alias left.
    pub fn forms<'a>(&'a self, types: impl IntoIterator<Item = &'a Type>) -> Vec<&'a Type> {
        let (mut seen, mut pending) = (BTreeSet::new(), Vec::from_iter(types));
        let mut forms = Vec::new();
        while let Some(type_) = pending.pop() {
            match type_ {
                Type::Union(branches) => pending.extend(branches),
                Type::Named(name) if !seen.insert(name) => {}
                Type::Named(name) => match self.find(name).map(|found| &found.definition) {
                    Some(Definition::Alias(target)) => pending.push(target),
                    _ => forms.push(type_),
                },
                _ => forms.push(type_),
            }
        }
        forms
    }

    /// The declarations that these types need, at any depth.
    pub fn needed_by<'a>(&'a self, types: impl Iterator<Item = &'a Type>) -> Vec<&'a Declaration> {
        let (mut needed, mut pending) = (BTreeSet::new(), types.flat_map(Type::names).collect::<Vec<_>>());
        while let Some(name) = pending.pop() {
            if needed.insert(name) {
                pending.extend(self.find(name).into_iter().flat_map(Declaration::names));
            }
        }
        self.0.iter().filter(|declaration| needed.contains(declaration.name.as_str())).collect()
    }
}
