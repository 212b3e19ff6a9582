//! Finds options that contradict each other or the function.

use syn::Ident;

use crate::handler::Handler;
use crate::mistakes::Mistakes;
use crate::options::{Alias, Options, Written};

const NEEDS_ROUTE: &str = "this option is about an HTTP header; add `http = \"METHOD /path\"` or remove it";
const JOB_RESPONSE: &str = "a job always answers 202 with the job, before it has run; remove this option";
const COMMAND_ON_GET: &str = "browsers and proxies repeat a GET at will; use POST for a command";

pub fn check(options: &Options, handler: &Handler, mistakes: &mut Mistakes) {
    let Options { inline, status, public, cache, kind, complete, destructive, all_parsed, .. } = options;
    let Options { location, etag, if_match, header, alias, job, idempotency, ui, .. } = options;
    // An option that failed to parse may be the one that seems to be missing.
    let is_command = *all_parsed && !options.is_query();
    let lacks_route = *all_parsed && options.http.is_none();
    let is_read = options.is_resource_or_prompt();
    let has_scopes = options.scopes.as_ref().is_some_and(|scopes| !scopes.is_empty());
    let destroys = destructive.as_ref().is_some_and(|destructive| destructive.value);
    let has_alias =
        |is_such: &dyn Fn(&Alias) -> bool| *all_parsed && alias.iter().flat_map(|it| &it.value).any(is_such);
    let is_stray = |alias: &Alias| match alias {
        Alias::Mcp(_) => options.mcp.is_none(),
        Alias::Http(_) => options.http.is_none(),
        Alias::Cli(_) => options.cli.is_none(),
    };
    let is_get = |alias: &Alias| matches!(alias, Alias::Http(route) if route.method == "GET");

    let rules = [
        (name(inline), handler.is_async, "an `async fn` already runs on the async worker; remove `inline`"),
        (name(status), lacks_route, "`status` is an HTTP status; add `http = \"METHOD /path\"` or remove it"),
        (name(location), lacks_route, NEEDS_ROUTE),
        (name(etag), lacks_route, NEEDS_ROUTE),
        (name(if_match), lacks_route, NEEDS_ROUTE),
        (name(header), lacks_route, NEEDS_ROUTE),
        (
            name(alias),
            has_alias(&is_stray),
            "an alias is an earlier name on a surface; give that surface's present name too",
        ),
        (name(alias), is_command && has_alias(&is_get), COMMAND_ON_GET),
        (name(status), job.is_some(), JOB_RESPONSE),
        (name(location), job.is_some(), JOB_RESPONSE),
        (name(etag), job.is_some(), JOB_RESPONSE),
        (
            name(if_match),
            job.is_some(),
            "a job cannot answer 412, since it runs later; take the version as a plain field",
        ),
        (name(job), is_read, "MCP has no tasks for a `resource` or a `prompt`; make the job a tool"),
        (name(idempotency), options.is_query(), "a query is safe to repeat, so it needs no key; remove `idempotency`"),
        (name(ui), *all_parsed && options.mcp.is_none(), "a page shows the result of a tool; add `mcp`"),
        (name(public), has_scopes, "`public` needs no scopes; keep `public` or `scopes`"),
        (name(cache), is_command, "only a query can be cached; add `kind = query` if this changes nothing"),
        (name(kind), is_command && options.is_get(), COMMAND_ON_GET),
        (name(kind), is_command && is_read, "a resource or a prompt is a query, not a command"),
        (name(complete), *all_parsed && !is_read, "MCP completes only the fields of a `resource` or `prompt`"),
        (
            name(destructive),
            destroys && options.is_query(),
            "a query changes nothing, so it cannot be `destructive`; make it a command",
        ),
    ];
    for (written, broken, message) in rules {
        if let Some(written) = written.filter(|_| broken) {
            mistakes.add(written, message);
        }
    }
}

fn name<T>(option: &Option<Written<T>>) -> Option<&Ident> {
    option.as_ref().map(|option| &option.name)
}
