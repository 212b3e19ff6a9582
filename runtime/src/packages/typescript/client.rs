//! `client.ts`, which has `Client` and a class for each of its groups.

use super::syntax::{MARGIN, STEP, comment};
use super::types::{Annotations, Imports};
use crate::packages::api::{APP, Answer, Api, Group, JOB_OPERATIONS, Method};
use crate::packages::layout::indented;
use crate::packages::member_names::MemberNames;
use crate::packages::names::camel;
use crate::packages::types::Type;
use crate::registry::Direction;

/// `await` would call a method that is named `then`.
pub fn names<'a>(api: &Api<'a>) -> MemberNames<'a> {
    MemberNames::new(api, camel, "constructor then", "")
}

pub fn module(api: &Api) -> String {
    let imports = Imports::default();
    let classes = Classes { api, names: names(api), imports: &imports };
    let groups = api.groups.iter().map(|group| classes.group(group));
    let statements: Vec<_> = [classes.client()].into_iter().chain(groups).collect();
    imports.module("A method for each capability.", &statements)
}

struct Classes<'a> {
    api: &'a Api<'a>,
    names: MemberNames<'a>,
    imports: &'a Imports,
}

impl Classes<'_> {
    fn client(&self) -> String {
        let Self { api, names, imports } = self;
        let (class, operations) = (imports.name("Transport"), imports.name("operations"));
        let mut fields = String::new();
        let mut body = format!(
            "const transport = new {class}(url, options, {operations}.{APP}, {operations}.{JOB_OPERATIONS});\n"
        );
        if !api.methods.is_empty() {
            fields += "readonly #transport: Transport;\n";
            body += "this.#transport = transport;\n";
        }
        for group in &api.groups {
            let (name, class) = (names.attribute(group), names.class(group));
            fields += &format!("{}readonly {name}: {class};\n", comment(&group.docs));
            body += &format!("this.{name} = new {class}(transport);\n");
        }
        let options = imports.name("ClientOptions");
        let own = format!(
            "{fields}\nconstructor(url: string | URL, options: {options} = {{}}) {{\n{}}}\n",
            indented(&body, STEP)
        );
        let docs = format!("A client for {}.\n\n{}", api.info.name, api.info.description);
        comment(&docs) + &self.class("Client", &own, &api.methods)
    }

    fn group(&self, group: &Group) -> String {
        let own = "readonly #transport: Transport;\n\nconstructor(transport: Transport) {\n  this.#transport = transport;\n}\n";
        self.class(self.names.class(group), own, &group.methods)
    }

    fn class(&self, name: &str, own: &str, methods: &[Method]) -> String {
        let methods = methods.iter().flat_map(|method| [Some(self.caller(method)), self.walker(method)]).flatten();
        let body = [own.to_owned()].into_iter().chain(methods).collect::<Vec<_>>().join("\n");
        format!("export class {name} {{\n{}}}\n", indented(&body, STEP))
    }

    fn caller(&self, method: &Method) -> String {
        let output = self.types(Direction::Output).of(&method.output);
        let returns = match method.answer {
            Answer::Value if method.output == Type::Null => "Promise<void>".into(),
            Answer::Value => format!("Promise<{output}>"),
            Answer::Stream => format!("AsyncGenerator<{output}>"),
            Answer::File => format!("Promise<{}>", self.imports.name("Download")),
            Answer::Job => format!("Promise<{}<{output}>>", self.imports.name("JobHandle")),
        };
        let input = self.api.takes_input(method).then(|| self.types(Direction::Input).of(&method.input));
        comment(method.entry.description())
            + &self.function(method, self.names.method(method), input, &returns, method.answer.sender())
    }

    fn walker(&self, method: &Method) -> Option<String> {
        let returns = format!("AsyncGenerator<{}>", self.types(Direction::Output).of(self.api.page_item(method)?));
        let input = format!("Omit<{}, \"cursor\">", self.types(Direction::Input).of(&method.input));
        let docs = comment(&format!("The items of every page of `{}`.", self.names.method(method)));
        Some(docs + &self.function(method, self.names.walker(method), Some(input), &returns, "pages"))
    }

    fn function(&self, method: &Method, name: &str, input: Option<String>, returns: &str, sender: &str) -> String {
        let is_optional =
            self.api.parameters(method).is_some_and(|it| it.members.iter().all(|member| !member.required));
        let argument = if input.is_some() { "input" } else { "{}" };
        let input = input.map(|type_| format!("input: {type_}{}", if is_optional { " = {}" } else { "" }));
        let options = format!("options?: {}", self.imports.name("CallOptions"));
        let parameters: Vec<_> = input.into_iter().chain([options]).collect();
        let signature = MARGIN.deeper(1).list(&format!("{name}("), &parameters, &format!("): {returns} {{"));
        format!(
            "{signature}\n  return this.#transport.{sender}(operations.{}, {argument}, options);\n}}\n",
            method.constant
        )
    }

    fn types(&self, direction: Direction) -> Annotations<'_> {
        Annotations { imports: self.imports, direction, is_outside: true }
    }
}
