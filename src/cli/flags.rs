//! Flags that several commands share. A flag beats the environment, which beats the config.

use std::path::PathBuf;

use clap::ValueEnum;

use super::disk::{Disk, Setting};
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
    pub fn resolve(self, disk: &Disk, diagnostics: &mut Diagnostics) -> Result<Cluster, Failed> {
        let namespace = or_environment(
            self.namespace,
            disk.setting("NAMESPACE")
                .or_else(|| disk.argo_cd_setting("ARGOCD_APP_NAMESPACE")),
            parse_namespace,
            diagnostics,
        )?;
        let kube_version = or_environment(
            self.kube_version,
            disk.setting("KUBE_VERSION")
                .or_else(|| disk.argo_cd_setting("KUBE_VERSION")),
            str::parse,
            diagnostics,
        )?;
        let mut crds = object::read_all(disk.sources(&self.crds, diagnostics)?, diagnostics)?;
        crds.retain(Object::is_crd);
        Ok(Cluster {
            namespace,
            kube_version,
            crds,
        })
    }
}

fn or_environment<T>(
    flag: Option<T>,
    setting: Option<Setting>,
    parse: impl Fn(&str) -> Result<T, String>,
    diagnostics: &mut Diagnostics,
) -> Result<Option<T>, Failed> {
    let Some(Setting { variable, value }) = setting.filter(|_| flag.is_none()) else {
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
