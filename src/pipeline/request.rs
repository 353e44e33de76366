//! All that a user can ask of a command, with every file already read and nothing parsed yet.

use super::folder_inputs::FolderInputs;
use crate::config::bundle::WatchChoice;
use crate::config::overlay::EnvironmentChoice;
use crate::diagnostic::Policy;
use crate::drift::{IgnoreRule, Mode, Settings};
use crate::kube::KubeVersion;
use crate::kube::gates::GateSettings;
use crate::kube::selector::Selector;
use crate::object::Origin;
use crate::schema::Published;
use crate::schema::json_schema::SchemaFile;
use crate::server::Listing;
use crate::server::pod_security::Profile;
use crate::yaml::Source;

/// A command takes no notice of the parts that do not concern it.
#[derive(Default)]
pub struct Request {
    /// Manifests or Apps.
    pub inputs: Vec<Source>,
    /// What the folders among the inputs hold. Only commands that know units take any.
    pub folders: FolderInputs,
    pub when_empty: WhenEmpty,
    /// The environment of every App that the command reads.
    pub environment: Option<EnvironmentChoice>,
    /// The namespaces that the operator of every bundle watches.
    pub watch: Option<WatchChoice>,
    pub target: TargetRequest,
    pub steps: StepRequest,
    pub compare: CompareRequest,
    /// Whether `upgrade` leaves out kinds that have no successor, rather than failing.
    pub drops_removed_kinds: bool,
    pub policy: Policy,
}

/// What it means when the inputs hold no objects. To `render`, `diff` and `plan` it is always a mistake.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum WhenEmpty {
    /// Whatever should have made them has failed, unseen.
    #[default]
    Refuse,
    /// It is meant, as when Helm renders a chart to nothing.
    #[cfg(feature = "cli")]
    Accept,
}

/// The cluster that the inputs are meant for. Its namespace and version win over a config's.
#[derive(Default)]
pub struct TargetRequest {
    pub namespace: Option<String>,
    pub kube_version: Option<KubeVersion>,
    /// The dump's release or else the repository's, over which a config's wins.
    pub usual_version: Option<KubeVersion>,
    pub feature_gates: GateSettings,
    /// The Pod Security profile of namespaces that have no label of their own.
    pub pod_security: Option<Profile>,
    /// CRDs that are not among the inputs.
    pub crds: Vec<Source>,
    /// JSON schemas for the kinds that have no CRD. They alone are not read until an object needs them.
    pub json_schemas: Vec<SchemaFile>,
    /// Dumps of live objects.
    pub live: Vec<Source>,
    /// What they have listed in full, if they say so.
    pub listing: Option<Listing>,
    /// The dumped server's own schemas.
    pub published: Published,
}

/// Post-render steps. Where two parts set one thing, the one further down wins.
///
/// Values are taken as text and checked later, so that a report file can keep the errors that Helm would hide.
#[derive(Default)]
pub struct StepRequest {
    /// Settings with the steps under `transforms`, or an App.
    pub config: Option<Source>,
    /// Documents that each hold what an App has under `spec.transforms`.
    pub transforms: Option<Source>,
    pub add: Vec<AddedInput>,
    /// Each is `KIND`, `KIND/NAME` or a target in braces.
    pub drop: Vec<String>,
    pub patches: Vec<Source>,
    pub sidecars: Vec<Source>,
    pub images: Vec<String>,
    /// These four hold `KEY=VALUE`.
    pub registries: Vec<String>,
    pub labels: Vec<String>,
    pub annotations: Vec<String>,
    pub pod_annotations: Vec<String>,
    /// The path of a dump, for the loader.
    pub owner: Option<String>,
    pub checksums: bool,
    /// Whether the rules that are given here may match nothing.
    pub optional: bool,
}

/// A file or a folder whose objects are added to a stream.
pub struct AddedInput {
    pub name: String,
    pub sources: Vec<Source>,
}

#[derive(Default)]
pub struct CompareRequest {
    pub mode: Mode,
    /// It wins over one in `settings` or in an App.
    pub field_manager: Option<String>,
    /// The manifests that were deployed last, or the Helm release records that hold them.
    pub previous: Vec<Source>,
    pub selector: Option<Selector>,
    pub ignored: Vec<IgnoreRule>,
    /// Files of ignore rules, in dryrig's, Argo CD's or Flux's form.
    pub settings: Vec<Source>,
    /// The repository's own settings, and where they are written.
    pub usual_settings: Option<(Settings, Origin)>,
    pub shows_secrets: bool,
    /// Whether to list the live objects that nothing in the input accounts for.
    pub finds_unmanaged: bool,
    /// Whether the report names each field that was left to a controller.
    pub lists_left_fields: bool,
}
