//! Times debug builds of generated crates, whose dependencies are built already.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;

use crate::programs::{Programs, home, run};

#[derive(Clone, Copy, PartialEq)]
pub enum Build {
    Clean,
    /// Of one function's body.
    AfterAnEdit,
}

/// So many operations, each with an input and an output type of its own.
#[derive(Clone, Copy)]
pub enum Crate {
    Capabilities(usize),
    /// Parsed, written and described, which is the least that any framework has to have compiled.
    TypesAlone(usize),
}

pub fn time(programs: &Programs, build: Build, of: Crate) -> Result<Duration> {
    let (name, dependency) = match of {
        Crate::Capabilities(size) => {
            (format!("capabilities-{size}"), format!("onefold = {{ path = {:?} }}", home().join("../../runtime")))
        }
        Crate::TypesAlone(size) => (format!("types-{size}"), "serde_json = \"1\"".into()),
    };
    let directory: PathBuf = programs.scratch().join(&name);
    let cargo = |arguments: &[&str]| {
        run(Command::new("cargo")
            .args(arguments)
            .arg("--quiet")
            .env("CARGO_TARGET_DIR", programs.scratch())
            .current_dir(&directory))
    };
    let edit = || -> Result<()> {
        let mark = SystemTime::UNIX_EPOCH.elapsed()?.subsec_nanos();
        Ok(fs::write(directory.join("src/main.rs"), source(of, mark))?)
    };
    fs::create_dir_all(directory.join("src"))?;
    fs::copy(home().join("Cargo.lock"), directory.join("Cargo.lock"))?;
    let package = format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n[workspace]\n");
    let dependencies =
        format!("{dependency}\nschemars = \"1\"\nserde = {{ version = \"1\", features = [\"derive\"] }}\n");
    fs::write(directory.join("Cargo.toml"), format!("{package}[dependencies]\n{dependencies}"))?;
    match build {
        Build::Clean => fs::write(directory.join("src/main.rs"), "fn main() {}")?,
        Build::AfterAnEdit => edit()?,
    }
    cargo(&["build"])?;
    if build == Build::Clean {
        cargo(&["clean", "-p", &name])?;
    }
    edit()?;
    let started = Instant::now();
    cargo(&["build"])?;
    Ok(started.elapsed())
}

/// Ten operations to a module. The mark is in the body of the first.
fn source(of: Crate, mark: u32) -> String {
    let (Crate::Capabilities(size) | Crate::TypesAlone(size)) = of;
    let operation = |n: usize| {
        let mark = if n == 0 { mark } else { 1 };
        let (head, wiring) = match of {
            Crate::Capabilities(_) => {
                (format!("#[onefold::capability(mcp, http = \"POST /run_{n}\", cli)] async fn"), String::new())
            }
            Crate::TypesAlone(_) => (
                "fn".into(),
                format!(
                    "pub fn wire_{n}(text: &[u8]) -> serde_json::Result<Vec<u8>> {{
                         std::hint::black_box([schemars::schema_for!(Input{n}), schemars::schema_for!(Output{n})]);
                         serde_json::to_vec(&run_{n}(serde_json::from_slice(text)?))
                     }}"
                ),
            ),
        };
        format!(
            "/// What operation {n} takes.
             #[derive(serde::Deserialize, schemars::JsonSchema)]
             struct Input{n} {{ /** A name. */ name: String, /** A limit. */ limit: Option<u32>, /** Tags. */ tags: Vec<String> }}
             /// What operation {n} gives.
             #[derive(serde::Serialize, schemars::JsonSchema)]
             struct Output{n} {{ /** The name. */ name: String, /** A count. */ count: u32, /** The tags. */ tags: Vec<String> }}
             /// Run operation {n}.
             {head} run_{n}(input: Input{n}) -> Output{n} {{
                 Output{n} {{ name: input.name, count: input.limit.unwrap_or({mark}), tags: input.tags }}
             }}
             {wiring}\n"
        )
    };
    let module =
        |m: usize| format!("mod part_{m} {{\n{}}}\n", (m * 10..m * 10 + 10).map(operation).collect::<String>());
    let main = match of {
        Crate::Capabilities(_) => "fn main() -> std::process::ExitCode { onefold::app!().run() }".into(),
        Crate::TypesAlone(_) => {
            let all: String = (0..size).map(|n| format!("part_{}::wire_{n},", n / 10)).collect();
            format!("fn main() {{ for wire in [{all}] {{ let _ = wire(b\"\"); }} }}")
        }
    };
    (0..size / 10).map(module).chain([main]).collect()
}
