//! Builds or installs each side's program, when it is first wanted.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

#[derive(Clone, Copy, PartialEq)]
pub enum Program {
    Onefold,
    OnefoldWithEveryFeature,
    /// With so many capabilities.
    OnefoldOf(usize),
    /// Onefold, counting its allocations.
    Counted,
    Axum,
    /// With so many tools.
    Rmcp(usize),
    TowerMcp,
    Pmcp,
    FastMcp,
    OnefoldTransfers,
    AxumTransfers {
        is_batched: bool,
    },
    OnefoldJobs,
    Apalis,
}

pub struct Programs {
    /// Cargo's directory for this driver's own profile, which the others are built in too.
    binaries: PathBuf,
    ready: RefCell<HashSet<String>>,
}

/// The comparison's workspace.
pub fn home() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

pub fn run(command: &mut Command) -> Result<()> {
    ensure!(command.status().with_context(|| format!("cannot start {command:?}"))?.success(), "{command:?} failed");
    Ok(())
}

impl Programs {
    pub fn new() -> Result<Self> {
        let binaries = std::env::current_exe()?.parent().context("a file is in a directory")?.into();
        Ok(Self { binaries, ready: RefCell::default() })
    }

    pub fn target(&self) -> PathBuf {
        self.binaries.with_file_name("")
    }

    /// Where the comparison keeps what it generates and measures.
    pub fn scratch(&self) -> PathBuf {
        self.target().join("comparison")
    }

    /// Whether this run has yet to prepare what has this name.
    pub fn is_first_use(&self, name: &str) -> bool {
        self.ready.borrow_mut().insert(name.into())
    }

    pub fn command(&self, program: Program) -> Result<Command> {
        let (package, binary): (_, String) = match program {
            Program::Onefold => ("subject", "with-onefold".into()),
            Program::OnefoldWithEveryFeature => ("queues", "every-feature".into()),
            Program::Counted => ("subject", "counted".into()),
            Program::OnefoldOf(size) => ("large", format!("app-of-{size}")),
            Program::Axum => ("peers", "with-axum".into()),
            Program::Rmcp(_) => ("peers", "with-rmcp".into()),
            Program::TowerMcp => ("peers", "with-tower-mcp".into()),
            Program::Pmcp => ("peers", "with-pmcp".into()),
            Program::OnefoldTransfers => ("subject", "onefold-transfers".into()),
            Program::AxumTransfers { .. } => ("peers", "axum-transfers".into()),
            Program::OnefoldJobs => ("queues", "onefold-jobs".into()),
            Program::Apalis => ("queues", "apalis-jobs".into()),
            Program::FastMcp => return self.fastmcp(),
        };
        if self.is_first_use(&binary) {
            let profile = if cfg!(debug_assertions) { "dev" } else { "release" };
            let feature = binary.strip_prefix("with-").filter(|library| library.ends_with("mcp")).unwrap_or_default();
            let mut build = Command::new("cargo");
            build.args(["build", "--profile", profile, "-p", package, "--bin", &binary, "--features", feature]);
            run(build.arg("--target-dir").arg(self.target()).current_dir(home()))?;
        }
        let mut command = Command::new(self.binaries.join(binary));
        // No `ONEFOLD_` variable of the shell may change a setting.
        command.env_clear();
        if let Program::AxumTransfers { is_batched: true } = program {
            command.env("BATCHED", "1");
        }
        if let Program::Rmcp(tools) = program {
            command.env("TOOLS", tools.to_string());
        }
        Ok(command)
    }

    fn fastmcp(&self) -> Result<Command> {
        let environment = self.scratch().join("python");
        if self.is_first_use("fastmcp") {
            if !environment.join("bin/pip").exists() {
                run(Command::new("python3").args(["-m", "venv"]).arg(&environment))?;
            }
            let mut install = Command::new(environment.join("bin/pip"));
            run(install
                .args(["install", "-q", "--disable-pip-version-check", "-r"])
                .arg(home().join("peers/requirements.txt")))?;
        }
        let mut command = Command::new(environment.join("bin/python"));
        command.arg(home().join("peers/with_fastmcp.py")).env("FASTMCP_CHECK_FOR_UPDATES", "off");
        Ok(command)
    }
}
