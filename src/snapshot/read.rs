//! Reads a stored snapshot.

use schemars::JsonSchema;
use serde::Deserialize;

use super::codes::{INVALID_MASK, NOT_A_SNAPSHOT, SNAPSHOT_TOO_NEW};
use super::file::{VERSION, VERSION_KEY};
use super::mask::{Mask, Masking};
use super::take::Snapshot;
use crate::config::{self, ConfigPlace};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::object::{self, Origin};
use crate::yaml::{self, Parsed, Source};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct SnapshotHeader {
    #[serde(rename = "dryrigSnapshot")]
    _version: u64,
    #[serde(default)]
    masks: Vec<String>,
    #[serde(default)]
    show_secrets: bool,
}

impl Snapshot {
    pub fn read(source: Source, diagnostics: &mut Diagnostics) -> Result<Self, Failed> {
        let name = source.name().to_owned();
        let mut documents = yaml::read(source, diagnostics)?.into_iter();
        let header = match documents.next() {
            Some(first) if first.value.get(VERSION_KEY).is_some() => first,
            _ => return Err(diagnostics.fail(not_a_snapshot(name))),
        };
        let masking = read_header(header, diagnostics)?;
        let mut objects = Vec::new();
        for document in documents {
            match object::from_parsed(document) {
                Ok(found) => objects.extend(found),
                Err(problem) => return Err(diagnostics.fail(problem)),
            }
        }
        Ok(Self { masking, objects })
    }
}

fn not_a_snapshot(file: String) -> Diagnostic {
    let message = format!("this is not a snapshot, which starts with `{VERSION_KEY}`");
    Diagnostic::error(NOT_A_SNAPSHOT, message)
        .with_help("manifests go to standard input; to replace this file, delete it")
        .in_file(file)
}

fn read_header(parsed: Parsed, diagnostics: &mut Diagnostics) -> Result<Masking, Failed> {
    let origin = Origin::new(parsed.document);
    let root = ConfigPlace::root(&origin);
    if parsed.value[VERSION_KEY] != VERSION {
        let message = format!("this release reads only version {VERSION} of the format");
        let problem = root.at(VERSION_KEY).error(SNAPSHOT_TOO_NEW, message);
        return Err(diagnostics.fail(problem.with_help("use a newer dryrig")));
    }
    let header: SnapshotHeader = config::decode(&parsed.value, &origin, diagnostics)?;
    let mut masks = Vec::new();
    for (text, place) in root.at("masks").each(&header.masks) {
        match text.parse::<Mask>() {
            Ok(mask) => masks.push(mask),
            Err(cause) => return Err(diagnostics.fail(place.error(INVALID_MASK, cause))),
        }
    }
    Ok(Masking {
        masks,
        shows_secrets: header.show_secrets,
    })
}
