//! A generator's `envs`, `literals` and `files`, as keys and values.

use std::collections::BTreeMap;

use crate::diagnostic::Diagnostics;
use crate::kustomize::codes::INVALID_KUSTOMIZATION;
use crate::kustomize::config::{self, GeneratorConfig, Placed};
use crate::kustomize::files::Folder;
use crate::kustomize::tree::{Outcome, Place};

/// kustomize stops reading an env file at a line of this length.
const LONGEST_LINE: usize = 64 * 1024;

pub type Data = BTreeMap<String, Placed<Vec<u8>>>;

/// No message here quotes an entry, which may hold a Secret's value.
pub fn read_sources(
    config: &GeneratorConfig,
    place: &Place,
    folder: Folder<'_>,
    warnings: &mut Diagnostics,
) -> Outcome<Data> {
    let mut data = Data::new();
    let mut env_files = config::placed(&config.envs, place, "envs");
    if !config.env.is_empty() {
        env_files.push(Placed {
            value: &config.env,
            place: place.key("env"),
        });
    }
    for file in env_files {
        let source = folder.read(file.value, &file.place)?;
        add_env_file(&mut data, source.bytes(), &file.place, warnings)?;
    }
    for literal in config::placed(&config.literals, place, "literals") {
        match literal.value.split_once('=') {
            Some((key, value)) if !key.is_empty() => {
                add(&mut data, key, unquoted(value).into(), &literal.place)?
            }
            _ => {
                return Err(literal.place.error(
                    INVALID_KUSTOMIZATION,
                    "a literal must be written `KEY=VALUE`",
                ));
            }
        }
    }
    for file in config::placed(&config.files, place, "files") {
        let (key, path) = key_and_path(file.value, &file.place)?;
        add(
            &mut data,
            key,
            folder.read(path, &file.place)?.into_bytes(),
            &file.place,
        )?;
    }
    Ok(data)
}

fn add(data: &mut Data, key: &str, value: Vec<u8>, place: &Place) -> Outcome<()> {
    let place = place.clone();
    match data.insert(
        key.to_owned(),
        Placed {
            value,
            place: place.clone(),
        },
    ) {
        Some(earlier) => Err(place.fails(format!(
            "the key `{key}` is already given at {}",
            earlier.place.described()
        ))),
        None => Ok(()),
    }
}

/// A value keeps its quotes, its comment and its spaces.
fn add_env_file(
    data: &mut Data,
    content: &[u8],
    place: &Place,
    warnings: &mut Diagnostics,
) -> Outcome<()> {
    for (index, line) in content.split(|byte| *byte == b'\n').enumerate() {
        let number = index + 1;
        if line.len() >= LONGEST_LINE {
            let message = format!(
                "kustomize stops reading this file at line {number}, which is 64 KiB or longer"
            );
            warnings.push(place.quirk(
                message,
                "put a long value in a file of its own, under `files`",
            ));
            break;
        }
        let Ok(mut line) = str::from_utf8(line) else {
            return Err(place.fails(format!("line {number} of this file is not in UTF-8")));
        };
        if index == 0 {
            line = line.strip_prefix('\u{FEFF}').unwrap_or(line);
        }
        line = line.strip_suffix('\r').unwrap_or(line).trim_start();
        let (key, value) = line.split_once('=').unwrap_or((line, ""));
        if !key.is_empty() && !key.starts_with('#') {
            add(data, key, value.into(), place)?;
        }
    }
    Ok(())
}

fn unquoted(value: &str) -> &str {
    let inside = |quote: char| value.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or(inside('\'')).unwrap_or(value)
}

fn key_and_path<'e>(entry: &'e str, place: &Place) -> Outcome<(&'e str, &'e str)> {
    match entry.split('=').collect::<Vec<_>>()[..] {
        [path] => Ok((
            path.trim_end_matches('/')
                .rsplit('/')
                .next()
                .unwrap_or(path),
            path,
        )),
        [key, path] if !key.is_empty() && !path.is_empty() => Ok((key, path)),
        _ => Err(place.error(
            INVALID_KUSTOMIZATION,
            "a file must be written `PATH` or `KEY=PATH`",
        )),
    }
}
