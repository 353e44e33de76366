//! Gathers the steps from configs and flags, and puts them in the order in which they run.

use serde_json::Value;

use super::add::{self, AddObjects, RestoreDisplaced};
use super::checksum::StampChecksums;
use super::drop::DropAndUpgrade;
use super::engine::Engine;
use super::images::ImageRewriter;
use super::labels::{self, SetLabels};
use super::metadata::{self, AnnotateObjects, AnnotatePods, Pairs};
use super::owner::{self, StampOwner};
use super::patch::{ApplyPatches, Patch};
use super::patch_read;
use super::selection::Selection;
use super::sidecar::{InjectSidecars, Sidecar};
use super::spec::{PatchRule, SidecarRule, Transforms};
use super::step::TransformStep;
use super::targeting::Targeted;
use crate::diagnostic::{Diagnostics, Failed};
use crate::object::{Loader, Object, Origin};
use crate::path::FieldPath;
use crate::schema::Release;
use crate::select::kind_name::KindName;
use crate::select::target::Target;
use crate::server::Cluster;

/// Steps that have been checked and whose files have been read, gathered from any number of configs and flags.
pub struct Steps {
    /// It says what a sidecar's containers and volumes may hold.
    release: Release,
    added: Vec<Object>,
    drops: Vec<Selection>,
    patches: Vec<Patch>,
    sidecars: Vec<Sidecar>,
    images: ImageRewriter,
    labels: Pairs,
    annotations: Pairs,
    pod_annotations: Pairs,
    owner: Option<Object>,
    checksums: bool,
}

impl Steps {
    /// No steps yet.
    pub fn new(release: &Release) -> Self {
        Self {
            release: release.clone(),
            added: Vec::new(),
            drops: Vec::new(),
            patches: Vec::new(),
            sidecars: Vec::new(),
            images: ImageRewriter::default(),
            labels: Pairs::default(),
            annotations: Pairs::default(),
            pod_annotations: Pairs::default(),
            owner: None,
            checksums: false,
        }
    }

    /// The steps that have something to do, in the order in which they run, whatever order they were given in.
    fn in_order(&self, cluster: &Cluster<'_>) -> Vec<Box<dyn TransformStep + '_>> {
        let mut steps: Vec<Box<dyn TransformStep>> = Vec::new();
        if self.adds_objects() {
            steps.push(Box::new(AddObjects { added: &self.added }));
        }
        if !self.drops.is_empty() || cluster.known_version().is_some() {
            steps.push(Box::new(DropAndUpgrade {
                rules: Targeted::new(&self.drops, |rule| rule),
            }));
        }
        if !self.patches.is_empty() {
            let patches = Targeted::new(&self.patches, |patch| &patch.selection);
            steps.push(Box::new(ApplyPatches { patches }));
        }
        if !self.sidecars.is_empty() {
            let sidecars = Targeted::new(&self.sidecars, |sidecar| &sidecar.selection);
            let images = &self.images;
            steps.push(Box::new(InjectSidecars { sidecars, images }));
        }
        if !self.images.is_empty() {
            steps.push(Box::new(&self.images));
        }
        if !self.labels.is_empty() {
            let labels = &self.labels;
            steps.push(Box::new(SetLabels { labels }));
        }
        if !self.annotations.is_empty() {
            let annotations = &self.annotations;
            steps.push(Box::new(AnnotateObjects { annotations }));
        }
        if !self.pod_annotations.is_empty() {
            let annotations = &self.pod_annotations;
            steps.push(Box::new(AnnotatePods { annotations }));
        }
        if let Some(owner) = &self.owner {
            steps.push(Box::new(StampOwner { owner }));
        }
        if self.checksums {
            steps.push(Box::new(StampChecksums));
        }
        if self.adds_objects() {
            steps.push(Box::new(RestoreDisplaced));
        }
        steps
    }

    pub(super) fn engine<'e>(&'e self, cluster: &'e Cluster<'e>) -> Engine<'e> {
        Engine::new(self.in_order(cluster), cluster)
    }

    /// Does nothing if an error has been recorded, so that one bad rule causes no others to fail.
    pub fn run(
        &self,
        objects: &mut Vec<Object>,
        cluster: &Cluster<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Failed> {
        diagnostics.check()?;
        self.engine(cluster).run_whole(objects, diagnostics);
        diagnostics.check()
    }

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
            if let Ok(objects) = add::read(path, &item("add", index), loader, diagnostics) {
                self.add(objects);
            }
        }
        for (index, rule) in spec.drop.iter().enumerate() {
            let written = item("drop", index);
            if let Ok(drop) = Selection::new(&rule.target, rule.optional, &written, diagnostics) {
                self.drops.push(drop);
            }
        }
        for (index, rule) in spec.patches.iter().enumerate() {
            self.include_patch(rule, &item("patches", index), loader, diagnostics);
        }
        for (index, rule) in spec.sidecars.iter().enumerate() {
            self.include_sidecar(rule, &item("sidecars", index), diagnostics);
        }
        for (index, rule) in spec.images.iter().enumerate() {
            self.images
                .include_rule(rule, item("images", index), diagnostics);
        }
        self.images
            .include_mirrors(&spec.registries, written, diagnostics);

        labels::check(&spec.labels, &at("labels"), diagnostics);
        metadata::check_annotations(&spec.annotations, &at("annotations"), diagnostics);
        metadata::check_annotations(&spec.pod_annotations, &at("podAnnotations"), diagnostics);
        self.labels.extend(spec.labels.clone());
        self.annotations.extend(spec.annotations.clone());
        self.pod_annotations.extend(spec.pod_annotations.clone());

        if let Some(path) = &spec.owner {
            self.owner = owner::read(path, &at("owner"), loader, diagnostics).ok();
        }
        self.checksums |= spec.checksums == Some(true);
    }

    /// Leaves out the objects that a flag's `KIND/NAME` picks. `shown` is how messages name them.
    pub fn include_drop(&mut self, picked: KindName, shown: Target, optional: bool) {
        self.drops
            .push(Selection::of_flag(picked.into_matcher(), shown, optional));
    }

    pub fn include_patch(
        &mut self,
        rule: &PatchRule,
        written: &Origin,
        loader: &dyn Loader,
        diagnostics: &mut Diagnostics,
    ) {
        if let Ok(patches) = patch_read::read(rule, written, loader, diagnostics) {
            self.patches.extend(patches);
        }
    }

    /// Adds a strategic merge patch whose own kind and name say what it is for.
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
        let text = patch_read::PatchText {
            body,
            written: written.clone(),
        };
        if let Ok(patch) = patch_read::compile(&rule, written, text, diagnostics) {
            self.patches.push(patch);
        }
    }

    pub fn include_sidecar(
        &mut self,
        rule: &SidecarRule,
        written: &Origin,
        diagnostics: &mut Diagnostics,
    ) {
        if let Ok(sidecar) = Sidecar::new(rule, written, &self.release, diagnostics) {
            self.sidecars.push(sidecar);
        }
    }

    pub fn add(&mut self, objects: Vec<Object>) {
        self.added.extend(objects);
    }

    pub fn adds_objects(&self) -> bool {
        !self.added.is_empty()
    }
}
