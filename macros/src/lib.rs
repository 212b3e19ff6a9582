//! The attribute and macros of Onefold. Depend on `onefold`, which re-exports and documents them.
//!
//! Nothing here knows a protocol. The pipeline reads syntax, a file a stage: `options` and `handler` parse, `valid`
//! checks one against the other, and `expand` emits a descriptor and a call shim beside the untouched function.

mod expand;
mod grammar;
mod handler;
mod mistakes;
mod module;
mod options;
mod valid;

use proc_macro::TokenStream;
use quote::quote;

use crate::handler::Handler;
use crate::mistakes::Mistakes;
use crate::options::{Options, Place};

#[expect(missing_docs, reason = "documented where `onefold` re-exports it")]
#[proc_macro_attribute]
pub fn capability(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut mistakes = Mistakes::default();
    let options = Options::parse(options.into(), Place::Capability, &mut mistakes);
    // The function is emitted whatever else went wrong, so that its callers compile and editors keep completing.
    let (function, handler) = Handler::parse(item.into(), &mut mistakes);
    let registration = handler.and_then(|handler| {
        valid::check(&options, &handler, &mut mistakes);
        mistakes.is_empty().then(|| expand::capability(&options, &handler))
    });
    quote!(#function #registration #mistakes).into()
}

#[expect(missing_docs, reason = "documented where `onefold` re-exports it")]
#[proc_macro]
pub fn module(input: TokenStream) -> TokenStream {
    let mut mistakes = Mistakes::default();
    let module = module::Module::parse(input.into(), &mut mistakes);
    let registration = module.map(|module| expand::module(&module));
    quote!(#registration #mistakes).into()
}
