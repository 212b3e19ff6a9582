//! Code that the attribute must accept without a warning. It is compiled here, and then called.

#![forbid(unsafe_code, unused_imports)]
#![deny(
    warnings,
    clippy::pedantic,
    clippy::nursery,
    rust_2018_idioms,
    trivial_casts,
    unused_qualifications,
    unused_results
)]
#![allow(clippy::needless_pass_by_value, clippy::missing_const_for_fn, reason = "about the handlers, as written")]

use onefold::{Code, Surface};
use serde_json::json;

mod signatures {
    use std::borrow::Cow;

    use onefold::capability;

    pub trait Named: Send + Sync {
        fn name(&self) -> &str;
    }

    impl Named for String {
        fn name(&self) -> &str {
            self
        }
    }

    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Point {
        x: i32,
        y: i32,
    }

    type Fallible<T> = Result<T, onefold::Error>;

    #[capability(mcp)]
    fn r#type(r#in: u8, _unused: Option<u8>) -> u8 {
        r#in
    }

    #[capability(mcp)]
    fn borrowed<'a>(named: &'a dyn Named, call: &onefold::Call) -> &'a str {
        &named.name()[usize::from(call.is_cancelled())..]
    }

    #[capability(mcp)]
    async fn patterns(Point { x, y }: Point, mut scale: i32) -> Fallible<i32> {
        scale *= std::future::ready(x + y).await;
        if scale < 0 { Err(onefold::Error::refused("negative")) } else { Ok(scale) }
    }

    #[capability(mcp)]
    fn cow(text: Cow<'_, str>) -> Cow<'_, str> {
        text
    }

    #[capability(mcp, inline)]
    pub const fn constant() -> u8 {
        7
    }

    #[deprecated = "use `constant`"]
    #[capability(mcp)]
    fn old() {}

    #[capability(mcp)]
    #[doc = concat!("Its docs are ", "an expression.")]
    #[inline]
    #[must_use]
    fn attributed(#[allow(unused_variables)] ignored: bool) -> bool {
        true
    }
}

mod conditional {
    use onefold::capability;

    #[cfg(not(test))]
    #[capability(mcp)]
    fn above(input: Absent) {}

    #[capability(mcp)]
    #[cfg(not(test))]
    fn below(input: Absent) {}

    #[cfg_attr(test, capability(mcp))]
    #[cfg(test)]
    fn present() {}
}

mod renamed {
    pub use onefold as fold;

    fold::module! { facade, crate = fold }

    #[fold::capability(mcp, crate = crate::ui::accepted::renamed::fold)]
    fn ping() -> u8 {
        1
    }
}

mod generated {
    macro_rules! getter {
        ($(#[$doc:meta])* $visibility:vis $name:ident($field:ident: $ty:ty, $state:ty) $route:literal $tags:expr, $($option:meta),* => $body:block) => {
            $(#[$doc])*
            #[onefold::capability(http = $route, tags = $tags, $($option,)* crate = $crate::ui::accepted::renamed::fold)]
            $visibility async fn $name(#[doc = "A field."] $field: $ty, _state: $state) -> $ty $body
        };
    }

    macro_rules! exposed {
        ($function:item) => {
            #[onefold::capability(mcp)]
            $function
        };
    }

    getter! {
        /// Double a number.
        pub double(n: u32, &onefold::Call) "GET /double/{n}" ["math"], mcp, timeout = "1s" => { std::future::ready(n * 2).await }
    }

    exposed! {
        fn whole(n: u8) -> u8 {
            n
        }
    }
}

/// The names that generated code might use mean something else here, or nothing.
#[no_implicit_prelude]
#[allow(dead_code, unused_macros, non_camel_case_types)]
mod hostile {
    struct Result;
    struct Option;
    struct Ok;
    struct Err;
    struct Some;
    struct None;
    struct Box;
    struct Vec;
    struct String;
    struct call;
    struct value;
    trait Send {}
    mod core {}
    mod std {}
    mod onefold {}
    mod linkme {}
    macro_rules! line {
        () => {};
    }
    macro_rules! env {
        () => {};
    }

    fn state(_: &str) -> bool {
        true
    }

    fn output(text: &str) -> ::std::string::String {
        text.to_uppercase()
    }

    fn cases() -> [::onefold::Case; 1] {
        [::onefold::Case::new("empty", ()).fails(::onefold::Code::InvalidInput)]
    }

    fn completer(_: &str) -> ::std::vec::Vec<::std::string::String> {
        ::std::vec::Vec::new()
    }

    #[::onefold::capability(
        resource = "n://{n}", cli = "field <n>", complete(n = completer),
        render = output, cases = cases, benchmark = required_when(state),
    )]
    async fn field(n: u8) -> ::std::io::Result<::std::string::String> {
        ::std::future::ready(::core::result::Result::Ok(::std::format!("{n}"))).await
    }
}

#[test]
fn each_accepted_function_answers() {
    let named = std::sync::Arc::new(String::from("Ada"));
    let client = onefold::app!(self).shared::<dyn signatures::Named>(named).client();
    for (id, input, expected) in [
        ("signatures.type", json!({ "in": 3, "unused": 0 }), Ok(json!(3))),
        ("signatures.borrowed", json!({}), Ok(json!("Ada"))),
        ("signatures.patterns", json!({ "x": 1, "y": 2, "scale": 3 }), Ok(json!(9))),
        ("signatures.patterns", json!({ "x": 1, "y": 2, "scale": -3 }), Err(Code::Refused)),
        ("signatures.cow", json!({ "text": "moo" }), Ok(json!("moo"))),
        ("signatures.constant", json!({}), Ok(json!(7))),
        ("signatures.old", json!({}), Ok(json!(null))),
        ("signatures.attributed", json!({ "ignored": false }), Ok(json!(true))),
        ("conditional.present", json!({}), Ok(json!(null))),
        ("facade.ping", json!({}), Ok(json!(1))),
        ("generated.double", json!({ "n": 4 }), Ok(json!(8))),
        ("generated.whole", json!({ "n": 4 }), Ok(json!(4))),
        ("hostile.field", json!({ "n": 4 }), Ok(json!("4"))),
    ] {
        assert_eq!(client.call(Surface::Direct, id, input).map_err(|error| error.code()), expected, "{id}");
    }
}

#[test]
fn a_capability_is_still_the_function_that_was_written() {
    const SEVEN: u8 = signatures::constant();
    assert_eq!(SEVEN, 7);
}
