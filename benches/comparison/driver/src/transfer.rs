//! Measures one long stream, upload or download, and checks that all of it has arrived.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use ureq::{Agent, SendBody};

use crate::measure::Sample;
use crate::process::{Cores, Server};
use crate::programs::{Program, Programs};
use crate::wire::Transport;

#[derive(Clone, Copy)]
pub enum Transfer {
    Rows,
    Upload,
    Download,
}

/// `size` is in rows or in bytes. A debug build only checks the answers, so it moves less.
pub fn measure(programs: &Programs, transfer: Transfer, (program, size): (Program, u64)) -> Result<Sample> {
    let (folder, size) = (programs.scratch().join("files"), if cfg!(debug_assertions) { size / 100 } else { size });
    let (mut command, file) = (programs.command(program)?, folder.join("transferred"));
    fs::create_dir_all(&folder)?;
    command.current_dir(&folder);
    let cores = Cores::claim(1)?;
    let server = Server::start(command, Transport::Http, &cores)?;
    let agent = Agent::config_builder().proxy(None).timeout_global(Some(Duration::from_secs(600))).build().new_agent();
    let run = |size| -> Result<_> {
        // Otherwise the server would pay for removing an old file, or for the first read of a new one.
        File::create(&file)?.set_len(if let Transfer::Download = transfer { size } else { 0 })?;
        io::copy(&mut File::open(&file)?, &mut io::sink())?;
        let (before, started) = (server.cpu()?, Instant::now());
        let first_byte = request(&agent, &server.address, transfer, size)?;
        let (took, cpu) = (started.elapsed(), server.cpu()?.saturating_sub(before));
        ensure!(matches!(transfer, Transfer::Rows) || file.metadata()?.len() == size, "the file has another size");
        Ok(Sample {
            cost: cpu.as_secs_f64(),
            per_second: Some(size as f64 / took.as_secs_f64()),
            first_byte: first_byte.map(|time| time.as_secs_f64()),
            memory: Some(server.peak_memory()?),
            p99: None,
        })
    };
    let sample = run(1000).and_then(|_warm_up| run(size));
    fs::remove_dir_all(&folder)?;
    sample
}

/// Returns the time until the first byte of a response's body, unless that is only an upload's answer.
fn request(agent: &Agent, address: &str, transfer: Transfer, size: u64) -> Result<Option<Duration>> {
    let (started, file) = (Instant::now(), format!("http://{address}/file"));
    let response = match transfer {
        Transfer::Rows => agent.get(format!("http://{address}/rows/{size}")).header("accept", "application/x-ndjson"),
        Transfer::Download => agent.get(file),
        Transfer::Upload => {
            let request = agent.put(file).header("content-length", size);
            let answer =
                request.send(SendBody::from_reader(&mut io::repeat(7).take(size)))?.body_mut().read_to_string()?;
            ensure!(answer == size.to_string(), "the server has stored {answer} bytes of {size}");
            return Ok(None);
        }
    };
    let mut body = BufReader::with_capacity(1 << 17, response.call()?.into_body().into_reader());
    body.fill_buf()?;
    let (first_byte, mut count) = (started.elapsed(), 0);
    while let piece @ [_, ..] = body.fill_buf()? {
        let length = piece.len();
        count +=
            if let Transfer::Rows = transfer { piece.iter().filter(|&&byte| byte == b'\n').count() } else { length };
        body.consume(length);
    }
    ensure!(count as u64 == size, "{count} of {size} have arrived");
    Ok(Some(first_byte))
}
