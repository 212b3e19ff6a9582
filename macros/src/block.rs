//! Finds the annotated methods of an `impl` block. Everything else in the block passes through unparsed.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Generics, Meta, Signature, Token, Type, Visibility, WhereClause, token};

use crate::handler::is_capability;
use crate::mistakes::Mistakes;
use crate::owner::Owner;

pub struct Block {
    /// Everything before the braces.
    header: TokenStream,
    body: Group,
    generics: Generics,
    owner: Owner,
}

/// A function in the block that has `#[capability(..)]`.
pub struct Method {
    pub options: TokenStream,
    /// The function without that attribute.
    pub function: TokenStream,
    /// Its `#[cfg(..)]` attributes. rustc has not applied them yet, because they are inside the annotated item.
    pub conditions: Vec<Attribute>,
}

impl Block {
    /// Returns `None` if the item is not an `impl` block.
    pub fn parse(item: &TokenStream) -> Option<Self> {
        let parts = |input: ParseStream| {
            Attribute::parse_outer(input)?;
            input.parse::<Option<Token![unsafe]>>()?;
            input.parse::<Token![impl]>()?;
            let (generics, first) = (input.parse()?, input.parse::<Type>()?);
            let owner = match input.parse::<Option<Token![for]>>()? {
                Some(_) => Owner { of_trait: Some(first), ty: input.parse()? },
                None => Owner { of_trait: None, ty: first },
            };
            input.parse::<Option<WhereClause>>()?;
            Ok((generics, owner, input.parse()?))
        };
        let (generics, owner, body) = parts.parse2(item.clone()).ok()?;
        let mut header: Vec<_> = item.clone().into_iter().collect();
        header.pop();
        Some(Self { header: header.into_iter().collect(), body, generics, owner })
    }

    /// `expand` returns a method's function and its registration. The registrations are put after the block.
    pub fn expand(
        &self,
        options: &TokenStream,
        mistakes: &mut Mistakes,
        expand: impl Fn(&Method, &Owner, &mut Mistakes) -> (TokenStream, Option<TokenStream>),
    ) -> TokenStream {
        if !options.is_empty() {
            mistakes.add(options, "the `impl` block takes no options; put them in `#[capability(..)]` on each method");
        }
        let is_generic = !self.generics.params.is_empty();
        if is_generic {
            let message = "a capability cannot be generic; name the type, as in `impl Store<Sqlite>`";
            mistakes.add(&self.generics, message);
        }

        let (mut items, mut registrations, mut methods) = (TokenStream::new(), TokenStream::new(), 0);
        let each_item = |input: ParseStream| {
            while !input.is_empty() {
                let Some(method) = next_method(input, &mut items)? else { continue };
                let (function, registration) = expand(&method, &self.owner, mistakes);
                let conditions = &method.conditions;
                items.extend(function);
                registrations.extend(registration.filter(|_| !is_generic).map(|it| quote!(#(#conditions)* #it)));
                methods += 1;
            }
            Ok(())
        };
        let parsed = each_item.parse2(self.body.stream());
        if mistakes.note(parsed).is_some() && methods == 0 && options.is_empty() {
            mistakes.add(TokenStream::new(), "put `#[capability(..)]` on each method that is a capability, too");
        }

        let (header, mut body) = (&self.header, Group::new(Delimiter::Brace, items));
        body.set_span(self.body.span());
        quote!(#header #body #registrations)
    }
}

/// Reads an annotated method, or else moves at least one token to `others`.
fn next_method(input: ParseStream, others: &mut TokenStream) -> syn::Result<Option<Method>> {
    if !(input.peek(Token![#]) && input.peek2(token::Bracket)) {
        input.parse::<TokenTree>()?.to_tokens(others);
        return Ok(None);
    }
    let mut attributes = Attribute::parse_outer(input)?;
    let ahead = input.fork();
    let is_function = ahead.parse::<Visibility>().is_ok() && ahead.parse::<Signature>().is_ok();
    // On anything else the attribute stays, and reports its own error.
    let Some(at) = attributes.iter().position(is_capability).filter(|_| is_function) else {
        others.extend(quote!(#(#attributes)*));
        return Ok(None);
    };
    let options = match attributes.remove(at).meta {
        Meta::List(list) => list.tokens,
        Meta::NameValue(pair) => pair.value.into_token_stream(),
        Meta::Path(_) => TokenStream::new(),
    };
    let (visibility, signature, body): (Visibility, Signature, TokenTree) =
        (input.parse()?, input.parse()?, input.parse()?);
    let function = quote!(#(#attributes)* #visibility #signature #body);
    attributes.retain(|attribute| attribute.path().is_ident("cfg"));
    Ok(Some(Method { options, function, conditions: attributes }))
}
