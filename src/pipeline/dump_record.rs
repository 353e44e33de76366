//! The record in which a dump's script says what it has listed. `docs/dumps.md` describes the format.

use std::path::{Component, Path};

use crate::diagnostic::{Diagnostic, Location};
use crate::drift::codes::UNREADABLE_DUMP_RECORD;
use crate::kube::KubeVersion;
use crate::object::ValueExt;
use crate::server::{List, Listing};
use crate::yaml::Source;

pub const RECORD_FILE: &str = "dryrig-dump.txt";
pub const VERSION_FILE: &str = "server/version";
pub const SCHEMA_FOLDER: &str = "server/schemas";

const FIRST_LINE: &str = "dryrigDump 1";
/// Stands for the core group, and for all namespaces.
const NONE: &str = "-";

/// `read_objects` is given each file of objects that the record names, and says whether it is there.
pub fn read(
    record: &Source,
    read_objects: &mut dyn FnMut(&str) -> Result<bool, Diagnostic>,
) -> Result<Listing, Diagnostic> {
    let text = String::from_utf8_lossy(record.bytes());
    let fault = |number: usize, message: &str| {
        let problem = Diagnostic::error(UNREADABLE_DUMP_RECORD, message)
            .with_help("take the dump again with `dryrig script dump`");
        problem.at(Location::at_line(record.name(), number + 1))
    };
    let mut lines = text.trim_start_matches('\u{feff}').lines().enumerate();
    if lines
        .next()
        .is_none_or(|(_, line)| line.trim() != FIRST_LINE)
    {
        return Err(fault(
            0,
            "this is not the record of a dump in a format that this dryrig knows",
        ));
    }
    let mut listing = Listing::default();
    let mut served = Vec::new();
    let mut knows_all_served = false;
    for (number, line) in lines {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [] => {}
            ["namespace", name] => listing.namespace = Some(name.into()),
            ["all-kinds"] => listing.is_of_all_kinds = true,
            ["serves", group, kind] => {
                served.push((given(group).unwrap_or_default(), kind.to_owned()))
            }
            ["serves-no-others"] => knows_all_served = true,
            ["listed", group, kind, namespace, file] if is_inside(file) => {
                listing
                    .lists
                    .push(list(group, kind, namespace, read_objects(file)?));
            }
            ["failed" | "skipped", group, kind, namespace] => {
                listing.lists.push(list(group, kind, namespace, false))
            }
            ["fetched", file] if is_inside(file) => drop(read_objects(file)?),
            _ => {
                return Err(fault(
                    number,
                    "this line is not one that the dump's script writes",
                ));
            }
        }
    }
    listing.served = knows_all_served.then_some(served);
    Ok(listing)
}

fn given(word: &str) -> Option<String> {
    (word != NONE).then(|| word.to_owned())
}

fn is_inside(file: &str) -> bool {
    Path::new(file)
        .components()
        .all(|part| matches!(part, Component::Normal(_)))
}

fn list(group: &str, kind: &str, namespace: &str, has_succeeded: bool) -> List {
    List {
        group: given(group).unwrap_or_default(),
        kind: kind.into(),
        namespace: given(namespace),
        has_succeeded,
    }
}

/// From a server's answer to `/version`. One that emulates an older release behaves as that does.
pub fn server_version(file: &Source) -> Result<KubeVersion, Diagnostic> {
    let answer: serde_json::Value = serde_json::from_slice(file.bytes()).unwrap_or_default();
    let emulated = format!("1.{}", answer["emulationMinor"].text()).parse();
    emulated
        .or_else(|_| answer["gitVersion"].text().parse())
        .map_err(|_| {
            Diagnostic::error(
                UNREADABLE_DUMP_RECORD,
                "this is not a server's answer to /version",
            )
            .in_file(file.name())
        })
}
