//! Drift: predict what the server would store, then compare that with what it holds.

mod compare;
mod extras;
mod forgive;
mod ignore;
mod immutable;
mod leftovers;
mod mask;
mod matching;
mod owners;
mod predict;
mod previous;
mod restore;
mod unions;
mod update;

#[cfg(test)]
mod tests;

use rayon::prelude::*;
use serde_json::Value;

pub use compare::{Change, ChangeKind, compare_values};
pub use ignore::{Rule, Settings};
pub use mask::is_public;
pub use owners::Evidence;
pub use predict::{Prediction, content_of, wanted_content};
pub use previous::read_previous;

use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed};
use crate::ecosystem::protections;
use crate::kube::selector::Selector;
use crate::object::{self, Identity, Object, ValueExt};
use crate::path::FieldPath;
use crate::schema::{Catalog, Resource};
use matching::Inventory;
use predict::Predictor;

/// Below this many objects, starting threads costs more than it saves.
const PARALLEL_OBJECTS: usize = 32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// What a person wants to know: edits by hand count, and what controllers own does not.
    #[default]
    Drift,
    /// Exactly what a forced server-side apply would change.
    Apply,
}

/// The objects to compare, and how.
#[derive(Clone, Copy, Default)]
pub struct Comparison<'o> {
    pub desired: &'o [Object],
    pub live: &'o [Object],
    /// The manifests that were deployed last.
    pub previous: Option<&'o [Object]>,
    /// CRDs that are in neither `desired` nor `live`.
    pub crds: &'o [Object],
    pub namespace: Option<&'o str>,
    pub mode: Mode,
    /// With none, the usual deployers are recognised.
    pub field_manager: Option<&'o str>,
    /// Live objects that it selects belong to this app, whether or not they are still wanted.
    pub selector: Option<&'o Selector>,
    pub ignored: &'o [Rule],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    InSync,
    Changed,
    Missing,
    Extra,
    Unknown,
}

/// The verdict on one object.
#[derive(Debug)]
pub struct Entry<'o> {
    pub identity: Identity,
    /// The version in which it was compared, and which its patch is for.
    pub api_version: String,
    pub state: State,
    /// `None` if there were not two objects to compare.
    pub evidence: Option<Evidence>,
    pub changes: Vec<Change>,
    /// What had to be assumed, or why the state is unknown.
    pub notes: Vec<String>,
    pub desired: Option<&'o Object>,
    pub live: Option<&'o Object>,
    /// Set if there are changes.
    pub prediction: Option<Box<Prediction>>,
}

#[derive(Debug)]
pub struct Drift<'o> {
    /// The desired objects in their order, then the extra ones.
    pub entries: Vec<Entry<'o>>,
    pub catalog: Catalog<'o>,
    /// Whether live objects that are no longer wanted were looked for.
    pub extras_checked: bool,
}

impl State {
    pub fn word(self) -> &'static str {
        match self {
            Self::InSync => "in-sync",
            Self::Changed => "changed",
            Self::Missing => "missing",
            Self::Extra => "extra",
            Self::Unknown => "unknown",
        }
    }
}

impl<'o> Entry<'o> {
    fn new(identity: Identity, state: State, object: &Object) -> Self {
        let (api_version, changes, notes) =
            (object.api_version().to_owned(), Vec::new(), Vec::new());
        Self {
            identity,
            api_version,
            state,
            evidence: None,
            changes,
            notes,
            desired: None,
            live: None,
            prediction: None,
        }
    }

    fn noting(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Whether the server would refuse the update, so that the object has to be deleted and created.
    pub fn needs_replace(&self) -> bool {
        self.changes.iter().any(|change| change.immutable)
    }

    /// False if an ignore rule or a marker exempts it, or if one of its two sides is missing.
    pub fn was_compared(&self) -> bool {
        self.evidence.is_some()
    }

    pub fn is_being_deleted(&self) -> bool {
        self.live
            .is_some_and(|live| live.body().at("metadata.deletionTimestamp").is_string())
    }

    /// The live object's `resourceVersion`, if the dump has it.
    pub fn resource_version(&self) -> Option<&Value> {
        self.live?.body()["metadata"]
            .get("resourceVersion")
            .filter(|version| version.is_string())
    }
}

impl Drift<'_> {
    /// An unknown state counts: it is never reported as in sync.
    pub fn found(&self) -> bool {
        self.entries
            .iter()
            .any(|entry| entry.state != State::InSync)
    }

