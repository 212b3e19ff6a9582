//! Writes generated files into a folder, or reports how the folder differs from them.
//!
//! Each generated file has a mark that contains its name. Only a file with a mark is replaced, and it is deleted only
//! if the name matches too. So other files are safe, and so is a generated file that was copied to another name.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::process::ExitCode;

use crate::generated::{Files, Generator};
use crate::model::Error;

/// A file with another ending is not read.
const ENDINGS: [&str; 9] = [".md", ".html", ".css", ".js", ".txt", ".py", ".toml", ".ts", ".json"];

/// How one file of a folder differs from what it should be.
#[derive(Clone, Copy, PartialEq)]
enum FileProblem {
    Missing,
    Stale,
    LeftOver,
    /// A generated file under another name.
    Copied,
    /// A file without the mark has the name of a generated one.
    InTheWay,
}

pub struct Folder<'a> {
    pub path: &'a Path,
    pub generator: Generator,
    /// What it should hold.
    pub files: Files,
}

impl Folder<'_> {
    /// Writes the files, or only checks them, and says how it went. `content` is what to call them.
    pub fn update(&self, only_check: bool, content: &str) -> Result<ExitCode, Error> {
        let differences = self.differences()?;
        if only_check && !differences.is_empty() {
            differences.iter().for_each(|(name, problem)| eprintln!("{}", self.describe(name, *problem)));
            eprintln!("{content} is out of date; run this again without `--check`");
            return Ok(ExitCode::FAILURE);
        }
        self.write(&differences)?;
        eprintln!("{} files are up to date in {}", self.files.len(), self.path.display());
        Ok(ExitCode::SUCCESS)
    }

    /// Changes nothing if a file is in the way.
    fn write(&self, differences: &[(String, FileProblem)]) -> Result<(), Error> {
        if let Some((name, _)) = differences.iter().find(|(_, difference)| *difference == FileProblem::InTheWay) {
            return Err(Error::refused(format!(
                "`{}` did not write {}, and will not replace it; move it away",
                self.generator.command(),
                self.path.join(name).display()
            )));
        }
        differences.iter().try_for_each(|(name, difference)| {
            let path = self.path.join(name);
            match difference {
                FileProblem::Missing | FileProblem::Stale => {
                    let parent = path.parent().unwrap_or(self.path);
                    fs::create_dir_all(parent).map_err(failed("create", parent))?;
                    fs::write(&path, &self.files[name]).map_err(failed("write", &path))
                }
                FileProblem::LeftOver => fs::remove_file(&path)
                    .map_err(failed("delete", &path))
                    .inspect(|()| eprintln!("deleted {}", path.display())),
                FileProblem::Copied | FileProblem::InTheWay => Ok(()),
            }
        })
    }

    fn describe(&self, name: &str, problem: FileProblem) -> String {
        let command = self.generator.command();
        let what = match problem {
            FileProblem::Missing => "missing".into(),
            FileProblem::Stale => "stale".into(),
            FileProblem::LeftOver => "left over".into(),
            FileProblem::Copied => {
                format!(
                    "left over, under a name that `{command}` did not give it; delete it, or the line that names it"
                )
            }
            FileProblem::InTheWay => format!("stale, and not written by `{command}`; move it away"),
        };
        format!("{}: {what}", self.path.join(name).display())
    }

    /// The files that should be there, and those beside them that may have been generated.
    fn names(&self) -> Result<BTreeSet<String>, Error> {
        let prefixes = self.files.keys().map(|name| &name[..name.rfind('/').map_or(0, |slash| slash + 1)]);
        let mut names: BTreeSet<_> = self.files.keys().cloned().collect();
        for prefix in prefixes.collect::<BTreeSet<_>>() {
            let folder = if prefix.is_empty() { self.path.to_owned() } else { self.path.join(prefix) };
            let listing = match fs::read_dir(&folder) {
                Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
                listing => listing.and_then(Iterator::collect).map_err(failed("read", &folder))?,
            };
            let present = listing.into_iter().filter_map(|found| found.file_name().into_string().ok());
            let present = present.filter(|name| ENDINGS.iter().any(|ending| name.ends_with(ending)));
            names.extend(present.map(|name| format!("{prefix}{name}")));
        }
        Ok(names)
    }

    fn differences(&self) -> Result<Vec<(String, FileProblem)>, Error> {
        let (mut differences, signature) = (Vec::new(), self.generator.signature());
        for name in self.names()? {
            let path = self.path.join(&name);
            let found = match fs::symlink_metadata(&path) {
                Err(_) => None,
                Ok(metadata) if metadata.is_file() => Some(fs::read(&path).map_err(failed("read", &path))?),
                Ok(_) => Some(b"a folder or a link".into()),
            };
            // Git and editors on Windows may change line endings and add a byte order mark. Neither is a difference.
            let found =
                found.map(|bytes| String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n"));
            let difference = match (found, self.files.get(&name)) {
                (None, _) => FileProblem::Missing,
                (Some(found), Some(wanted)) if found == wanted.replace("\r\n", "\n") => continue,
                (Some(found), Some(_)) if found.is_empty() || found.contains(&signature) => FileProblem::Stale,
                (Some(_), Some(_)) => FileProblem::InTheWay,
                (Some(found), None) if found.contains(&self.generator.mark(&name)) => FileProblem::LeftOver,
                (Some(found), None) if found.contains(&signature) => FileProblem::Copied,
                (Some(_), None) => continue,
            };
            differences.push((name, difference));
        }
        Ok(differences)
    }
}

fn failed(action: &str, path: &Path) -> impl Fn(std::io::Error) -> Error {
    move |cause| Error::internal(format!("cannot {action} {}: {cause}", path.display()))
}
