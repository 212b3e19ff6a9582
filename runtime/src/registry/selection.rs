//! Selects the capabilities of one package or module from all that were linked.

use crate::handler::{CAPABILITIES, Declaration, Descriptor, MODULES};

/// A set of capabilities to pass to [`App::include`](crate::App::include). Create one with
/// [`capabilities!`](crate::capabilities).
#[derive(Clone, Copy, Debug)]
pub struct Capabilities {
    package: &'static str,
    /// The module in which the macro was called, and the path that was passed to it.
    module: Option<(&'static str, &'static str)>,
    /// False for the package that `app!()` includes by default.
    named: bool,
}

impl Capabilities {
    #[doc(hidden)]
    pub const fn __select(package: &'static str, module: Option<(&'static str, &'static str)>) -> Self {
        Self { package, module, named: true }
    }

    /// Allows a package to have no capabilities, because a binary may take all of them from its libraries.
    pub(crate) fn if_any(self) -> Self {
        Self { named: self.module.is_some(), ..self }
    }

    pub(super) fn is_named(&self) -> bool {
        self.named
    }

    pub(super) fn descriptors(&self) -> Vec<&'static Descriptor> {
        let own = || CAPABILITIES.iter().filter(|it| it.declaration.package == self.package && !is_built_in(it));
        let Some((here, written)) = self.module else { return own().collect() };
        let written = written.replace(' ', "");
        let under =
            |root: &str| own().filter(|found| is_within(found.declaration.module_path, root)).collect::<Vec<_>>();
        // A macro cannot follow a `use`. So a name that is not a child of this module is looked up in the module's
        // ancestors, and then in the `module!` declarations.
        let ancestors = std::iter::successors(Some(here), |path| Some(path.rsplit_once("::")?.0));
        let declared = MODULES.iter().filter(|module| module.package == self.package && module.name == written);
        let roots =
            ancestors.map(|base| resolve(base, &written)).chain(declared.map(|module| module.module_path.into()));
        let is_relative = !matches!(written.split("::").next(), Some("self" | "super" | "crate"));
        let mut found = roots.take(if is_relative { usize::MAX } else { 1 }).map(|root| under(&root));
        found.find(|found| !found.is_empty()).unwrap_or_default()
    }

    pub(super) fn described(&self) -> String {
        match self.module {
            Some((here, written)) => format!("the module `{written}`, named in `{here}`,"),
            None => format!("the package `{}`", self.package),
        }
    }
}

/// Whether it is one of Onefold's own, which `app!()` must not take even in this package's examples.
pub(super) fn is_built_in(descriptor: &Descriptor) -> bool {
    descriptor.declaration.module_path == "onefold::jobs::capabilities"
}

fn resolve(here: &str, written: &str) -> String {
    let mut path: Vec<_> = here.split("::").collect();
    for segment in written.split("::") {
        match segment {
            "crate" => path.truncate(1),
            "super" => drop(path.pop()),
            "self" => {}
            name => path.push(name),
        }
    }
    path.join("::")
}

fn is_within(path: &str, root: &str) -> bool {
    path.strip_prefix(root).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

/// The nearest `module!` that encloses a function.
pub(super) fn enclosing_module(function: &Declaration) -> Option<&'static Declaration> {
    let encloses = |module: &&Declaration| {
        module.package == function.package && is_within(function.module_path, module.module_path)
    };
    MODULES.iter().filter(encloses).max_by_key(|module| module.module_path.len())
}
