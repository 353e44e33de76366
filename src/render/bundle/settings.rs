//! Applies the user's settings to a bundle's Deployment, as OLM applies a Subscription's.

use serde::Serialize;
use serde_json::Value;

use crate::config::bundle::DeploymentSettings;
use crate::config::{ConfigPlace, Exact};
use crate::object::{self, ValueExt};
use crate::path::FieldPath;
use crate::render::build::to_value;
use crate::render::pod_editor::PodEditor;

pub fn apply(settings: &DeploymentSettings, place: &ConfigPlace<'_>, editor: &mut PodEditor) {
    let pod = PodEditor::pod_path();
    let containers = editor.container_paths();
    let mut writer = SettingsWriter { place, editor };
    for container in &containers {
        writer.put_all(container, "env", &settings.env, has_same_name);
        writer.put_all(container, "envFrom", &settings.env_from, object::same);
        writer.put_all(
            container,
            "volumeMounts",
            &settings.volume_mounts,
            has_same_name,
        );
        if let Some(resources) = settings.resources.as_deref() {
            writer.replace(container, "resources", resources);
        }
    }
    writer.put_all(&pod, "volumes", &settings.volumes, has_same_name);
    writer.put_all(&pod, "tolerations", &settings.tolerations, object::same);
    if let Some(selector) = &settings.node_selector {
        writer.replace(&pod, "nodeSelector", selector);
    }
    if let Some(affinity) = settings.affinity.as_deref() {
        writer.replace_affinity(&to_value(affinity));
    }
    for (key, value) in &settings.annotations {
        writer.annotate(&FieldPath::of("metadata.annotations"), key, value);
        writer.annotate(
            &FieldPath::of("spec.template.metadata.annotations"),
            key,
            value,
        );
    }
}

/// Each setting has the name of the field that it goes to.
struct SettingsWriter<'w, 'o> {
    place: &'w ConfigPlace<'o>,
    editor: &'w mut PodEditor,
}

impl SettingsWriter<'_, '_> {
    fn put_all<T: Serialize>(
        &mut self,
        holder: &FieldPath,
        key: &str,
        items: &[Exact<T>],
        supersedes: fn(&Value, &Value) -> bool,
    ) {
        for (item, place) in self.place.at(key).each(items) {
            self.editor
                .put(holder, key, to_value(&**item), supersedes, place.origin());
        }
    }

    fn replace(&mut self, holder: &FieldPath, key: &str, value: &impl Serialize) {
        self.editor
            .set(holder, key, to_value(value), self.place.at(key).origin());
    }

    fn replace_affinity(&mut self, sections: &Value) {
        let pod = PodEditor::pod_path();
        let affinity = pod.key("affinity");
        for (key, section) in sections.entries() {
            if is_hollow(section) {
                self.editor.remove(&affinity, key);
            } else {
                let written = self.place.at("affinity").key(key).origin();
                self.editor.set(&affinity, key, section.clone(), written);
            }
        }
        if sections.is_zero() || is_hollow(self.editor.get(&affinity)) {
            self.editor.remove(&pod, "affinity");
        }
    }

    fn annotate(&mut self, annotations: &FieldPath, key: &str, value: &str) {
        if self.editor.get(annotations).get(key).is_none() {
            let written = self.place.at("annotations").key(key).origin();
            self.editor.set(annotations, key, value.into(), written);
        }
    }
}

/// Whether part of an affinity has no term at all.
fn is_hollow(value: &Value) -> bool {
    match value {
        Value::Object(map) => map.values().all(is_hollow),
        other => other.is_zero(),
    }
}

fn has_same_name(one: &Value, other: &Value) -> bool {
    one["name"] == other["name"]
}
