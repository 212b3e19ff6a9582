//! An app's subcommands: its capabilities, the built-in subcommands whose names are still free, and `self`.

use std::ffi::OsString;
use std::sync::Arc;

use clap::Command;

use super::builtin::{self, Builtin};
use super::resolved::ResolvedApp;
use crate::binding::CommandLine;
use crate::cli::tree;
use crate::model::prose;
use crate::registry::Entry;

/// Builds every subcommand, with its help. The app must be valid. `arguments` are those that it will parse, if known.
pub fn whole(app: &ResolvedApp, arguments: &[OsString]) -> Command {
    described(app, true, arguments)
}

/// Like [`whole`], but without the aliases. Shell completions would offer them, although they are hidden.
pub fn listed(app: &ResolvedApp) -> Command {
    described(app, false, &[])
}

#[cfg_attr(not(feature = "cli"), expect(unused_variables))]
fn described(app: &ResolvedApp, has_aliases: bool, arguments: &[OsString]) -> Command {
    let info = &app.registry().info;
    let root = Command::new(&info.name).bin_name(&info.name).version(&info.version);
    let root = if info.description.is_empty() { root } else { root.about(&info.description) };
    #[cfg(feature = "cli")]
    let root = with_capabilities(root, app, |entry, line| {
        let is_alias = entry.command.as_ref().is_some_and(|own| own.words != line.words);
        let command = || crate::cli::describe(subcommand(app, entry, line), entry, line, &info.name);
        let typed =
            if line.words.iter().all(|word| arguments.iter().any(|it| it == &**word)) { arguments } else { &[] };
        (has_aliases || !is_alias).then(|| crate::cli::with_typed_aliases(command(), entry, typed).hide(is_alias))
    });
    finished(root, app, |_| true)
}

/// Builds only the valid subcommands that the arguments name, without help. This avoids building the other schemas.
pub fn named_in(app: &ResolvedApp, arguments: &[OsString]) -> Command {
    let is_named = |word: &str| arguments.iter().skip(1).any(|argument| argument == word);
    let root = Command::new("");
    #[cfg(feature = "cli")]
    let root = with_capabilities(root, app, |entry, line| {
        let is_selected = line.words.iter().all(|word| is_named(word)) && app.validate_only(entry).is_ok();
        is_selected.then(|| subcommand(app, entry, line))
    });
    finished(root, app, |builtin| is_named(builtin.name))
}

pub fn capabilities(app: &ResolvedApp) -> impl Iterator<Item = (&Arc<Entry>, &CommandLine)> {
    let entries = app.registry().entries().iter().filter(|_| cfg!(feature = "cli"));
    entries.flat_map(|entry| entry.commands().map(move |line| (entry, line)))
}

/// In an app with a jobs store, any handler may start a job. So each subcommand takes the store's settings.
#[cfg(feature = "cli")]
fn subcommand(app: &ResolvedApp, entry: &Entry, line: &CommandLine) -> Command {
    let settings = app.registry().uses_store().then(|| app.definition.settings.flags(crate::model::Serving::Jobs));
    let fitted = settings.into_iter().flatten().map(|flag| {
        let long = line.own_flag(flag.get_long().unwrap_or_default(), &entry.shape().fields);
        let is_shown = entry.job.is_some() || (entry.uses_store() && long.ends_with("jobs-url"));
        flag.long(long).hide(!is_shown)
    });
    fitted.fold(crate::cli::command(entry, line), |command, flag| tree::yield_aliases(command, &flag).arg(flag))
}

#[cfg(feature = "cli")]
fn with_capabilities(
    mut root: Command,
    app: &ResolvedApp,
    make: impl Fn(&Entry, &CommandLine) -> Option<Command>,
) -> Command {
    let mut leaves: Vec<_> =
        capabilities(app).filter_map(|(entry, line)| Some((&line.words, make(entry, line)?))).collect();
    leaves.sort_by_key(|(words, _)| *words);
    for (words, leaf) in leaves {
        tree::graft(&mut root, &words[..words.len() - 1], leaf, &|word| group(app, word));
    }
    root.mut_subcommands(hide_if_all_hidden)
}

/// Hides a group that holds only aliases.
#[cfg(feature = "cli")]
fn hide_if_all_hidden(command: Command) -> Command {
    if !command.has_subcommands() {
        return command;
    }
    let group = command.mut_subcommands(hide_if_all_hidden);
    let is_hidden = group.get_subcommands().all(Command::is_hide_set);
    group.hide(is_hidden)
}

/// Builds a group of subcommands. If it has the name of a `module!`, it uses that module's summary.
fn group(app: &ResolvedApp, word: &str) -> Command {
    let docs = prose::for_wire(&app.registry().module_docs(&word.replace('-', "_")));
    let group = Command::new(word.to_owned());
    if docs.is_empty() { group } else { group.about(prose::label(&docs).to_owned()) }
}

fn finished(root: Command, app: &ResolvedApp, wanted: impl Fn(&Builtin) -> bool) -> Command {
    let builtins: Vec<_> =
        builtin::ALL.iter().filter(|builtin| wanted(builtin)).map(|builtin| builtin_command(builtin, app)).collect();
    let is_free = |builtin: &&Command| capabilities(app).all(|(_, line)| line.words[0] != builtin.get_name());
    let own = Command::new("self").about("The built-in commands, including those whose names the app uses itself");
    let root =
        root.subcommands(builtins.iter().filter(is_free).cloned()).subcommand(tree::group(own).subcommands(builtins));
    #[cfg(feature = "remote")]
    let root = tree::share(root, &super::remote::arguments(app), &[], "self");
    tree::share(tree::group(root), &app.arguments(), &app.argument_groups(), "app")
}

fn builtin_command(builtin: &Builtin, app: &ResolvedApp) -> Command {
    let command = (builtin.command)(app);
    #[cfg(feature = "remote")]
    if !builtin.can_be_remote() {
        return command.args(super::remote::arguments(app).map(|argument| argument.global(true).hide(true)));
    }
    command
}
