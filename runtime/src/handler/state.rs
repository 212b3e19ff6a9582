//! The values that handlers take as `&T`.

use std::any::{Any, TypeId, type_name};
use std::fmt;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::Call;
use crate::model::Error;

/// An `Arc<T>`, boxed once more so that `T` may be a trait object.
pub(crate) type Erased = Arc<dyn Any + Send + Sync>;

type PerCall = Arc<dyn Fn(Call) -> BoxFuture<'static, Result<Erased, Error>> + Send + Sync>;

#[derive(Clone, Copy)]
pub struct StateKey {
    id: TypeId,
    name: fn() -> &'static str,
}

impl StateKey {
    pub(crate) const CALL: Self = Self::of::<Call>();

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

/// State by type. An app has a handful, so a list is quicker than a map. A later entry replaces an earlier one.
#[derive(Clone, Default)]
pub struct States {
    values: Vec<(StateKey, Erased)>,
    per_call: Vec<(StateKey, PerCall)>,
}

impl States {
    pub(crate) fn insert<T: ?Sized + Send + Sync + 'static>(&mut self, value: Arc<T>) {
        self.insert_erased(StateKey::of::<T>(), Arc::new(value));
    }

    pub(crate) fn insert_erased(&mut self, key: StateKey, value: Erased) {
        self.remove(key);
        self.values.push((key, value));
    }

    pub(crate) fn insert_per_call<T, E, Fut>(&mut self, provider: impl Fn(Call) -> Fut + Send + Sync + 'static)
    where
        T: Send + Sync + 'static,
        E: Into<Error> + 'static,
        Fut: Future<Output = Result<T, E>> + Send + 'static,
    {
        self.remove(StateKey::of::<T>());
        let erased = move |call| provider(call).map(Self::erase).boxed();
        self.per_call.push((StateKey::of::<T>(), Arc::new(erased)));
    }

    pub(crate) fn erase<T: Send + Sync + 'static>(built: Result<T, impl Into<Error>>) -> Result<Erased, Error> {
        Ok(Arc::new(Arc::new(built.map_err(Into::into)?)))
    }

    fn remove(&mut self, key: StateKey) {
        self.values.retain(|(known, _)| *known != key);
        self.per_call.retain(|(known, _)| *known != key);
    }

    pub(crate) fn get<T: ?Sized + 'static>(&self) -> Option<&T> {
        let (_, value) = self.values.iter().find(|(key, _)| key.id == TypeId::of::<T>())?;
        value.downcast_ref::<Arc<T>>().map(Arc::as_ref)
    }

    pub(crate) fn provider(&self, key: StateKey) -> Option<&PerCall> {
        self.per_call.iter().find(|(known, _)| *known == key).map(|(_, provider)| provider)
    }

    pub(crate) fn has_per_call(&self) -> bool {
        !self.per_call.is_empty()
    }

    pub(crate) fn provides(&self, key: StateKey) -> bool {
        key == StateKey::CALL || self.provider(key).is_some() || self.values.iter().any(|(known, _)| *known == key)
    }
}

/// The state that cases run against, in place of the live one. See [`App::fixture`](crate::App::fixture).
#[derive(Default)]
#[must_use]
pub struct Fixture(pub(crate) States);

impl Fixture {
    /// No state yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// As [`App::state`](crate::App::state).
    pub fn state<T: Send + Sync + 'static>(self, value: T) -> Self {
        self.shared(Arc::new(value))
    }

    /// As [`App::shared`](crate::App::shared).
    pub fn shared<T: ?Sized + Send + Sync + 'static>(mut self, value: Arc<T>) -> Self {
        self.0.insert(value);
        self
    }

    /// As [`App::per_call`](crate::App::per_call).
    pub fn per_call<T, E, Fut>(mut self, provider: impl Fn(Call) -> Fut + Send + Sync + 'static) -> Self
    where
        T: Send + Sync + 'static,
        E: Into<Error> + 'static,
        Fut: Future<Output = Result<T, E>> + Send + 'static,
    {
        self.0.insert_per_call(provider);
        self
    }
}

impl fmt::Debug for Fixture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let keys = self.0.values.iter().map(|(key, _)| key).chain(self.0.per_call.iter().map(|(key, _)| key));
        f.debug_set().entries(keys.map(ToString::to_string)).finish()
    }
}
