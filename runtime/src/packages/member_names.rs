//! The name of each method and group in one language.

use std::collections::HashMap;

use super::api::{Api, Group, Method};
use super::names::{Scope, pascal};

pub struct MemberNames<'a> {
    methods: HashMap<&'a str, String>,
    /// The methods that walk all pages.
    walkers: HashMap<&'a str, String>,
    /// Each group's attribute and class.
    groups: HashMap<&'a str, (String, String)>,
}

impl<'a> MemberNames<'a> {
    /// `reserved` is for every class, and `in_client` only for the client itself.
    pub fn new(api: &Api<'a>, case: fn(&str) -> String, reserved: &'static str, in_client: &'static str) -> Self {
        let mut names = Self { methods: HashMap::new(), walkers: HashMap::new(), groups: HashMap::new() };
        let (mut client, mut classes) = (Scope::new(&[reserved, in_client]), Scope::new(&[]));
        for group in &api.groups {
            let class = classes.claim(&format!("{}Api", pascal(group.name)));
            // Python has a second class for each group.
            classes.claim(&format!("Async{class}"));
            names.groups.insert(group.name, (client.claim(&case(group.name)), class));
        }
        let groups = api.groups.iter().map(|group| (&group.methods, Scope::new(&[reserved])));
        for (methods, mut scope) in [(&api.methods, client)].into_iter().chain(groups) {
            names.methods.extend(methods.iter().map(|method| (method.entry.id(), scope.claim(&case(method.name)))));
            for method in methods.iter().filter(|method| api.page_item(method).is_some()) {
                names.walkers.insert(method.entry.id(), scope.claim(&case(&format!("{} all", method.name))));
            }
        }
        names
    }

    pub fn method(&self, method: &Method) -> &str {
        &self.methods[method.entry.id()]
    }

    pub fn walker(&self, method: &Method) -> &str {
        &self.walkers[method.entry.id()]
    }

    pub fn attribute(&self, group: &Group) -> &str {
        &self.groups[group.name].0
    }

    pub fn class(&self, group: &Group) -> &str {
        &self.groups[group.name].1
    }

    /// How the method is reached from the client, such as `plan.transition`.
    pub fn path(&self, method: &Method) -> String {
        match method.entry.id().rsplit_once('.') {
            Some((group, _)) => format!("{}.{}", self.groups[group].0, self.method(method)),
            None => self.method(method).into(),
        }
    }

    pub fn has_method(&self, name: &str) -> bool {
        self.methods.values().any(|method| method == name)
    }
}
