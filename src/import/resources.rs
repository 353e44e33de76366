//! The objects that stay manifests: short ones in the config, and the others in files beside it.

use indexmap::IndexMap;
use serde_json::Value;

use super::folder::{ConfigFolder, PRIVATE_FOLDER};
use super::frame::put;
use super::pool::{Pool, PoolEntry};
use super::summary::ObjectRemark;
use super::trial::Trial;
use super::{controller, text};
use crate::kube::RBAC_GROUP;
use crate::object::{Map, Object, ValueExt};
use crate::schema::order;

const RESOURCES_FOLDER: &str = "resources";
const CRDS_FOLDER: &str = "crds";
const EXTERNAL_CRDS_FOLDER: &str = "external-crds";
/// Manifests of more lines than this get a file.
const MOST_LINES_INLINE: usize = 8;

/// Adds every object that no key has taken to an App's `spec`, and says why for each.
pub fn add_rest(
    spec: &mut Map,
    pool: &Pool<'_>,
    files: &mut ConfigFolder,
    trial: Trial<'_>,
) -> Vec<ObjectRemark> {
    let catalog = trial.cluster.catalog();
    let mut rest: Vec<&PoolEntry<'_>> = pool
        .entries()
        .iter()
        .filter(|entry| !entry.is_taken)
        .collect();
    rest.sort_by_key(|entry| order::rank(entry.object));

    let mut known = ResourceFiles::default();
    let mut unknown = ResourceFiles::default();
    let mut remarks = Vec::new();
    for entry in rest {
        let object = entry.object;
        if catalog.scope(object.group(), object.kind()).is_some() {
            known.add(object, without_inherited(object, trial));
            remarks.push(ObjectRemark::new(object, reason_for(entry, trial)));
        } else {
            unknown.add(object, object.body().clone());
            let reason =
                "its CRD is not at hand, so it is under `transforms.add`; `--crds` can name one";
            remarks.push(ObjectRemark::new(object, reason));
        }
    }
    put(
        spec,
        "resources",
        known.into_entries(files, MOST_LINES_INLINE),
    );
    let mut transforms = Map::new();
    put(&mut transforms, "add", unknown.into_entries(files, 0));
    put(spec, "transforms", transforms);
    remarks
}

/// Adds `crds`, and as `externalCrds` those of `given` that the App's objects need, so that it renders without flags.
pub fn add_crds(
    spec: &mut Map,
    given: &mut Vec<&Object>,
    pool: &mut Pool<'_>,
    files: &mut ConfigFolder,
    trial: Trial<'_>,
) {
    let mut paths = Vec::new();
    for crd in pool.free("apiextensions.k8s.io", "CustomResourceDefinition") {
        let manifest = text::manifest(&without_inherited(crd, trial));
        paths.push(files.add_file(CRDS_FOLDER, &format!("{}.yaml", crd.name()), manifest));
        pool.take(crd);
    }
    put(spec, "crds", paths);

    let mut paths = Vec::new();
    for PoolEntry { object, .. } in pool.entries() {
        let Some(kind) = trial
            .cluster
            .catalog()
            .custom_kind(object.group(), object.kind())
        else {
            continue;
        };
        for crd in given.extract_if(.., |crd| std::ptr::eq(*crd, kind.crd())) {
            let manifest = text::manifest(crd.body());
            paths.push(files.add_file(
                EXTERNAL_CRDS_FOLDER,
                &format!("{}.yaml", crd.name()),
                manifest,
            ));
        }
    }
    put(spec, "externalCrds", paths);
}

/// The body without the namespace, labels and annotations that the App gives it.
fn without_inherited(object: &Object, trial: Trial<'_>) -> Value {
    let mut body = object.body().clone();
    if object.namespace() == trial.frame.namespace {
        body.take_at("metadata.namespace");
    }
    let mut own = trial.frame.own_metadata(object, &Value::Null);
    if let Some(metadata) = body.map_at("metadata") {
        for key in ["labels", "annotations"] {
            match own.shift_remove(key) {
                Some(entries) => metadata.insert(key.into(), entries),
                None => metadata.shift_remove(key),
            };
        }
    }
    body
}

fn reason_for<'e>(entry: &'e PoolEntry<'_>, trial: Trial<'_>) -> &'e str {
    if let Some(misfit) = &entry.misfit {
        return misfit;
    }
    let object = entry.object;
    if object.namespace().is_some() && object.namespace() != trial.frame.namespace {
        return "it is in another namespace";
    }
    match (object.group(), object.kind()) {
        (RBAC_GROUP, _) => "keys would give it another name or other labels",
        ("", "PersistentVolumeClaim") => {
            "`storage` would name the claim and order its mounts itself"
        }
        ("", "ServiceAccount") => "no part runs as it",
        ("", "Service") | (_, "PodDisruptionBudget" | "NetworkPolicy") => {
            "its selector is not exactly that of a part"
        }
        (_, "ServiceMonitor") => "`monitor` would add a label to the Service",
        (_, "Ingress") => {
            "`ingress` makes only one host with one prefix, under the name of its part"
        }
        (_, "HTTPRoute") => "it is not the first route to a part's main Service",
        (_, "HorizontalPodAutoscaler") => "its target is not a part",
        _ => "no key makes such an object",
    }
}

/// Manifests, by the file that each would go to.
#[derive(Default)]
struct ResourceFiles(IndexMap<ResourceFile, Vec<Value>>);

#[derive(PartialEq, Eq, Hash)]
struct ResourceFile {
    is_private: bool,
    name: String,
}

impl ResourceFiles {
    /// Objects of one kind share a file, and so does all of RBAC. Kinds that tend to be long get one for each object.
    fn add(&mut self, object: &Object, body: Value) {
        let kind = object.kind().to_lowercase();
        let is_private = object.kind() == "Secret";
        let name = if object.group() == RBAC_GROUP || object.is("", "ServiceAccount") {
            "rbac".to_owned()
        } else if is_private || object.is("", "ConfigMap") || controller::is_workload(object) {
            format!("{kind}-{}", object.name())
                .trim_end_matches('-')
                .to_owned()
        } else {
            kind
        };
        self.0
            .entry(ResourceFile { is_private, name })
            .or_default()
            .push(body);
    }

    /// The entries of a list such as `resources`: a path for each file, and the manifests that are too short for one.
    fn into_entries(self, files: &mut ConfigFolder, most_lines_inline: usize) -> Vec<Value> {
        let mut paths = Vec::new();
        let mut inline = Vec::new();
        for (file, bodies) in self.0 {
            let documents: Vec<String> = bodies.iter().map(text::manifest).collect();
            let stream = documents.join("---\n");
            if !file.is_private && stream.lines().count() <= most_lines_inline {
                inline.extend(bodies);
                continue;
            }
            let folder = if file.is_private {
                PRIVATE_FOLDER
            } else {
                RESOURCES_FOLDER
            };
            let path = files.add_file(folder, &format!("{}.yaml", file.name), stream);
            paths.push(path.into());
        }
        paths.extend(inline);
        paths
    }
}
