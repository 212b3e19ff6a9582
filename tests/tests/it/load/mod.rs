//! The server stays up, in bounded memory, whatever a caller sends. Costs are counted in allocated bytes, never timed.

mod fairness;
mod heads;
mod logging;
mod memory;
mod retained;
mod time;

use onefold_tests::measured::Usage;

use crate::process::{Server, test_app};

const ADA: (&str, &str) = ("authorization", "Bearer one");
const BOB: (&str, &str) = ("authorization", "Bearer two");

/// A server that tells [`ADA`] from [`BOB`].
fn with_two_callers(app: &str, flags: &[&str]) -> Server {
    Server::of(test_app(app).env("ONEFOLD_TOKENS", "ada one *; bob two *").arg("serve").args(flags))
}

fn usage(server: &Server) -> Usage {
    serde_json::from_value(server.get("/heap").json()).unwrap()
}

/// About `size` bytes of items, separated by commas. Each `#` in `item` becomes the item's number.
fn many(item: &str, size: usize) -> String {
    let mut items = item.replace('#', "0");
    for number in 1.. {
        if items.len() >= size {
            break;
        }
        items = items + "," + &item.replace('#', &number.to_string());
    }
    items
}

/// An array whose tree takes about a hundred times its size.
fn junk(size: usize) -> String {
    format!("[{}]", many("[[[[[[[[0]]]]]]]]", size))
}

fn rpc(method: &str, params: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":1,"method":"{method}","params":{params}}}"#)
}
