//! Post-render steps, shared by `post-render` and `render`.
//!
//! Every step is idempotent, and touches an object only to change it, so the others are printed as they came.

mod add;
mod checksum;
pub mod folder;
mod images;
pub mod krm;
mod labels;
mod metadata;
mod operations;
mod owner;
mod patch;
pub mod piecewise;
mod selection;
mod sidecar;
mod spec;

use std::collections::BTreeMap;

use serde_json::Value;

pub use checksum::add_checksums;
pub use spec::{DropRule, ImageRule, PatchRule, SidecarRule, Transforms};

use crate::diagnostic::{Code, Diagnostics, Failed};
use crate::kube::KubeVersion;
use crate::object::{Loader, Object, Origin};
use crate::path::FieldPath;
use crate::schema::Catalog;
use crate::upgrade::{self, Removed};
use crate::yaml::Source;
use selection::Selection;

/// What the steps need to know beside the objects.
#[derive(Clone, Copy)]
pub struct Context<'c> {
    pub namespace: Option<&'c str>,
    /// APIs are upgraded only if this is set.
    pub kube_version: Option<KubeVersion>,
    /// CRDs that are not among the objects.
    pub crds: &'c [Object],
    pub loader: &'c dyn Loader,
}

impl<'c> Context<'c> {
    fn catalog(&self, objects: &'c [Object]) -> Catalog<'c> {
        Catalog::new(objects.iter().chain(self.crds))
    }
}

/// Runs the steps. `written` is where `transforms` stands in its config.
pub fn apply(
    objects: &mut Vec<Object>,
    transforms: &Transforms,
    written: &Origin,
    context: Context<'_>,
    diagnostics: &mut Diagnostics,
) {
    let mut steps = Steps::default();
    steps.include(transforms, written, context.loader, diagnostics);
    // The reasons are in `diagnostics`.
    let _ = steps.run(objects, context, diagnostics);
}

/// Steps that have been checked and whose files have been read, gathered from any number of configs and flags.
#[derive(Default)]
pub struct Steps {
    added: Vec<Object>,
    drops: Vec<Selection>,
    patches: Vec<patch::Patch>,
    sidecars: Vec<sidecar::Sidecar>,
    images: images::Rewriter,
    labels: BTreeMap<String, String>,
    annotations: BTreeMap<String, String>,
    pod_annotations: BTreeMap<String, String>,
    owner: Option<Object>,
    checksums: bool,
}

impl Steps {
    /// Adds the steps that stand at `written`. Where they set the same thing as earlier ones, they win.
    pub fn include(
        &mut self,
        spec: &Transforms,
        written: &Origin,
        loader: &dyn Loader,
        diagnostics: &mut Diagnostics,
    ) {
        let at = |key: &str| written.inside(&FieldPath::of(key));
        let item = |key: &str, index: usize| written.inside(&FieldPath::of(key).index(index));
        for (index, path) in spec.add.iter().enumerate() {
            self.added.extend(
                add::read(path, &item("add", index), loader, diagnostics).unwrap_or_default(),
            );
        }
        for (index, rule) in spec.drop.iter().enumerate() {
            self.drops.extend(Selection::new(
                &rule.target,
                rule.optional,
                &item("drop", index),
                diagnostics,
            ));
        }
        for (index, rule) in spec.patches.iter().enumerate() {
            self.include_patch(rule, &item("patches", index), loader, diagnostics);
        }
        for (index, rule) in spec.sidecars.iter().enumerate() {
            self.include_sidecar(rule, &item("sidecars", index), diagnostics);
        }
        self.images
            .include(&spec.images, &spec.registries, written, diagnostics);
        labels::check(&spec.labels, &at("labels"), diagnostics);
        metadata::check_annotations(&spec.annotations, &at("annotations"), diagnostics);
        metadata::check_annotations(&spec.pod_annotations, &at("podAnnotations"), diagnostics);
        self.labels.extend(spec.labels.clone());
        self.annotations.extend(spec.annotations.clone());
        self.pod_annotations.extend(spec.pod_annotations.clone());
        if let Some(path) = &spec.owner {
            self.owner = owner::read(path, &at("owner"), loader, diagnostics).ok();
        }
        self.checksums |= spec.checksums;
    }

    pub fn include_patch(
        &mut self,
        rule: &PatchRule,
        written: &Origin,
        loader: &dyn Loader,
        diagnostics: &mut Diagnostics,
    ) {
        self.patches
            .extend(patch::read(rule, written, loader, diagnostics).unwrap_or_default());
    }

    /// A strategic merge patch whose own kind and name say what it is for.
    pub fn include_partial_object(
        &mut self,
        body: Value,
        optional: bool,
        written: &Origin,
        diagnostics: &mut Diagnostics,
    ) {
        let rule = PatchRule {
            optional,
            ..PatchRule::default()
        };
        self.patches.extend(patch::Patch::new(
            &rule,
            written,
            body,
            written.clone(),
            diagnostics,
        ));
    }

    pub fn add(&mut self, objects: Vec<Object>) {
        self.added.extend(objects);
    }

    pub fn adds_objects(&self) -> bool {
        !self.added.is_empty()
    }

    pub fn include_sidecar(
        &mut self,
        rule: &SidecarRule,
        written: &Origin,
        diagnostics: &mut Diagnostics,
    ) {
        self.sidecars
            .extend(sidecar::Sidecar::new(rule, written, diagnostics));
    }

    /// Does nothing if an error has been recorded, so that one bad rule causes no others to fail.
    pub fn run(
        &self,
        objects: &mut Vec<Object>,
        context: Context<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Failed> {
        diagnostics.check()?;
        let displaced = add::insert(objects, &self.added, context, diagnostics);
        // Dropping is the way out for a kind that has no successor, and a target may also name the upgraded API.
        let mut unmatched = selection::drop_all(objects, &self.drops, context);
        if let Some(release) = context.kube_version {
            let way_out = "`--drop KIND`, or a rule under `transforms.drop`, leaves the object out";
            upgrade::upgrade(objects, release, Removed::Refuse { way_out }, diagnostics);
            unmatched = &unmatched & &selection::drop_all(objects, &self.drops, context);
        }
        diagnostics.extend(
            unmatched
                .into_iter()
                .filter_map(|at| self.drops[at].unmatched("object", objects, context)),
        );
        self.patches
            .iter()
            .for_each(|patch| patch.apply(objects, context, diagnostics));
        self.sidecars
            .iter()
            .for_each(|sidecar| sidecar.inject(objects, &self.images, context, diagnostics));
        self.images.rewrite(objects, diagnostics);
        labels::apply(objects, &self.labels, context.namespace, diagnostics);
        metadata::annotate(objects, &self.annotations, diagnostics);
        metadata::annotate_pods(objects, &self.pod_annotations, diagnostics);
        if let Some(owner) = &self.owner {
            owner::stamp(objects, owner, context, diagnostics);
        }
        if self.checksums {
            add_checksums(objects, context.namespace);
        }
        add::restore(objects, displaced, context, diagnostics);
        diagnostics.check()
    }
}

/// The file or folder that the config names at `written`.
fn load(
    path: &str,
    written: &Origin,
    loader: &dyn Loader,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Source>, Failed> {
    let from = written
        .document()
        .map_or("", |document| document.input().name());
    loader
        .load(from, path)
        .map_err(|cause| diagnostics.fail(written.error(Code::UNSORTED, &FieldPath::root(), cause)))
}
