//! Config files: a ConfigMap, and the volume that holds it.

use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::{ConfigMap, ConfigMapVolumeSource, Volume};

use super::build::Build;
use super::codes;
use super::links::FieldLinks;
use super::names::{self, shorten};
use super::pod::{PodDraft, mount_of};
use super::stamp::MetadataStamp;
use crate::config::{self, ConfigFiles, ConfigPlace};
use crate::diagnostic::Diagnostic;
use crate::kube::syntax;

/// One entry of `config`.
pub struct FileSet<'f, 'o> {
    pub config: &'f ConfigFiles,
    pub place: ConfigPlace<'o>,
    /// The name of its ConfigMap and its volume, before they are shortened.
    pub name: String,
}

impl FileSet<'_, '_> {
    /// Renders the ConfigMap and mounts it. `source` says how its keys become files, and gets its name here.
    pub fn render(
        &self,
        source: ConfigMapVolumeSource,
        stamp: &MetadataStamp,
        pod: &mut PodDraft,
        build: &mut Build<'_>,
    ) {
        if let Some(problem) = self.first_problem() {
            build.report(problem);
            return;
        }
        self.render_config_map(stamp, build);
        let volume = volume_of(&self.name, &self.name, source);
        let mount = mount_of(&volume.name, &self.config.mount_path);
        pod.mount(
            &mount,
            self.config.containers.as_deref(),
            &self.place,
            build,
        );
        pod.add_volume(volume, &self.place);
    }

    fn first_problem(&self) -> Option<Diagnostic> {
        if let Some(name) = &self.config.name
            && let Err(rule) = syntax::dns_label(name)
        {
            return Some(self.place.at("name").error(codes::UNUSABLE_NAME, rule));
        }
        if let Some(mode) = self.config.mode
            && !(0..=0o777).contains(&mode)
        {
            let key = self.place.at("mode");
            let problem = key.error(config::codes::INVALID_VALUE, "must be from 0 to 0777");
            return Some(problem.with_help("write it in octal with a leading zero, such as 0644"));
        }
        None
    }

    fn render_config_map(&self, stamp: &MetadataStamp, build: &mut Build<'_>) {
        let files = self.place.at("files");
        let mut config_map = ConfigMap {
            metadata: build.metadata(stamp, &self.name, names::OBJECT),
            ..ConfigMap::default()
        };
        for (file, content) in &self.config.files {
            let bytes = build.content(content, &files.key(file)).unwrap_or_default();
            match String::from_utf8(bytes) {
                Ok(text) => {
                    let data = config_map.data.get_or_insert_default();
                    data.insert(file.clone(), text);
                }
                Err(not_text) => {
                    let binary_data = config_map.binary_data.get_or_insert_default();
                    binary_data.insert(file.clone(), ByteString(not_text.into_bytes()));
                }
            }
        }
        let mut links = FieldLinks::default();
        links.add("metadata.name", &self.place.at("name"));
        links.add("data", &files);
        links.add("binaryData", &files);
        build.add(&config_map, links.into_origin(&self.place));
    }
}

pub fn volume_of(
    volume_name: &str,
    config_map_name: &str,
    source: ConfigMapVolumeSource,
) -> Volume {
    let source = ConfigMapVolumeSource {
        name: shorten(config_map_name, names::OBJECT),
        ..source
    };
    Volume {
        name: shorten(volume_name, names::LABEL),
        config_map: Some(source),
        ..Volume::default()
    }
}
