//! Writes the Apps for a set of manifests.

use serde_json::Value;

use super::apps::{self, AppObjects};
use super::defaults::{self, Section};
use super::folder::ConfigFolder;
use super::frame::Frame;
use super::part::ProposedPart;
use super::pool::Pool;
use super::summary::Summary;
use super::text::{self, KeyComment, Style};
use super::trial::Trial;
use super::{companions, data, naming, resources};
use crate::diagnostic::Diagnostics;
use crate::object::{Map, Object, ValueExt};
use crate::render::COMPONENT_LABEL;
use crate::server::Cluster;
use crate::transform::CHECKSUM_ANNOTATION;

const STYLE: Style = Style {
    comments: &[
        KeyComment {
            path: "spec.standardLabels",
            text: "The installed objects do not have dryrig's own labels.",
        },
        KeyComment {
            path: "spec.transforms.checksums",
            text: "Without this line, pods restart when their ConfigMaps or Secrets change, and once at the next apply.",
        },
    ],
    open_paths: &[
        "spec",
        "spec.configMaps",
        "spec.crds",
        "spec.defaults",
        "spec.defaults.container",
        "spec.defaults.pod",
        "spec.resources",
        "spec.secrets",
        "spec.transforms",
        "spec.workload",
        "spec.workloads",
    ],
};

pub struct Converted {
    /// The text of `dryrig.yaml`.
    pub config: String,
    /// The files that it names.
    pub files: ConfigFolder,
    pub summary: Summary,
}

/// `given_crds` are those that the cluster knows apart from the objects. The cluster must have no namespace.
pub fn convert(
    objects: &[Object],
    name: Option<&str>,
    given_crds: &[Object],
    cluster: &Cluster<'_>,
    diagnostics: &mut Diagnostics,
) -> Converted {
    let mut converter = Converter {
        cluster,
        uncopied_crds: given_crds.iter().collect(),
        files: ConfigFolder::default(),
        summary: Summary::default(),
    };
    let mut documents = Vec::new();
    for app in apps::divide(objects, name, cluster.catalog(), diagnostics) {
        documents.push(text::document(&converter.app(&app), &STYLE));
    }
    Converted {
        config: documents.join("---\n"),
        files: converter.files,
        summary: converter.summary,
    }
}

struct Converter<'c> {
    cluster: &'c Cluster<'c>,
    uncopied_crds: Vec<&'c Object>,
    files: ConfigFolder,
    summary: Summary,
}

impl Converter<'_> {
    fn app(&mut self, app: &AppObjects<'_>) -> Value {
        let mut frame = Frame::of(
            &app.name,
            app.namespace,
            &app.objects,
            self.cluster.known_version(),
        );
        let entries = part_entries(app);
        frame.has_standard_labels &= entries.iter().all(PartEntry::has_standard_component);
        let trial = Trial {
            frame: &frame,
            cluster: self.cluster,
        };

        let mut pool = Pool::new(&app.objects, app.namespace);
        let mut spec = Map::new();
        for PartEntry { workload, key } in entries {
            match ProposedPart::of(workload, key, trial) {
                Ok(mut part) => {
                    companions::gather(&mut part, &mut pool);
                    part.add_to(&mut spec);
                }
                Err(reason) => pool.note_misfit(workload, reason),
            }
        }
        let files = &mut self.files;
        data::add_keys(&mut spec, &mut pool, files, trial);
        resources::add_crds(&mut spec, &mut self.uncopied_crds, &mut pool, files, trial);
        let raw = resources::add_rest(&mut spec, &pool, files, trial);

        self.summary.raw.extend(raw);
        for entry in pool.entries().iter().filter(|entry| entry.is_taken) {
            self.summary.in_keys.push(entry.object.kind().to_owned());
        }
        self.shortened(frame.around(spec), &app.objects, trial)
    }

    /// Makes each change to the App as a whole that leaves its objects as they are.
    fn shortened(&self, mut app: Value, objects: &[&Object], trial: Trial<'_>) -> Value {
        let fits = |shorter: &Value| trial.of_app(shorter.clone(), &self.files, objects).is_ok();
        let checksummed = with_checksums(&app);
        if fits(&checksummed) {
            app = checksummed;
        }
        for section in Section::ALL {
            if let Some(shorter) = defaults::with_section(&app, section).filter(fits) {
                app = shorter;
            }
        }
        app
    }
}

/// A workload, and where its part is to stand.
struct PartEntry<'o> {
    workload: &'o Object,
    /// Its key under `workloads`, or `None` for `workload`.
    key: Option<String>,
}

impl PartEntry<'_> {
    fn has_standard_component(&self) -> bool {
        self.workload.label(COMPONENT_LABEL) == Some(self.key.as_deref().unwrap_or("workload"))
    }
}

/// The only workload, or the one with the App's name, is `workload`.
fn part_entries<'o>(app: &AppObjects<'o>) -> Vec<PartEntry<'o>> {
    let workloads = app.workloads();
    let is_alone = workloads.len() == 1;
    let mut entries: Vec<PartEntry<'o>> = Vec::new();
    for workload in workloads {
        let is_taken = |key: Option<&str>| entries.iter().any(|entry| entry.key.as_deref() == key);
        let mut key = None;
        if !(is_alone || workload.name() == app.name) || is_taken(None) {
            key = Some(naming::entry_key(workload.name(), &app.name, |key| {
                is_taken(Some(key))
            }));
        }
        entries.push(PartEntry { workload, key });
    }
    entries
}

/// The App with dryrig's checksums on, which is right if no pod would get one, or if all have theirs from dryrig.
fn with_checksums(app: &Value) -> Value {
    let mut app = app.clone();
    let spec = &mut app["spec"];
    spec.take_at("transforms.checksums");
    remove_if_empty(spec, "transforms");
    for part in defaults::parts_in(spec) {
        if let Some(Value::Object(annotations)) = part.at_mut("pod.annotations") {
            annotations.shift_remove(CHECKSUM_ANNOTATION);
        }
        remove_if_empty(part, "pod.annotations");
        remove_if_empty(part, "pod");
    }
    app
}

fn remove_if_empty(value: &mut Value, path: &str) {
    if value.at(path).is_zero() {
        value.take_at(path);
    }
}
