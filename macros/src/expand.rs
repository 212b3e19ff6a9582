//! Emits a descriptor and a call shim.
//!
//! Each trait bound on a type is stated once, with the span of that type. So a type that does not meet the bound gives
//! one error, which points at the user's code.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Expr, Ident, Lifetime, Type};

use crate::grammar::{Command, Positional, Route};
use crate::handler::{Handler, Parameter};
use crate::module::Module;
use crate::options::{Alias, Benchmark, Job, Options, Ui, Written};

pub fn capability(options: &Options, handler: &Handler) -> TokenStream {
    let declaration = declaration(&handler.name, &handler.docs, options);
    let kind = if options.is_query() { quote!(Query) } else { quote!(Command) };
    let Parameters { constants, described, arguments } = Parameters::of(handler);
    let returns = with_lifetimes(&handler.returns, "'_");
    let encoder = encoder_of(&returns);
    let cases = cases(options, handler);
    let shim = shim(options, handler, &arguments, &returns);
    let allowance = handler.expects_deprecation.then(|| quote!(#[allow(deprecated)]));
    let runtime = runtime(options);
    let features = features(options);
    quote! {
        #allowance
        const _: () = {
            use #runtime::__private as __onefold;
            use __onefold::{Otherwise as _, ReplyAsJson as _};
            #features
            #constants
            __onefold::register!(CAPABILITIES, Descriptor, __onefold::Descriptor {
                declaration: #declaration,
                kind: __onefold::Kind::#kind,
                parameters: &[#(#described),*],
                output: #encoder.output,
                cases: #cases,
                shim: #shim,
            });
        };
    }
}

pub fn module(module: &Module) -> TokenStream {
    let declaration = declaration(&module.name, &module.docs, &module.options);
    let runtime = runtime(&module.options);
    // The constant has a name, so that rustc rejects a second declaration in the same module.
    quote! {
        #[allow(dead_code)]
        const __ONEFOLD_MODULE_DECLARATION: () = {
            use #runtime::__private as __onefold;
            __onefold::register!(MODULES, Declaration, #declaration);
        };
    }
}

fn runtime(options: &Options) -> TokenStream {
    options.runtime.as_ref().map_or_else(|| quote!(::onefold), ToTokens::to_token_stream)
}

/// Only the runtime knows which of its features are on, so its macro reports an option that lacks one.
fn features(options: &Options) -> TokenStream {
    let names = [options.job.as_ref().map(|it| &it.name), options.idempotency.as_ref().map(|it| &it.name)];
    names.into_iter().flatten().map(|name| quote_spanned!(own(name)=> __onefold::needs_jobs!(#name);)).collect()
}

fn declaration(name: &Ident, docs: &[Expr], options: &Options) -> TokenStream {
    let text = name.unraw().to_string();
    let line = quote_spanned!(name.span()=> ::core::line!());
    let options = variants(options);
    quote!(__onefold::Declaration {
        name: #text,
        docs: &[#(#docs),*],
        package: ::core::env!("CARGO_PKG_NAME"),
        module_path: ::core::module_path!(),
        file: ::core::file!(),
        line: #line,
        options: &[#(__onefold::Opt::#options),*],
    })
}

/// The `Opt` variants that the runtime reads. The pattern has no `..`, so a new option must be handled here.
fn variants(options: &Options) -> Vec<TokenStream> {
    #[rustfmt::skip]
    let Options {
        id, mcp, http, cli, resource, prompt, complete, cache, timeout, max_body, status, public, idempotent, destructive,
        open_world, tags, scopes, stability, benchmark, location, etag, if_match, header, alias, job,
        idempotency, ui,
        kind: _, render: _, cases: _, inline: _, runtime: _, all_parsed: _,
    } = options;
    let named = |variant: TokenStream, name: &Option<String>| match name {
        Some(name) => quote!(#variant(::core::option::Option::Some(#name))),
        None => quote!(#variant(::core::option::Option::None)),
    };
    let variants = [
        id.as_ref().map(|id| quote!(Id(#id))),
        mcp.as_ref().map(|name| named(quote!(Mcp), name)),
        http.as_ref().map(|Route { method, path }| quote!(Http(#method, #path))),
        cli.as_ref().map(|cli| command(quote!(Cli), cli)),
        resource.as_ref().map(|uri| quote!(Resource(#uri))),
        prompt.as_ref().map(|name| named(quote!(Prompt), name)),
        ui.as_ref().map(|Written { value: Ui { page, connect, resources }, .. }| {
            quote!(Ui(&__onefold::UiOptions { page: #page, connect: &[#(#connect),*], resources: &[#(#resources),*] }))
        }),
        cache.as_ref().map(|Written { value: (text, millis), .. }| quote!(Cache(#text, #millis))),
        timeout.map(|millis| quote!(Timeout(#millis))),
        max_body.map(|bytes| quote!(MaxBody(#bytes))),
        status.as_ref().map(|Written { value, .. }| quote!(Status(#value))),
        location.as_ref().map(|Written { value, .. }| quote!(Location(#value))),
        etag.as_ref().map(|Written { value, .. }| quote!(Etag(#value))),
        if_match.as_ref().map(|Written { value, .. }| quote!(IfMatch(#value))),
        header.as_ref().map(|Written { value, .. }| {
            let pairs = value.iter().map(|(field, header)| quote!((#field, #header)));
            quote!(Headers(&[#(#pairs),*]))
        }),
        job.as_ref().map(|Written { value, .. }| job_options(value)),
        idempotency.as_ref().map(|Written { value, .. }| quote!(Idempotency(#value))),
        public.as_ref().map(|_| quote!(Public)),
        idempotent.map(|on| quote!(Idempotent(#on))),
        destructive.as_ref().map(|Written { value, .. }| quote!(Destructive(#value))),
        open_world.map(|on| quote!(OpenWorld(#on))),
        tags.as_ref().map(|tags| quote!(Tags(&[#(#tags),*]))),
        scopes.as_ref().map(|scopes| quote!(Scopes(&[#(#scopes),*]))),
        stability.as_ref().map(camel).map(|variant| quote!(Stability(__onefold::Stability::#variant))),
        benchmark.as_ref().map(benchmark_policy),
    ];
    let completions = complete.iter().flat_map(|pairs| &pairs.value).map(|(field, with)| completion(field, with));
    let aliases = alias.iter().flat_map(|aliases| &aliases.value).map(|alias| match alias {
        Alias::Mcp(name) => quote!(McpAlias(#name)),
        Alias::Http(Route { method, path }) => quote!(HttpAlias(#method, #path)),
        Alias::Cli(cli) => command(quote!(CliAlias), cli),
    });

    variants.into_iter().flatten().chain(completions).chain(aliases).collect()
}

fn command(variant: TokenStream, Command { words, positionals }: &Command) -> TokenStream {
    let positionals = positionals.iter().map(|Positional { field, required, repeated, from_file }| {
        quote!(__onefold::Positional { field: #field, required: #required, repeated: #repeated, from_file: #from_file })
    });
    quote!(#variant(&[#(#words),*], &[#(#positionals),*]))
}

fn job_options(Job { retries, precheck, requires_tasks }: &Job) -> TokenStream {
    let retries = retries.unwrap_or_default();
    let precheck = match precheck {
        Some(function) => quote!(::core::option::Option::Some(#function)),
        None => quote!(::core::option::Option::None),
    };
    quote!(Job(__onefold::JobOptions { retries: #retries, precheck: #precheck, requires_tasks: #requires_tasks }))
}

fn benchmark_policy(benchmark: &Benchmark) -> TokenStream {
    match benchmark {
        Benchmark::Required => quote!(Benchmark(__onefold::Benchmark::Required)),
        Benchmark::Waived(reason) => quote!(Benchmark(__onefold::Benchmark::Waived(#reason))),
        Benchmark::RequiredWhen(function) => {
            let text = function.to_token_stream().to_string().replace(' ', "");
            let predicate = quote_spanned!(own(function)=> |__fixture| __onefold::holds(#function, __fixture));
            quote!(Benchmark(__onefold::Benchmark::RequiredWhen(#text, #predicate)))
        }
    }
}

fn completion(field: &Ident, function: &syn::Path) -> TokenStream {
    let field = field.unraw().to_string();
    let completer = quote_spanned!(own(function)=> || __onefold::completer(#function));
    quote!(Complete(#field, #completer))
}

/// What a handler's parameters expand to.
#[derive(Default)]
struct Parameters {
    /// One constant for each field. Both lists below refer to these constants.
    constants: TokenStream,
    described: Vec<TokenStream>,
    arguments: Vec<TokenStream>,
}

impl Parameters {
    fn of(handler: &Handler) -> Self {
        let (mut all, mut index, call) = (Self::default(), 0usize, call());
        for parameter in &handler.parameters {
            match parameter {
                Parameter::State(ty) => {
                    // The bound is checked in the same item as the shim, so rustc adds no second error for its future.
                    let ty = with_lifetimes(ty, "'static");
                    all.described.push(quote!(__onefold::state::<#ty>()));
                    all.arguments.push(quote!(#call.state::<#ty>()?));
                }
                Parameter::Field { name, docs, ty, spread } => {
                    let (ty, slot) = (with_lifetimes(ty, "'static"), format_ident!("__ONEFOLD_{index}"));
                    let value = quote_spanned!(own(&ty)=> __onefold::Ask::<#ty>::PARAMETER.field::<#ty>(#name, &[#(#docs),*], #spread, __onefold::Ask::<#ty>::LEFT_OUT)
                    );
                    all.constants.extend(quote!(const #slot: __onefold::FieldSlot<#ty> = #value;));
                    all.described.push(quote!(#slot.described));
                    // A `?` would instantiate a generic function for each type.
                    all.arguments.push(
                        quote_spanned!(Span::mixed_site()=> match #slot.parse(#call.arguments(), #index) {
                            ::core::result::Result::Ok(__value) => __value,
                            ::core::result::Result::Err(__error) => return ::core::result::Result::Err(__error),
                        }),
                    );
                    index += 1;
                }
            }
        }
        all
    }
}

fn cases(options: &Options, handler: &Handler) -> TokenStream {
    if let Some(function) = &options.cases {
        return quote_spanned!(own(function)=> __onefold::CaseSource::Function(|| __onefold::cases(#function)));
    }
    let input = handler.parameters.iter().find_map(|parameter| match parameter {
        Parameter::Field { ty, spread: true, .. } => Some(with_lifetimes(ty, "'static")),
        _ => None,
    });
    match input {
        Some(ty) => quote!(__onefold::CaseSource::Input(__onefold::Ask::<#ty>::CASES)),
        None => quote!(__onefold::CaseSource::None),
    }
}

fn shim(options: &Options, handler: &Handler, arguments: &[TokenStream], returns: &Type) -> TokenStream {
    let (name, path, call) = (&handler.name, &handler.path, call());
    let wait = handler.is_async.then(|| quote!(.await));
    let split = spanning(returns, quote!(__onefold::Ask::<#returns>::split), quote!(()));
    let encoder = encoder_of(returns);
    let render = match &options.render {
        // The closure lets `&String` coerce to `&str`.
        Some(function) => {
            quote_spanned!(own(function)=> ::core::option::Option::Some(|__output| __onefold::rendered(#function, __output)))
        }
        None => quote!(::core::option::Option::None),
    };
    let body = quote_spanned!(Span::mixed_site()=> {
        let __returned = #path(#(#arguments),*) #wait;
        #encoder.reply(#call, #split(__returned), #render)
    });
    match (handler.is_async, &options.inline) {
        (true, _) => {
            let future = quote_spanned!(name.span()=> __onefold::boxed(async move #body));
            quote!(__onefold::Shim::Async(|#call| #future))
        }
        (false, Some(_)) => quote!(__onefold::Shim::Inline(|#call| #body)),
        (false, None) => quote!(__onefold::Shim::Blocking(|#call| #body)),
    }
}

fn call() -> Ident {
    Ident::new("__call", Span::mixed_site())
}

/// A span with the location of the user's tokens and the macro's hygiene. Errors point at the user's code, but lints
/// and name resolution treat the tokens as generated.
fn own(at: &impl Spanned) -> Span {
    Span::mixed_site().located_at(at.span())
}

/// The encoder for a handler's success value. Its two uses have identical tokens and spans, so rustc reports a missing
/// derive only once.
fn encoder_of(returns: &Type) -> TokenStream {
    let success = spanning(returns, quote!(__onefold::Ask::<#returns>::), quote!(SUCCESS));
    spanning(returns, quote!(__onefold::encoder), quote!((#success)))
}

/// Joins `head` and `tail`, and sets their spans so that an error message underlines the whole of `ty`.
fn spanning(ty: &Type, head: TokenStream, tail: TokenStream) -> TokenStream {
    let spans: Vec<_> = ty.to_token_stream().into_iter().map(|token| token.span()).collect();
    let place = |tokens: TokenStream, span: Option<&Span>| {
        let span = span.copied().unwrap_or_else(Span::call_site);
        tokens.into_iter().map(move |mut token: TokenTree| {
            token.set_span(token.span().located_at(span));
            token
        })
    };
    place(head, spans.first()).chain(place(tail, spans.last())).collect()
}

/// Replaces every lifetime except `'static`, so that the type can be written outside its function.
fn with_lifetimes(ty: &Type, lifetime: &str) -> Type {
    struct Replace<'a>(&'a str);
    impl VisitMut for Replace<'_> {
        fn visit_lifetime_mut(&mut self, found: &mut Lifetime) {
            if found.ident != "static" {
                *found = Lifetime::new(self.0, found.span());
            }
        }
    }
    let mut ty = ty.clone();
    Replace(lifetime).visit_type_mut(&mut ty);
    ty
}

fn camel(word: &Ident) -> Ident {
    let capitalized = |part: &str| part[..1].to_uppercase() + &part[1..];
    format_ident!("{}", word.to_string().split('_').map(capitalized).collect::<String>())
}
