//! The objects that Juju makes for a pod-spec charm. `docs/juju.md` lists the few places where these differ.

mod dump;
mod operator;
mod resources;
mod scheme;
mod scripts;
mod storage;
mod workload;

use k8s_openapi::api::core::v1::{EmptyDirVolumeSource, Volume, VolumeMount};

use super::build::{Build, Stamp};
use super::names::{self, shorten};
use super::pod::{Pod, mount_of};
use crate::config::{Juju, Place};
use crate::diagnostic::Code;
use crate::kube::syntax;
use dump::Dump;
pub use dump::DumpIndex;
use scheme::Scheme;

const DATA_DIR: &str = "/var/lib/juju";

/// An app in a Juju model.
pub struct Model<'m> {
    config: &'m Juju,
    /// `spec.juju`.
    place: Place<'m>,
    namespace: &'m str,
    dump: Dump<'m>,
    scheme: Scheme<'m>,
    operator_name: String,
    workload_name: String,
}

impl<'m> Model<'m> {
    pub fn new(
        config: &'m Juju,
        place: Place<'m>,
        index: &'m DumpIndex<'m>,
        build: &mut Build<'m>,
    ) -> Self {
        let app = build.app;
        let namespace = build.namespace.unwrap_or_else(|| {
            build.report(super::needs_namespace(&place, "a Juju app"));
            "default"
        });
        let (model, dump) = (
            config.model.as_deref().unwrap_or(namespace),
            Dump { index, namespace },
        );
        check_metadata(config, &place, build);
        let legacy_operator = format!("juju-operator-{app}");
        let seen_labels = dump.has_legacy_labels(model, &shorten(app, names::LABEL));
        let seen_names = dump.holds(
            "apps",
            "StatefulSet",
            &shorten(&legacy_operator, names::STATEFUL_SET),
        );
        let is_legacy = answer(
            &place.at("legacyLabels"),
            config.legacy_labels,
            seen_labels,
            build,
        ) == Some(true);
        let (operator_name, workload_name) = match answer(
            &place.at("legacyNames"),
            config.legacy_names,
            seen_names,
            build,
        ) {
            Some(true) => (legacy_operator, format!("juju-{app}")),
            _ => (format!("{app}-operator"), app.to_owned()),
        };
        let scheme = Scheme {
            is_legacy,
            app,
            model,
            resource_tags: &config.resource_tags,
        };
        Self {
            config,
            place,
            namespace,
            dump,
            scheme,
            operator_name,
            workload_name,
        }
    }

    /// The labels and annotations of most of the app's objects.
    pub fn stamp(&self) -> Stamp {
        self.scheme.app_stamp()
    }

    fn add_agent_pull_secret<'o>(&self, pod: &mut Pod<'o>)
    where
        'm: 'o,
    {
        if self.config.private_agent_image {
            pod.add_pull_secret("juju-image-pull-secret", self.place.at("privateAgentImage"));
        }
    }
}

/// These reach every object, so a fault in them is reported here, once.
fn check_metadata(config: &Juju, place: &Place<'_>, build: &mut Build<'_>) {
    if let Some(Err(rule)) = config
        .model
        .as_deref()
        .map(|model| syntax::label_value(&shorten(model, names::LABEL)))
    {
        build.report(place.at("model").error(Code::UNSORTED, rule));
    }
    for tag in config.resource_tags.keys() {
        if let Err(rule) = syntax::qualified_name(&tag.to_lowercase()) {
            build.report(
                place
                    .at("resourceTags")
                    .key(tag)
                    .error(Code::UNSORTED, format!("an annotation's key {rule}")),
            );
        }
    }
    for (key, _) in [
        ("version", &config.version),
        ("agentImage", &config.agent_image),
    ]
    .iter()
    .filter(|it| it.1.is_empty())
    {
        build.report(place.at(key).error(Code::UNSORTED, "the value is empty"));
    }
}

/// The config's answer to one of Juju's questions, or else the dump's.
fn answer<T: PartialEq>(
    key: &Place<'_>,
    configured: Option<T>,
    seen: Option<T>,
    build: &mut Build<'_>,
) -> Option<T> {
    if configured.is_some() && seen.is_some() && configured != seen {
        let problem = key.warning(
            Code::UNSORTED,
            "the dump given with `--live` says otherwise; the config's value is used",
        );
        build.report(problem.with_help("remove this key to go by the dump"));
    }
    configured.or(seen)
}

/// Juju takes any name with this start for a legacy one, even that of a new app called `juju-dashboard`.
fn looks_legacy(name: &str) -> bool {
    name.starts_with("juju-")
}

fn empty_dir(name: &str, source: EmptyDirVolumeSource) -> Volume {
    Volume {
        name: name.into(),
        empty_dir: Some(source),
        ..Volume::default()
    }
}

fn file_mount(volume: &str, file: &str, path: &str) -> VolumeMount {
    VolumeMount {
        sub_path: Some(file.into()),
        ..mount_of(volume, path)
    }
}
