//! Puts a manifest to the cluster as a creation, or as an update of what a dump or an earlier revision has.

use std::borrow::Cow;

use foldhash::HashMap;
use serde_json::Value;

use super::encrypted;
use crate::cel::Unknown;
use crate::diagnostic::{Diagnostic, Severity};
use crate::drift::Update;
use crate::ecosystem::placement::holds_placeholder;
use crate::ecosystem::{protections, sops};
use crate::merge::paired;
use crate::object::{Object, ValueExt};
use crate::path::{FieldPath, Segment, Trail};
use crate::schema::Shape;
use crate::server::admission_codes::UNCHECKED_WITHOUT_OBJECT;
use crate::server::{self, Admission, Cluster, Previous, Write};

/// The manifests of an earlier revision, by the objects that take their places.
#[derive(Default)]
pub struct Predecessors<'o>(HashMap<usize, &'o Object>);

impl<'o> Predecessors<'o> {
    /// Each pair is an object and its earlier manifest.
    #[cfg(feature = "cli")]
    pub fn of(pairs: impl IntoIterator<Item = (&'o Object, &'o Object)>) -> Self {
        Self(
            pairs
                .into_iter()
                .map(|(new, old)| (address(new), old))
                .collect(),
        )
    }

    pub(super) fn get(&self, object: &Object) -> Option<&'o Object> {
        self.0.get(&address(object)).copied()
    }
}

/// Two units may hold equal objects, so an object is known by its place in memory.
fn address(object: &Object) -> usize {
    std::ptr::from_ref(object).addr()
}

/// One manifest on its way to the cluster.
pub struct Deployment<'d> {
    pub manifest: &'d Object,
    /// Whether a `${NAME}` in it stands for a variable that is not known.
    pub has_variables: bool,
    /// What an earlier revision had in its place.
    pub predecessor: Option<&'d Object>,
    pub cluster: &'d Cluster<'d>,
}

impl Deployment<'_> {
    pub fn admit(&self) -> Admission {
        let manifest = self.manifest;
        let Some(live) = self.cluster.live_counterpart(manifest) else {
            return self.admit_after_predecessor();
        };
        let live = &*live.opened();
        if protections::is_made_anew(manifest, live) {
            return self.send(manifest, Previous::Replaced(live));
        }
        let Some(update) = Update::of(manifest, live, self.cluster) else {
            let mut admission = self.send(manifest, Previous::Replaced(live));
            let message = format!(
                "the dump holds it as {}, which dryrig cannot convert, so it was not judged as an update",
                live.api_version()
            );
            let gap = Diagnostic::warning(UNCHECKED_WITHOUT_OBJECT, message);
            admission
                .gaps
                .push(gap.with_help(format!("dump it as {}", manifest.api_version())));
            return admission;
        };
        let mut admission = self.send(&update.merged, update.previous());
        self.point_into_manifest(&mut admission.problems, &update.merged);
        if !update.knows_removals && admission.is_refused() && !sops::is_encrypted(manifest) {
            // The deployer may remove what the manifest lacks, or may not. An error must hold either way.
            let others = self.send(manifest, update.previous()).problems;
            let holds_anyway = |problem: &Diagnostic| {
                others.iter().any(|other| {
                    other.code() == problem.code() && other.message() == problem.message()
                })
            };
            admission
                .problems
                .retain(|problem| problem.severity() != Severity::Error || holds_anyway(problem));
        }
        let unmet = server::unmet_preconditions(manifest, live);
        admission
            .problems
            .extend(self.cluster.policy().judge_findings(unmet));
        admission
    }

    fn admit_after_predecessor(&self) -> Admission {
        let manifest = self.manifest;
        // Two ciphertexts differ even if their values do not.
        let is_comparable = |old: &&Object| {
            old.name() == manifest.name()
                && !sops::is_encrypted(old)
                && !sops::is_encrypted(manifest)
                && !protections::is_made_anew(manifest, old)
        };
        let old = self.predecessor.filter(is_comparable).map(Object::opened);
        let converted: Option<Cow<'_, Object>> = old
            .as_deref()
            .and_then(|old| self.cluster.converted(old, manifest.api_version()));
        self.send(
            manifest,
            converted
                .as_deref()
                .map_or(Previous::None, Previous::Manifest),
        )
    }

    fn send(&self, new: &Object, previous: Previous<'_>) -> Admission {
        if sops::is_encrypted(self.manifest) {
            return encrypted::admit(self.manifest, Write::of(new, previous), self.cluster);
        }
        let mut unknowns = Vec::new();
        if self.has_variables {
            find_variables(new.body(), &Trail::Root, &mut unknowns);
        }
        self.cluster.admit(Write {
            new,
            previous,
            unknowns: &unknowns,
        })
    }

    /// A merge keeps the items that others have added to a list, so an item may have another index in the manifest.
    fn point_into_manifest(&self, problems: &mut [Diagnostic], merged: &Object) {
        let manifest = self.manifest;
        let shape = self
            .cluster
            .resource_or_schemaless(manifest.api_version(), manifest.kind())
            .shape;
        for problem in problems {
            let written = path_in(manifest.body(), problem.path(), merged.body(), shape);
            if written != *problem.path() {
                *problem = manifest.locate(problem.clone().on_field(written));
            }
        }
    }
}

fn find_variables(value: &Value, trail: &Trail<'_>, found: &mut Vec<(FieldPath, Unknown)>) {
    if value.is_string() && holds_placeholder(value) {
        found.push((trail.path(), Unknown::Variable));
    }
    for (key, child) in value.entries() {
        find_variables(child, &trail.key(key), found);
    }
    for (index, item) in value.items().iter().enumerate() {
        find_variables(item, &trail.index(index), found);
    }
}

/// The path in a manifest of what a path names in the merged object. It ends at a list whose item the manifest lacks.
fn path_in(
    mut manifest: &Value,
    path: &FieldPath,
    mut merged: &Value,
    mut shape: &Shape,
) -> FieldPath {
    let mut written = FieldPath::root();
    for segment in path.segments() {
        match segment {
            Segment::Key(key) => {
                written = written.key(key);
                (manifest, merged, shape) = (&manifest[key], &merged[key], shape.child(key));
            }
            Segment::Index(index) | Segment::Item { index, .. } => {
                let counterparts = paired(merged.items(), manifest.items(), shape);
                let Some(own) = counterparts.get(*index).copied().flatten() else {
                    return written;
                };
                written = if own == *index {
                    written.child(segment.clone())
                } else {
                    written.index(own)
                };
                (manifest, merged, shape) = (&manifest[own], &merged[*index], shape.item());
            }
        }
    }
    written
}
