//! The values that handlers take as `&T`.

use std::any::{Any, TypeId, type_name};
use std::fmt;
use std::sync::Arc;

use crate::model::Error;

/// An `Arc<T>` inside a second `Arc`, so that `T` can be a trait object.
pub(crate) type Erased = Arc<dyn Any + Send + Sync>;

#[derive(Clone, Copy)]
pub struct StateKey {
    id: TypeId,
    name: fn() -> &'static str,
}

impl StateKey {
    pub(crate) const fn of<T: ?Sized + 'static>() -> Self {
        Self { id: TypeId::of::<T>(), name: type_name::<T> }
    }
}

impl PartialEq for StateKey {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl fmt::Display for StateKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str((self.name)())
    }
}

/// State by type. An app has only a few types, so a list is faster than a map.
#[derive(Clone, Default)]
pub(crate) struct StateValues(Vec<(StateKey, Erased)>);

impl StateValues {
    /// Replaces an earlier value of the same type.
    pub fn insert(&mut self, key: StateKey, value: Erased) {
        self.remove(key);
        self.0.push((key, value));
    }

    pub fn remove(&mut self, key: StateKey) {
        self.0.retain(|(known, _)| *known != key);
    }

    pub fn get<T: ?Sized + 'static>(&self) -> Option<&T> {
        self.shared().map(Arc::as_ref)
    }

    pub fn shared<T: ?Sized + 'static>(&self) -> Option<&Arc<T>> {
        let (_, value) = self.0.iter().find(|(key, _)| key.id == TypeId::of::<T>())?;
        value.downcast_ref()
    }

    /// Like [`Self::shared`], but a missing value is an `internal` error.
    pub fn require<T: ?Sized + 'static>(&self) -> Result<&Arc<T>, Error> {
        let missing = || Error::internal(format!("the app provides no state of the type `{}`", type_name::<T>()));
        self.shared().ok_or_else(missing)
    }

    pub fn keys(&self) -> impl Iterator<Item = StateKey> {
        self.0.iter().map(|(key, _)| *key)
    }
}
