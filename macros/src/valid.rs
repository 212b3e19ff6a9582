//! Finds options that contradict each other or the function.

use crate::handler::Handler;
use crate::mistakes::Mistakes;
use crate::options::{Options, Value};

pub fn check(options: &Options, handler: &Handler, mistakes: &mut Mistakes) {
    let has = |name| options.get(name).is_some();
    // An option that failed to parse may be the one that seems to be missing.
    let lacks = |name| options.all_parsed && !has(name);
    let is_command = options.all_parsed && !options.is_query();
    let no_scopes = matches!(options.get("scopes"), Some((_, Value::Scopes(scopes))) if scopes.is_empty());
    let rules = [
        ("inline", handler.is_async, "an `async fn` already runs on the async worker; remove `inline`"),
        ("status", lacks("http"), "`status` is an HTTP status; add `http = \"METHOD /path\"` or remove it"),
        ("public", has("scopes") && !no_scopes, "`public` needs no scopes; keep `public` or `scopes`"),
        ("cache", is_command, "only a query can be cached; add `kind = query` if this changes nothing"),
        ("kind", is_command && options.is_get(), "browsers and proxies repeat a GET at will; use POST for a command"),
        ("kind", is_command && (has("resource") || has("prompt")), "a resource or a prompt is a query, not a command"),
        ("complete", lacks("resource") && lacks("prompt"), "MCP completes only the fields of a `resource` or `prompt`"),
    ];
    for (name, broken, message) in rules {
        if let Some((written, _)) = options.get(name).filter(|_| broken) {
            mistakes.add(written, message);
        }
    }
    if let Some((written, Value::Hint(true))) = options.get("destructive").filter(|_| options.is_query()) {
        mistakes.add(written, "a query changes nothing, so it cannot be `destructive`; make it a command");
    }
}
