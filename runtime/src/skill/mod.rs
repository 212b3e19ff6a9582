//! An Agent Skill that teaches an app's command line.
//!
//! An agent reads all of `SKILL.md` whenever it uses the skill, so that file is short. It leads to one reference for
//! each group of subcommands, which the agent reads only if it needs that group.

mod command;

use std::collections::BTreeMap;

use clap::Arg;
use serde_json::json;

use self::command::Subcommand;
use crate::generated::{Files, Generator};
use crate::model::skill::MAX_SKILL_DESCRIPTION_CHARS;
use crate::model::{Code, Error, Kind, prose};
use crate::registry::Registry;
use crate::text::safe_line;

/// With more subcommands, `SKILL.md` lists only their groups.
const MAX_LISTED: usize = 40;
const MAX_EXAMPLES: usize = 4;

/// By the name of their reference.
type Groups<'a> = BTreeMap<String, Vec<Subcommand<'a>>>;

/// `options` are the app's own arguments.
pub fn files(registry: &Registry, name: &str, options: &[Arg]) -> Result<Files, Error> {
    let (program, mut groups) = (&registry.info.name, Groups::new());
    for entry in registry.entries() {
        let Some(line) = &entry.command else { continue };
        let group = if line.words.len() > 1 { line.words[0].to_lowercase() } else { "commands".into() };
        groups.entry(group).or_default().push(Subcommand { program, entry, line });
    }
    if groups.is_empty() {
        return Err(Error::invalid_input("no capability has a subcommand to teach; add `cli` to some"));
    }
    let reference = |(group, commands): (&String, &Vec<Subcommand>)| {
        let sections: Vec<_> = commands.iter().map(Subcommand::section).collect();
        (format!("references/{group}.md"), format!("# {program} {group}\n\n{}", sections.join("\n\n")))
    };
    let pages = groups.iter().map(reference).chain([("SKILL.md".into(), overview(registry, name, options, &groups))]);
    Ok(pages.map(|(path, text)| Generator::Skill.marked(path, &text)).collect())
}

fn overview(registry: &Registry, name: &str, options: &[Arg], groups: &Groups) -> String {
    let (info, all) = (&registry.info, groups.values().flatten().collect::<Vec<_>>());
    let mut examples: Vec<_> = all.iter().filter_map(|it| Some((it.entry.kind, it.examples().next()?))).collect();
    // An agent may try an example to see what happens, so the queries come first.
    examples.sort_by_key(|(kind, _)| *kind != Kind::Query);
    let examples: Vec<_> = examples.into_iter().map(|(_, example)| example).take(MAX_EXAMPLES).collect();
    let parts = [
        format!("---\nname: {}\ndescription: {}\n---", json!(name), json!(description(registry, &all))),
        format!("# {}", info.name),
        info.description.clone(),
        format!("## How to call it\n\n{}", rules(&info.name, options, &all).join("\n")),
        format!("## Commands\n\n{}", index(registry, groups, all.len() <= MAX_LISTED)),
        if examples.is_empty() { String::new() } else { format!("## Examples\n\n{}", command::fenced(&examples)) },
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// An agent chooses a skill by this text alone.
fn description(registry: &Registry, all: &[&Subcommand]) -> String {
    let (info, words) = (&registry.info, all.iter().map(|it| it.line.words.join(" ")).collect::<Vec<_>>());
    let text = format!(
        "{} Use it for any task that the `{}` command line can do: {}.",
        prose::summary(&info.description),
        info.name,
        words.join(", ")
    );
    // Some hosts refuse markup here, and some end the front matter at any three hyphens.
    let plain = safe_line(text.trim()).replace(['<', '>'], "").replace("---", "—");
    prose::cut(&plain, MAX_SKILL_DESCRIPTION_CHARS - 1).into()
}

fn rules(program: &str, options: &[Arg], all: &[&Subcommand]) -> Vec<String> {
    let any = |has: fn(&Subcommand) -> bool| all.iter().any(|command| has(command));
    let mut codes = BTreeMap::<_, Vec<_>>::new();
    Code::ALL.iter().for_each(|code| codes.entry(code.exit_code()).or_default().push(code.as_str()));
    let codes: Vec<_> = codes.iter().map(|(exit, names)| format!("{exit} for {}", names.join(" or "))).collect();
    let general = [
        (
            true,
            "Add `--json` to get the result as JSON on stdout. An error is then JSON on stderr, with a `code`.".into(),
        ),
        (true, format!("The exit code is 0 for success, {}.", codes.join(", "))),
        (true, "`--input '{..}'` takes the whole input as JSON, and `--input @FILE` reads it from a file.".into()),
        (
            any(|it| it.entry.streams()),
            "A stream prints one item on each line, and may not end. Pipe it to `head`.".into(),
        ),
        (
            any(|it| it.entry.job.is_some()),
            "A job waits until it is done. With `--detach`, it prints its id instead.".into(),
        ),
        (
            any(|it| it.entry.takes_call()),
            "The error `input_required` holds questions. Ask the user, then run it again with `--answer KEY=JSON`."
                .into(),
        ),
    ];
    let own = options.iter().filter(|option| !option.is_hide_set()).filter_map(|option| {
        let help = option.get_help().map(|help| format!(": {}", help.to_string().trim_end_matches('.')));
        Some(format!("Every command takes `--{}`{}.", option.get_long()?, help.unwrap_or_default()))
    });
    let general = general.into_iter().filter(|(applies, _)| *applies).map(|(_, rule)| rule);
    let help = format!("`{program} COMMAND --help` describes one command.");
    general.chain(own).chain([help]).map(|rule| format!("- {rule}")).collect()
}

fn index(registry: &Registry, groups: &Groups, lists_commands: bool) -> String {
    let group = |(name, commands): (&String, &Vec<Subcommand>)| {
        let link = format!("[references/{name}.md](references/{name}.md)");
        if lists_commands {
            let lines: Vec<_> = commands.iter().map(Subcommand::summary).collect();
            return format!("{}\n\nTheir arguments and more examples are in {link}.\n", lines.join("\n"));
        }
        let about = prose::for_wire(&registry.module_docs(&name.replace('-', "_")));
        format!("- {link} has {} commands. {}", commands.len(), prose::summary(&about).replace('\n', " "))
            .trim_end()
            .into()
    };
    groups.iter().map(group).collect::<Vec<_>>().join("\n").trim_end().into()
}
