//! Holds the allocations of one call on each surface to a budget. Unlike times, they are the same on any machine.

use anyhow::{Context, Result, ensure};

use crate::load::Load;
use crate::process::{Cores, Server};
use crate::programs::{Program, Programs};
use crate::wire::{Call, Exchange, Transport};

/// The operation's own are included. A command's is that of its whole process.
const BUDGETS: [(&str, Transport, usize); 4] = [
    ("HTTP", Transport::Http, 30),
    ("MCP over HTTP", Transport::McpOverHttp, 50),
    ("MCP on stdio", Transport::Stdio, 35),
    ("a command", Transport::Command, 900),
];

/// The calls that one process makes beyond another, which takes start-up out of the count.
const CALLS: usize = 1000;

pub fn check(programs: &Programs) -> Result<()> {
    let mut over = Vec::new();
    for (name, transport, budget) in BUDGETS {
        let exchange = Exchange(transport, Call::Async);
        let allocations = match transport {
            Transport::Command => {
                let output = programs.command(Program::Counted)?.args(exchange.arguments()).output()?;
                exchange.check(&output.stdout)?;
                count_in(&String::from_utf8(output.stderr)?)?
            }
            _ => {
                serve(programs, exchange, 2 * CALLS)?.saturating_sub(serve(programs, exchange, CALLS)?).div_ceil(CALLS)
            }
        };
        println!("{name}: {allocations} allocations, of a budget of {budget}");
        over.extend((allocations > budget).then_some(name));
    }
    ensure!(over.is_empty(), "past the budget of allocations: {}", over.join(", "));
    Ok(())
}

fn serve(programs: &Programs, exchange: Exchange, calls: usize) -> Result<usize> {
    let mut server = Server::start(programs.command(Program::Counted)?, exchange.0, &Cores::claim(1)?)?;
    Load::on(&server, exchange)?.run(&mut server, &|sent| sent < calls)?;
    count_in(&server.stop()?)
}

fn count_in(log: &str) -> Result<usize> {
    let count = log.lines().find_map(|line| line.strip_prefix("allocations: "));
    Ok(count.with_context(|| format!("no count of allocations in {log:?}"))?.parse()?)
}
