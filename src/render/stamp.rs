//! The labels and annotations that a group of objects shares.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use crate::config::StringMap;
use crate::object::{Object, ValueExt};

/// The labels and annotations of a group of objects.
#[derive(Clone, Default)]
pub struct MetadataStamp {
    pub labels: StringMap,
    pub annotations: StringMap,
}

/// Whose value stays when an object already has one of the stamp's keys.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Winner {
    Object,
    Stamp,
}

impl MetadataStamp {
    pub fn of_labels(labels: StringMap) -> Self {
        Self {
            labels,
            annotations: StringMap::new(),
        }
    }

    /// This stamp with more labels, which win a clash.
    #[must_use]
    pub fn labelled(&self, labels: &StringMap) -> Self {
        Self {
            labels: merged(&[&self.labels, labels]),
            annotations: self.annotations.clone(),
        }
    }

    /// This stamp with more annotations, which win a clash.
    #[must_use]
    pub fn annotated(&self, annotations: &StringMap) -> Self {
        Self {
            labels: self.labels.clone(),
            annotations: merged(&[&self.annotations, annotations]),
        }
    }

    /// The metadata of a pod template.
    pub fn unnamed(&self) -> ObjectMeta {
        ObjectMeta {
            labels: copy_unless_empty(&self.labels),
            annotations: copy_unless_empty(&self.annotations),
            ..ObjectMeta::default()
        }
    }

    /// The metadata of a claim template or a cluster-scoped object.
    pub fn named(&self, name: &str) -> ObjectMeta {
        ObjectMeta {
            name: Some(name.to_owned()),
            ..self.unnamed()
        }
    }

    pub fn add_labels_to(&self, object: &mut Object, winner: Winner) {
        add_entries(object, "metadata.labels", &self.labels, winner);
    }

    pub fn add_annotations_to(&self, object: &mut Object, winner: Winner) {
        add_entries(object, "metadata.annotations", &self.annotations, winner);
    }
}

fn add_entries(object: &mut Object, path: &str, entries: &StringMap, winner: Winner) {
    if entries.is_empty() {
        return;
    }
    // Metadata of the wrong type is left for validation to report.
    let Some(map) = object.body_mut().map_at(path) else {
        return;
    };
    for (key, value) in entries {
        if winner == Winner::Stamp || !map.contains_key(key) {
            map.insert(key.clone(), value.as_str().into());
        }
    }
}

pub fn map_of(pairs: &[(&str, &str)]) -> StringMap {
    pairs
        .iter()
        .map(|&(key, value)| (key.to_owned(), value.to_owned()))
        .collect()
}

/// The entries of all these maps. Later maps win a clash.
pub fn merged(maps: &[&StringMap]) -> StringMap {
    let entries = maps.iter().copied().flatten();
    entries
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}

pub fn copy_unless_empty(map: &StringMap) -> Option<StringMap> {
    (!map.is_empty()).then(|| map.clone())
}
