//! A record's stored text, together with the result of parsing it.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::{Id, Issue, Milestone, Project};
use crate::yaml::{self, Node, RecordError};

pub(crate) const MAX_RECORD_BYTES: usize = 1 << 20;

/// Everything in a store except the ledger.
pub(crate) type Documents = BTreeMap<RecordKey, Arc<Document>>;

/// Identifies a record. `Display` prints the record's path relative to the root folder.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub(crate) enum RecordKey {
    Project,
    Milestone(Id),
    Issue(Id),
}

impl RecordKey {
    pub const FOLDER: &str = ".ai/repo/project";

    pub fn id(&self) -> Option<&Id> {
        match self {
            Self::Project => None,
            Self::Milestone(id) | Self::Issue(id) => Some(id),
        }
    }
}

impl fmt::Display for RecordKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Project => write!(f, "{}/project.yaml", Self::FOLDER),
            Self::Milestone(id) => write!(f, "{}/milestones/{id}.yaml", Self::FOLDER),
            Self::Issue(id) => write!(f, "{}/issues/{id}.yaml", Self::FOLDER),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Document {
    /// The stored text. It is empty if the file could not be read as text.
    pub text: String,
    pub record: Record,
    pub unknown_keys: Vec<RecordError>,
}

#[derive(Debug)]
pub(crate) enum Record {
    Project(Project),
    Milestone(Arc<Milestone>),
    Issue(Arc<Issue>),
    /// A project whose `schema_version` this planner does not support.
    UnsupportedVersion(String),
    Unreadable(RecordError),
}

impl Document {
    pub fn parse(key: &RecordKey, bytes: Vec<u8>) -> Self {
        let text = match as_text(bytes) {
            Ok(text) => text,
            Err(error) => return Self::unreadable(error),
        };
        let parsed = yaml::parse(&text).and_then(|root| decode(key, &root));
        let (record, unknown_keys) = parsed.unwrap_or_else(|error| (Record::Unreadable(error), Vec::new()));
        Self { text, record, unknown_keys }
    }

    pub fn unreadable(error: RecordError) -> Self {
        Self { text: String::new(), record: Record::Unreadable(error), unknown_keys: Vec::new() }
    }

    /// Returns the first error that has to be fixed before the record can be changed.
    pub fn first_error(&self) -> Option<&RecordError> {
        if let Record::Unreadable(error) = &self.record { Some(error) } else { self.unknown_keys.first() }
    }
}

fn as_text(bytes: Vec<u8>) -> Result<String, RecordError> {
    if bytes.len() > MAX_RECORD_BYTES {
        return Err(RecordError::new(1, "the record is larger than 1 MiB; move long text to a file of its own"));
    }
    let not_utf8 = |before: &[u8]| {
        let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
        RecordError::new(line, "the text is not UTF-8; save the file in that encoding")
    };
    // UTF-16 without a byte order mark can be valid UTF-8, so it is detected by its zero bytes.
    if let Some(zero) = bytes.iter().position(|&byte| byte == 0) {
        return Err(not_utf8(&bytes[..zero]));
    }
    String::from_utf8(bytes).map_err(|error| not_utf8(&error.as_bytes()[..error.utf8_error().valid_up_to()]))
}

fn decode(key: &RecordKey, root: &Node) -> Result<(Record, Vec<RecordError>), RecordError> {
    if let (Some(stem), Some(node)) = (key.id(), root.get("id"))
        && let Some(id) = node.text().filter(|id| *id != &**stem)
    {
        return Err(RecordError::new(
            node.line,
            format!("the id `{id}` is not the file's name `{stem}`; make them the same"),
        ));
    }
    match key {
        RecordKey::Project => match root.get("schema_version").and_then(Node::text) {
            Some(version) if version != "1" => Ok((Record::UnsupportedVersion(version.into()), Vec::new())),
            _ => yaml::decode(root).map(|(record, unknown)| (Record::Project(record), unknown)),
        },
        RecordKey::Milestone(_) => {
            yaml::decode(root).map(|(record, unknown)| (Record::Milestone(Arc::new(record)), unknown))
        }
        RecordKey::Issue(_) => yaml::decode(root).map(|(record, unknown)| (Record::Issue(Arc::new(record)), unknown)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str =
        "id: \"007\"\ntitle: Tea\ndepends_on:\n  - \"1\"\n  - b\ncancelled: true\ncreated_at: 2026-01-02\n";

    fn read(bytes: impl Into<Vec<u8>>) -> Document {
        Document::parse(&RecordKey::Issue("007".into()), bytes.into())
    }

    fn issue(text: &str) -> Arc<Issue> {
        match read(text).record {
            Record::Issue(issue) => issue,
            other => panic!("{text:?}: {other:?}"),
        }
    }

    #[test]
    fn a_file_as_people_save_it_reads_as_the_clean_one() {
        let forms = [
            CLEAN.replace('\n', "\r\n"),
            CLEAN.replace('\n', "\r"),
            CLEAN.replace('\n', "  \n\n"),
            CLEAN.replace('"', ""),
            CLEAN.replace("  -", "-"),
            CLEAN.replace("true", "Yes"),
            CLEAN.replace("2026-01-02", "'2026-01-02'"),
            CLEAN.replace("\n  - \"1\"\n  - b", " [1, b]"),
            CLEAN.trim_end().into(),
            format!("\u{feff}{CLEAN}"),
            format!("%YAML 1.2\n---\n{CLEAN}...\n"),
            format!("{CLEAN}scope:\nwhy: ''\nevidence: ~\nserves:\n  -\nparallel_safe:\n"),
        ];
        assert_eq!(issue(CLEAN).depends_on, ["1".into(), "b".into()]);
        for form in forms {
            assert_eq!(issue(&form), issue(CLEAN), "{form:?}");
        }
    }

    #[test]
    fn an_error_has_its_line_and_cause() {
        let rows: [(Vec<u8>, _, _); 10] = [
            (CLEAN.encode_utf16().flat_map(u16::to_le_bytes).collect(), 1, "not UTF-8"),
            (b"id: 007\ntitle: caf\xe9\n".into(), 2, "not UTF-8"),
            (CLEAN.replace("007", "008").into(), 1, "not the file's name"),
            ("id: 007\n".into(), 1, "`title` is missing"),
            (CLEAN.replace("true", "maybe").into(), 6, "true or false"),
            (format!("{CLEAN}scope: a, b\n").into(), 8, "takes a list"),
            (format!("{CLEAN}scope:\n- a: b\n").into(), 9, "quote it"),
            (format!("{CLEAN}depend_on: []\n").into(), 8, "nearest known key is `depends_on`"),
            (format!("{CLEAN}evidence:\n- cover: x\n").into(), 9, "nearest known key is `covers`"),
            (format!("{CLEAN}why: {}", "x".repeat(MAX_RECORD_BYTES)).into(), 1, "1 MiB"),
        ];
        for (bytes, line, cause) in rows {
            let document = read(bytes);
            let error = document.first_error().unwrap_or_else(|| panic!("no error for {cause}"));
            assert!(error.line == line && error.cause.contains(cause), "{cause}: {error}");
        }
    }
}
