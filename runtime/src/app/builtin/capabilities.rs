//! `capabilities`: lists the capabilities, and the surfaces that expose them.

use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches, Command};
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::app::resolved::ResolvedApp;
use crate::cli;
use crate::model::{Case, Code, Error, Expected, Kind, Stability};
use crate::registry::Entry;
use crate::schema::Json;
use crate::text::{Screen, Table, readable, safe_json};

const ID: &str = "self.id";

pub fn command(_: &ResolvedApp) -> Command {
    Command::new("capabilities")
        .about("List the capabilities, and where each is reachable")
        .arg(Arg::new(ID).value_name("ID").help("Show the details of this capability"))
        .arg(
            Arg::new("json").long("json").action(ArgAction::SetTrue).help("Print JSON, with the schemas and the cases"),
        )
}

pub fn run(app: &ResolvedApp, matches: &ArgMatches) -> Result<ExitCode, Error> {
    let (registry, screen) = (app.registry(), Screen::stdout());
    let one = matches.get_one::<String>(ID).map(|id| registry.get(id)).transpose()?;
    let json = match one {
        Some(entry) if matches.get_flag("json") => serde_json::to_string_pretty(&Listing::of(entry)?)?,
        None if matches.get_flag("json") => {
            let listings: Result<Vec<_>, _> = registry.entries().iter().map(|entry| Listing::of(entry)).collect();
            serde_json::to_string_pretty(&listings?)?
        }
        Some(entry) => return cli::print(details(entry, screen)?).map(|()| ExitCode::SUCCESS),
        None => return cli::print(overview(app, screen)).map(|()| ExitCode::SUCCESS),
    };
    cli::print(format!("{}\n", safe_json(&json))).map(|()| ExitCode::SUCCESS)
}

#[derive(Serialize)]
struct Listing<'a> {
    id: &'a str,
    summary: &'a str,
    description: &'a str,
    kind: Kind,
    stability: Stability,
    module: &'a str,
    tags: &'a [&'a str],
    scopes: &'a [String],
    public: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    job: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    streams: bool,
    surfaces: Surfaces,
    input_schema: Value,
    output_schema: Value,
    cases: Vec<CaseListing>,
}

/// A capability's name on each surface, in the attribute's syntax.
#[derive(Serialize)]
struct Surfaces {
    mcp: Option<String>,
    http: Option<String>,
    cli: Option<String>,
    resource: Option<String>,
    prompt: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ui: Option<String>,
}

#[derive(Serialize)]
struct CaseListing {
    name: String,
    input: Box<RawValue>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    answers: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    take: Option<usize>,
    expected: ExpectedOutcome,
}

#[derive(Serialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
enum ExpectedOutcome {
    Success {
        #[serde(skip_serializing_if = "Option::is_none")]
        returns: Option<Value>,
    },
    Failure {
        code: Code,
    },
}

impl<'a> Listing<'a> {
    fn of(entry: &'a Entry) -> Result<Self, Error> {
        Ok(Self {
            id: entry.id(),
            summary: entry.summary(),
            description: entry.description(),
            kind: entry.kind,
            stability: entry.stability,
            module: entry.module,
            tags: entry.tags,
            scopes: &entry.scopes,
            public: entry.public,
            job: entry.job.is_some(),
            streams: entry.streams(),
            surfaces: Surfaces::of(entry),
            input_schema: entry.shape().input().standalone(),
            output_schema: entry.shape().output.standalone(),
            cases: entry.cases().into_iter().map(CaseListing::of).collect::<Result<_, _>>()?,
        })
    }
}

impl Surfaces {
    fn of(entry: &Entry) -> Self {
        Self {
            mcp: entry.tool.clone(),
            http: entry.route.map(|route| route.to_string()),
            cli: entry.command.as_ref().map(ToString::to_string),
            resource: entry.resource.map(|template| template.0.into()),
            prompt: entry.prompt.clone(),
            ui: entry.ui.as_ref().map(|ui| ui.uri.clone()),
        }
    }
}

impl CaseListing {
    fn of(case: Case) -> Result<Self, Error> {
        let answers = serde_json::from_value(case.answers_up_front().unwrap_or_else(|| Map::new().into()))?;
        let expected = match case.expected {
            Expected::Success => ExpectedOutcome::Success { returns: None },
            Expected::Returns(part) => ExpectedOutcome::Success { returns: Some(part) },
            Expected::Fails(code) => ExpectedOutcome::Failure { code },
        };

        Ok(Self { name: case.name, input: RawValue::from_string(case.input)?, answers, take: case.take, expected })
    }
}

/// The table of all capabilities. A terminal shows only which surfaces each has. Piped output has no width limit, so it
/// shows the name on each surface.
fn overview(app: &ResolvedApp, screen: Screen) -> String {
    let names: &[_] = if screen.is_terminal() { &["on"] } else { &["mcp", "http", "cli"] };
    let mut table = Table::new([&["id", "kind"], names, &["summary"]].concat());
    for entry in app.registry().entries() {
        let Surfaces { mcp, http, cli, resource, prompt, .. } = Surfaces::of(entry);
        let named = [("mcp", mcp.or(resource).or(prompt)), ("http", http), ("cli", cli)];
        let on: Vec<_> = named.iter().filter(|(_, name)| name.is_some()).map(|(surface, _)| *surface).collect();
        let cells = match screen.is_terminal() {
            true => vec![on.join(" ")],
            false => named.map(|(_, name)| name.unwrap_or_else(|| "-".into())).into(),
        };
        let kind = format!("{}{}", entry.kind, if entry.job.is_some() { ", job" } else { "" });
        table.push([vec![entry.id.clone(), kind], cells, vec![entry.summary().into()]].concat());
    }
    table.lines(screen).map(|line| line + "\n").collect()
}

fn details(entry: &Entry, screen: Screen) -> Result<String, Error> {
    let shape = entry.shape();
    let field = |field: &crate::binding::Field| {
        let types: Vec<_> = shape.input().types(&field.schema).names().filter(|name| *name != "null").collect();
        serde_json::json!({ "field": field.name, "type": types.join(" or "), "required": field.required, "description": field.description })
    };
    let case = |case: Case| {
        let expects = if let Expected::Fails(code) = case.expected { code.as_str() } else { "success" };
        serde_json::json!({ "name": case.name, "expects": expects, "input": case.input })
    };
    let mut shown = serde_json::to_value(Listing { cases: Vec::new(), ..Listing::of(entry)? })?;
    if let Value::Object(members) = &mut shown {
        members.retain(|key, _| !["summary", "input_schema", "output_schema", "cases"].contains(&key.as_str()));
    }
    shown["input"] = shape.fields.iter().map(field).collect();
    shown["output"] = shape.output.name().unwrap_or_else(|| shape.output.types(&shape.output.root).to_string()).into();
    shown["cases"] = entry.cases().into_iter().map(case).collect();
    Ok(readable(&Json::parse(shown.to_string().as_bytes(), 8)?, screen))
}
