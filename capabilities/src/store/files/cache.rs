//! Reads the record files, and parses only those that changed since the last time.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::io_errors::{failed, if_present};
use crate::error::Result;
use crate::record::{Document, Id, Key, MAX_RECORD_BYTES};
use crate::rules::Plan;
use crate::yaml::Fault;

/// The coarsest clock of a file system. A file this young can change again without its times changing.
const TICK: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Cache {
    files: HashMap<Key, Cached>,
    plan: Option<Arc<Plan>>,
}

struct Cached {
    /// `None` while the file is too young for this to vouch for its bytes.
    stat: Option<Stat>,
    document: Arc<Document>,
}

#[derive(PartialEq)]
struct Stat {
    length: u64,
    inode: u64,
    changed: SystemTime,
}

impl Stat {
    /// The inode's change time, which `cp -p` and `touch` cannot set back.
    #[cfg(unix)]
    fn of(file: &Metadata) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        let since = Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?);
        Some(Self { length: file.len(), inode: file.ino(), changed: SystemTime::UNIX_EPOCH + since })
    }

    #[cfg(not(unix))]
    fn of(file: &Metadata) -> Option<Self> {
        Some(Self { length: file.len(), inode: 0, changed: file.modified().ok()? })
    }
}

impl Cache {
    pub fn refresh(&mut self, root: &Path) -> Result<Arc<Plan>> {
        let settled = SystemTime::now() - TICK;
        let mut files = HashMap::with_capacity(self.files.len());
        let mut same = true;
        each_record(root, |key, file| {
            let (known, stat) = (self.files.get(&key), Stat::of(&file).filter(|stat| stat.changed < settled));
            let document = match known {
                Some(known) if stat.is_some() && stat == known.stat => Some(known.document.clone()),
                _ => load(root, &key, &file, known.map(|known| &known.document))
                    .map_err(failed("read", key.to_string()))?,
            };
            if let Some(document) = document {
                same &= known.is_some_and(|known| Arc::ptr_eq(&known.document, &document));
                files.insert(key, Cached { stat, document });
            }
            Ok(())
        })?;
        let plan = match self.plan.take().filter(|_| same && files.len() == self.files.len()) {
            Some(plan) => plan,
            None => {
                Arc::new(Plan::new(files.iter().map(|(key, file)| (key.clone(), file.document.clone())).collect())?)
            }
        };
        *self = Self { files, plan: Some(plan.clone()) };
        Ok(plan)
    }
}

/// Git may delete any file between the listing and the look at it.
fn each_record(root: &Path, mut visit: impl FnMut(Key, Metadata) -> Result<()>) -> Result<()> {
    let project = Key::Project.to_string();
    if let Some(file) = if_present(fs::symlink_metadata(root.join(&project))).map_err(failed("read", &project))? {
        visit(Key::Project, file)?;
    }
    for (name, kind) in [("milestones", Key::Milestone as fn(Id) -> Key), ("issues", Key::Issue)] {
        let folder = format!("{}/{name}", Key::FOLDER);
        let entries = if_present(fs::read_dir(root.join(&folder))).map_err(failed("list", &folder))?;
        for entry in entries.into_iter().flatten() {
            let entry = entry.map_err(failed("list", &folder))?;
            // Editors and macOS leave hidden files such as `.#I0001.yaml` and `._I0001.yaml`.
            if let Some(stem) = entry.file_name().to_string_lossy().strip_suffix(".yaml")
                && !(stem.is_empty() || stem.starts_with('.'))
                && let Some(file) = if_present(entry.metadata()).map_err(failed("list", &folder))?
            {
                visit(kind(stem.into()), file)?;
            }
        }
    }
    Ok(())
}

fn load(root: &Path, key: &Key, file: &Metadata, known: Option<&Arc<Document>>) -> io::Result<Option<Arc<Document>>> {
    let unreadable = |cause| Some(Arc::new(Document::unreadable(Fault::new(1, cause))));
    if !file.is_file() {
        return Ok(unreadable("it is a link or a folder; a record is a plain file"));
    }
    Ok(match read(&root.join(key.to_string())) {
        Err(error) if error.kind() == ErrorKind::PermissionDenied => unreadable("permission to read it is denied"),
        bytes => bytes?.map(|bytes| match known {
            Some(known) if !bytes.is_empty() && known.text.as_bytes() == bytes => known.clone(),
            _ => Arc::new(Document::parse(key, bytes)),
        }),
    })
}

/// A record's bytes, up to one past the limit.
pub(super) fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let Some(file) = if_present(File::open(path))? else { return Ok(None) };
    let limit = MAX_RECORD_BYTES as u64 + 1;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(limit) as usize);
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}