    pub fn resource_of(&self, entry: &Entry<'_>) -> Resource<'_> {
        self.catalog
            .resource(&entry.api_version, &entry.identity.kind)
            .unwrap_or_else(Resource::schemaless)
    }

    pub fn identity_of(&self, live: &Object) -> Identity {
        self.catalog.identity(live, None)
    }

    /// The fields that the server would refuse to change back once an entry's change has been made.
    pub fn refused_in_reverse(&self, entry: &Entry<'_>) -> Vec<FieldPath> {
        let (Some(live), Some(prediction)) = (entry.live, &entry.prediction) else {
            return Vec::new();
        };
        let mut changed = prediction.predicted.clone();
        changed["status"] = live.body()["status"].clone();
        // By then a volume has grown to the size that its claim asks for.
        let request = changed.at("spec.resources.requests.storage").clone();
        if let Some(capacity) = changed.at_mut("status.capacity.storage") {
            *capacity = request;
        }
        let changed = Object::new(changed, live.origin().clone());
        let resource = self.resource_of(entry);
        let mut earlier = prediction.live.clone();
        crate::schema::stored_form(&mut earlier, resource);
        let mut changes = compare_values(&prediction.predicted, &earlier, resource.shape);
        immutable::mark(
            &mut changes,
            &changed,
            &prediction.predicted,
            &earlier,
            &self.catalog,
        );
        changes.retain(|change| change.immutable);
        changes.into_iter().map(|change| change.path).collect()
    }

    /// Hides the values of Secrets from every view of this result.
    pub fn mask_secrets(&mut self) {
        self.entries.iter_mut().for_each(mask::mask_secret);
    }
}

/// Compares desired objects with a dump of live ones.
pub fn diff<'o>(
    comparison: Comparison<'o>,
    diagnostics: &mut Diagnostics,
) -> Result<Drift<'o>, Failed> {
    let Comparison {
        desired,
        live,
        previous,
        crds,
        ..
    } = comparison;
    let catalog = Catalog::new(desired.iter().chain(live).chain(crds));
    let inventory = Inventory::of(comparison, &catalog, diagnostics)?;
    let identities: Vec<Identity> = desired
        .iter()
        .map(|object| inventory.identify(object))
        .collect();
    let repeats = object::find_duplicates(
        identities
            .iter()
            .cloned()
            .zip(desired)
            .filter(|(_, object)| !protections::is_transient_hook(object)),
    );
    diagnostics.extend(repeats);
    diagnostics.check()?;
    diagnostics.extend(manager_warning(comparison));
    let selects = |selector: &Selector| {
        live.iter()
            .any(|object| selector.matches(object.body().at("metadata.labels")))
    };
    if !live.is_empty()
        && comparison
            .selector
            .is_some_and(|selector| !selects(selector))
    {
        diagnostics.push(Diagnostic::warning(
            Code::UNSORTED,
            "the selector matches nothing in the dump",
        ));
    }

    let predictor = Predictor::new(comparison, &catalog, &inventory);
    let verdict = |(identity, object): (Identity, &'o Object)| predictor.entry(identity, object);
    let mut entries: Vec<Entry<'o>> = if desired.len() < PARALLEL_OBJECTS {
        identities.into_iter().zip(desired).map(verdict).collect()
    } else {
        identities
            .into_par_iter()
            .zip(desired)
            .map(verdict)
            .collect()
    };
    entries.extend(extras::find(comparison, &inventory, &entries));
    Ok(Drift {
        entries,
        catalog,
        extras_checked: previous.is_some() || comparison.selector.is_some(),
    })
}

/// A misspelt manager owns nothing, which would hide every removal; a dump without managers defeats rules that name one.
fn manager_warning(comparison: Comparison<'_>) -> Option<Diagnostic> {
    let managers = || comparison.live.iter().flat_map(owners::manager_names);
    if managers().next().is_none() {
        let warning = Diagnostic::warning(
            Code::UNSORTED,
            "an ignore rule names a field manager, but the dump has no managedFields",
        );
        let help = "dump with kubectl get --show-managed-fields";
        return comparison
            .ignored
            .iter()
            .any(Rule::names_managers)
            .then(|| warning.with_help(help));
    }
    let wanted = comparison
        .field_manager
        .filter(|wanted| !managers().any(|manager| manager == *wanted))?;
    let message = format!(
        "no live object has the field manager `{wanted}`, so no field counts as removed by it"
    );
    Some(Diagnostic::warning(Code::UNSORTED, message).suggesting(wanted, managers()))
}
