//! Where state comes from: a value that all calls share, or a function that builds one for each call.

use std::fmt;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::{Call, Erased, StateKey, StateValues};
use crate::model::Error;

type PerCall = Arc<dyn Fn(Call) -> BoxFuture<'static, Result<Erased, Error>> + Send + Sync>;

/// The state of an app or a fixture. A later provider of a type replaces an earlier one.
#[derive(Clone, Default)]
pub struct States {
    pub(crate) values: Arc<StateValues>,
    per_call: Vec<(StateKey, PerCall)>,
}

impl States {
    /// Every app provides the call itself.
    pub(crate) const CALL: StateKey = StateKey::of::<Call>();

    pub(crate) fn insert<T: ?Sized + Send + Sync + 'static>(&mut self, value: Arc<T>) {
        self.insert_erased(StateKey::of::<T>(), Arc::new(value));
    }

    pub(crate) fn insert_erased(&mut self, key: StateKey, value: Erased) {
        self.remove(key);
        Arc::make_mut(&mut self.values).insert(key, value);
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
        Arc::make_mut(&mut self.values).remove(key);
        self.per_call.retain(|(known, _)| *known != key);
    }

    pub(crate) fn provider(&self, key: StateKey) -> Option<&PerCall> {
        self.per_call.iter().find(|(known, _)| *known == key).map(|(_, provider)| provider)
    }

    pub(crate) fn has_per_call(&self) -> bool {
        !self.per_call.is_empty()
    }

    pub(crate) fn provides(&self, key: StateKey) -> bool {
        key == Self::CALL || self.keys().any(|known| known == key)
    }

    /// Builds the per-call state among `needs`, each type once.
    pub(crate) async fn build(&self, call: &Call, needs: impl Iterator<Item = StateKey>) -> Result<StateValues, Error> {
        let mut built = StateValues::default();
        for key in needs {
            if let Some(provider) = self.provider(key).filter(|_| built.keys().all(|known| known != key)) {
                built.insert(key, provider(call.clone()).await?);
            }
        }
        Ok(built)
    }

    fn keys(&self) -> impl Iterator<Item = StateKey> {
        self.values.keys().chain(self.per_call.iter().map(|(key, _)| *key))
    }
}

/// The state that cases use instead of the live state. See [`App::fixture`](crate::App::fixture).
#[derive(Default)]
#[must_use]
pub struct Fixture(pub(crate) States);

impl Fixture {
    /// Creates an empty fixture.
    pub fn new() -> Self {
        Self::default()
    }

    /// Like [`App::state`](crate::App::state), but for the fixture.
    pub fn state<T: Send + Sync + 'static>(self, value: T) -> Self {
        self.shared(Arc::new(value))
    }

    /// Like [`App::shared`](crate::App::shared), but for the fixture.
    pub fn shared<T: ?Sized + Send + Sync + 'static>(mut self, value: Arc<T>) -> Self {
        self.0.insert(value);
        self
    }

    /// Like [`App::per_call`](crate::App::per_call), but for the fixture.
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
        f.debug_set().entries(self.0.keys().map(|key| key.to_string())).finish()
    }
}
