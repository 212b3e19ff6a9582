//! Writes a case as a call that is ready to copy, for each surface, with the result that the case expects.
//!
//! No call is run here. `binding` formats the input, and `check` verifies that the app returns the expected result.

use std::net::{Ipv4Addr, SocketAddr};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::facts::Returned;
use super::text::pretty;
use super::{Reference, sample};
use crate::binding::{Fields, HttpCall, HttpOutput, ToolOutput, shell_word};
use crate::model::{ANSWERS_META, Case, Code, Expected, File, MAX_ITEMS_META, Settings, Surface, write_answers};
#[cfg(feature = "http")]
use crate::packages::{ExampleServer, Snippets};
use crate::registry::Entry;
use crate::schema::Json;
use crate::targets::input_of;

pub(super) struct Example {
    pub surface: Surface,
    pub label: &'static str,
    /// As a Markdown code block names it.
    pub language: &'static str,
    pub call: String,
    /// A phrase such as `Answers 200`.
    pub outcome: String,
    /// JSON that the result contains. The result may have other members too.
    pub holds: Option<String>,
}

impl Example {
    pub fn uses_client(&self) -> bool {
        !matches!(self.language, "sh" | "json")
    }

    /// The sentence that is shown between the call and its expected result.
    pub fn caption(&self) -> String {
        match &self.holds {
            Some(json) if json.contains('{') => format!("{}, with at least:", self.outcome),
            Some(_) => format!("{}, with:", self.outcome),
            None => format!("{}.", self.outcome),
        }
    }
}

/// A case with an example for each surface and client that can carry its input.
pub(super) struct ShownCase {
    pub case: Case,
    pub examples: Vec<Example>,
    /// Whether its examples are the ones to show first.
    pub leads: bool,
}

pub(super) struct Examples<'a> {
    reference: &'a Reference<'a>,
    #[cfg(feature = "http")]
    snippets: Snippets<'a>,
}

impl<'a> Examples<'a> {
    pub fn new(reference: &'a Reference) -> Self {
        Self {
            reference,
            #[cfg(feature = "http")]
            snippets: Snippets::of(reference.registry),
        }
    }

    /// The capability's cases. If none has a valid input, a sample comes before them.
    pub fn of(&self, entry: &Entry) -> Vec<ShownCase> {
        let shown = |case: Case| ShownCase { examples: self.of_case(entry, &case), case, leads: false };
        let is_valid = |shown: &ShownCase| !matches!(shown.case.expected, Expected::Fails(Code::InvalidInput));
        let mut all: Vec<_> = entry.cases().into_iter().map(shown).collect();
        let lead = all.iter().position(|shown| shown.case.succeeds()).or_else(|| all.iter().position(is_valid));
        if lead.is_none() {
            all.insert(0, shown(sample::case(entry)));
            for example in &mut all[0].examples {
                (example.outcome, example.holds) =
                    ("The values are made up from the schema; put in your own".into(), None);
            }
        }
        all[lead.unwrap_or(0)].leads = true;
        all
    }

    fn of_case(&self, entry: &Entry, case: &Case) -> Vec<Example> {
        let Ok(input) = input_of(case) else { return Vec::new() };
        let call = Spelling { reference: self.reference, entry, case, input };
        let mut examples = Vec::from_iter(call.curl());
        #[cfg(feature = "http")]
        examples.extend(call.in_clients(&self.snippets).into_iter().flatten());
        examples.extend([call.tool(), call.resource(), call.prompt(), call.command()].into_iter().flatten());
        examples
    }
}

/// The start of each example's URL.
pub(super) fn origin(reference: &Reference) -> String {
    if let Some(url) = reference.public_url {
        return url.into();
    }
    let ip = Some(reference.address.ip()).filter(|ip| !ip.is_unspecified()).unwrap_or(Ipv4Addr::LOCALHOST.into());
    let port = Some(reference.address.port()).filter(|port| *port != 0).unwrap_or(Settings::default().bind.port());
    format!("http://{}{}", SocketAddr::new(ip, port), reference.prefix)
}

struct Spelling<'a> {
    reference: &'a Reference<'a>,
    entry: &'a Entry,
    case: &'a Case,
    input: Json,
}

