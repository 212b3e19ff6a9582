//! What `--output` names, for each kind of output.

use crate::binding::OutputKind;

#[derive(Clone, Copy)]
pub enum Destination {
    /// The result is one file, and this is its path.
    File,
    /// The result may hold files, and they are saved in this folder.
    Folder,
}

impl Destination {
    /// `None` if the result is only printed, so that the subcommand has no `--output`.
    pub fn of(returns: OutputKind) -> Option<Self> {
        match returns {
            OutputKind::File => Some(Self::File),
            OutputKind::Content | OutputKind::Messages => Some(Self::Folder),
            OutputKind::Nothing | OutputKind::Text | OutputKind::Object | OutputKind::Value => None,
        }
    }
}
