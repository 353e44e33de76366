//! Config files: a ConfigMap, and the volume that holds it.

use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::{ConfigMap, ConfigMapVolumeSource, Volume};

use super::build::{Build, Stamp, made_from};
use super::names::{self, shorten};
use super::pod::{Pod, mount_of};
use crate::config::{ConfigFiles, Place};
use crate::diagnostic::Code;
use crate::kube::syntax;

/// Renders the ConfigMap `name` and mounts it. `source` says how its keys become files, and gets its name here.
pub fn render<'o>(
    (config, place): (&ConfigFiles, Place<'o>),
    name: &str,
    source: ConfigMapVolumeSource,
    stamp: &Stamp,
    pod: &mut Pod<'o>,
    build: &mut Build<'_>,
) {
    if let Some(Err(rule)) = config.name.as_deref().map(syntax::dns_label) {
        return build.report(place.at("name").error(Code::UNSORTED, rule));
    }
    if config.mode.is_some_and(|mode| !(0..=0o777).contains(&mode)) {
        let problem = place
            .at("mode")
            .error(Code::UNSORTED, "must be from 0 to 0777");
        return build
            .report(problem.with_help("write it in octal with a leading zero, such as 0644"));
    }
    let mut config_map = ConfigMap {
        metadata: build.metadata(stamp, name, names::OBJECT),
        ..ConfigMap::default()
    };
    for (file, content) in &config.files {
        let bytes = build
            .content(content, &place.at("files").key(file))
            .unwrap_or_default();
        match String::from_utf8(bytes) {
            Ok(text) => drop(
                config_map
                    .data
                    .get_or_insert_default()
                    .insert(file.clone(), text),
            ),
            Err(binary) => {
                config_map
                    .binary_data
                    .get_or_insert_default()
                    .insert(file.clone(), ByteString(binary.into_bytes()));
            }
        }
    }
    build.add(
        &config_map,
        made_from(
            &place,
            &[
                ("metadata.name", "name"),
                ("data", "files"),
                ("binaryData", "files"),
            ],
        ),
    );
    let volume = volume_of(name, name, source);
    pod.mount(
        &mount_of(&volume.name, &config.mount_path),
        config.containers.as_deref(),
        &place,
        build,
    );
    pod.add_volume(volume, place);
}

pub fn volume_of(volume: &str, config_map: &str, source: ConfigMapVolumeSource) -> Volume {
    let source = ConfigMapVolumeSource {
        name: shorten(config_map, names::OBJECT),
        ..source
    };
    Volume {
        name: shorten(volume, names::LABEL),
        config_map: Some(source),
        ..Volume::default()
    }
}
