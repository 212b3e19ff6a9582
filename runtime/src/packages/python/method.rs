//! The methods of a client: one for each capability, and a second for one that answers in pages.

use super::imports::Imports;
use super::syntax::{KEYWORDS, MARGIN, STEP, docstring, string};
use super::types::Annotations;
use crate::packages::api::{Answer, Api, Method};
use crate::packages::layout::indented;
use crate::packages::member_names::MemberNames;
use crate::packages::names::{Scope, snake};
use crate::packages::types::{Member, Type};
use crate::registry::Direction;

type Keyword<'a> = (String, &'a Member);

/// The keyword argument for each member of the input. There are none if the input is passed whole.
pub fn keywords<'a>(api: &'a Api, method: &Method) -> Vec<Keyword<'a>> {
    let mut scope = Scope::new(&[KEYWORDS, "options self"]);
    let members = api.parameters(method).into_iter().flat_map(|record| &record.members);
    members.map(|member| (scope.claim(&snake(&member.name)), member)).collect()
}

pub struct Methods<'a> {
    pub api: &'a Api<'a>,
    pub names: &'a MemberNames<'a>,
    pub imports: &'a Imports,
    pub is_async: bool,
}

impl Methods<'_> {
    pub fn pick(&self, blocking: &'static str, asynchronous: &'static str) -> &'static str {
        if self.is_async { asynchronous } else { blocking }
    }

    pub fn of(&self, method: &Method) -> Vec<String> {
        let walker = self.api.page_item(method).map(|item| self.walker(method, item));
        [self.caller(method)].into_iter().chain(walker).collect()
    }

    fn caller(&self, method: &Method) -> String {
        let class = |blocking, asynchronous| self.imports.name(self.pick(blocking, asynchronous));
        let output = self.types(Direction::Output).of(&method.output);
        let returns = match method.answer {
            Answer::Value => output,
            Answer::Stream => {
                format!("{}[{output}, {}]", class("Generator", "AsyncGenerator"), self.pick("None, None", "None"))
            }
            Answer::File => class("Download", "AsyncDownload"),
            Answer::Job => format!("{}[{output}]", class("JobHandle", "AsyncJobHandle")),
        };
        let (def, wait) =
            if self.is_async && method.answer != Answer::Stream { ("async def", "await ") } else { ("def", "") };
        let keywords = keywords(self.api, method);
        let body =
            self.send(&format!("return {wait}self._transport.{}(", method.answer.sender()), method, &keywords, ")");
        let head = format!("{def} {}", self.names.method(method));
        self.function(&head, method, &keywords, &returns, method.entry.description(), &body)
    }

    fn walker(&self, method: &Method, item: &Type) -> String {
        let mut keywords = keywords(self.api, method);
        keywords.retain(|(_, member)| member.name != "cursor");
        let pages = self.send(
            &format!("{} _page in self._transport.pages(", self.pick("for", "async for")),
            method,
            &keywords,
            "):",
        );
        let items = self.pick("yield from _page.items", "for _item in _page.items:\n    yield _item");
        let body = format!("{pages}\n{}", indented(items, STEP));
        let iterator = self.imports.name(self.pick("Iterator", "AsyncIterator"));
        let returns = format!("{iterator}[{}]", self.types(Direction::Output).of(item));
        let docs = format!("The items of every page of `{}`.", self.names.method(method));
        let head = format!("{} {}", self.pick("def", "async def"), self.names.walker(method));
        self.function(&head, method, &keywords, &returns, &docs, &body)
    }

    fn send(&self, open: &str, method: &Method, keywords: &[Keyword], close: &str) -> String {
        let fields = keywords.iter().map(|(name, member)| format!("{}: {name}", string(&member.name)));
        let fields = match self.api.parameters(method) {
            Some(_) => MARGIN.deeper(3).list("{", &fields.collect::<Vec<_>>(), "}"),
            None => "input".into(),
        };
        let operation = format!("{}.{}", self.imports.name("_operations"), method.constant);
        MARGIN.deeper(2).list(open, &[operation, fields, "options".into()], close)
    }

    fn function(
        &self,
        head: &str,
        method: &Method,
        keywords: &[Keyword],
        returns: &str,
        docs: &str,
        body: &str,
    ) -> String {
        let mut parameters = vec!["self".to_owned()];
        if self.api.parameters(method).is_none() {
            parameters.push(format!("input: {}", self.types(Direction::Input).of(&method.input)));
        }
        parameters.push("*".into());
        parameters.extend(keywords.iter().map(|keyword| self.parameter(method, keyword)));
        parameters.push(format!("options: {} | None = None", self.imports.name("Options")));
        let signature = MARGIN.deeper(1).list(&format!("{head}("), &parameters, &format!(") -> {returns}:"));

        let described = keywords.iter().filter(|(_, member)| !member.docs.is_empty());
        let arguments: String =
            described.map(|(name, member)| format!("{name}: {}\n", indented(&member.docs, STEP).trim())).collect();
        let docs = match arguments.is_empty() {
            true => docstring(docs),
            false => docstring(&format!("{docs}\n\nArgs:\n{}", indented(&arguments, STEP))),
        };
        format!("{signature}\n{}\n", indented(&(docs + body), STEP))
    }

    fn parameter(&self, method: &Method, (name, member): &Keyword) -> String {
        let types = self.types(Direction::Input);
        let optional = method.facts.get("optional").and_then(|names| names.as_array());
        if member.required {
            format!("{name}: {}", types.of(&member.type_))
        } else if optional.is_some_and(|names| names.iter().any(|optional| *optional == member.name)) {
            format!("{name}: {} = None", types.of(&Type::union([member.type_.clone(), Type::Null])))
        } else {
            let (class, unset) = (self.imports.name("Unset"), self.imports.name("UNSET"));
            format!("{name}: {} | {class} = {unset}", types.of(&member.type_))
        }
    }

    fn types(&self, direction: Direction) -> Annotations<'_> {
        let declarations = if direction == Direction::Input { &self.api.inputs } else { &self.api.outputs };
        Annotations { imports: self.imports, direction, declarations, is_outside: true }
    }
}
