//! The data that all pages of a site share.

use crate::reference::Reference;
use crate::registry::{Direction, Entry, TypeCatalog};

/// The data that is needed to render any page.
pub struct SiteContext<'a> {
    pub reference: &'a Reference<'a>,
    pub catalog: TypeCatalog<'a>,
    /// The capabilities in navigation order: by module, and then by id.
    pub listed: Vec<&'a Entry>,
}

impl<'a> SiteContext<'a> {
    pub fn new(reference: &'a Reference) -> Self {
        let schemas = reference.entries().flat_map(|entry| Direction::BOTH.map(|direction| (entry, direction)));
        Self {
            reference,
            catalog: TypeCatalog::new(schemas, &[]),
            listed: reference.by_module().into_values().flatten().collect(),
        }
    }
}
