//! The attribute and macros of Onefold. Depend on `onefold`, which re-exports and documents them.
//!
//! This crate knows nothing about protocols. Each file is one stage. `parse` reads the `options`, `handler` reads the
//! signature, and `valid` checks them against each other. `expand` then emits a descriptor and a call shim beside the
//! unchanged function. `block` does this for each annotated method of an `impl` block.

mod block;
mod expand;
mod grammar;
mod handler;
mod mistakes;
mod module;
mod options;
mod owner;
mod parse;
#[cfg(test)]
mod tests;
mod valid;

use proc_macro2::TokenStream;
use quote::quote;

use crate::block::Block;
use crate::handler::Handler;
use crate::mistakes::Mistakes;
use crate::options::Options;
use crate::owner::Owner;
use crate::parse::Place;

#[expect(missing_docs, reason = "documented where `onefold` re-exports it")]
#[proc_macro_attribute]
pub fn capability(options: proc_macro::TokenStream, item: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand_capability(options.into(), item.into()).into()
}

#[expect(missing_docs, reason = "documented where `onefold` re-exports it")]
#[proc_macro]
pub fn module(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand_module(input.into()).into()
}

fn expand_capability(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut mistakes = Mistakes::default();
    let expansion = match Block::parse(&item) {
        Some(block) => block.expand(&options, &mut mistakes, |method, owner, mistakes| {
            let (function, registration) =
                expand_function(method.options.clone(), method.function.clone(), Some(owner), mistakes);
            (function, registration.map(|registration| owner.in_code(registration)))
        }),
        None => {
            let (function, registration) = expand_function(options, item, None, &mut mistakes);
            quote!(#function #registration)
        }
    };
    quote!(#expansion #mistakes)
}

/// Returns the function and its registration. The function is emitted even after an error, so that its callers compile
/// and editor completion keeps working.
fn expand_function(
    options: TokenStream,
    item: TokenStream,
    owner: Option<&Owner>,
    mistakes: &mut Mistakes,
) -> (TokenStream, Option<TokenStream>) {
    let earlier_mistakes = mistakes.count();
    let options = Options::parse(options, Place::Capability, mistakes);
    let (function, handler) = Handler::parse(item, owner, mistakes);
    let registration = handler.and_then(|handler| {
        valid::check(&options, &handler, mistakes);
        (mistakes.count() == earlier_mistakes).then(|| expand::capability(&options, &handler))
    });

    (function, registration)
}

fn expand_module(input: TokenStream) -> TokenStream {
    let mut mistakes = Mistakes::default();
    let module = module::Module::parse(input, &mut mistakes);
    let registration = module.map(|module| expand::module(&module));
    quote!(#registration #mistakes)
}
