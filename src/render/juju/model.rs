//! An app in a Juju model: its names, its labels, and the answers to the questions that Juju asks a cluster.

use super::dump::{self, DumpIndex, ModelDump};
use super::scheme::LabelScheme;
use crate::config::{ConfigPlace, Juju};
use crate::kube::syntax;
use crate::render::build::Build;
use crate::render::codes;
use crate::render::names::{self, shorten};
use crate::render::pod::PodDraft;
use crate::render::stamp::MetadataStamp;

/// An app in a Juju model.
pub struct Model<'m> {
    pub(super) config: &'m Juju,
    /// The place of `spec.juju`.
    pub(super) place: ConfigPlace<'m>,
    pub(super) namespace: &'m str,
    pub(super) dump: ModelDump<'m>,
    pub(super) scheme: LabelScheme<'m>,
    pub(super) operator_name: String,
    pub(super) workload_name: String,
}

impl<'m> Model<'m> {
    pub fn new(
        config: &'m Juju,
        place: ConfigPlace<'m>,
        index: &'m DumpIndex<'m>,
        build: &mut Build<'m>,
    ) -> Self {
        let app = build.app;
        let namespace = build
            .require_namespace("a Juju app", &place)
            .unwrap_or("default");
        let model = config.model.as_deref().unwrap_or(namespace);
        let dump = ModelDump { index, namespace };
        check_metadata(config, &place, build);

        let seen = dump.has_legacy_labels(model, &shorten(app, names::LABEL));
        let legacy_labels = answer(&place.at("legacyLabels"), config.legacy_labels, seen, build);
        let scheme = LabelScheme {
            is_legacy: legacy_labels == Some(true),
            app,
            model,
            resource_tags: &config.resource_tags,
        };

        let legacy_operator = format!("juju-operator-{app}");
        let seen = dump.holds(
            dump::STATEFUL_SET,
            &shorten(&legacy_operator, names::STATEFUL_SET),
        );
        let legacy_names = answer(&place.at("legacyNames"), config.legacy_names, seen, build);
        let operator_name;
        let workload_name;
        if legacy_names == Some(true) {
            operator_name = legacy_operator;
            workload_name = format!("juju-{app}");
        } else {
            operator_name = format!("{app}-operator");
            workload_name = app.to_owned();
        }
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
    pub fn stamp(&self) -> MetadataStamp {
        self.scheme.app_stamp()
    }

    pub(super) fn add_agent_pull_secret(&self, pod: &mut PodDraft) {
        if self.config.private_agent_image {
            pod.add_pull_secret(
                "juju-image-pull-secret",
                &self.place.at("privateAgentImage"),
            );
        }
    }
}

/// These keys reach every object, so a fault in them is reported here, once.
fn check_metadata(config: &Juju, place: &ConfigPlace<'_>, build: &mut Build<'_>) {
    if let Some(model) = &config.model
        && let Err(rule) = syntax::label_value(&shorten(model, names::LABEL))
    {
        build.report(place.at("model").error(codes::UNUSABLE_NAME, rule));
    }
    for tag in config.resource_tags.keys() {
        if let Err(rule) = syntax::qualified_name(&tag.to_lowercase()) {
            let key = place.at("resourceTags").key(tag);
            build.report(key.error(codes::UNUSABLE_NAME, format!("an annotation's key {rule}")));
        }
    }
    build.require_value(&config.version, place, "version");
    build.require_value(&config.agent_image, place, "agentImage");
}

/// The config's answer to one of Juju's questions, or else the dump's.
pub fn answer<T: PartialEq>(
    key: &ConfigPlace<'_>,
    configured: Option<T>,
    seen: Option<T>,
    build: &mut Build<'_>,
) -> Option<T> {
    if configured.is_some() && seen.is_some() && configured != seen {
        let message = "the dump given with `--live` says otherwise; the config's value is used";
        let problem = key.warning(codes::JUJU_DUMP_DISAGREES, message);
        build.report(problem.with_help("remove this key to go by the dump"));
    }
    configured.or(seen)
}

/// Juju takes any name with this start for a legacy one, even that of a new app called `juju-dashboard`.
pub fn looks_legacy(name: &str) -> bool {
    name.starts_with("juju-")
}
