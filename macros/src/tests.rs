//! Snapshots of the generated code, so that a change to it is seen in review.

use insta::assert_snapshot;
use proc_macro2::TokenStream;
use quote::quote;

use crate::{expand_capability, expand_module};

/// Formats an expansion. `register!` is turned into a function call, because the formatter skips a macro's arguments.
fn formatted(expansion: TokenStream) -> String {
    prettyplease::unparse(&syn::parse_str(&expansion.to_string().replace("register !", "register")).unwrap())
}

#[test]
fn a_plain_function_gets_a_blocking_shim() {
    let function = quote! {
        /// Greet someone.
        fn greet(/** Who. */ name: String) -> String { name }
    };
    assert_snapshot!(formatted(expand_capability(
        quote!(mcp, http = "GET /greet/{name}", cli = "greet <name>"),
        function
    )));
}

#[test]
fn an_async_function_gets_its_state_and_its_options() {
    let options =
        quote!(mcp = "move", http = "POST /move", status = 201, timeout = "5s", scopes = ["plan:write"], render = text);
    let function = quote!(
        async fn transition(store: &dyn Store, input: Move) -> Result<Issue, Error> {
            store.apply(input).await
        }
    );
    assert_snapshot!(formatted(expand_capability(options, function)));
}

#[test]
fn a_method_is_registered_after_its_block() {
    let block = quote! {
        impl Shelf for Archive {
            type Item = Document;

            #[cfg(unix)]
            #[capability(http = "GET /documents/{id}", etag = "version", render = Self::text, alias(http = "GET /{id}"))]
            fn get(&self, id: u64) -> Self::Item { self.read(id) }
        }
    };
    assert_snapshot!(formatted(expand_capability(quote!(), block)));
}

#[test]
fn a_mistake_leaves_the_function_and_registers_nothing() {
    assert_snapshot!(formatted(expand_capability(
        quote!(mpc, inline),
        quote!(
            async fn ping() {}
        )
    )));
}

#[test]
fn a_module_registers_its_defaults() {
    assert_snapshot!(formatted(expand_module(quote!(plan, tags = ["plan"], destructive = false))));
}
