//! What the folders among a request's inputs hold, already built.

#[cfg(feature = "cli")]
use std::path::PathBuf;

use super::coverage::Coverage;
use crate::diagnostic::Diagnostics;
use crate::ecosystem::placement::Placement;
use crate::object::Object;
use crate::yaml::Source;

/// The name of the cluster in which the deployer itself runs.
pub const OWN_CLUSTER: &str = "in-cluster";

#[derive(Default)]
pub struct FolderInputs {
    pub units: Vec<BuiltUnit>,
    /// Configs that a search has found. Each is a unit.
    pub apps: Vec<Source>,
    /// The manifests that a search has found, and that belong to no kustomization.
    pub loose: Vec<BuiltUnit>,
    /// CRDs from elsewhere in the repository, which count only where there is no other.
    pub crds: Vec<Object>,
    /// The messages that are about no single unit.
    pub messages: Diagnostics,
    pub coverage: Coverage,
    #[cfg(feature = "cli")]
    pub unused_components: Vec<PathBuf>,
    /// The names of the units that `--follow` has found a deployer for, and has dropped in favour of that one's.
    #[cfg(feature = "cli")]
    pub absorbed: Vec<String>,
    #[cfg(feature = "cli")]
    pub missing_charts: Vec<crate::sources::WantedChart>,
    /// Files of values in a chart's folder that it was rendered without. Only a comparison of revisions looks for them.
    #[cfg(feature = "cli")]
    pub unused_values: Vec<PathBuf>,
}

/// What a kustomization, a chart, a file, or a Flux or Argo CD object gives.
pub struct BuiltUnit {
    pub name: String,
    pub objects: Vec<Object>,
    /// Its warnings, and its errors if it has failed.
    pub messages: Diagnostics,
    pub has_failed: bool,
    /// Each unit has one with `--follow`.
    pub placement: Option<Placement>,
    #[cfg(feature = "cli")]
    pub kind: UnitKind,
    /// Whether following it has left out objects or variables.
    #[cfg(feature = "cli")]
    pub is_partial: bool,
    /// Its folder or file, with links resolved, if a search has found it.
    #[cfg(feature = "cli")]
    pub found_at: Option<PathBuf>,
}

#[cfg(feature = "cli")]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UnitKind {
    Kustomization,
    Chart,
    File,
    Followed,
}

#[cfg(feature = "cli")]
impl BuiltUnit {
    pub fn new(name: String, kind: UnitKind, objects: Vec<Object>) -> Self {
        Self {
            name,
            objects,
            messages: Diagnostics::default(),
            has_failed: false,
            placement: None,
            kind,
            is_partial: false,
            found_at: None,
        }
    }

    pub fn cluster(&self) -> &str {
        cluster_name(self.placement.as_ref())
    }
}

pub fn cluster_name(placement: Option<&Placement>) -> &str {
    placement
        .and_then(|placement| placement.cluster.as_deref())
        .unwrap_or(OWN_CLUSTER)
}

impl FolderInputs {
    pub fn objects(&self) -> impl Iterator<Item = &Object> + Clone {
        self.units
            .iter()
            .chain(&self.loose)
            .flat_map(|unit| &unit.objects)
    }

    /// All messages, each once.
    pub fn take_messages(&mut self) -> Diagnostics {
        let mut messages = Diagnostics::default();
        for unit in &mut self.units {
            messages.extend(std::mem::take(&mut unit.messages));
        }
        messages.extend(std::mem::take(&mut self.messages));
        for file in &mut self.loose {
            messages.extend(std::mem::take(&mut file.messages));
        }
        messages.distinct()
    }
}

#[cfg(feature = "cli")]
impl Coverage {
    fn count_for(&mut self, unit: &BuiltUnit) -> &mut usize {
        match unit.kind {
            _ if unit.has_failed => &mut self.failed,
            UnitKind::Kustomization => &mut self.kustomizations,
            UnitKind::Chart => &mut self.charts,
            UnitKind::File => &mut self.loose_files,
            UnitKind::Followed if unit.is_partial => &mut self.unexpanded,
            UnitKind::Followed => &mut self.followed,
        }
    }

    pub fn count(&mut self, unit: &BuiltUnit) {
        *self.count_for(unit) += 1;
    }

    /// For a unit that turns out to be part of another, or to be for another cluster.
    pub fn uncount(&mut self, unit: &BuiltUnit) {
        *self.count_for(unit) -= 1;
    }
}
