//! Parses a `module!` declaration.

use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Error, Expr, Ident, Token};

use crate::handler::docs;
use crate::mistakes::Mistakes;
use crate::options::Options;
use crate::parse::Place;

pub struct Module {
    pub name: Ident,
    pub docs: Vec<Expr>,
    pub options: Options,
}

impl Module {
    pub fn parse(tokens: TokenStream, mistakes: &mut Mistakes) -> Option<Self> {
        let parts = |input: ParseStream| {
            let attributes = Attribute::parse_outer(input)?;
            let start = input.span();
            match Ident::parse_any(input) {
                Ok(name) if input.is_empty() || input.peek(Token![,]) => Ok((attributes, name, input.parse()?)),
                _ => Err(Error::new(start, "a module starts with its name, as in `module! { plan, tags = [\"a\"] }`")),
            }
        };
        let (attributes, name, options) = mistakes.note(parts.parse2(tokens))?;
        Some(Self { name, docs: docs(&attributes), options: Options::parse(options, Place::Module, mistakes) })
    }
}
