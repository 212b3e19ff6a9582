//! Saves the files of a result.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::destination::Destination;
use super::parsed::ParsedCommand;
use super::screen::Screen;
use crate::binding::OutputKind;
use crate::model::{Error, File};

/// Refuses a call whose files would have nowhere to go, before it has changed anything.
pub fn check(returns: OutputKind, given: &ParsedCommand, screen: Screen) -> Result<(), Error> {
    match (given.output.as_deref(), Destination::of(returns)) {
        (None, Some(Destination::File)) if screen.is_terminal() && !given.as_json => {
            Err(Error::invalid_input("the result is a file; add `--output FILE`, or send stdout to a file or a pipe"))
        }
        (None, _) | (_, None) => Ok(()),
        (Some(path), Some(Destination::File)) => probe(path).map_err(|cause| unwritable(path, &cause)),
        (Some(path), Some(Destination::Folder)) => fs::create_dir_all(path).map_err(|cause| unwritable(path, &cause)),
    }
}

/// Tries a path for writing, and leaves it as it was.
fn probe(path: &Path) -> io::Result<()> {
    match fs::metadata(path) {
        // Opening a named pipe would show its reader an early end.
        Ok(found) if !found.is_file() && !found.is_dir() => Ok(()),
        Ok(_) => OpenOptions::new().append(true).open(path).map(drop),
        Err(_) if path.is_symlink() => Ok(()),
        Err(_) => fs::File::create_new(path).map(drop).and_then(|()| fs::remove_file(path)),
    }
}

pub fn save(path: &Path, file: &File) -> Result<(), Error> {
    fs::write(path, file.bytes()).map_err(|cause| lost(path, &cause))
}

/// A directory for files whose names the result chooses. So none of them can leave it, or replace what is there.
pub struct Folder<'a> {
    path: &'a Path,
    next_number: usize,
}

impl<'a> Folder<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self { path, next_number: 2 }
    }

    pub fn save(&mut self, file: &File) -> Result<PathBuf, Error> {
        let last = file.name().or(file.uri()).and_then(|name| name.rsplit(['/', '\\', ':']).next()).unwrap_or("");
        let name = match last.trim_start_matches('.').replace(|c: char| c.is_control() || "<>\"|?*".contains(c), "_") {
            name if (1..200).contains(&name.len()) => name,
            _ => format!("file.{}", extension(file.media_type())),
        };
        let mut path = self.path.join(&name);
        loop {
            match fs::File::create_new(&path).and_then(|mut created| created.write_all(file.bytes())) {
                Ok(()) => return Ok(path),
                Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => return Err(lost(&path, &cause)),
                Err(_) => path = self.path.join(format!("{}-{name}", self.next_number)),
            }
            self.next_number += 1;
        }
    }
}

/// The subtype, where it can serve as an extension, as `png` can.
fn extension(media_type: &str) -> &str {
    let subtype = media_type.split(['/', '+', ';']).nth(1).unwrap_or("");
    match subtype {
        "plain" => "txt",
        _ if (1..=5).contains(&subtype.len()) && subtype.bytes().all(|byte| byte.is_ascii_alphanumeric()) => subtype,
        _ => "bin",
    }
}

fn unwritable(path: &Path, cause: &io::Error) -> Error {
    Error::invalid_input(format!("`--output` cannot be `{}`: {cause}", path.display()))
}

fn lost(path: &Path, cause: &io::Error) -> Error {
    Error::internal(format!("the call succeeded, and `{}` could not be written: {cause}", path.display()))
}
