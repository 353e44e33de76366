//! The result of a comparison, from which every report, patch and plan derives.

use super::left::LeftField;
use crate::data::{Data, View};
use crate::ecosystem::pod_status::Trouble;
use crate::ecosystem::sops;
use crate::merge::Change;
use crate::object::{Identity, Object};
use crate::path::FieldPath;
use crate::schema::Resource;
use crate::server::Cluster;

#[derive(Debug)]
pub struct Drift<'o> {
    /// The desired objects in their order, then the extra ones.
    pub entries: Vec<Entry<'o>>,
    /// What the dump shows to be wrong with the operators among them. It is not drift.
    pub operator_troubles: Vec<OperatorTrouble>,
    /// Where objects that name no namespace go.
    pub namespace: &'o str,
    /// The cluster that they were compared with, once their own CRDs are installed.
    pub cluster: Cluster<'o>,
    /// Whether live objects that are no longer wanted were looked for.
    pub extras_checked: bool,
    /// Whether live objects that nothing in the input accounts for were looked for.
    pub unmanaged_checked: bool,
    /// Whether a report names each field that was left to a controller.
    pub lists_left_fields: bool,
    /// The Flux and Argo CD objects that could not be followed in full.
    pub unexpanded: usize,
    /// The objects that were left out, since they rest on a variable that is not known.
    pub unsure: usize,
}

/// An operator's pod that is not running, or not ready.
#[derive(Debug)]
pub struct OperatorTrouble {
    /// The workload that runs the operator.
    pub operator: Identity,
    /// It is `None` if the dump holds no pod of the operator, and the workload's own status shows the trouble.
    pub pod: Option<String>,
    pub trouble: Trouble,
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
    /// Whether its state is unknown because the dump has not listed its kind.
    pub is_undumped: bool,
    /// The fields that controllers own, which were not compared.
    pub left: Vec<LeftField>,
    /// The places where a difference was taken for a controller's rewriting without proof.
    pub guesses: Vec<FieldPath>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    InSync,
    Changed,
    Missing,
    Extra,
    /// Live, and nothing in the input accounts for it.
    Unmanaged,
    Unknown,
}

/// What showed which fields the deployer sent before, and so which it has stopped sending.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    ManagedFields,
    Previous,
    LastApplied,
    /// Removals were not checked.
    None,
}

/// Both sides of a change. Neither has a status or server metadata.
#[derive(Debug)]
pub struct Prediction {
    pub(super) live: Data,
    pub(super) predicted: Data,
    /// The desired object in the version that was compared.
    pub(super) wanted: Data,
    /// Whether it removes Secret keys that may be a controller's.
    pub drops_doubtful_keys: bool,
}

impl Prediction {
    pub fn live(&self) -> View<'_> {
        self.live.view()
    }

    pub fn predicted(&self) -> View<'_> {
        self.predicted.view()
    }

    pub fn wanted(&self) -> View<'_> {
        self.wanted.view()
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
        self.cluster
            .resource_or_schemaless(&entry.api_version, &entry.identity.kind)
    }

    /// A live object names its own namespace.
    pub fn identity_of(&self, live: &Object) -> Identity {
        self.cluster.catalog().identity(live, None)
    }
}

impl<'o> Entry<'o> {
    /// A live object that is no longer wanted.
    pub fn extra(identity: Identity, live: &'o Object) -> Self {
        Self {
            live: Some(live),
            ..Self::new(identity, State::Extra, live)
        }
    }

    pub(super) fn new(identity: Identity, state: State, object: &Object) -> Self {
        Self {
            identity,
            api_version: object.api_version().to_owned(),
            state,
            evidence: None,
            changes: Vec::new(),
            notes: Vec::new(),
            desired: None,
            live: None,
            prediction: None,
            is_undumped: false,
            left: Vec::new(),
            guesses: Vec::new(),
        }
    }

    /// Whether the server would refuse the update, so that the object has to be deleted and created.
    pub fn needs_replace(&self) -> bool {
        self.changes.iter().any(|change| change.immutable)
    }

    /// False if an ignore rule or a marker exempts it, or if one of its two sides is missing.
    pub fn was_compared(&self) -> bool {
        self.evidence.is_some()
    }

    /// Whether SOPS has encrypted the manifest, so that its keys and clear-text values are all that can be compared.
    pub fn is_encrypted(&self) -> bool {
        self.desired.is_some_and(sops::is_encrypted)
    }

    /// Whether either side is encrypted, so that a write or its undoing would need ciphertext or what it stands for.
    pub fn has_encrypted_side(&self) -> bool {
        self.is_encrypted() || self.live.is_some_and(sops::is_encrypted)
    }

    pub fn is_being_deleted(&self) -> bool {
        self.live.is_some_and(|live| {
            live.view()
                .at("metadata.deletionTimestamp")
                .as_str()
                .is_some()
        })
    }

    /// The live object's `resourceVersion`, if the dump has it.
    pub fn resource_version(&self) -> Option<&str> {
        self.live?.view().at("metadata.resourceVersion").as_str()
    }
}

impl State {
    pub fn word(self) -> &'static str {
        match self {
            Self::InSync => "in-sync",
            Self::Changed => "changed",
            Self::Missing => "missing",
            Self::Extra => "extra",
            Self::Unmanaged => "unmanaged",
            Self::Unknown => "unknown",
        }
    }
}

impl Evidence {
    pub fn word(self) -> &'static str {
        match self {
            Self::ManagedFields => "managedFields",
            Self::Previous => "previous",
            Self::LastApplied => "lastApplied",
            Self::None => "none",
        }
    }
}
