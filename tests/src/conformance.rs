//! What the MCP conformance suite calls, written as ordinary capabilities. The names are the suite's.

use std::time::Duration;

use onefold::tracing::Level;
use onefold::{Call, Content, Error, File, Messages, capability};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub fn app() -> onefold::App {
    onefold::app!(self)
}

/// One black pixel.
const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\0\0\0\0:~\x9bU\
    \0\0\0\nIDATx\x9cc`\0\0\0\x02\0\x01H\xaf\xa4q\0\0\0\0IEND\xaeB`\x82";
/// No time of silence.
const WAV: &[u8] = b"RIFF$\0\0\0WAVEfmt \x10\0\0\0\x01\0\x01\0@\x1f\0\0@\x1f\0\0\x01\0\x08\0data\0\0\0\0";

fn note(uri: String) -> File {
    File::new("text/plain", "An embedded note.").with_uri(uri)
}

/// Give some text.
#[capability(mcp = "test_simple_text", kind = query)]
fn text() -> &'static str {
    "Some text."
}

/// Give an image.
#[capability(mcp = "test_image_content", resource = "test://static-binary")]
fn image() -> File {
    File::new("image/png", PNG)
}

/// Give a sound.
#[capability(mcp = "test_audio_content", kind = query)]
fn audio() -> File {
    File::new("audio/wav", WAV)
}

/// Give a resource's content.
#[capability(mcp = "test_embedded_resource", kind = query)]
fn embedded() -> File {
    note("test://embedded-resource".into())
}

/// Give text, an image and a resource.
#[capability(mcp = "test_multiple_content_types", kind = query)]
fn mixed() -> Content {
    Content::new().text("Three kinds:").file(image()).file(embedded())
}

/// Fail.
#[capability(mcp = "test_error_handling", kind = query)]
fn fail() -> Result<(), Error> {
    Err(Error::refused("this tool always fails"))
}

/// Report progress three times.
#[capability(mcp = "test_tool_with_progress", kind = query)]
async fn progress(call: &Call) {
    for done in [0, 50, 100] {
        call.progress(done, Some(100), "");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

/// Send three log messages.
#[capability(mcp = "test_tool_with_logging", kind = query)]
fn log(call: &Call) {
    for step in ["started", "working", "done"] {
        call.log(Level::INFO, step);
    }
}

/// Send log messages, which only a client that asks may get.
#[capability(mcp = "test_logging_tool", kind = query)]
fn log_unasked(call: &Call) {
    log(call);
}

/// Say that the tools have changed.
#[capability(mcp = "test_trigger_tool_change")]
fn change_tools(call: &Call) {
    call.notices().tools_changed();
}

/// Say that the prompts have changed.
#[capability(mcp = "test_trigger_prompt_change")]
fn change_prompts(call: &Call) {
    call.notices().prompts_changed();
}

#[derive(Deserialize, JsonSchema)]
struct Routed {
    /// Where to run, which a gateway reads from a header.
    #[schemars(extend("x-mcp-header" = "Region"))]
    region: String,
}

/// Name the region that was asked for.
#[capability(mcp = "test_region", kind = query)]
fn region(input: Routed) -> String {
    input.region
}

/// A fixed text.
#[capability(resource = "test://static-text")]
fn static_text() -> &'static str {
    "A fixed text."
}

/// A text to subscribe to.
#[capability(resource = "test://watched-resource")]
fn watched() -> &'static str {
    "A watched text."
}

/// The data of an id.
#[capability(resource = "test://template/{id}/data")]
fn data(id: String) -> [String; 1] {
    [id]
}

/// A prompt with no arguments.
#[capability(prompt = "test_simple_prompt")]
fn simple_prompt() -> &'static str {
    "Say hello."
}

/// A prompt with two arguments.
#[capability(prompt = "test_prompt_with_arguments", complete(arg1 = suggest))]
fn prompt_with_arguments(arg1: String, arg2: String) -> String {
    format!("Compare {arg1} with {arg2}.")
}

