//! Parses the annotated function's signature. The body is never parsed, so an incomplete one passes through unchanged.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::visit::Visit;
use syn::{
    Attribute, Expr, FnArg, GenericParam, Ident, Meta, Pat, PatType, Receiver, ReceiverKind, ReturnType, Safety,
    Signature, Type,
};

use crate::mistakes::Mistakes;
use crate::owner::Owner;

const UNMARKED_BLOCK: &str = "put a bare `#[capability]` on this function's `impl` block too";
const SHARED_STATE: &str = "calls share state, so it cannot be `&mut`";
const NOT_GENERIC: &str = "a capability cannot be generic; name the type, or take `&dyn Trait` as state";

pub struct Handler {
    pub name: Ident,
    /// The expression that names the function.
    pub path: TokenStream,
    pub docs: Vec<Expr>,
    pub is_async: bool,
    /// Whether the function is deprecated or allows deprecated items. If so, the shim gets `#[allow(deprecated)]`.
    pub expects_deprecation: bool,
    pub parameters: Vec<Parameter>,
    pub returns: Type,
}

pub enum Parameter {
    /// A `&T` parameter. The variant holds `T`.
    State(Type),
    /// A by-value parameter. `spread` is true if it is named `input`: an object's fields then become top-level fields.
    Field { name: String, docs: Vec<Expr>, ty: Type, spread: bool },
}

