//! What a request says about the cluster, read.

use super::request::{Request, TargetRequest};
use crate::diagnostic::{Diagnostics, Failed, Policy};
use crate::kube::KubeVersion;
use crate::object::{self, Object};
use crate::schema::json_schema::JsonSchemas;
use crate::server::Cluster;
use crate::server::pod_security::Profile;

/// It owns what a [`Cluster`] borrows.
pub struct ClusterInputs {
    namespace: Option<String>,
    kube_version: Option<KubeVersion>,
    usual_version: Option<KubeVersion>,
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
        let crds = object::read_all(target.crds, diagnostics);
        let live = object::read_all(target.live, diagnostics);
        Ok(Self {
            namespace: target.namespace,
            kube_version: target.kube_version,
            usual_version: target.usual_version,
            pod_security: target.pod_security,
            crds: crds?,
            json_schemas: JsonSchemas::of(target.json_schemas),
            live: live?,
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
        Cluster::new(&self.crds, &self.live, &self.policy)
            .with_json_schemas(&self.json_schemas)
            .in_namespace(self.namespace.as_deref())
            .enforcing(self.pod_security)
            .usually_at(self.usual_version)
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
