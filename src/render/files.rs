//! ConfigMaps, and the volumes that hold their keys as files.

use std::collections::BTreeMap;

use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::{ConfigMap, ConfigMapVolumeSource, Volume, VolumeMount};

use super::build::Build;
use super::codes;
use super::links::FieldLinks;
use super::names::{self, shorten};
use super::pod::{PodDraft, file_mount, mount_of};
use super::stamp::MetadataStamp;
use crate::config::{self, ConfigFiles, ConfigPlace, Content, SubPath};
use crate::diagnostic::Diagnostic;
use crate::kube::syntax;

/// Usual modes that are still in range when their leading zero is forgotten.
const OCTAL_LOOKING_MODES: [i32; 4] = [400, 440, 444, 500];

type Files = BTreeMap<String, Content>;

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
        self.warn_of_decimal_mode(build);
        let mut files = self.config.files.as_ref();
        let volume = match &self.config.config_map {
            Some(shared) => {
                files = build.config_maps.get(shared);
                volume_of(self.config.name.as_ref().unwrap_or(shared), shared, source)
            }
            None => {
                self.render_config_map(stamp, build);
                volume_of(&self.name, &self.name, source)
            }
        };
        for mount in self.mounts(&volume.name, files, build) {
            pod.mount(
                &mount,
                self.config.containers.as_deref(),
                &self.place,
                build,
            );
        }
        // Two entries may mount different files of one shared ConfigMap.
        let is_held = pod
            .spec
            .volumes
            .iter()
            .flatten()
            .any(|held| *held == volume);
        if self.config.config_map.is_none() || !is_held {
            pod.add_volume(volume, &self.place);
        }
    }

    fn first_problem(&self) -> Option<Diagnostic> {
        match (&self.config.files, &self.config.config_map) {
            (None, None) => {
                let problem = self
                    .place
                    .at("files")
                    .error(config::codes::MISSING_KEY, "this key is required");
                return Some(problem.with_help("or name a ConfigMap with `configMap`"));
            }
            (Some(_), Some(_)) => {
                let message = "give only one of `files` and `configMap`";
                return Some(
                    self.place
                        .at("configMap")
                        .error(codes::AMBIGUOUS_SOURCE, message),
                );
            }
            _ => {}
        }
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

    fn warn_of_decimal_mode(&self, build: &mut Build<'_>) {
        if let Some(mode) = self.config.mode
            && OCTAL_LOOKING_MODES.contains(&mode)
        {
            let message = format!("without a leading zero, this is the mode 0{mode:o}");
            let warning = self
                .place
                .at("mode")
                .warning(codes::UNLIKELY_MOUNT, message);
            build.report(warning.with_help(format!("did you mean 0{mode}?")));
        }
    }

    fn render_config_map(&self, stamp: &MetadataStamp, build: &mut Build<'_>) {
        let Some(files) = &self.config.files else {
            return;
        };
        let place = self.place.at("files");
        let mut config_map = config_map_of(files, &place, build);
        config_map.metadata = build.metadata(stamp, &self.name, names::OBJECT);
        let mut links = data_links(&place);
        links.add("metadata.name", &self.place.at("name"));
        build.add(&config_map, links.into_origin(&self.place));
    }

    /// `files` is `None` for a ConfigMap that is not the App's.
    fn mounts(
        &self,
        volume: &str,
        files: Option<&Files>,
        build: &mut Build<'_>,
    ) -> Vec<VolumeMount> {
        let path = &self.config.mount_path;
        let place = self.place.at("subPath");
        match &self.config.sub_path {
            None | Some(SubPath::EachFile(false)) => vec![mount_of(volume, path)],
            Some(SubPath::OneFile(file)) => {
                // The kubelet would mount an empty folder in the place of a file that is missing.
                if let Some(files) = files
                    && !files.contains_key(file)
                {
                    let problem =
                        place.error(config::codes::INVALID_VALUE, "there is no such file");
                    build.report(problem.suggesting(file, files.keys().map(String::as_str)));
                }
                vec![file_mount(volume, file, path)]
            }
            Some(SubPath::EachFile(true)) => {
                let Some(files) = files else {
                    let message =
                        "this ConfigMap is not in `spec.configMaps`, so its files are unknown";
                    let problem = place.error(config::codes::INVALID_VALUE, message);
                    build.report(problem.with_help("name the one file to mount"));
                    return Vec::new();
                };
                let folder = path.trim_end_matches('/');
                let last_name = folder.rsplit('/').next().unwrap_or(folder);
                if files.contains_key(last_name) {
                    let message = "`mountPath` ends in the name of one of the files, but is taken as their folder";
                    let help = format!("to mount that file there, write `subPath: {last_name}`");
                    build.report(
                        place
                            .warning(codes::UNLIKELY_MOUNT, message)
                            .with_help(help),
                    );
                }
                let mount = |file: &String| file_mount(volume, file, &format!("{folder}/{file}"));
                files.keys().map(mount).collect()
            }
        }
    }
}

/// Renders `spec.configMaps`, which stands at this place.
pub fn render_shared(stamp: &MetadataStamp, place: &ConfigPlace<'_>, build: &mut Build<'_>) {
    for (name, files) in build.config_maps {
        let place = place.key(name);
        let mut config_map = config_map_of(files, &place, build);
        // The user chose this name and refers to it, so it is never shortened.
        config_map.metadata = build.metadata(stamp, name, names::UNLIMITED);
        let mut links = data_links(&place);
        links.add("metadata.name", &place);
        build.add(&config_map, links.into_origin(&place));
    }
}

/// A ConfigMap without metadata.
fn config_map_of(files: &Files, place: &ConfigPlace<'_>, build: &mut Build<'_>) -> ConfigMap {
    let mut config_map = ConfigMap::default();
    for (file, content) in files {
        let bytes = build.content(content, &place.key(file)).unwrap_or_default();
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
    config_map
}

fn data_links(files: &ConfigPlace<'_>) -> FieldLinks {
    let mut links = FieldLinks::default();
    links.add("data", files);
    links.add("binaryData", files);
    links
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
        // A ConfigMap's name may have dots, and a volume's may not.
        name: shorten(&volume_name.replace('.', "-"), names::LABEL),
        config_map: Some(source),
        ..Volume::default()
    }
}