impl Handler {
    /// Returns the function to emit, and its parsed signature.
    pub fn parse(item: TokenStream, owner: Option<&Owner>, mistakes: &mut Mistakes) -> (TokenStream, Option<Self>) {
        let parts = |input: ParseStream| {
            let attributes = Attribute::parse_outer(input)?;
            Ok((attributes, input.parse::<syn::Visibility>()?, input.parse()?, input.parse::<TokenStream>()?))
        };
        let Ok((mut attributes, visibility, mut signature, body)) = parts.parse2(item.clone()) else {
            return (unreadable(item, mistakes), None);
        };
        for second in attributes.extract_if(.., |attribute| is_capability(attribute)) {
            mistakes.add(second, "a function is one capability; put all its options in the first `#[capability(..)]`");
        }
        let handler = Self::read(&attributes, &signature, owner, mistakes);
        for input in &mut signature.inputs {
            if let FnArg::Typed(parameter) = input {
                parameter.attrs.retain(|attribute| !is_any_of(attribute, &["doc", "serde", "schemars"]));
            }
        }
        (quote!(#(#attributes)* #visibility #signature #body), Some(handler))
    }

    fn read(attributes: &[Attribute], signature: &Signature, owner: Option<&Owner>, mistakes: &mut Mistakes) -> Self {
        if let Safety::Unsafe(keyword) = &signature.safety {
            mistakes.add(keyword, "a capability cannot be `unsafe`: its callers can uphold nothing");
        }
        if let Some(generic) = signature.generics.params.iter().find(|p| !matches!(p, GenericParam::Lifetime(_))) {
            mistakes.add(generic, NOT_GENERIC);
        }
        if let Some(word) =
            Inside::of_signature(signature).self_type.filter(|_| owner.is_none() && signature.receiver().is_none())
        {
            mistakes.add(word, UNMARKED_BLOCK);
        }
        let spelt_out = |ty: &Type| owner.map_or_else(|| ty.clone(), |owner| owner.in_type(ty));
        let returns = match &signature.output {
            ReturnType::Default => syn::parse_quote_spanned!(signature.ident.span()=> ()),
            ReturnType::Type(_, ty) => spelt_out(ty),
        };
        if let Some(hidden) = Inside::of(&returns).impl_trait {
            mistakes.add(hidden, instead_of(hidden));
        }
        let mut parameters = Vec::new();
        for input in &signature.inputs {
            match (input, owner) {
                (FnArg::Receiver(receiver), None) => mistakes.add(receiver, UNMARKED_BLOCK),
                (FnArg::Receiver(receiver), Some(owner)) => {
                    check_receiver(receiver, mistakes);
                    parameters.push(Parameter::State(owner.ty.clone()));
                }
                (FnArg::Typed(typed), _) => {
                    let typed = PatType { ty: spelt_out(&typed.ty).into(), ..typed.clone() };
                    parameters.extend(parameter(&typed, &parameters, mistakes));
                }
            }
        }

        let (name, is_async) = (signature.ident.clone(), signature.asyncness.is_some());
        let qualifier = owner.map(Owner::qualified).into_iter();
        let path = quote!(#(#qualifier::)* #name);
        let names_it = |attribute: &Attribute| attribute.to_token_stream().to_string().contains("deprecated");
        let expects_deprecation =
            attributes.iter().any(|a| is_any_of(a, &["deprecated", "allow", "expect"]) && names_it(a));
        Self { name, path, docs: docs(attributes), is_async, expects_deprecation, parameters, returns }
    }
}

/// What to return instead of an `impl Trait`.
fn instead_of(hidden: &syn::TypeImplTrait) -> &'static str {
    let mut names = hidden.bounds.iter().filter_map(|bound| match bound {
        syn::TypeParamBound::Trait(bound) => Some(bound.path.segments.last()?.ident.to_string()),
        _ => None,
    });
    let advice = names.find_map(|name| match name.as_str() {
        "Stream" | "TryStream" => Some("return `onefold::Items<'_, T>`, and make it with `Items::stream(..)`"),
        "Iterator" | "IntoIterator" => Some("return `onefold::Items<'_, T>`, and make it with `Items::iter(..)`"),
        "Read" | "BufRead" => Some("return `onefold::Download`, and make it with `Download::reader(..)`"),
        _ => None,
    });
    advice.unwrap_or("name the return type, since its schema is published; for a future, write `async fn`")
}

pub fn is_capability(attribute: &Attribute) -> bool {
    attribute.path().segments.last().is_some_and(|last| last.ident == "capability")
}

fn check_receiver(receiver: &Receiver, mistakes: &mut Mistakes) {
    let is_mutable = match &receiver.kind {
        ReceiverKind::Reference(.., mutability) => Some(mutability.is_some()),
        ReceiverKind::Typed(_, ty) => match unwrapped(ty) {
            Type::Reference(it) if it.elem.to_token_stream().to_string() == "Self" => Some(it.mutability.is_some()),
            _ => None,
        },
        _ => None,
    };
    match is_mutable {
        Some(false) => {}
        Some(true) => {
            mistakes.add(receiver, format!("{SHARED_STATE}; take `&self`, and put what changes in a `Mutex`"))
        }
        None => mistakes.add(receiver, "the app keeps its state, and lends it to each call; take `&self`"),
    }
}

/// Handles an item that is not a function, or whose signature does not parse.
fn unreadable(item: TokenStream, mistakes: &mut Mistakes) -> TokenStream {
    let tokens: Vec<_> = item.clone().into_iter().collect();
    if !tokens.windows(2).any(|pair| matches!(pair, [TokenTree::Ident(word), TokenTree::Ident(_)] if word == "fn")) {
        mistakes.add(TokenStream::new(), "`#[capability]` goes on a function, or on an `impl` block and its methods");
        return item;
    }
    // rustc reports the syntax error itself, with a better message. This error appears only if rustc finds none.
    quote! {
        #item
        const _: () = {
            fn fail<T>() { const { ::core::panic!("`#[capability]` cannot read this signature") } }
            #[used]
            static UNREAD: fn() = fail::<()>;
        };
    }
}

fn parameter(typed: &PatType, earlier: &[Parameter], mistakes: &mut Mistakes) -> Option<Parameter> {
    for attribute in typed.attrs.iter().filter(|attribute| is_any_of(attribute, &["serde", "schemars", "cfg"])) {
        mistakes.add(attribute, "a parameter takes only a doc comment; make this a field of an `input` struct");
    }
    let ty = unwrapped(&typed.ty);
    let inside = Inside::of(ty);
    if let Some(hidden) = inside.impl_trait {
        mistakes.add(hidden, NOT_GENERIC);
        return None;
    }
    if let Type::Reference(reference) = ty {
        let state = unwrapped(&reference.elem);
        if let Some(owned) = owned_form(state) {
            mistakes.add(ty, format!("a reference is state that the app provides; for an input, take `{owned}`"));
        } else if matches!(&*typed.pat, Pat::Ident(pattern) if pattern.ident == "input") {
            mistakes.add(ty, "a reference is state that the app provides; take `input` by value, without the `&`");
        } else if reference.mutability.is_some() {
            mistakes.add(ty, format!("{SHARED_STATE}; take `&T`, with a `Mutex` inside"));
        }
        return Some(Parameter::State(state.clone()));
    }
    if let Some(borrow) = inside.reference {
        mistakes.add(borrow, "an input owns its data: take `String` or `Vec<T>` here; state is a plain `&T`");
    }
    let name = match &*typed.pat {
        Pat::Ident(pattern) => pattern.ident.unraw().to_string(),
        Pat::Wild(pattern) => {
            mistakes.add(pattern, "a parameter's name is its field's name; write `_name` if it is unused");
            return None;
        }
        _ => "input".into(),
    };
    let name = name.strip_prefix('_').unwrap_or(&name).to_owned();
    let spread = name == "input";
    if earlier.iter().any(|other| matches!(other, Parameter::Field { name: other, .. } if *other == name)) {
        let message = match spread {
            true => "only one parameter can be the `input`, named so or destructured; give this one a name".into(),
            false => format!("two parameters give the field `{name}`; rename one"),
        };
        mistakes.add(&typed.pat, message);
    }
    Some(Parameter::Field { name, docs: docs(&typed.attrs), ty: ty.clone(), spread })
}

/// The owned type to suggest instead of `&str` or `&[T]`.
fn owned_form(ty: &Type) -> Option<String> {
    match ty {
        Type::Slice(slice) => {
            Some(format!("Vec<{}>", slice.elem.to_token_stream()).replace(' ', "").replace(',', ", "))
        }
        Type::Path(path) if path.path.is_ident("str") => Some("String".into()),
        _ => None,
    }
}

/// Removes parentheses, and the invisible group that `macro_rules!` puts around a `$ty`.
fn unwrapped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => unwrapped(&group.elem),
        Type::Paren(paren) => unwrapped(&paren.elem),
        other => other,
    }
}

