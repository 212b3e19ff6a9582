//! Capabilities that are methods.

use std::sync::Arc;

use onefold::{Case, Error, Surface, capability};
use serde_json::json;

use super::{SURFACES, problems};

#[derive(Clone, serde::Serialize, schemars::JsonSchema)]
struct Shelf<T>(T);

trait Store: Send + Sync {
    fn size(&self) -> u8;
}

trait Doubles {
    type Number;

    fn double(&self, by: Self::Number) -> Result<Self::Number, Error>;
}

#[capability]
impl Shelf<u8> {
    const FLOOR: u8 = 1;

    #[capability(mcp, http = "GET /sum", cli, render = Self::text, cases = Self::cases)]
    async fn sum(&self, store: &dyn Store, n: u8) -> u8 {
        self.0 + store.size() + n + Self::FLOOR
    }

    fn text(sum: &u8) -> String {
        format!("sum {sum}")
    }

    fn cases() -> Vec<Case> {
        vec![Case::new("one", json!({ "n": 1 })).returns(12)]
    }

    #[capability(kind = query)]
    fn new() -> Self {
        Self(0)
    }

    #[cfg(any())]
    #[capability(mcp)]
    fn absent(&self, _value: NoSuchType) {}

    /// The trait has a method of this name too.
    fn double(&self) {}
}

#[capability]
impl Doubles for Shelf<u8> {
    type Number = u16;

    #[onefold::capability(mcp, http = "POST /double", cli)]
    fn double(&self, by: Self::Number) -> Result<Self::Number, Error> {
        Self::double(self);
        Ok(2 * by)
    }
}

impl Store for u8 {
    fn size(&self) -> u8 {
        *self
    }
}

macro_rules! sized {
    ($ty:ty, $method:item) => {
        #[capability]
        impl $ty {
            $method
        }
    };
}

sized! {
    dyn Store,
    #[capability(kind = query)]
    fn is_empty(&self) -> bool {
        self.size() == 0
    }
}

#[test]
fn methods_of_inherent_and_trait_impls_work_on_every_surface() {
    let client = onefold::app!(self).state(Shelf(7u8)).shared::<dyn Store>(Arc::new(3)).client();
    for surface in SURFACES {
        assert_eq!(client.call(surface, "methods.sum", json!({ "n": 1 })), Ok(json!(12)));
        assert_eq!(client.call(surface, "methods.double", json!({ "by": 200 })), Ok(json!(400)));
    }
    assert_eq!(client.call(Surface::Direct, "methods.new", ()), Ok(json!(0)));
    assert_eq!(client.call(Surface::Direct, "methods.is_empty", ()), Ok(json!(false)));
}

#[test]
fn a_receiver_is_state_that_the_app_must_provide() {
    let said = problems(onefold::app!(self).shared::<dyn Store>(Arc::new(3)));
    assert!(said.contains("methods.sum: takes `&it::services::methods::Shelf<u8>`, which nobody provides"), "{said}");
}

#[tokio::test]
async fn a_closure_that_builds_state_may_capture() {
    let owned = String::from("four");
    let app = onefold::app!(self).shared::<dyn Store>(Arc::new(3));
    let app = app.state_with(async move |(): ()| Ok::<_, Error>(Shelf(owned.into_bytes().len() as u8)));
    assert_eq!(app.start().await.unwrap().state::<Shelf<u8>>().unwrap().0, 4);
}