fn suggest(typed: &str) -> Vec<String> {
    vec![format!("{typed}-1"), format!("{typed}-2")]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Embed {
    /// The resource to embed.
    resource_uri: String,
}

/// A prompt that embeds a resource.
#[capability(prompt = "test_prompt_with_embedded_resource")]
fn prompt_with_resource(input: Embed) -> Messages {
    Messages::new().user(note(input.resource_uri)).user("Summarize it.")
}

/// A prompt with an image.
#[capability(prompt = "test_prompt_with_image")]
fn prompt_with_image() -> Messages {
    Messages::new().user(image()).user("Describe it.")
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Name {
    name: String,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Confirm {
    ok: bool,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Colour {
    color: String,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Background {
    context: String,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Account {
    username: String,
    email: String,
}

/// Ask for the user's name.
#[capability(mcp = "test_input_required_result_elicitation", kind = query)]
fn ask_name(call: &Call) -> Result<Name, Error> {
    call.ask("user_name", "What is your name?")?.accepted()
}

/// Report progress, and then ask.
#[capability(mcp = "test_streaming_elicitation", kind = query)]
fn ask_midway(call: &Call) -> Result<Name, Error> {
    call.progress(1, None, "asking");
    ask_name(call)
}

/// Ask for confirmation.
#[capability(mcp = "test_input_required_result_request_state", kind = query)]
fn confirm(call: &Call) -> Result<Confirm, Error> {
    call.ask("confirm", "Go ahead?")?.accepted()
}

/// Ask for confirmation, for a client that will change the state.
#[capability(mcp = "test_input_required_result_tampered_state", kind = query)]
fn confirm_tampered(call: &Call) -> Result<Confirm, Error> {
    confirm(call)
}

/// Ask one question after another.
#[capability(mcp = "test_input_required_result_multi_round", kind = query)]
fn ask_twice(call: &Call) -> Result<(Name, Colour), Error> {
    Ok((ask_name(call)?, call.ask("colour", "Which colour do you like?")?.accepted()?))
}

/// A prompt that asks first.
#[capability(prompt = "test_input_required_result_prompt")]
fn asking_prompt(call: &Call) -> Result<String, Error> {
    let Background { context } = call.ask("user_context", "What is this about?")?.accepted()?;
    Ok(format!("Help with {context}."))
}

/// Ask for an account, in the caller's words.
#[capability(mcp = "test_elicitation", kind = query)]
fn ask_account(call: &Call, message: String) -> Result<Account, Error> {
    call.ask("account", message)?.accepted()
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Status {
    Active,
    Inactive,
    Pending,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default)]
struct Profile {
    name: String,
    age: u32,
    score: f64,
    status: Status,
    verified: bool,
}

impl Default for Profile {
    fn default() -> Self {
        Self { name: "John Doe".into(), age: 30, score: 95.5, status: Status::Active, verified: true }
    }
}

/// Ask with a default for each kind of field.
#[capability(mcp = "test_elicitation_sep1034_defaults", kind = query)]
fn ask_profile(call: &Call) -> Result<Profile, Error> {
    call.ask("profile", "Check your profile.")?.accepted()
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Untitled {
    Option1,
    Option2,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Titled {
    /// The first.
    Value1,
    /// The second.
    Value2,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(extend("enumNames" = ["One", "Two"]))]
enum Named {
    Opt1,
    Opt2,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Choices {
    untitled_single: Untitled,
    titled_single: Titled,
    legacy_enum: Named,
    untitled_multi: Vec<Untitled>,
    titled_multi: Vec<Titled>,
}

/// Ask with each kind of choice.
#[capability(mcp = "test_elicitation_sep1330_enums", kind = query)]
fn ask_choices(call: &Call) -> Result<Choices, Error> {
    call.ask("choices", "Choose.")?.accepted()
}
