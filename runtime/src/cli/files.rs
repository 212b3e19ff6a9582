//! Saves the files of a result.

use std::fs::{self, OpenOptions};
use std::io::{self, BufRead, Write};
use std::path::{Path, PathBuf};

use super::destination::Destination;
use super::parsed::ParsedCommand;
use crate::binding::OutputKind;
use crate::model::{Error, File, copy, write_whole};
use crate::text::Screen;

/// Checks that the result's files can be written. This runs before the call, so that a failure changes nothing.
pub fn check(returns: OutputKind, parsed: &ParsedCommand, screen: Screen) -> Result<(), Error> {
    match (parsed.output.as_deref(), Destination::of(returns)) {
        (Some(_), _) if parsed.detaches => {
            Err(Error::invalid_input("`--detach` does not wait for the result, so `--output` would get nothing"))
        }
        _ if parsed.detaches => Ok(()),
        (None, Some(Destination::File)) if screen.is_terminal() && !parsed.as_json => {
            Err(Error::invalid_input("the result is a file; add `--output FILE`, or send stdout to a file or a pipe"))
        }
        (None, _) | (_, None) => Ok(()),
        (Some(path), Some(Destination::File)) => probe(path).map_err(|cause| unwritable(path, &cause)),
        (Some(path), Some(Destination::Folder)) => fs::create_dir_all(path).map_err(|cause| unwritable(path, &cause)),
    }
}

/// Tests whether a path is writable, without changing it.
fn probe(path: &Path) -> io::Result<()> {
    match fs::metadata(path) {
        // Opening and closing a named pipe would send its reader an early end of file.
        Ok(found) if !found.is_file() && !found.is_dir() => Ok(()),
        Ok(_) => OpenOptions::new().append(true).open(path).map(drop),
        Err(_) if path.is_symlink() => Ok(()),
        Err(_) => fs::File::create_new(path).map(drop).and_then(|()| fs::remove_file(path)),
    }
}

pub fn save(path: &Path, file: &File) -> Result<(), Error> {
    fs::write(path, file.bytes()).map_err(|cause| write_failed(path, &cause))
}

/// Replaces the file only once all of `content` has arrived. A device or a named pipe is written directly.
pub fn save_whole(path: &Path, content: &mut impl BufRead) -> Result<(), Error> {
    let written = match fs::metadata(path) {
        Ok(found) if !found.is_file() => fs::File::create(path).and_then(|mut device| copy(content, &mut device)),
        // The target of a link is replaced, and not the link.
        _ => write_whole(&fs::canonicalize(path).unwrap_or_else(|_| path.into()), content),
    };
    written.map(drop).map_err(|cause| cause.downcast().unwrap_or_else(|cause| write_failed(path, &cause)))
}

/// A directory for the files of a result. The result chooses their names, so `save` makes sure that no file is written
/// outside the directory or replaces an existing file.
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
                Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => return Err(write_failed(&path, &cause)),
                Err(_) => path = self.path.join(format!("{}-{name}", self.next_number)),
            }
            self.next_number += 1;
        }
    }
}

/// Chooses a file extension. It is the media subtype if that is suitable, as `png` is.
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

fn write_failed(path: &Path, cause: &io::Error) -> Error {
    Error::internal(format!("the call succeeded, and `{}` could not be written: {cause}", path.display()))
}