impl Spelling<'_> {
    fn curl(&self) -> Option<Example> {
        let (route, shape) = (self.entry.route?, self.entry.shape());
        let request = route.write(&shape.fields, &self.input).ok()?;
        let method = if route.method == "GET" { String::new() } else { format!(" -X {}", route.method) };
        let as_is = if request.target.contains("/.") { " --path-as-is" } else { "" };
        let mut lines =
            vec![format!("curl{method}{as_is} {}", shell_word(&(origin(self.reference) + &request.target)))];
        if self.reference.secured && !self.entry.public {
            lines.push(r#"-H "Authorization: Bearer $TOKEN""#.into());
        }
        lines.extend(
            write_answers(&self.case.answers)
                .map(|answers| format!("-H {}", shell_word(&format!("Onefold-Answers: {answers}")))),
        );
        lines.extend(
            request.headers.iter().map(|(name, value)| format!("-H {}", shell_word(&format!("{name}: {value}")))),
        );
        let (feed, upload) = curl_uploads(&request, &shape.fields);
        lines[0].insert_str(0, &feed);
        lines.extend(upload);
        if let Some(body) = request.body.filter(|body| body != "{}") {
            lines.push("-H 'Content-Type: application/json'".into());
            lines.push(format!("-d {}", shell_word(&pretty(&body).replace('\n', "\n  "))));
        }
        if let Some(ended) = self.ended_job() {
            let outcome = "Answers 202, and `Location` then gives the job".into();
            return Some(example(Surface::Http, "curl", lines.join(" \\\n  "), outcome, Some(ended)));
        }
        let (status, holds) = match (&self.case.expected, shape.returns.http()) {
            (Expected::Fails(code), _) => {
                let status = self.entry.failure_status(self.case, *code);
                (status, Some(json!({ "status": status, "code": code })))
            }
            (_, HttpOutput::Items) if self.case.take.is_some() => {
                lines.push(format!("-N -H 'Accept: application/x-ndjson'{}", self.head()));
                (self.entry.status(), self.output())
            }
            (_, HttpOutput::File | HttpOutput::Download) => {
                lines.push("-o output".into());
                (self.entry.status(), None)
            }
            (_, HttpOutput::Empty | HttpOutput::Json | HttpOutput::Items) => (self.entry.status(), self.output()),
        };
        let outcome = format!("Answers {status}{}", self.in_lines(self.case.take.is_some()));
        Some(example(Surface::Http, "curl", lines.join(" \\\n  "), outcome, holds))
    }

    #[cfg(feature = "http")]
    fn in_clients(&self, snippets: &Snippets) -> Option<[Example; 2]> {
        let needs_token = self.reference.secured && !self.entry.public;
        let server = ExampleServer { url: &origin(self.reference), needs_token };
        let [python, typescript] = snippets.write(self.entry, self.case, &server)?;
        let calls = [("Python", "python", python), ("TypeScript", "typescript", typescript)];
        Some(calls.map(|(label, language, call)| {
            let outcome = match self.case.expected {
                Expected::Fails(code) => format!("Fails with the code `{code}`"),
                _ => "Succeeds".into(),
            };
            let app =
                super::text::code(&format!("{} client --lang {language} --out DIR", self.reference.registry.info.name));
            let outcome = format!("{outcome}. To get the package, run {app}");
            Example { surface: Surface::Http, label, language, call, outcome, holds: None }
        }))
    }

    /// What the case's job holds in the end. Invalid input is refused before it becomes a job.
    fn ended_job(&self) -> Option<Value> {
        self.entry.job?;
        Some(match (&self.case.expected, self.output()) {
            (Expected::Fails(Code::InvalidInput), _) => return None,
            (Expected::Fails(Code::InputRequired), _) => json!({ "status": "input_required" }),
            (Expected::Fails(code), _) => json!({ "error": { "code": code } }),
            (_, Some(result)) => json!({ "status": "succeeded", "result": result }),
            (_, None) => json!({ "status": "succeeded" }),
        })
    }

    fn tool(&self) -> Option<Example> {
        let params = format!(r#""name":{},"arguments":{}"#, json!(self.entry.tool.as_ref()?), self.input);
        let (outcome, holds) = match (&self.case.expected, self.entry.shape().returns.tool(), self.data()) {
            (Expected::Fails(code), ..) => ("Sets `isError`, and its text is JSON", Some(json!({ "code": code }))),
            (_, ToolOutput::Object, Some(data)) => ("Returns `structuredContent`", Some(data)),
            (_, ToolOutput::Wrapped, Some(data)) => ("Returns `structuredContent`", Some(json!({ "result": data }))),
            (_, ToolOutput::Items, Some(data)) => ("Returns `structuredContent`", Some(json!({ "items": data }))),
            (_, ToolOutput::Blocks, _) | (.., None) => ("Succeeds", None),
        };
        Some(self.message("MCP", "tools/call", &params, outcome, holds))
    }

    fn resource(&self) -> Option<Example> {
        let uri = self.entry.resource?.write(&self.entry.shape().fields, &self.input)?;
        Some(self.read("MCP resource", "resources/read", &format!(r#""uri":{}"#, json!(uri)), "Returns the resource"))
    }

    fn prompt(&self) -> Option<Example> {
        let name = self.entry.prompt.as_ref()?;
        // A prompt's arguments are all strings.
        let non_null = self.input.members().iter().filter(|(_, value)| *value != Json::Null);
        let arguments: Value = non_null
            .map(|(key, value)| (key, value.as_str().map_or_else(|| value.to_string(), String::from)))
            .collect();
        Some(self.read(
            "MCP prompt",
            "prompts/get",
            &format!(r#""name":{},"arguments":{arguments}"#, json!(name)),
            "Returns the messages",
        ))
    }

    fn read(&self, label: &'static str, method: &str, params: &str, success: &str) -> Example {
        let (outcome, holds) = match &self.case.expected {
            Expected::Fails(code) => (&*format!("Answers with a JSON-RPC error for `{code}`"), None),
            _ => (success, self.data()),
        };
        self.message(label, method, params, outcome, holds)
    }

    /// `params` is the members of an object, without its braces.
    fn message(&self, label: &'static str, method: &str, params: &str, outcome: &str, holds: Option<Value>) -> Example {
        let answers = write_answers(&self.case.answers).map(|answers| format!(r#""{ANSWERS_META}":{answers}"#));
        let meta: Vec<_> =
            answers.into_iter().chain(self.case.take.map(|count| format!(r#""{MAX_ITEMS_META}":{count}"#))).collect();
        let meta = if meta.is_empty() { String::new() } else { format!(r#","_meta":{{{}}}"#, meta.join(",")) };
        let call = format!(r#"{{"jsonrpc":"2.0","id":1,"method":"{method}","params":{{{params}{meta}}}}}"#);
        example(Surface::Mcp, label, pretty(&call), outcome.into(), holds)
    }

    fn command(&self) -> Option<Example> {
        let (command, fields) = (self.entry.command.as_ref()?, &self.entry.shape().fields);
        let own_flag = |name| format!("--{}", command.own_flag(name, fields));
        let mut words = command.write_with(fields, &self.input, &self.case.answers);
        // A terminal would interpret a pasted control character. Use `--input`, because JSON escapes such characters.
        if words.iter().any(|word| word.contains(char::is_control)) && self.case.answers.is_empty() {
            words = command.words.iter().cloned().chain([own_flag("input"), self.input.to_string()]).collect();
        }
        let (exit, holds) = match &self.case.expected {
            Expected::Fails(code) => (code.exit_code(), Some(json!({ "code": code }))),
            _ => (0, self.output()),
        };
        if holds.is_some() || self.case.take.is_some() {
            words.insert(words.iter().position(|word| word == "--").unwrap_or(words.len()), own_flag("json"));
        }
        // If the app is mounted in another program, its name has several words.
        let call = wrapped(self.reference.registry.info.name.split(' ').chain(words.iter().map(String::as_str)));
        let outcome = format!("Exits {exit}{}", self.in_lines(self.entry.streams() && holds.is_some()));
        Some(example(Surface::Cli, "Command", call + &self.head(), outcome, holds))
    }

    /// Ends a pipeline after the items that the case takes.
    fn head(&self) -> String {
        self.case.take.filter(|_| self.case.succeeds()).map(|count| format!(" | head -n {count}")).unwrap_or_default()
    }

    fn in_lines(&self, applies: bool) -> &'static str {
        if applies && self.case.succeeds() { " and gives a line for each item" } else { "" }
    }

    fn output(&self) -> Option<Value> {
        match &self.case.expected {
            Expected::Returns(output) if Returned::by(self.entry) != Returned::Nothing => Some(output.clone()),
            _ => None,
        }
    }

    /// The expected output, if MCP sends it unchanged.
    fn data(&self) -> Option<Value> {
        self.output().filter(|_| Returned::by(self.entry) == Returned::Data)
    }
}

/// The start of a pipeline that gives curl a case's file, and curl's arguments for it. Several files need paths.
fn curl_uploads(request: &HttpCall, fields: &Fields) -> (String, Vec<String>) {
    let part = |(field, file): &(String, File), path: &str| {
        let name = file.name().unwrap_or_default().replace('\\', r"\\");
        format!("-F {}", shell_word(&format!("{field}=@{path};filename=\"{name}\";type={}", file.media_type())))
    };
    let [only @ (_, file)] = &request.files[..] else {
        return (String::new(), request.files.iter().zip(1..).map(|(it, n)| part(it, &format!("file{n}"))).collect());
    };
    let feed = match str::from_utf8(file.bytes()).ok().filter(|text| !text.contains(char::is_control)) {
        Some(text) => format!("printf %s {} | ", shell_word(text)),
        None => format!("echo {} | base64 -d | ", BASE64_STANDARD.encode(file.bytes())),
    };
    let media_type = format!("-H {}", shell_word(&format!("Content-Type: {}", file.media_type())));
    (
        feed,
        if request.raw_file(fields).is_some() {
            vec![media_type, "--data-binary @-".into()]
        } else {
            vec![part(only, "-")]
        },
    )
}

fn example(surface: Surface, label: &'static str, call: String, outcome: String, holds: Option<Value>) -> Example {
    let language = if surface == Surface::Mcp { "json" } else { "sh" };
    Example { surface, label, language, call, outcome, holds: holds.map(|json| pretty(&json.to_string())) }
}

/// Formats a shell command on one line if it is short, and otherwise with one line for each flag.
fn wrapped<'a>(words: impl Iterator<Item = &'a str>) -> String {
    let words: Vec<_> = words.map(shell_word).collect();
    let is_long = words.join(" ").len() > 64;
    let gap = |word: &str| if is_long && word.starts_with("--") { " \\\n  " } else { " " };
    words[1..].iter().fold(words[0].clone(), |line, word| line + gap(word) + word)
}
