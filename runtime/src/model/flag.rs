//! How a setting is written as a flag.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use clap::{Arg, ArgAction, ArgMatches};

use super::settings::{DEEPEST, MOST};
use super::{LogFormat, Rate};

pub fn flag(field: &str, docs: &str) -> Arg {
    let variable = format!("ONEFOLD_{}", field.to_uppercase());
    let help = docs.trim().trim_end_matches('.').to_owned();
    Arg::new(id(field)).long(field.replace('_', "-")).env(variable).hide_env_values(true).help(help)
}

/// Keeps a setting apart from the app's own arguments, which share its command.
fn id(field: &str) -> String {
    format!("onefold.{field}")
}

/// Clap is given no defaults, so that a value in the matches is one that somebody chose.
pub trait FlagKind<T> {
    fn flag(self, flag: Arg, default: &T) -> Arg;
    fn update(self, setting: &mut T, matches: &ArgMatches, field: &str);
}

pub struct One<T> {
    name: &'static str,
    parse: fn(&str) -> Result<T, String>,
    show: fn(&T) -> String,
}

pub struct Maybe<T>(pub One<T>);
pub struct Many<T>(pub One<T>);
pub struct Switch;

impl<T: Clone + Send + Sync + 'static> One<T> {
    fn showing<'a>(&self, flag: Arg, defaults: impl IntoIterator<Item = &'a T>) -> Arg {
        let defaults: Vec<_> = defaults.into_iter().map(self.show).collect();
        let help = flag.get_help().map(ToString::to_string).unwrap_or_default();
        let help = if defaults.is_empty() { help } else { format!("{help} [default: {}]", defaults.join(",")) };
        flag.value_name(self.name).value_parser(self.parse).help(help)
    }
}

fn given<T: Clone + Send + Sync + 'static>(matches: &ArgMatches, field: &str) -> Vec<T> {
    matches.try_get_many(&id(field)).into_iter().flatten().flatten().cloned().collect()
}

impl<T: Clone + Send + Sync + 'static> FlagKind<T> for One<T> {
    fn flag(self, flag: Arg, default: &T) -> Arg {
        self.showing(flag, [default])
    }

    fn update(self, setting: &mut T, matches: &ArgMatches, field: &str) {
        if let Some(value) = given(matches, field).pop() {
            *setting = value;
        }
    }
}

impl<T: Clone + Send + Sync + 'static> FlagKind<Option<T>> for Maybe<T> {
    fn flag(self, flag: Arg, default: &Option<T>) -> Arg {
        self.0.showing(flag, default)
    }

    fn update(self, setting: &mut Option<T>, matches: &ArgMatches, field: &str) {
        *setting = given(matches, field).pop().or(setting.take());
    }
}

impl<T: Clone + Send + Sync + 'static> FlagKind<Vec<T>> for Many<T> {
    fn flag(self, flag: Arg, default: &Vec<T>) -> Arg {
        self.0.showing(flag, default).action(ArgAction::Append).value_delimiter(',')
    }

    fn update(self, setting: &mut Vec<T>, matches: &ArgMatches, field: &str) {
        let values = given(matches, field);
        if !values.is_empty() {
            *setting = values;
        }
    }
}

impl FlagKind<bool> for Switch {
    fn flag(self, flag: Arg, _: &bool) -> Arg {
        let flag = flag.value_name("BOOL").value_parser(clap::builder::BoolishValueParser::new());
        flag.num_args(0..=1).require_equals(true).default_missing_value("true").hide_possible_values(true)
    }

    fn update(self, setting: &mut bool, matches: &ArgMatches, field: &str) {
        *setting = given(matches, field).pop().unwrap_or(*setting);
    }
}

pub fn plain<T: FromStr<Err: Display> + Display>(name: &'static str) -> One<T> {
    One { name, parse: |text| text.trim().parse().map_err(|error: T::Err| error.to_string()), show: T::to_string }
}

fn within(text: &str, most: usize) -> Result<usize, String> {
    let number = text.trim().parse().ok().filter(|number| (1..=most).contains(number));
    number.ok_or_else(|| format!("expected a whole number from 1 to {most}"))
}

pub const COUNT: One<usize> = One { name: "N", parse: |text| within(text, MOST), show: usize::to_string };
pub const DEPTH: One<usize> = One { name: "N", parse: |text| within(text, DEEPEST), show: usize::to_string };
pub const PATH: One<PathBuf> =
    One { name: "FILE", parse: |text| Ok(text.into()), show: |path| path.display().to_string() };

pub const TIME: One<Duration> = One {
    name: "TIME",
    parse: |text| humantime::parse_duration(text).map_err(|error| error.to_string()),
    show: |time| humantime::format_duration(*time).to_string(),
};

/// People write 0 for "no limit", and it would end everything at once.
pub const TIMEOUT: One<Duration> = One {
    parse: |text| match (TIME.parse)(text)? {
        Duration::ZERO => {
            Err("expected more than 0; for no limit in practice, give a long time such as `1year`".into())
        }
        time => Ok(time),
    },
    ..TIME
};

pub const SIZE: One<usize> = One {
    name: "SIZE",
    parse: |text| {
        let bytes = text.parse::<bytesize::ByteSize>().ok().and_then(|size| size.as_u64().try_into().ok());
        bytes.ok_or_else(|| "expected a size such as `512KiB` or `4MiB`".into())
    },
    show: |bytes| bytesize::ByteSize(*bytes as u64).to_string(),
};

pub const RATE: One<Rate> = One {
    name: "N/TIME",
    parse: |text| {
        let rate = text.split_once('/').and_then(|(calls, per)| {
            let per = humantime::parse_duration(per).or(humantime::parse_duration(&format!("1{per}"))).ok()?;
            Some(Rate::new(calls.trim().parse().ok().filter(|&calls| calls > 0)?, per))
        });
        rate.ok_or_else(|| "expected calls per time, such as `100/s` or `50/10min`".into())
    },
    show: |rate| format!("{}/{}", rate.calls, humantime::format_duration(rate.per)),
};

pub const LOG_FORMAT: One<LogFormat> = One {
    name: "FORMAT",
    parse: |text| match text {
        "text" => Ok(LogFormat::Text),
        "json" => Ok(LogFormat::Json),
        _ => Err("expected `text` or `json`".into()),
    },
    show: |format| format!("{format:?}").to_lowercase(),
};
