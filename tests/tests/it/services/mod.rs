//! What a whole service needs: methods, calls between capabilities, headers, patches, aliases and routes of its own.

mod aliases;
mod headers;
mod invoke;
mod methods;
mod own_routes;
mod patch;
mod test_tools;

use onefold::Surface;

const SURFACES: [Surface; 4] = [Surface::Direct, Surface::Mcp, Surface::Http, Surface::Cli];

/// Why an app does not start.
pub fn problems(app: onefold::App) -> String {
    tokio::runtime::Runtime::new().unwrap().block_on(app.start()).unwrap_err().to_string()
}

/// Runs a subcommand of a test app, and returns its exit code and all that it printed.
fn run(app: &str, arguments: &[&str]) -> (i32, String) {
    let output = crate::process::test_app(app).args(arguments).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap().trim().into())
}
