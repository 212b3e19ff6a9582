//! Checks an app's skills, and describes them as MCP's skills extension does.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rmcp::model::{self, SkillFrontmatter, SkillResource, SkillResources};

use crate::model::Skill;
use crate::model::skill::{MAX_SKILL_DESCRIPTION_CHARS, is_skill_name};
use crate::registry::Info;

/// A host need not load a larger skill.
const MAX_FILES: usize = 512;
const MAX_BYTES: usize = 16 << 20;

pub fn problems(info: &Info) -> Vec<String> {
    let mut names = BTreeSet::new();
    let problem = |(skill, number): (&Skill, usize)| match manifest(skill) {
        Ok(manifest) if names.insert(manifest.name().to_owned()) => None,
        Ok(manifest) => Some(format!("two skills are named `{}`; rename one", manifest.name())),
        Err(problem) => Some(format!("skill {number} of the app: {problem}")),
    };
    info.skills.iter().zip(1..).filter_map(problem).collect()
}

/// Its files are in the order of the skill's own.
pub fn manifest(skill: &Skill) -> Result<model::Skill, String> {
    const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
    let front_matter = front_matter(&String::from_utf8_lossy(&skill.files[0].1))?;
    if skill.files.len() > MAX_FILES || skill.files.iter().map(|(_, bytes)| bytes.len()).sum::<usize>() > MAX_BYTES {
        return Err(format!("a skill has at most {MAX_FILES} files and {} MiB", MAX_BYTES >> 20));
    }
    let (mut paths, mut files) = (BTreeSet::new(), Vec::new());
    for (path, bytes) in &skill.files {
        if path.split('/').any(|part| matches!(part, "" | "." | "..")) || path.contains('\\') {
            return Err(format!("`{path}` is not a path inside the skill, such as `references/labels.md`"));
        }
        if !paths.insert(path) {
            return Err(format!("it has two files at `{path}`"));
        }
        let uri = format!("skill://{}/{}", front_matter.name, utf8_percent_encode(path, IN_PATH));
        files.push(SkillResource::from_bytes(uri, bytes));
    }
    Ok(model::Skill::new(files[0].uri.clone(), front_matter, SkillResources::Files(files)))
}

fn front_matter(text: &str) -> Result<SkillFrontmatter, String> {
    let is_fence = |line: &&str| line.trim_end() == "---";
    if !text.lines().next().is_some_and(|line| is_fence(&line)) || text.lines().filter(is_fence).count() < 2 {
        return Err("`SKILL.md` must begin with YAML front matter between two `---` lines".into());
    }
    // The empty first line keeps the line numbers of errors right.
    let yaml =
        text.lines().skip(1).take_while(|line| !is_fence(line)).fold("\n".to_owned(), |yaml, line| yaml + line + "\n");
    let read: SkillFrontmatter = yaml_serde::from_str(&yaml).map_err(|cause| {
        format!("the front matter of `SKILL.md` is not valid: {cause}; a value with `: ` in it needs quotes")
    })?;
    match read.description.trim().chars().count() {
        _ if !is_skill_name(&read.name) => Err(format!(
            "the name `{}` must be up to 64 lower-case letters and digits, with hyphens between",
            read.name
        )),
        1..=MAX_SKILL_DESCRIPTION_CHARS => Ok(read),
        count => {
            Err(format!("its description has {count} characters, and must have 1 to {MAX_SKILL_DESCRIPTION_CHARS}"))
        }
    }
}
