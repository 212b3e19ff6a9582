//! Writes a reference into a folder, or reports how the folder differs from it.
//!
//! Each generated file ends with a marker that contains its name. Only a file with a marker is replaced, and it is
//! deleted only if the name matches too. So other files are safe, and so is a page that was copied to another name.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use crate::model::Error;

/// The text of each file, by its name.
pub(crate) type Files = BTreeMap<String, String>;

const MARK: &str = "Onefold's `docs` command wrote this file as ";

/// The last line of a file, as a comment in its language.
pub(super) fn mark(name: &str) -> String {
    let (open, close) = if name.ends_with(".css") || name.ends_with(".js") { ("/*", "*/") } else { ("<!--", "-->") };
    format!("{open} {MARK}{name}; edit the source, not the file. {close}\n")
}

/// How one file of a folder differs from the reference.
#[derive(Clone, Copy, PartialEq)]
enum FileProblem {
    Missing,
    Stale,
    LeftOver,
    /// A generated page under another name.
    Copied,
    /// A file that `docs` did not write has the name of a page.
    InTheWay,
}

/// Updates the folder. Changes nothing if a page would overwrite a file that `docs` did not write.
pub(crate) fn write(files: &Files, folder: &Path) -> Result<(), Error> {
    let differences = differences(files, folder)?;
    if let Some((name, _)) = differences.iter().find(|(_, difference)| *difference == FileProblem::InTheWay) {
        let path = folder.join(name);
        return Err(Error::refused(format!(
            "`docs` did not write {}, and will not replace it; move it away",
            path.display()
        )));
    }
    fs::create_dir_all(folder).map_err(failed("create", folder))?;
    differences.into_iter().try_for_each(|(name, difference)| {
        let path = folder.join(&name);
        match difference {
            FileProblem::Missing | FileProblem::Stale => {
                fs::write(&path, &files[&name]).map_err(failed("write", &path))
            }
            FileProblem::LeftOver => fs::remove_file(&path).map_err(failed("delete", &path)),
            FileProblem::Copied | FileProblem::InTheWay => Ok(()),
        }
    })
}

/// Returns one message for each file that differs from the reference.
pub(crate) fn check(files: &Files, folder: &Path) -> Result<Vec<String>, Error> {
    let line = |(name, difference): (String, _)| {
        let what = match difference {
            FileProblem::Missing => "missing",
            FileProblem::Stale => "stale",
            FileProblem::LeftOver => "left over",
            FileProblem::Copied => "left over, under a name that `docs` did not give it; delete it, or its last line",
            FileProblem::InTheWay => "stale, and not written by `docs`; move it away",
        };
        format!("{}: {what}", folder.join(name).display())
    };
    Ok(differences(files, folder)?.into_iter().map(line).collect())
}

fn differences(files: &Files, folder: &Path) -> Result<Vec<(String, FileProblem)>, Error> {
    let listing = match fs::read_dir(folder) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
        listing => listing.and_then(Iterator::collect).map_err(failed("read", folder))?,
    };
    let present = listing.into_iter().filter_map(|found| found.file_name().into_string().ok());
    let may_be_page =
        |name: &String| [".md", ".html", ".css", ".js", ".txt"].iter().any(|ending| name.ends_with(ending));
    let names: BTreeSet<_> = present.filter(may_be_page).chain(files.keys().cloned()).collect();
    let mut differences = Vec::new();
    for name in names {
        let path = folder.join(&name);
        let found = match fs::symlink_metadata(&path) {
            Err(_) => None,
            Ok(metadata) if metadata.is_file() => Some(fs::read(&path).map_err(failed("read", &path))?),
            Ok(_) => Some(b"a folder or a link".into()),
        };
        // Git and editors on Windows may change line endings and add a byte order mark. Neither counts as a difference.
        let found =
            found.map(|bytes| String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n"));
        let difference = match (found, files.get(&name)) {
            (None, _) => FileProblem::Missing,
            (Some(found), Some(wanted)) if found == wanted.replace("\r\n", "\n") => continue,
            (Some(found), Some(_)) if found.is_empty() || found.contains(MARK) => FileProblem::Stale,
            (Some(_), Some(_)) => FileProblem::InTheWay,
            (Some(found), None) if found.contains(mark(&name).trim_end()) => FileProblem::LeftOver,
            (Some(found), None) if found.contains(MARK) => FileProblem::Copied,
            (Some(_), None) => continue,
        };
        differences.push((name, difference));
    }
    Ok(differences)
}

fn failed(action: &str, path: &Path) -> impl Fn(std::io::Error) -> Error {
    move |cause| Error::internal(format!("cannot {action} {}: {cause}", path.display()))
}
