//! The meaning of `--output` for each kind of output.

use crate::binding::OutputKind;

#[derive(Clone, Copy)]
pub enum Destination {
    /// The result is one file, and `--output` is its path.
    File,
    /// The result may contain files, and `--output` is the folder to save them in.
    Folder,
}

impl Destination {
    /// Returns `None` if the result is only printed. The subcommand then has no `--output`.
    pub fn of(returns: OutputKind) -> Option<Self> {
        match returns {
            OutputKind::File | OutputKind::Download => Some(Self::File),
            OutputKind::Content | OutputKind::Messages => Some(Self::Folder),
            OutputKind::Nothing | OutputKind::Text | OutputKind::Object | OutputKind::Value | OutputKind::Items => None,
        }
    }
}
