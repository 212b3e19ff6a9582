//! Builds the tree of subcommands, and adds the app's own arguments to it.

use clap::{Arg, ArgAction, ArgGroup, ArgMatches, Command};

use crate::binding::flag_name;

/// Adds `leaf` below `words`. Each missing group is created with `describe`.
pub fn graft(parent: &mut Command, words: &[String], leaf: Command, describe: &dyn Fn(&str) -> Command) {
    let mut add = |child: Command| {
        let is_help = child.get_name() == "help";
        let grown = std::mem::take(parent).subcommand(child);
        *parent = if is_help { grown.disable_help_subcommand(true) } else { grown };
    };
    let Some((first, rest)) = words.split_first() else { return add(leaf) };
    match parent.find_subcommand_mut(first) {
        Some(known) => graft(known, rest, leaf, describe),
        None => {
            let mut new = group(describe(first));
            graft(&mut new, rest, leaf, describe);
            graft(parent, &[], new, describe);
        }
    }
}

/// Makes a subcommand that only contains other subcommands.
pub fn group(command: Command) -> Command {
    command.subcommand_required(true).arg_required_else_help(true)
}

/// Returns the names of the subcommands that were typed, and the matches of the last one.
pub fn descend(matches: &ArgMatches) -> (Vec<&str>, &ArgMatches) {
    let steps: Vec<_> = std::iter::successors(matches.subcommand(), |(_, inner)| inner.subcommand()).collect();
    (steps.iter().map(|(word, _)| *word).collect(), steps.last().map_or(matches, |(_, inner)| inner))
}

/// Allows the app's arguments anywhere on a command line. Their values end up in the last subcommand's matches.
///
/// Clap's global arguments do not allow name clashes. So each subcommand gets a copy, and only a leaf's copy is global.
/// If two flags have one name, the capability's field wins, then the app's argument, then the built-in flag. The
/// exceptions are subcommands such as `docs` and `bench`. They build no state and do not need the app's arguments, so
/// their own flags win.
///
/// `owner` is the prefix that one of these arguments gets if a field has its name.
pub fn share(command: Command, app: &[Arg], groups: &[ArgGroup], owner: &str) -> Command {
    let is_leaf = !command.has_subcommands();
    let mut command = command.mut_subcommands(|inner| share(inner, app, groups, owner));
    for argument in app {
        if command.get_arguments().any(|own| own.get_id() == argument.get_id()) {
            continue;
        }
        let mut argument = argument.clone().required(false).global(is_leaf);
        if argument.is_positional() {
            let long = flag_name(argument.get_id().as_str());
            argument = argument.index(None).long(long);
        }
        if argument.get_help_heading().is_none() {
            argument = argument.help_heading("Global options");
        }
        command = yield_aliases(command, &argument);
        if command.get_arguments().any(|own| is_field(own) && clash(own, &argument)) {
            argument = add_prefix(argument, owner);
        }
        command = command.mut_args(|own| resolve_clash(own, &argument)).arg(argument);
    }
    // Clap adds `-h` and `-V` (`--version`) itself, and they would clash with the app's flags.
    if app.iter().any(|argument| argument.get_short() == Some('h')) {
        let help = Arg::new("help").long("help").action(ArgAction::Help).help("Print help");
        command = command.disable_help_flag(true).arg(help);
    }
    if app.iter().any(|argument| {
        argument.get_short() == Some('V') || argument.get_id() == "version" || argument.get_long() == Some("version")
    }) {
        command = command.disable_version_flag(true);
    }
    for group in groups {
        let has = |id| command.get_arguments().any(|own| own.get_id() == id);
        if group.get_args().all(has) && command.get_groups().all(|own| own.get_id() != group.get_id()) {
            command = command.group(group.clone().required(false));
        }
    }
    command
}

/// The clap id of a field's argument. Its prefix prevents an accidental clash with one of the app's arguments.
pub fn field_id(name: &str) -> String {
    format!("{FIELD}{name}")
}

const FIELD: &str = "input.";

pub fn is_field(argument: &Arg) -> bool {
    argument.get_id().as_str().starts_with(FIELD)
}

fn resolve_clash(own: Arg, to: &Arg) -> Arg {
    let own = if own.get_short().is_some() && own.get_short() == to.get_short() { own.short(None) } else { own };
    if clash(&own, to) { add_prefix(own, "self") } else { own }
}

/// Removes the aliases of fields that have the name of another flag.
pub fn yield_aliases(command: Command, to: &Arg) -> Command {
    command.mut_args(|own| {
        let Some(aliases) = own.get_all_aliases().filter(|_| is_field(&own)) else { return own };
        let free: Vec<_> =
            aliases.into_iter().map(String::from).filter(|it| !clash(&Arg::new("").long(it), to)).collect();
        own.alias(None).aliases(free)
    })
}

fn clash(a: &Arg, b: &Arg) -> bool {
    fn names(argument: &Arg) -> impl Iterator<Item = &str> {
        argument.get_long().into_iter().chain(argument.get_all_aliases().into_iter().flatten())
    }
    names(a).any(|name| names(b).any(|other| other == name))
}

/// Renames a shadowed flag to `--<owner>.<name>`, which cannot be a field's flag.
fn add_prefix(argument: Arg, owner: &str) -> Arg {
    let long = format!("{owner}.{}", argument.get_long().unwrap_or(argument.get_id().as_str()));
    argument.alias(None).long(long)
}
