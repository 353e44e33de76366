//! Secrets and ConfigMaps that one App renders and another App's pods read, which those pods' checksum leaves out.

use foldhash::{HashMap, HashSet};

use super::codes;
use crate::diagnostic::Diagnostic;
use crate::object::{Object, ValueExt};
use crate::schema::pods::{self, Usage};
use crate::transform::CHECKSUM_ANNOTATION;

/// Stakater's Reloader restarts a workload that has such an annotation.
const RELOADER: &str = "reloader.stakater.com/";

/// A rendered App, as far as it matters here.
pub struct Neighbour<'o> {
    pub name: &'o str,
    pub namespace: Option<&'o str>,
    pub objects: &'o [Object],
    /// Whether the user counts on a changed Secret or ConfigMap to replace its pods.
    pub has_checksums: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ConfigName<'o> {
    kind: &'o str,
    namespace: Option<&'o str>,
    name: &'o str,
}

/// For each Secret and ConfigMap that can change, the position of its App.
type Owners<'o> = HashMap<ConfigName<'o>, usize>;

pub fn config_without_checksum(apps: &[Neighbour<'_>]) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    if apps.len() < 2 {
        return warnings;
    }
    let owners = owners(apps);
    for (reader, app) in apps.iter().enumerate() {
        if !app.has_checksums {
            continue;
        }
        for workload in app.objects {
            warnings.extend(foreign_reads(workload, reader, apps, &owners));
        }
    }
    warnings
}

fn owners<'o>(apps: &[Neighbour<'o>]) -> Owners<'o> {
    let mut owners = Owners::default();
    for (position, app) in apps.iter().enumerate() {
        for object in app.objects {
            let is_config = object.is("", "Secret") || object.is("", "ConfigMap");
            if is_config && object.body()["immutable"] != true {
                let name = ConfigName {
                    kind: object.kind(),
                    namespace: object.namespace().or(app.namespace),
                    name: object.name(),
                };
                owners.insert(name, position);
            }
        }
    }
    owners
}

/// `reader` is the position of the workload's App.
fn foreign_reads<'o>(
    workload: &'o Object,
    reader: usize,
    apps: &[Neighbour<'o>],
    owners: &Owners<'o>,
) -> Vec<Diagnostic> {
    let Some(kind) = pods::workload(workload).filter(|kind| kind.rolls) else {
        return Vec::new();
    };
    let mut annotations = workload.body().at("metadata.annotations").entries();
    if annotations.any(|(key, _)| key.contains(RELOADER)) {
        return Vec::new();
    }

    let mut warnings = Vec::new();
    let mut seen = HashSet::default();
    let mut reads_own_config = false;
    for reference in pods::references(workload) {
        let name = ConfigName {
            kind: reference.target.kind(),
            namespace: workload.namespace().or(apps[reader].namespace),
            name: reference.name,
        };
        if reference.usage == Usage::Credentials || !seen.insert(name) {
            continue;
        }
        let Some(&owner) = owners.get(&name) else {
            continue;
        };
        if owner == reader {
            reads_own_config = true;
            continue;
        }
        let message = format!(
            "{} {:?} belongs to the App {:?}, so a change to it does not replace these pods",
            name.kind, name.name, apps[owner].name
        );
        let help = "make them `workloads` of one App, or restart the pods after a change";
        let warning = workload.warning(codes::CONFIG_WITHOUT_CHECKSUM, &reference.path, message);
        warnings.push(warning.with_help(help));
    }

    // `--checksums` stamps across Apps, and that stamp stands unless the App has one of its own to put there.
    let pod_annotations = workload.body().at(kind.template).at("metadata.annotations");
    if !reads_own_config && pod_annotations[CHECKSUM_ANNOTATION].is_string() {
        return Vec::new();
    }
    warnings
}
