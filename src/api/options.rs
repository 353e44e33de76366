//! What the pipelines may be told about the cluster.

use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed};
use crate::drift::Comparison;
use crate::kube::{KubeVersion, syntax};
use crate::object::{self, Object};
use crate::yaml::Source;

/// Settings that match the command line's flags. A value is checked by the function that is given it.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    namespace: Option<String>,
    kube_version: Option<String>,
    crds: Vec<Source>,
    field_manager: Option<String>,
    shows_secrets: bool,
}

pub(super) struct Resolved<'o> {
    pub namespace: Option<&'o str>,
    pub kube_version: Option<KubeVersion>,
    pub crds: Vec<Object>,
    pub shows_secrets: bool,
    field_manager: Option<&'o str>,
}

impl Options {
    /// The namespace of objects that name none.
    pub fn namespace(self, namespace: impl Into<String>) -> Self {
        Self {
            namespace: Some(namespace.into()),
            ..self
        }
    }

    /// The target release, such as `1.34` or `v1.29.4-eks-1a2b`.
    pub fn kube_version(self, release: impl Into<String>) -> Self {
        Self {
            kube_version: Some(release.into()),
            ..self
        }
    }

    /// Adds CRDs that are not among the inputs.
    pub fn crds(mut self, crds: Source) -> Self {
        self.crds.push(crds);
        self
    }

    /// The field manager that deploys the objects. With none, the usual deployers are recognised.
    pub fn field_manager(self, manager: impl Into<String>) -> Self {
        Self {
            field_manager: Some(manager.into()),
            ..self
        }
    }

    /// Leaves the values of Secrets in reports, which a patch for a Secret needs.
    pub fn show_secrets(self) -> Self {
        Self {
            shows_secrets: true,
            ..self
        }
    }

    pub(super) fn resolve(&self, diagnostics: &mut Diagnostics) -> Result<Resolved<'_>, Failed> {
        let mut refuse = |cause: String| diagnostics.fail(Diagnostic::error(Code::UNSORTED, cause));
        let namespace = self.namespace.as_deref();
        namespace
            .map_or(Ok(()), syntax::dns_label)
            .map_err(|rule| refuse(format!("a namespace {rule}")))?;
        let kube_version = self
            .kube_version
            .as_deref()
            .map(str::parse)
            .transpose()
            .map_err(refuse)?;
        let crds = object::read_all(self.crds.clone(), diagnostics)?;
        Ok(Resolved {
            namespace,
            kube_version,
            crds,
            shows_secrets: self.shows_secrets,
            field_manager: self.field_manager.as_deref(),
        })
    }
}

impl Resolved<'_> {
    pub fn comparison<'c>(&'c self, desired: &'c [Object], live: &'c [Object]) -> Comparison<'c> {
        Comparison {
            desired,
            live,
            crds: &self.crds,
            namespace: self.namespace,
            field_manager: self.field_manager,
            ..Comparison::default()
        }
    }
}
