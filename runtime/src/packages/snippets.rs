//! Short programs that make one call with a generated client, for the reference.

use super::api::Api;
use super::example_call::{ExampleCall, ExampleServer};
use super::member_names::MemberNames;
use super::{python, typescript};
use crate::model::Case;
use crate::registry::{Entry, Registry};

pub struct Snippets<'a> {
    api: Api<'a>,
    python: MemberNames<'a>,
    typescript: MemberNames<'a>,
}

impl<'a> Snippets<'a> {
    pub fn of(registry: &'a Registry) -> Self {
        // A snippet names no type, so the names that a language reserves for types do not matter.
        let api = Api::of(registry, "");
        Self { python: python::names(&api), typescript: typescript::names(&api), api }
    }

    /// The case in Python and in TypeScript, if the clients can make this call.
    pub fn write(&self, entry: &Entry, case: &Case, server: &ExampleServer) -> Option<[String; 2]> {
        let method = self.api.all_methods().find(|method| method.entry.id == entry.id)?;
        let call = ExampleCall::of(&self.api, method, case)?;
        Some([
            python::snippet(&self.api, &self.python, &call, server),
            typescript::snippet(&self.api, &self.typescript, &call, server),
        ])
    }
}
