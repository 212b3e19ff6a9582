//! What is compared with what, and the goal of each.

use crate::builds::{Build, Crate};
use crate::jobs::{POSTGRES_VARIABLE, Scenario, Side, Store};
use crate::programs::Program::{
    self, Axum, AxumTransfers, FastMcp, Onefold, OnefoldOf, OnefoldTransfers, Pmcp, Rmcp, TowerMcp,
};
use crate::transfer::Transfer::{self, Download, Rows, Upload};
use crate::wire::Call::{Async, Large, List, Plain};
use crate::wire::Exchange;
use crate::wire::Transport::{Command, Http, LegacyMcpOverHttp, McpOverHttp, Stdio};

pub struct Row {
    pub name: &'static str,
    pub title: &'static str,
    pub work: Work,
    /// The most that the first side may cost, as a multiple of the second.
    pub goal: Option<f64>,
}

/// Each has two sides: what is measured, and what it is measured against.
#[derive(Clone, Copy)]
pub enum Work {
    Calls(Exchange, [Program; 2]),
    CallsOnTwoThreads(Exchange, [Program; 2]),
    Builds(Build, [Crate; 2]),
    /// Each side has a size of its own.
    Transfers(Transfer, [(Program, u64); 2]),
    Jobs(Scenario, Store, [Side; 2]),
}

impl Row {
    pub fn is_against_a_peer(&self) -> bool {
        matches!(self.work, Work::Calls(_, [_, Axum | Rmcp(_) | TowerMcp | Pmcp | FastMcp]))
    }
}

pub fn all() -> Vec<Row> {
    calls_and_builds().into_iter().chain(transfers()).chain(jobs()).collect()
}

/// The rows for PostgreSQL exist only if there is a server for them.
fn jobs() -> impl Iterator<Item = Row> {
    use Scenario::{Backlog, Flow, Idle};
    use Store::{Postgres, Sqlite};

    let new = |program| Side { program, has_finished_jobs: false };
    let apalis = [Program::OnefoldJobs, Program::Apalis].map(new);
    let used = [Side { has_finished_jobs: true, ..apalis[0] }, apalis[0]];
    let (slower, same) = (Some(1.0 / 0.7), Some(1.1));
    #[rustfmt::skip]
    let rows = [
        ("jobs/sqlite/flow", "SQLite, jobs stored and run, against apalis", Flow, Sqlite, apalis, slower),
        ("jobs/sqlite/backlog", "SQLite, a backlog, against apalis", Backlog, Sqlite, apalis, slower),
        ("jobs/sqlite/idle", "SQLite, an idle worker's start, against apalis", Idle, Sqlite, apalis, None),
        ("jobs/sqlite/used", "SQLite, 100,000 finished jobs, against none", Flow, Sqlite, used, same),
        ("jobs/postgres/flow", "PostgreSQL, jobs stored and run, against apalis", Flow, Postgres, apalis, slower),
        ("jobs/postgres/backlog", "PostgreSQL, a backlog, against apalis", Backlog, Postgres, apalis, slower),
        ("jobs/postgres/idle", "PostgreSQL, an idle worker's start, against apalis", Idle, Postgres, apalis, None),
        ("jobs/postgres/used", "PostgreSQL, 100,000 finished jobs, against none", Flow, Postgres, used, same),
    ];
    let has_postgres = std::env::var_os(POSTGRES_VARIABLE).is_some();
    let possible = rows.into_iter().filter(move |row| row.3 == Sqlite || has_postgres);
    possible.map(|(name, title, scenario, store, sides, goal)| Row {
        name,
        title,
        work: Work::Jobs(scenario, store, sides),
        goal,
    })
}

fn transfers() -> [Row; 7] {
    const MILLION: u64 = 1_000_000;
    const GIB: u64 = 1 << 30;
    let against_axum = |name, title, kind, size, is_batched| {
        let work = Work::Transfers(kind, [(OnefoldTransfers, size), (AxumTransfers { is_batched }, size)]);
        Row { name, title, work, goal: Some(1.1) }
    };
    let against_a_tenth = |name, title, kind, size| Row {
        name,
        title,
        work: Work::Transfers(kind, [(OnefoldTransfers, size), (OnefoldTransfers, size / 10)]),
        goal: None,
    };
    [
        against_axum("transfer/rows", "A million rows as NDJSON, against axum", Rows, MILLION, false),
        against_axum("transfer/batched", "The same, against axum with batches of rows", Rows, MILLION, true),
        against_axum("transfer/upload", "A 1 GiB upload, against axum", Upload, GIB, false),
        against_axum("transfer/download", "A 1 GiB download, against axum", Download, GIB, false),
        against_a_tenth("transfer/tenfold-rows", "Ten million rows, against one million", Rows, 10 * MILLION),
        against_a_tenth("transfer/tenfold-upload", "A 1 GiB upload, against a tenth of it", Upload, GIB),
        against_a_tenth("transfer/tenfold-download", "A 1 GiB download, against a tenth of it", Download, GIB),
    ]
}

