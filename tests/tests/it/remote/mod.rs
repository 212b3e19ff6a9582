//! Calling a server: `--remote`, its MCP bridge, `Remote`, and what routes and `client` offer to other programs.

mod bridge;
mod command_line;
mod packages;
mod representations;
mod rust;

use std::net::TcpListener;
use std::process::Command;

use crate::process::test_app;

const TOKEN: &str = "a-token-that-is-long-enough-to-be-one";

fn remote(app: &str, url: &str, line: &str) -> Command {
    let mut command = test_app(app);
    command.args(["--remote", url]).args(line.split_whitespace());
    command
}

/// The address of a port that was free a moment ago.
fn nobody_listens() -> String {
    format!("http://{}", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap())
}
