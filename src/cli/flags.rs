//! Flags that several commands share. A flag beats the environment, which beats the config.

mod crds;
mod dumps;

use std::path::PathBuf;

use clap::ValueEnum;
use clap::builder::NonEmptyStringValueParser;

use self::crds::CrdFiles;
use self::dumps::Dumps;
pub(super) use self::dumps::saved_objects;
use super::disk::{Disk, Setting};
use super::invocation::Invocation;
use crate::config::bundle::WatchChoice;
use crate::config::overlay::{EnvironmentChoice, WithoutApps};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::kube::KubeVersion;
use crate::kube::gates::GateSettings;
use crate::kube::syntax::parse_namespace;
use crate::pipeline::TargetRequest;
use crate::pipeline::codes::INVALID_OPTION;
use crate::server::pod_security::Profile;

/// The cluster that manifests are meant for.
#[derive(clap::Args)]
pub struct TargetFlags {
    /// Namespace for the objects that have none [env: DRYRIG_NAMESPACE]
    #[arg(short, long, value_parser = parse_namespace)]
    namespace: Option<String>,
    /// The cluster's Kubernetes release, such as 1.34 or v1.29.4-eks-1a2b [env: DRYRIG_KUBE_VERSION]
    #[arg(long, value_name = "VERSION")]
    kube_version: Option<KubeVersion>,
    /// Feature gates that the cluster has set, such as HPAScaleToZero=true,ImageVolume=true [env: DRYRIG_FEATURE_GATES]
    #[arg(long, value_name = "GATES")]
    feature_gates: Vec<GateSettings>,
    /// File or folder of CRDs that are not in the input, or of JSON schemas as GROUP/KIND_VERSION.json; may be repeated
    #[arg(long, value_name = "PATH")]
    crds: Vec<PathBuf>,
    /// Pod Security level of unlabelled namespaces: privileged, baseline or restricted; a version may follow, as in restricted:v1.31
    #[arg(long, value_name = "LEVEL")]
    pod_security: Option<Profile>,
}

impl TargetFlags {
    /// `dumps` are the paths of the command's `--live`, if it has that flag.
    pub fn read(
        self,
        dumps: &[PathBuf],
        invocation: &Invocation,
        diagnostics: &mut Diagnostics,
    ) -> Result<TargetRequest, Failed> {
        let Invocation {
            disk, repository, ..
        } = invocation;
        let namespace_setting = disk
            .setting("NAMESPACE")
            .or_else(|| disk.argo_cd_setting("ARGOCD_APP_NAMESPACE"));
        let version_setting = disk
            .setting("KUBE_VERSION")
            .or_else(|| disk.argo_cd_setting("KUBE_VERSION"));
        let mut crd_paths = self.crds;
        crd_paths.extend(
            repository
                .settings
                .crds
                .iter()
                .map(|path| repository.path(path)),
        );
        let crds = CrdFiles::read(&crd_paths, disk, diagnostics)?;
        let gate_flags = self
            .feature_gates
            .into_iter()
            .reduce(GateSettings::overridden_by);
        let gates = or_setting(
            gate_flags,
            disk.setting("FEATURE_GATES"),
            str::parse,
            diagnostics,
        )?;
        let usual_gates = GateSettings::new(repository.settings.feature_gates.clone());
        let dumps = Dumps::read(dumps, disk, diagnostics)?;
        Ok(TargetRequest {
            namespace: or_setting(
                self.namespace,
                namespace_setting,
                parse_namespace,
                diagnostics,
            )?,
            kube_version: or_setting(self.kube_version, version_setting, str::parse, diagnostics)?,
            usual_version: dumps.version.or(repository.settings.kube_version),
            pod_security: self.pod_security.or(repository.settings.pod_security),
            crds: crds.manifests,
            json_schemas: crds.schemas,
            live: dumps.objects,
            listing: dumps.listing,
            published: dumps.schemas,
            feature_gates: usual_gates.overridden_by(gates.unwrap_or_default()),
        })
    }
}

/// The namespaces that the operators of a command's bundles watch.
#[derive(clap::Args)]
pub struct WatchFlag {
    /// For an operator bundle, the namespaces to watch: all, own, or a list with commas [default: all, if supported]
    #[arg(long = "watch", value_name = "NAMESPACES", value_parser = WatchChoice::parse)]
    pub choice: Option<WatchChoice>,
}

/// The environment of the Apps that a command reads.
#[derive(clap::Args)]
pub struct EnvironmentFlag {
    /// The environment to use, from each App's `spec.environments` [env: DRYRIG_ENV]
    #[arg(long = "env", value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    environment: Option<String>,
}

impl EnvironmentFlag {
    pub fn read(
        &self,
        disk: &Disk,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<EnvironmentChoice>, Failed> {
        if let Some(name) = &self.environment {
            return Ok(Some(EnvironmentChoice {
                name: name.clone(),
                without_apps: WithoutApps::Refuse,
            }));
        }
        let Some(setting) = disk.setting("ENV") else {
            return Ok(None);
        };
        let without_apps = match disk.argo_cd_setting("ARGOCD_ENV_DRYRIG_ENV") {
            None => WithoutApps::Note,
            Some(asked) if asked.value == setting.value => WithoutApps::Refuse,
            // For other settings the sidecar's own wins. Here that would deploy what the Application did not ask for.
            Some(asked) => {
                let message = format!(
                    "the Application asks for the environment `{}`, but ${} is `{}`",
                    asked.value, setting.variable, setting.value
                );
                return Err(diagnostics.fail(Diagnostic::error(INVALID_OPTION, message)));
            }
        };
        Ok(Some(EnvironmentChoice {
            name: setting.value,
            without_apps,
        }))
    }
}

fn or_setting<T>(
    flag: Option<T>,
    setting: Option<Setting>,
    parse: impl Fn(&str) -> Result<T, String>,
    diagnostics: &mut Diagnostics,
) -> Result<Option<T>, Failed> {
    let (None, Some(setting)) = (&flag, setting) else {
        return Ok(flag);
    };
    match parse(&setting.value) {
        Ok(value) => Ok(Some(value)),
        Err(cause) => {
            let message = format!("${}: {cause}", setting.variable);
            Err(diagnostics.fail(Diagnostic::error(INVALID_OPTION, message)))
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum ManifestFormat {
    #[default]
    Yaml,
    /// One List
    Json,
}
