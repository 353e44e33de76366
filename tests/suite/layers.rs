//! A module imports only from the layers above it and from its own, and only the command line does I/O.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::repository;

const LAYERS: &[&[&str]] = &[
    &["hex", "limits", "path", "diagnostic"],
    &["yaml", "object", "kube"],
    &["schema", "select"],
    &["merge", "upgrade", "server"],
    &["ecosystem"],
    &["transform", "drift", "validate"],
    &["config", "render", "plan", "snapshot"],
    &["report", "api", "cli"],
];

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| sources(&entry.unwrap().path()))
            .collect(),
        Err(_) => Vec::from_iter(Some(path.with_extension("rs")).filter(|file| file.exists())),
    }
}

#[test]
fn imports_follow_the_layers() {
    for (layer, module) in LAYERS
        .iter()
        .enumerate()
        .flat_map(|(layer, modules)| modules.iter().map(move |module| (layer, *module)))
    {
        let files = sources(&repository(&format!("src/{module}")));
        assert!(!files.is_empty(), "{module}");
        for file in files {
            let text = fs::read_to_string(&file).unwrap();
            let imported =
                text.split("crate::")
                    .skip(1)
                    .flat_map(|rest| match rest.strip_prefix('{') {
                        Some(group) => group
                            .split('}')
                            .next()
                            .unwrap()
                            .split(',')
                            .map(str::trim)
                            .collect(),
                        None => vec![rest.split(|c: char| !c.is_alphanumeric()).next().unwrap()],
                    });
            for name in imported {
                assert!(
                    !LAYERS[layer + 1..].concat().contains(&name),
                    "{} imports {name}",
                    file.display()
                );
            }
            for impure in [
                "std::fs",
                "std::env",
                "std::process",
                "std::net",
                "std::time",
            ] {
                assert!(
                    module == "cli" || !text.contains(impure),
                    "{} uses {impure}",
                    file.display()
                );
            }
        }
    }
}
