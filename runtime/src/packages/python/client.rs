//! `_client.py`, which has `Client`, `AsyncClient` and a class for each of their groups.

use super::imports::Imports;
use super::method::Methods;
use super::syntax::{KEYWORDS, STEP, docstring};
use crate::packages::api::{APP, Api, Group, JOB_OPERATIONS, Method};
use crate::packages::layout::indented;
use crate::packages::member_names::MemberNames;
use crate::packages::names::snake;

pub fn names<'a>(api: &Api<'a>) -> MemberNames<'a> {
    MemberNames::new(api, snake, KEYWORDS, "close")
}

pub fn module(api: &Api) -> String {
    let names = &names(api);
    let imports = &Imports::hiding(|name| names.has_method(name));
    let classes = [false, true].into_iter().flat_map(|is_async| {
        let methods = Methods { api, names, imports, is_async };
        let groups = api.groups.iter().map(|group| group_class(&methods, group));
        [client_class(&methods)].into_iter().chain(groups).collect::<Vec<_>>()
    });
    imports.module("A method for each capability.", &classes.collect::<Vec<_>>())
}

fn client_class(methods: &Methods) -> String {
    let Methods { api, names, imports, is_async } = methods;
    let prefix = methods.pick("", "Async");
    let groups = api.groups.iter().map(|group| {
        format!("    self.{} = {prefix}{}(self._transport)\n", names.attribute(group), names.class(group))
    });
    let own = format!(
        include_str!("template/client.txt"),
        str = imports.name("str"),
        int = imports.name("int"),
        float = imports.name("float"),
        object = imports.name("object"),
        this = imports.name("Self"),
        http = format!("{}.{prefix}Client", imports.name("httpx")),
        transport = imports.name(methods.pick("Transport", "AsyncTransport")),
        constants = format!("{0}.{APP}, {0}.{JOB_OPERATIONS}", imports.name("_operations")),
        groups = groups.collect::<String>(),
        def = methods.pick("def", "async def"),
        wait = methods.pick("", "await "),
        a = if *is_async { "a" } else { "" },
    );
    let docs = format!("A client for {}.\n\n{}", api.info.name, api.info.description);
    class(methods, &format!("{prefix}Client"), &docs, own, &api.methods)
}

fn group_class(methods: &Methods, group: &Group) -> String {
    let transport = methods.imports.name(methods.pick("Transport", "AsyncTransport"));
    let own = format!("def __init__(self, transport: {transport}) -> None:\n    self._transport = transport\n");
    let name = format!("{}{}", methods.pick("", "Async"), methods.names.class(group));
    class(methods, &name, &group.docs, own, &group.methods)
}

fn class(methods: &Methods, name: &str, docs: &str, own: String, members: &[Method]) -> String {
    let parts = [docstring(docs), own].into_iter().chain(members.iter().flat_map(|method| methods.of(method)));
    let body = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n");
    format!("class {name}:\n{}", indented(&body, STEP))
}
