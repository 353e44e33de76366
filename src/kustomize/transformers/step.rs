//! One configured transformer.

use super::affix::Affix;
use super::images::SetImage;
use super::namespace::SetNamespace;
use super::pairs::AddPairs;
use super::replacements::Replacements;
use super::replicas::SetReplicas;
use super::value_add::AddValue;
use crate::diagnostic::Diagnostics;
use crate::kustomize::files::Folder;
use crate::kustomize::generators::add_hashes;
use crate::kustomize::patch::Patches;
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
    Patches(Patches),
    Namespace(SetNamespace),
    Prefix(Affix),
    Suffix(Affix),
    Labels(AddPairs),
    Annotations(AddPairs),
    Replicas(SetReplicas),
    Image(SetImage),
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
            Self::Patches(patches) => patches.apply(resources, warnings),
            Self::Namespace(namespace) => namespace.apply(resources),
            Self::Prefix(prefix) => prefix.prepend(resources),
            Self::Suffix(suffix) => suffix.append(resources),
            Self::Labels(pairs) | Self::Annotations(pairs) => pairs.apply(resources, warnings),
            Self::Replicas(replicas) => replicas.apply(resources),
            Self::Image(image) => image.apply(resources, warnings),
            Self::Replacements(replacements) => replacements.apply(resources, warnings),
            Self::Value(value) => value.apply(resources, warnings),
            Self::Hashes => add_hashes(resources),
        }
    }
}
