//! A module imports only from its own layer and those above it, only the command line does I/O, and the files of one
//! folder do not import each other in a circle.

mod paths;
mod self_tests;
mod tree;

use std::collections::{BTreeMap, BTreeSet};

use tree::{SourceFile, SourceTree};

/// The modules of each layer. A name may stand here before its module exists.
const LAYERS: &[&[&str]] = &[
    &["diagnostic", "path", "limits", "data", "hex", "fingerprint"],
    &["yaml", "object", "kube"],
    &["schema", "select", "cel"],
    &["merge", "upgrade", "server"],
    &["ecosystem"],
    &[
        "transform",
        "drift",
        "validate",
        "config",
        "render",
        "import",
        "kustomize",
        "sources",
        "gitops",
        "review",
        "plan",
        "snapshot",
    ],
    &["pipeline"],
    &["report", "api", "cli", "fuzzing"],
];
/// Only tests use this module, so any layer may import it, and it may import from none.
const TEST_SUPPORT: &str = "testing";
/// The one module that may reach the world outside the process.
const COMMAND_LINE: &str = "cli";
const IMPURE: &[&str] = &[
    "std::fs",
    "std::env",
    "std::process",
    "std::net",
    "std::time",
    "std::os",
    "std::io::stdin",
    "std::io::stdout",
    "std::io::stderr",
    "std::print",
    "std::println",
    "std::eprint",
    "std::eprintln",
    "std::dbg",
];

fn layer_of(module: &str) -> Option<usize> {
    if module == TEST_SUPPORT {
        return Some(0);
    }
    let position = LAYERS
        .iter()
        .position(|modules| modules.contains(&module))?;
    Some(position + 1)
}

/// Each way in which the tree breaks the layers, in words.
fn layer_faults(tree: &SourceTree) -> BTreeSet<String> {
    let mut faults = BTreeSet::new();
    for file in tree.files() {
        let Some(module) = file.module.first() else {
            continue;
        };
        let Some(layer) = layer_of(module) else {
            faults.insert(format!("{module} is in no layer"));
            continue;
        };
        for path in file.references() {
            let path = tree.through_root(path);
            match path.as_slice() {
                // Behind a glob or another name for the crate, an import could not be followed.
                [root] if root == "crate" => {
                    faults.insert(format!("{} imports the whole crate", file.name));
                }
                [root, imported, ..]
                    if root == "crate" && layer_of(imported).is_none_or(|other| other > layer) =>
                {
                    faults.insert(format!("{} imports {imported}", file.name));
                }
                _ => {}
            }
        }
    }
    faults
}

/// Each use of files, the environment, processes, sockets or the clock outside the command line, in words.
fn purity_faults(tree: &SourceTree) -> BTreeSet<String> {
    let mut faults = BTreeSet::new();
    let is_library = |file: &&SourceFile| {
        file.module
            .first()
            .is_none_or(|module| module != COMMAND_LINE)
    };
    for file in tree.files().filter(is_library) {
        for path in file.references() {
            let text = path.join("::");
            for impure in IMPURE {
                let is_inside = format!("{text}::").starts_with(&format!("{impure}::"));
                let is_glob_over = text
                    .strip_suffix('*')
                    .is_some_and(|start| impure.starts_with(start));
                if is_inside || is_glob_over {
                    faults.insert(format!("{} uses {impure}", file.name));
                }
            }
        }
    }
    faults
}

/// The circles among the files of one folder, such as `yaml` or `yaml/quick`, each as `a -> b -> a`.
///
/// A folder inside it counts as one file. A name that `mod.rs` only exports again belongs to the file that defines it.
fn import_circles(tree: &SourceTree, folder: &str) -> BTreeSet<String> {
    let folder: Vec<String> = folder.split('/').map(str::to_owned).collect();
    let mut imports: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for file in tree.files() {
        let Some(importer) = tree.member_of(&folder, &file.absolute_module()) else {
            continue;
        };
        for path in file.dependencies() {
            if let Some(imported) = tree.member_of(&folder, path)
                && imported != importer
            {
                imports
                    .entry(importer.clone())
                    .or_default()
                    .insert(imported);
            }
        }
    }
    imports
        .keys()
        .filter_map(|start| circle_from(start, &imports))
        .collect()
}

/// The shortest way from a file back to itself through files that sort after it, so that each circle is named once.
fn circle_from(start: &str, imports: &BTreeMap<String, BTreeSet<String>>) -> Option<String> {
    let mut seen = BTreeSet::new();
    let mut ways = std::collections::VecDeque::from([vec![start]]);
    while let Some(way) = ways.pop_front() {
        for next in imports.get(way[way.len() - 1]).into_iter().flatten() {
            let longer = [&way[..], &[next.as_str()]].concat();
            if next == start {
                return Some(longer.join(" -> "));
            }
            if next.as_str() > start && seen.insert(next) {
                ways.push_back(longer);
            }
        }
    }
    None
}

#[test]
fn imports_follow_the_layers() {
    assert_eq!(layer_faults(&SourceTree::of_crate()), BTreeSet::new());
}

#[test]
fn only_the_command_line_does_io() {
    assert_eq!(purity_faults(&SourceTree::of_crate()), BTreeSet::new());
}

#[test]
fn the_files_of_a_folder_import_each_other_in_no_circle() {
    let tree = SourceTree::of_crate();
    let folders = tree.folders();
    assert!(folders.contains("yaml/quick"), "{folders:?}");
    let mut circles = Vec::new();
    for folder in folders {
        for circle in import_circles(&tree, &folder) {
            circles.push(format!("{folder}: {circle}"));
        }
    }
    assert!(circles.is_empty(), "{circles:#?}");
}
