//! One configured transformer.

use super::affix::Affix;
use super::images::SetImages;
use super::namespace::SetNamespace;
use super::pairs::AddPairs;
use super::replacements::Replacements;
use super::replicas::{SetReplicas, set_replicas};
use super::value_add::AddValue;
use crate::diagnostic::Diagnostics;
use crate::kustomize::files::Folder;
use crate::kustomize::generators::add_hashes;
use crate::kustomize::patch::{Patch, apply_patches};
use crate::kustomize::resource::Resource;
use crate::kustomize::schema::Schema;
use crate::kustomize::tree::Outcome;

/// What reading a step's config needs.
#[derive(Clone, Copy)]
pub struct Context<'c> {
    pub folder: Folder<'c>,
    pub schema: &'c Schema,
}

pub enum Step {
    Patches(Vec<Patch>),
    Namespace(SetNamespace),
    Prefix(Affix),
    Suffix(Affix),
    Labels(AddPairs),
    Annotations(AddPairs),
    Replicas(Vec<SetReplicas>),
    Images(SetImages),
    Replacements(Replacements),
    Value(AddValue),
    Hashes,
}

/// A step, and the kind of plugin that `buildMetadata` says it is.
pub struct NamedStep {
    pub plugin: &'static str,
    pub step: Step,
}

impl Step {
    pub fn apply(&self, resources: &mut Vec<Resource>, warnings: &mut Diagnostics) -> Outcome<()> {
        match self {
            Self::Patches(patches) => apply_patches(patches, resources, warnings),
            Self::Namespace(namespace) => namespace.apply(resources),
            Self::Prefix(prefix) => prefix.prepend(resources),
            Self::Suffix(suffix) => suffix.append(resources),
            Self::Labels(pairs) | Self::Annotations(pairs) => pairs.apply(resources, warnings),
            Self::Replicas(replicas) => set_replicas(replicas, resources),
            Self::Images(images) => images.apply(resources, warnings),
            Self::Replacements(replacements) => replacements.apply(resources, warnings),
            Self::Value(value) => value.apply(resources, warnings),
            Self::Hashes => add_hashes(resources),
        }
    }
}

/// Makes one step of each run of patches, replica counts or image rules, since one step finds their objects for them all at once.
/// `steps` come from the fields of one kustomization.
pub fn join_runs(steps: Vec<NamedStep>) -> Vec<NamedStep> {
    let mut joined: Vec<NamedStep> = Vec::new();
    for NamedStep { plugin, step } in steps {
        match (joined.last_mut().map(|last| &mut last.step), step) {
            (Some(Step::Patches(run)), Step::Patches(more)) => run.extend(more),
            (Some(Step::Replicas(run)), Step::Replicas(more)) => run.extend(more),
            (Some(Step::Images(run)), Step::Images(more)) => run.append(more),
            (_, step) => joined.push(NamedStep { plugin, step }),
        }
    }
    joined
}
