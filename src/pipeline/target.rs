//! What a request says about the cluster, read.

use super::request::TargetRequest;
use crate::diagnostic::{Diagnostics, Failed, Policy};
use crate::kube::KubeVersion;
use crate::object::{self, Object};
use crate::server::Cluster;

/// It owns what a [`Cluster`] borrows.
pub struct ClusterInputs {
    namespace: Option<String>,
    kube_version: Option<KubeVersion>,
    crds: Vec<Object>,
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
            crds: crds?,
            live: live?,
            policy,
        })
    }

    /// This is the one place where a run's cluster is made.
    pub fn cluster(&self) -> Cluster<'_> {
        Cluster::new(&self.crds, &self.live, &self.policy)
            .in_namespace(self.namespace.as_deref())
            .at_version(self.kube_version)
    }
}
