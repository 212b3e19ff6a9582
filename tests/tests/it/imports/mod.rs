//! Keeps imports pointing one way: between the runtime's layers, and between any two files of a crate.

mod graph;

use std::path::Path;

use self::graph::Graph;

fn graph_of(package: &str) -> Graph {
    graph::of(&Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(package).join("src"))
}

/// The rows of the manual's table, from the top.
fn layers() -> Vec<Vec<&'static str>> {
    let table = include_str!("../../../../docs/architecture.md").split_once("| Modules | Job |").unwrap().1;
    let rows = table.lines().skip(2).take_while(|line| line.starts_with('|'));
    rows.map(|row| row.split('|').nth(1).unwrap().split(',').map(|name| name.trim().trim_matches('`')).collect())
        .collect()
}

#[test]
fn a_module_imports_only_from_the_rows_below_its_own() {
    let (layers, mut checked) = (layers(), 0);
    let module = |file: &Path| file.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs").to_owned();
    let row = |file: &Path| {
        let row = layers.iter().position(|row| row.contains(&module(file).as_str()));
        row.unwrap_or_else(|| panic!("{} is in no row of docs/architecture.md", file.display()))
    };
    for (file, used) in graph_of("runtime").iter().filter(|(file, _)| *file != "lib.rs") {
        for other in used.iter().filter(|other| module(other) != module(file)) {
            assert!(row(other) > row(file), "{} imports {}", file.display(), other.display());
            checked += 1;
        }
    }
    assert!(checked > 300, "only {checked} imports were found");
}

#[test]
fn no_files_import_each_other() {
    let graphs = ["runtime", "macros", "capabilities"].map(graph_of);
    let cycles: Vec<_> =
        graphs.iter().flat_map(|graph| graph::cycles(graph).into_iter().map(move |c| (graph, c))).collect();
    let edges = cycles.iter().flat_map(|(graph, cycle)| {
        cycle.iter().map(|file| {
            format!("{file:?} uses {:?}\n", Vec::from_iter(graph[*file].iter().filter(|it| cycle.contains(it))))
        })
    });
    assert!(cycles.is_empty(), "these files are in cycles:\n{}", edges.collect::<String>());
}

#[test]
fn a_cycle_is_found_through_a_re_export_and_inside_a_macro() {
    let source = tempfile::tempdir().unwrap();
    for (file, code) in [
        ("lib.rs", "mod a; mod b; mod c; pub use a::A;"),
        ("a.rs", "pub struct A; fn f() { println!(\"{}\", crate::b::b()) }"),
        ("b.rs", "use super::A; pub fn b() {}"),
        ("c.rs", "use crate::{a::A, b}; fn f() { b::b() }"),
    ] {
        std::fs::write(source.path().join(file), code).unwrap();
    }
    assert_eq!(format!("{:?}", graph::cycles(&graph::of(source.path()))), r#"{{"a.rs", "b.rs"}}"#);
}