/// The values of `#[doc = ..]`, left as expressions so that `include_str!` works.
pub fn docs(attributes: &[Attribute]) -> Vec<Expr> {
    let value = |attribute: &Attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => Some(pair.value.clone()),
        _ => None,
    };
    attributes.iter().filter_map(value).collect()
}

fn is_any_of(attribute: &Attribute, names: &[&str]) -> bool {
    names.iter().any(|name| attribute.path().is_ident(name))
}

/// The first `impl Trait`, the first reference and the first `Self` in a type or a signature.
#[derive(Default)]
struct Inside<'a> {
    impl_trait: Option<&'a syn::TypeImplTrait>,
    reference: Option<&'a syn::TypeReference>,
    self_type: Option<&'a Ident>,
}

impl<'a> Inside<'a> {
    fn of(ty: &'a Type) -> Self {
        let mut inside = Self::default();
        inside.visit_type(ty);
        inside
    }

    fn of_signature(signature: &'a Signature) -> Self {
        let mut inside = Self::default();
        inside.visit_signature(signature);
        inside
    }
}

impl<'a> Visit<'a> for Inside<'a> {
    fn visit_type_impl_trait(&mut self, found: &'a syn::TypeImplTrait) {
        self.impl_trait.get_or_insert(found);
    }

    fn visit_ident(&mut self, found: &'a Ident) {
        self.self_type = self.self_type.or((found == "Self").then_some(found));
    }

    fn visit_type_reference(&mut self, found: &'a syn::TypeReference) {
        self.reference.get_or_insert(found);
        self.visit_type(&found.elem);
    }
}
