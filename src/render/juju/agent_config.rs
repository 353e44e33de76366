//! The ConfigMap that holds the two files of the operator's agent.

use k8s_openapi::api::core::v1::{ConfigMap, ConfigMapVolumeSource, KeyToPath, Volume};

use super::dump;
use super::model::{Model, answer, looks_legacy};
use crate::config::{Content, StringMap};
use crate::render::build::Build;
use crate::render::links::FieldLinks;
use crate::render::names::{self, shorten};
use crate::render::stamp::MetadataStamp;
use crate::render::{codes, files};

pub const AGENT_FILE: &str = "template-agent.conf";
pub const INFO_FILE: &str = "operator.yaml";

impl Model<'_> {
    /// Renders the ConfigMap unless it exists already, and returns the volume for it.
    pub(super) fn render_agent_config(
        &self,
        stamp: &MetadataStamp,
        build: &mut Build<'_>,
    ) -> Volume {
        let name = format!("{}-config", self.operator_name);
        if self.config.agent_conf.is_some() || self.config.operator_info.is_some() {
            self.render_config_map(&name, stamp, build);
        } else {
            self.require_existing_config_map(&name, build);
        }

        let items = vec![
            key_to_path(&agent_key(build.app), AGENT_FILE),
            key_to_path(INFO_FILE, INFO_FILE),
        ];
        let source = ConfigMapVolumeSource {
            items: Some(items),
            ..ConfigMapVolumeSource::default()
        };
        let volume_name = if looks_legacy(&self.operator_name) {
            format!("{name}-volume")
        } else {
            name.clone()
        };
        files::volume_of(&volume_name, &name, source)
    }

    fn require_existing_config_map(&self, name: &str, build: &mut Build<'_>) {
        let key = self.place.at("existingConfigMap");
        let seen = self
            .dump
            .holds(dump::CONFIG_MAP, &shorten(name, names::OBJECT));
        if answer(&key, self.config.existing_config_map, seen, build) == Some(true) {
            return;
        }
        let message = format!("the operator needs the ConfigMap {name}");
        let help = "set `agentConf`; if it exists, set `existingConfigMap: true` or pass `--live`";
        let problem = self
            .place
            .at("agentConf")
            .error(codes::JUJU_MISSING_CONFIG_MAP, message);
        build.report(problem.with_help(help));
    }

    fn render_config_map(&self, name: &str, stamp: &MetadataStamp, build: &mut Build<'_>) {
        let mut stamp = stamp.clone();
        if self.scheme.is_legacy {
            stamp.labels = self.scheme.app_selector();
        }
        let mut metadata = build.metadata(&stamp, name, names::OBJECT);
        if self.config.config_map_generation > 0 {
            metadata.generation = Some(self.config.config_map_generation.into());
        }

        let agent_conf = self.text_of(self.config.agent_conf.as_ref(), "agentConf", build);
        let operator_info = self.text_of(self.config.operator_info.as_ref(), "operatorInfo", build);
        let data = StringMap::from([
            (agent_key(build.app), agent_conf),
            (INFO_FILE.to_owned(), operator_info),
        ]);
        let config_map = ConfigMap {
            metadata,
            data: Some(data),
            ..ConfigMap::default()
        };
        let mut links = FieldLinks::default();
        links.add("data", &self.place.at("agentConf"));
        build.add(&config_map, links.into_origin(&self.place));
    }

    /// A file that is left out, or cannot be read, is empty.
    fn text_of(&self, content: Option<&Content>, key: &str, build: &mut Build<'_>) -> String {
        match content {
            Some(content) => build.text(content, &self.place.at(key)).unwrap_or_default(),
            None => String::new(),
        }
    }
}

/// The ConfigMap's key for the file that the pod sees as [`AGENT_FILE`].
fn agent_key(app: &str) -> String {
    shorten(&format!("{app}-agent.conf"), names::OBJECT)
}

fn key_to_path(key: &str, path: &str) -> KeyToPath {
    KeyToPath {
        key: key.into(),
        path: path.into(),
        mode: None,
    }
}
