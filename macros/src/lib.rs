//! The attribute and macros of Onefold. Depend on `onefold`, which re-exports and documents them.
//!
//! This crate knows nothing about protocols. Each file is one stage. `parse` reads the `options`, `handler` reads the
//! signature, and `valid` checks them against each other. `expand` then emits a descriptor and a call shim beside the
//! unchanged function.

mod expand;
mod grammar;
mod handler;
mod mistakes;
mod module;
mod options;
mod parse;
#[cfg(test)]
mod tests;
mod valid;

use proc_macro2::TokenStream;
use quote::quote;

use crate::handler::Handler;
use crate::mistakes::Mistakes;
use crate::options::Options;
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
    let options = Options::parse(options, Place::Capability, &mut mistakes);
    // The function is emitted even after an error, so that its callers compile and editor completion keeps working.
    let (function, handler) = Handler::parse(item, &mut mistakes);
    let registration = handler.and_then(|handler| {
        valid::check(&options, &handler, &mut mistakes);
        mistakes.is_empty().then(|| expand::capability(&options, &handler))
    });
    quote!(#function #registration #mistakes)
}

fn expand_module(input: TokenStream) -> TokenStream {
    let mut mistakes = Mistakes::default();
    let module = module::Module::parse(input, &mut mistakes);
    let registration = module.map(|module| expand::module(&module));
    quote!(#registration #mistakes)
}
