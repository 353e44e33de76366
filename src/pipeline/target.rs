//! What a request says about the cluster, read.

use std::sync::Arc;

use super::codes::IDLE_FEATURE_GATE;
use super::request::{Request, TargetRequest};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, Policy, Severity};
use crate::kube::KubeVersion;
use crate::kube::gates::{Features, Gate};
use crate::object::{self, Object};
use crate::schema::Release;
use crate::schema::json_schema::JsonSchemas;
use crate::server::pod_security::Profile;
use crate::server::{Cluster, Listing};

/// It owns what a [`Cluster`] borrows.
pub struct ClusterInputs {
    namespace: Option<String>,
    kube_version: Option<KubeVersion>,
    usual_version: Option<KubeVersion>,
    /// It has the feature gates, and the version that holds where none is named.
    release: Release,
    listing: Option<Listing>,
    pod_security: Option<Profile>,
    crds: Vec<Object>,
    json_schemas: JsonSchemas,
    live: Vec<Object>,
    policy: Policy,
}

impl ClusterInputs {
    pub fn read(
        target: TargetRequest,
        policy: Policy,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Failed> {
        let mut release = Release::default()
            .with_gates(&target.feature_gates)
            .with_version(target.usual_version.unwrap_or_default());
        if !target.published.is_empty() {
            release = release.with_published(Arc::new(target.published));
        }
        let version = target.kube_version.unwrap_or(release.version());
        diagnostics.extend(
            target
                .feature_gates
                .iter()
                .filter_map(|(name, is_on)| idle_gate(name, is_on, version)),
        );
        let crds = object::read_all_lean(target.crds, diagnostics);
        let live = object::read_all_lean(target.live, diagnostics);
        Ok(Self {
            namespace: target.namespace,
            kube_version: target.kube_version,
            usual_version: target.usual_version,
            pod_security: target.pod_security,
            release,
            listing: target.listing,
            crds: crds?,
            json_schemas: JsonSchemas::of(target.json_schemas),
            live: without_empty_lists(live?),
            policy,
        })
    }

    /// The same for a request whose other parts are still needed.
    pub fn take_from(request: &mut Request, diagnostics: &mut Diagnostics) -> Result<Self, Failed> {
        Self::read(
            std::mem::take(&mut request.target),
            request.policy.clone(),
            diagnostics,
        )
    }

    /// This is the one place where a run's cluster is made.
    pub fn cluster(&self) -> Cluster<'_> {
        Cluster::new(&self.release, &self.crds, &self.live, &self.policy)
            .with_json_schemas(&self.json_schemas)
            .in_namespace(self.namespace.as_deref())
            .enforcing(self.pod_security)
            .listed_as(self.listing.as_ref())
            .at_version(self.kube_version)
    }

    /// The release that the request or the repository names, if either does.
    pub fn named_version(&self) -> Option<KubeVersion> {
        self.kube_version.or(self.usual_version)
    }

    /// Fails if a JSON schema that the work has needed is unusable. They are read on demand, so call it after the work.
    pub fn check_schemas(&self, diagnostics: &mut Diagnostics) -> Result<(), Failed> {
        self.json_schemas.check(diagnostics)
    }
}

/// Of some kinds, kubectl prints an empty list as the one item of a List.
fn without_empty_lists(mut live: Vec<Object>) -> Vec<Object> {
    live.retain(|object| !(object.name().is_empty() && object.kind().ends_with("List")));
    live
}

/// A message for a setting that changes nothing.
fn idle_gate(name: &str, is_on: bool, version: KubeVersion) -> Option<Diagnostic> {
    let Some(gate) = Gate::named(name) else {
        let message = format!("dryrig knows of no effect of the feature gate {name} on manifests");
        let note = Diagnostic::new(IDLE_FEATURE_GATE, Severity::Note, message);
        return Some(note.suggesting(name, Gate::ALL.iter().map(|gate| gate.name())));
    };
    if gate.is_a_choice_in(version) || Features::default().at_version(version).has(gate) == is_on {
        return None;
    }
    let way = if is_on { "on" } else { "off" };
    Some(Diagnostic::warning(
        IDLE_FEATURE_GATE,
        format!("Kubernetes {version} cannot switch the feature gate {name} {way}"),
    ))
}
