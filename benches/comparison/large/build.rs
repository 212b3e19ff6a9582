//! Writes the capabilities that bring the subject's two up to each size of app.

use std::path::PathBuf;

fn main() -> std::io::Result<()> {
    let filler = |number| {
        format!(
            "/// Look up a record.
             #[onefold::capability(mcp, http = \"POST /filler_{number}\", cli, kind = query)]
             async fn filler_{number}(input: operation::Query) -> operation::Record {{ operation::look_up(input) }}\n"
        )
    };
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo runs this"));
    for size in [5, 10, 500, 1000] {
        std::fs::write(out.join(format!("app-of-{size}.rs")), (2..size).map(filler).collect::<String>())?;
    }
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
