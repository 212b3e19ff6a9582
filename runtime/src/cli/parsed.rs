//! Reads the input, the answers and the output options from a command line.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::ArgMatches;
use serde_json::value::RawValue;

use super::flags::{ANSWER, CSV, DETACH, IDEMPOTENCY_KEY, INPUT, JSON, NULL, OUTPUT};
use super::local_file::LocalFile;
use super::tree::field_id;
use crate::binding::{CommandLine, Field, Fields, flag_name};
use crate::model::{Answer, Answers, Attachments, Error, InlineFile, JsonAnswer};
use crate::schema::{Json, RawInput};

pub struct ParsedCommand {
    pub input: RawInput,
    pub answers: Answers,
    /// The files for which the input has placeholders.
    pub uploads: Vec<LocalFile>,
    pub as_json: bool,
    pub as_csv: bool,
    pub output: Option<PathBuf>,
    pub detaches: bool,
    pub idempotency_key: Option<Arc<str>>,
}

impl ParsedCommand {
    pub fn read(line: &CommandLine, fields: &Fields, matches: &ArgMatches, max_depth: usize) -> Result<Self, Error> {
        let texts = |id: &str| matches.get_many::<String>(id).into_iter().flatten();
        let is_from_file = |name: &str| line.positionals.iter().any(|at| at.from_file && at.field == name);
        let paths = fields.iter().filter(|field| field.is_upload || is_from_file(&field.name));
        let paths = paths.flat_map(|field| texts(&field_id(&field.name))).chain(texts(INPUT));
        if paths.filter(|path| matches!(path.as_str(), "-" | "@-")).count() > 1 {
            return Err(Error::invalid_input("stdin can be read only once, and `-` is given several times"));
        }
        let (mut pairs, mut uploads) = (Vec::new(), Vec::new());
        for Field { name, is_upload, .. } in fields.iter() {
            for text in texts(&field_id(name)) {
                let value = match text {
                    path if is_from_file(name) => text_of(path, "input")?,
                    path if *is_upload && !path.starts_with(InlineFile::SCHEME) => {
                        attach(LocalFile::open(path)?, &mut uploads)
                    }
                    _ => text.clone(),
                };
                pairs.push((name.clone(), value));
            }
        }
        let mut members = fields.read(pairs);
        for typed in texts(NULL) {
            let field = fields.get(typed).or_else(|| fields.iter().find(|field| flag_name(&field.name) == *typed));
            fields.set_null(field.map_or(typed, |field| &field.name), "--null", &mut members)?;
        }
        let input = match texts(INPUT).next().map(|source| whole_input(source)).transpose()? {
            Some(text) if members.is_empty() => RawInput::Strict(text.into()),
            Some(text) => RawInput::Fields(overridden(Json::parse(text.as_bytes(), max_depth)?, members)),
            None => {
                // The decoder reports missing fields that the schema requires, together with all other problems. So
                // only the arguments that the command line alone requires are checked here.
                if let Some(missing) = line.demanded(fields).find(|at| members.iter().all(|(name, _)| name != at.field))
                {
                    return Err(Error::invalid_input(format!("the argument `{missing}` is missing")));
                }
                line.fill_implied(fields, &mut members);
                RawInput::Fields(Json::Object(members))
            }
        };
        let output = matches.try_get_one::<PathBuf>(OUTPUT).ok().flatten().filter(|path| *path != Path::new("-"));
        let answers = texts(ANSWER).map(|text| answer(text)).collect::<Result<_, _>>()?;
        let [as_csv, detaches] = [CSV, DETACH].map(|id| matches.try_get_one(id).is_ok_and(|flag| flag == Some(&true)));
        let idempotency_key =
            matches.try_get_one::<String>(IDEMPOTENCY_KEY).ok().flatten().map(|key| key.as_str().into());
        Ok(Self {
            input,
            answers,
            uploads,
            as_json: matches.get_flag(JSON),
            as_csv,
            output: output.cloned(),
            detaches,
            idempotency_key,
        })
    }
}

/// Adds a file, and returns its placeholder.
fn attach(file: LocalFile, uploads: &mut Vec<LocalFile>) -> String {
    let placeholder = Attachments::placeholder(uploads.len(), file.media_type, file.name.as_deref());
    uploads.push(file);
    placeholder
}

/// The text of `--input`.
fn whole_input(source: &str) -> Result<String, Error> {
    match source.strip_prefix('@') {
        Some(path) => text_of(path, "input"),
        None if source == "-" => text_of(source, "input"),
        None if !source.trim_start().starts_with('{') && Path::new(source).is_file() => {
            Err(Error::invalid_input(format!("`--input` takes JSON; to read the file, write `@{source}`")))
        }
        None => Ok(source.into()),
    }
}

/// Reads a file as text, or stdin if the path is `-`.
pub fn text_of(path: &str, what: &str) -> Result<String, Error> {
    let (place, bytes) = match path {
        "-" => {
            let mut bytes = Vec::new();
            ("stdin".into(), io::stdin().read_to_end(&mut bytes).map(|_| bytes))
        }
        _ => (format!("`{path}`"), std::fs::read(path)),
    };
    let bytes = bytes.map_err(|cause| Error::invalid_input(format!("cannot read the {what} from {place}: {cause}")))?;
    // A byte order mark selects UTF-8 or UTF-16. Notepad and PowerShell write such files.
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.into()),
        _ => Err(Error::invalid_input(format!(
            "{place} is not UTF-8, or UTF-16 with a byte order mark; save it as UTF-8"
        ))),
    }
}

/// Overrides the fields of `--input` with the flags. A value that is not an object is left for the decoder to reject.
fn overridden(mut whole: Json, flags: Vec<(String, Json)>) -> Json {
    if let Json::Object(members) = &mut whole {
        members.retain(|(name, _)| flags.iter().all(|(flag, _)| flag != name));
        members.extend(flags);
    }
    whole
}

fn answer(text: &str) -> Result<(String, JsonAnswer), Error> {
    let wrong = |why: &str| {
        Error::invalid_input(format!("`--answer` takes KEY=JSON, as in 'confirm={{\"sure\":true}}'; {why}"))
    };
    let (key, json) = text.split_once('=').ok_or_else(|| wrong(&format!("`{text}` has no `=`")))?;
    let value: &RawValue =
        serde_json::from_str(json).map_err(|cause| wrong(&format!("the answer to `{key}` is not JSON: {cause}")))?;
    Ok((key.into(), Answer::up_front(value.get())))
}