fn calls_and_builds() -> Vec<Row> {
    let calls = |name, title, transport, call, sides, goal| Row {
        name,
        title,
        work: Work::Calls(Exchange(transport, call), sides),
        goal,
    };
    let builds =
        |name, title, build, sides, goal| Row { name, title, work: Work::Builds(build, sides), goal: Some(goal) };
    let [axum, rmcp, tower_mcp, pmcp, fastmcp] = [Axum, Rmcp(2), TowerMcp, Pmcp, FastMcp].map(|peer| [Onefold, peer]);
    let on_two_threads =
        |name, title, call| Row { name, title, work: Work::CallsOnTwoThreads(Exchange(Http, call), axum), goal: None };
    let every_feature = [Program::OnefoldWithEveryFeature, Axum];
    let faster = |times: f64| Some(times.recip());
    let (floor, growth) =
        ([Crate::Capabilities(200), Crate::TypesAlone(200)], [Crate::Capabilities(500), Crate::Capabilities(50)]);
    vec![
        calls("http/async", "HTTP, against axum", Http, Async, axum, Some(1.05)),
        calls("http/features", "HTTP, with every feature, against axum", Http, Async, every_feature, Some(1.05)),
        calls("http/plain", "HTTP, plain fn, against axum", Http, Plain, axum, Some(1.25)),
        calls("http/100kb", "HTTP, 100 KB, against axum", Http, Large, axum, Some(1.05)),
        on_two_threads("threads/async", "HTTP, two threads, against axum", Async),
        on_two_threads("threads/plain", "HTTP, two threads, plain fn, against axum", Plain),
        calls("mcp/async", "MCP over HTTP, against rmcp", McpOverHttp, Async, rmcp, faster(3.0)),
        calls("mcp/legacy", "MCP 2025-11-25 over HTTP, against rmcp", LegacyMcpOverHttp, Async, rmcp, None),
        calls("mcp/plain", "MCP over HTTP, plain fn, against rmcp", McpOverHttp, Plain, rmcp, faster(2.5)),
        calls("mcp/100kb", "MCP over HTTP, 100 KB, against rmcp", McpOverHttp, Large, rmcp, faster(2.5)),
        calls("stdio/async", "MCP on stdio, against rmcp", Stdio, Async, rmcp, faster(3.0)),
        calls("stdio/plain", "MCP on stdio, plain fn, against rmcp", Stdio, Plain, rmcp, faster(2.0)),
        calls("stdio/100kb", "MCP on stdio, 100 KB, against rmcp", Stdio, Large, rmcp, faster(1.5)),
        calls("tower-mcp/http", "MCP over HTTP, against tower-mcp", McpOverHttp, Async, tower_mcp, None),
        calls("tower-mcp/stdio", "MCP on stdio, against tower-mcp", Stdio, Async, tower_mcp, None),
        calls("pmcp/http", "MCP over HTTP, against pmcp", McpOverHttp, Async, pmcp, None),
        calls("pmcp/stdio", "MCP on stdio, against pmcp", Stdio, Async, pmcp, None),
        calls(
            "large/list",
            "tools/list of 500, against rmcp",
            McpOverHttp,
            List(500),
            [OnefoldOf(500), Rmcp(500)],
            faster(3.0),
        ),
        calls("python/http", "MCP over HTTP, against FastMCP", McpOverHttp, Async, fastmcp, None),
        calls("python/stdio", "MCP on stdio, against FastMCP", Stdio, Async, fastmcp, None),
        calls(
            "large/route",
            "An HTTP call among 1,000 capabilities, against 10",
            Http,
            Async,
            [1000, 10].map(OnefoldOf),
            Some(1.1),
        ),
        calls(
            "large/tool",
            "An MCP call among 1,000 capabilities, against 10",
            McpOverHttp,
            Async,
            [1000, 10].map(OnefoldOf),
            Some(1.1),
        ),
        calls(
            "large/command",
            "A subcommand among 500 capabilities, against 5",
            Command,
            Async,
            [500, 5].map(OnefoldOf),
            Some(2.0),
        ),
        builds("build/clean", "Clean build of 200 capabilities, against their types", Build::Clean, floor, 1.3),
        builds("build/edit", "That build after an edit", Build::AfterAnEdit, floor, 1.3),
        builds("build/growth", "Clean build of 500 capabilities, against 50", Build::Clean, growth, 11.0),
    ]
}
