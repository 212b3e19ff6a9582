//! Reads a crate's source, and finds which file uses an item of which other file.
//!
//! A name is followed through re-exports to the file that defines it. So a `mod.rs` that only declares and re-exports
//! depends on nothing, and a cycle cannot hide behind one. Test code is left out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Item, UseTree, Visibility};

/// The segments of a Rust path. A module's path starts below the crate root.
type Segments = Vec<String>;

/// For each file, the files that it uses. Names are relative to the crate's `src`.
pub type Graph = BTreeMap<PathBuf, BTreeSet<PathBuf>>;

#[derive(Default)]
struct Module {
    file: PathBuf,
    /// Each name that a `use` brings in, and the path as it is written there.
    imported: BTreeMap<String, Segments>,
    /// The paths that its code names, and those of its private `use` items.
    used: Vec<Segments>,
}

#[derive(Default)]
struct Crate(BTreeMap<Segments, Module>);

pub fn of(source: &Path) -> Graph {
    let mut modules = Crate::default();
    modules.read(source, Vec::new(), "lib.rs".into());
    let files_used = |(name, module): (&Segments, &Module)| {
        let files = module.used.iter().filter_map(|path| modules.resolve(name, path));
        (module.file.clone(), files.filter(|file| **file != module.file).cloned().collect())
    };
    modules.0.iter().map(files_used).collect()
}

/// Each group of files that can all reach each other.
pub fn cycles(graph: &Graph) -> BTreeSet<BTreeSet<&PathBuf>> {
    let reachable = |start| {
        let (mut found, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(file) = pending.pop() {
            pending.extend(graph[file].iter().filter(|next| found.insert(*next)));
        }
        found
    };
    let reaches: BTreeMap<_, _> = graph.keys().map(|file| (file, reachable(file))).collect();
    let group = |file| reaches[file].iter().copied().filter(|other| reaches[other].contains(file)).collect();
    graph.keys().map(group).filter(|group: &BTreeSet<_>| !group.is_empty()).collect()
}

impl Crate {
    fn read(&mut self, source: &Path, name: Segments, file: PathBuf) {
        let items = syn::parse_file(&std::fs::read_to_string(source.join(&file)).unwrap()).unwrap().items;
        let mut module = Module { file, ..Module::default() };
        for item in items {
            match item {
                Item::Mod(child) if child.ident == "tests" => {}
                Item::Mod(child) if child.content.is_none() => {
                    let child = [&name[..], &[child.ident.to_string()]].concat();
                    let folder: PathBuf = child.iter().collect();
                    let is_folder = source.join(&folder).join("mod.rs").exists();
                    self.read(
                        source,
                        child,
                        if is_folder { folder.join("mod.rs") } else { folder.with_extension("rs") },
                    );
                }
                Item::Use(import) => {
                    let names = flattened(&import.tree, &[]);
                    if matches!(import.vis, Visibility::Inherited) {
                        module.used.extend(names.iter().map(|(_, path)| path.clone()));
                    }
                    module.imported.extend(names);
                }
                code => paths_in(code.to_token_stream(), &mut module.used),
            }
        }
        self.0.insert(name, module);
    }

    /// The file that defines what `path` names in the module `from`, if that is an item of this crate.
    fn resolve(&self, from: &[String], path: &[String]) -> Option<&PathBuf> {
        let (first, rest) = path.split_first()?;
        let (module, child) = (&self.0[from], [from, &path[..1]].concat());
        match (first.as_str(), module.imported.get(first)) {
            ("crate", _) => self.resolve(&[], rest),
            ("self", _) => self.resolve(from, rest),
            ("super", _) => self.resolve(&from[..from.len() - 1], rest),
            _ if self.0.contains_key(&child) && !rest.is_empty() => self.resolve(&child, rest),
            // `use name;` imports another crate.
            (_, Some(import)) if import[0] == *first && !self.0.contains_key(&child) => None,
            (_, Some(import)) => self.resolve(from, &[import, rest].concat()),
            _ if self.0.contains_key(&child) => None,
            _ => Some(&module.file),
        }
    }
}

fn flattened(tree: &UseTree, prefix: &[String]) -> Vec<(String, Segments)> {
    let with = |segment: &syn::Ident| [prefix, &[segment.to_string()]].concat();
    match tree {
        UseTree::Path(path) => flattened(&path.tree, &with(&path.ident)),
        UseTree::Group(group) => group.items.iter().flat_map(|tree| flattened(tree, prefix)).collect(),
        UseTree::Name(name) if name.ident == "self" => vec![(prefix[prefix.len() - 1].clone(), prefix.into())],
        UseTree::Name(name) => vec![(name.ident.to_string(), with(&name.ident))],
        UseTree::Rename(rename) => vec![(rename.rename.to_string(), with(&rename.ident))],
        UseTree::Glob(_) => vec![("*".into(), [prefix, &["*".into()]].concat())],
    }
}

/// Reads tokens and not syntax, so that it sees the arguments of macros too.
fn paths_in(tokens: TokenStream, paths: &mut Vec<Segments>) {
    let (mut punctuation, mut path) = (String::new(), Vec::new());
    for token in tokens {
        match token {
            TokenTree::Punct(mark) => {
                punctuation.push(mark.as_char());
                continue;
            }
            TokenTree::Ident(word) if punctuation == "::" => path.push(word.to_string()),
            // A field, a method, or a macro's `$variable`. What follows a `$crate` is expanded in another crate.
            TokenTree::Ident(_) if punctuation.ends_with(['.', '$']) && !punctuation.ends_with("..") => {
                paths.push(std::mem::replace(&mut path, vec![String::new()]));
            }
            TokenTree::Ident(word) => paths.push(std::mem::replace(&mut path, vec![word.to_string()])),
            TokenTree::Group(group) => paths_in(group.stream(), paths),
            TokenTree::Literal(_) => {}
        }
        punctuation.clear();
    }
    paths.push(path);
}
