//! Flags that several commands share. A flag beats the environment, which beats the config.

use std::path::PathBuf;

use clap::ValueEnum;

use super::input;
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed};
use crate::kube::{KubeVersion, syntax};
use crate::object::{self, Object};

/// The cluster that manifests are meant for.
#[derive(clap::Args)]
pub struct Target {
    /// Namespace of objects that name none [env: DRYRIG_NAMESPACE]
    #[arg(short, long, value_parser = parse_namespace)]
    namespace: Option<String>,
    /// Kubernetes release, such as 1.34 or v1.29.4-eks-1a2b [env: DRYRIG_KUBE_VERSION]
    #[arg(long, value_name = "VERSION")]
    kube_version: Option<KubeVersion>,
    /// File or folder of CRDs that are not in the input; may be repeated
    #[arg(long, value_name = "PATH")]
    crds: Vec<PathBuf>,
}

/// [`Target`] with the environment applied and its files read.
pub struct Cluster {
    pub namespace: Option<String>,
    pub kube_version: Option<KubeVersion>,
    pub crds: Vec<Object>,
}

impl Target {
    pub fn resolve(self, diagnostics: &mut Diagnostics) -> Result<Cluster, Failed> {
        let namespace = or_environment(
            self.namespace,
            "NAMESPACE",
            "ARGOCD_APP_NAMESPACE",
            parse_namespace,
            diagnostics,
        )?;
        let kube_version = or_environment(
            self.kube_version,
            "KUBE_VERSION",
            "KUBE_VERSION",
            str::parse,
            diagnostics,
        )?;
        let mut crds = object::read_all(input::sources(&self.crds, diagnostics)?, diagnostics)?;
        crds.retain(Object::is_crd);
        Ok(Cluster {
            namespace,
            kube_version,
            crds,
        })
    }
}

/// The variable `DRYRIG_<name>`, which Argo CD delivers as `ARGOCD_ENV_DRYRIG_<name>`. Empty counts as unset.
pub fn setting(name: &str) -> Option<(String, String)> {
    variable(format!("DRYRIG_{name}")).or_else(|| variable(format!("ARGOCD_ENV_DRYRIG_{name}")))
}

fn variable(name: String) -> Option<(String, String)> {
    let value = std::env::var_os(&name).filter(|value| !value.is_empty())?;
    Some((name, value.to_string_lossy().into_owned()))
}

fn or_environment<T>(
    flag: Option<T>,
    name: &str,
    argo_name: &str,
    parse: impl Fn(&str) -> Result<T, String>,
    diagnostics: &mut Diagnostics,
) -> Result<Option<T>, Failed> {
    // `KUBE_VERSION` is a common name in other scripts, so Argo CD's variables count only under Argo CD.
    let from_argo = || std::env::var_os("ARGOCD_APP_NAME").and_then(|_| variable(argo_name.into()));
    let Some((variable, value)) = setting(name).or_else(from_argo).filter(|_| flag.is_none())
    else {
        return Ok(flag);
    };
    parse(&value).map(Some).map_err(|cause| {
        diagnostics.fail(Diagnostic::error(
            Code::UNSORTED,
            format!("${variable}: {cause}"),
        ))
    })
}

fn parse_namespace(text: &str) -> Result<String, String> {
    syntax::dns_label(text)
        .map(|()| text.to_owned())
        .map_err(|rule| format!("a namespace {rule}"))
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum ManifestFormat {
    #[default]
    Yaml,
    /// One List
    Json,
}

impl ManifestFormat {
    pub fn print(self, objects: &[Object]) -> String {
        match self {
            Self::Yaml => object::to_yaml_stream(objects),
            Self::Json => object::to_json_list(objects),
        }
    }
}
