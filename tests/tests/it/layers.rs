//! Keeps the imports of the runtime in the layers that `docs/architecture.md` lists.

use std::path::{Path, PathBuf};

/// The rows of the manual's table, from the top.
fn layers() -> Vec<Vec<&'static str>> {
    let table = include_str!("../../../docs/architecture.md").split_once("| Modules | Job |").unwrap().1;
    let rows = table.lines().skip(2).take_while(|line| line.starts_with('|'));
    rows.map(|row| row.split('|').nth(1).unwrap().split(',').map(|name| name.trim().trim_matches('`')).collect())
        .collect()
}

fn sources(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => path.extension().filter(|extension| *extension == "rs").map(|_| path.into()).into_iter().collect(),
    }
}

fn is_test(file: &Path) -> bool {
    file.ends_with("tests.rs") || file.parent().unwrap().ends_with("tests")
}

/// The first segment of each `crate::` path in the code, a braced list's too.
fn imports(source: &str) -> Vec<String> {
    let code = source.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join(" ");
    let word = |text: &str| text.trim().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect::<String>();
    let named = |rest: &str| match rest.strip_prefix('{') {
        Some(list) => list.split(';').next().unwrap().split(',').map(word).collect(),
        None => vec![word(rest)],
    };
    code.replace("$crate::", "").split("crate::").skip(1).flat_map(named).collect()
}

#[test]
fn a_module_imports_only_from_the_rows_below_its_own() {
    let (layers, root) = (layers(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../runtime/src"));
    let row = |module: &str| layers.iter().position(|row| row.contains(&module));
    let mut checked = 0;
    for file in sources(&root).into_iter().filter(|file| !file.ends_with("src/lib.rs") && !is_test(file)) {
        let module = file.strip_prefix(&root).unwrap().iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
        let own = row(module).unwrap_or_else(|| panic!("`{module}` has no row in docs/architecture.md"));
        let source = std::fs::read_to_string(&file).unwrap();
        for import in imports(source.split("#[cfg(test)]").next().unwrap()).iter().filter(|import| *import != module) {
            assert!(row(import).is_some_and(|other| other > own), "{} imports `{import}`", file.display());
            checked += 1;
        }
    }
    assert!(checked > 100, "only {checked} imports were found");
}
