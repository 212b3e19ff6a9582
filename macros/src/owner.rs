//! The type that a method belongs to. A registration stands outside the `impl` block, where `Self` has no meaning.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::Type;

pub struct Owner {
    pub ty: Type,
    pub of_trait: Option<Type>,
}

impl Owner {
    /// What stands before `::` in the path of one of the block's own items.
    pub fn qualified(&self) -> TokenStream {
        let (ty, of_trait) = (&self.ty, self.of_trait.iter());
        quote!(<#ty #(as #of_trait)*>)
    }

    /// Spells out `Self` in a type, where `Self::Name` is an associated type of the trait.
    pub fn in_type(&self, ty: &Type) -> Type {
        syn::parse2(self.without_self(ty.to_token_stream(), &self.qualified())).unwrap_or_else(|_| ty.clone())
    }

    /// Spells out `Self` in code, where `Self::name` is a function from any `impl` block.
    pub fn in_code(&self, code: TokenStream) -> TokenStream {
        let ty = &self.ty;
        self.without_self(code, &quote!(<#ty>))
    }

    fn without_self(&self, tokens: TokenStream, before_colons: &TokenStream) -> TokenStream {
        let (mut replaced, mut tokens) = (TokenStream::new(), tokens.into_iter().peekable());
        while let Some(token) = tokens.next() {
            let starts_path = matches!(tokens.peek(), Some(TokenTree::Punct(next)) if next.as_char() == ':');
            match token {
                TokenTree::Ident(word) if word == "Self" && starts_path => before_colons.to_tokens(&mut replaced),
                TokenTree::Ident(word) if word == "Self" => self.ty.to_tokens(&mut replaced),
                TokenTree::Group(group) => {
                    let mut inner = Group::new(group.delimiter(), self.without_self(group.stream(), before_colons));
                    inner.set_span(group.span());
                    inner.to_tokens(&mut replaced);
                }
                other => other.to_tokens(&mut replaced),
            }
        }
        replaced
    }
}
