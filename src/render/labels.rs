//! The labels of an App without `spec.juju`: Kubernetes' recommended ones, and the config's own.

use super::build::Build;
use super::names::{self, shorten};
use super::stamp::{MetadataStamp, map_of, merged};
use crate::config::{self, ConfigPlace, Spec, StringMap};
use crate::kube::syntax;

pub const NAME_LABEL: &str = "app.kubernetes.io/name";
pub const COMPONENT_LABEL: &str = "app.kubernetes.io/component";
const MANAGED_BY: &str = "app.kubernetes.io/managed-by";

pub struct AppLabels {
    /// The app's name as a label value.
    app: String,
    has_standard_ones: bool,
    /// `spec.labels`.
    own: StringMap,
}

impl AppLabels {
    pub fn of(spec: &Spec, place: &ConfigPlace<'_>, build: &mut Build<'_>) -> Self {
        Self {
            app: shorten(build.app, names::LABEL),
            has_standard_ones: spec.standard_labels != Some(false),
            own: checked(&spec.labels, &place.at("labels"), build),
        }
    }

    /// The labels of an object that belongs to no single part.
    pub fn stamp(&self) -> MetadataStamp {
        self.stamp_with(&map_of(&[(NAME_LABEL, &self.app)]))
    }

    /// The labels of one part's objects, before the part's own.
    pub fn stamp_of(&self, component: &str) -> MetadataStamp {
        self.stamp_with(&self.selector_of(component))
    }

    /// The selector of a part that gives none.
    pub fn selector_of(&self, component: &str) -> StringMap {
        map_of(&[(NAME_LABEL, &self.app), (COMPONENT_LABEL, component)])
    }

    fn stamp_with(&self, identifying: &StringMap) -> MetadataStamp {
        if !self.has_standard_ones {
            return MetadataStamp::of_labels(self.own.clone());
        }
        let managed_by = map_of(&[(MANAGED_BY, "dryrig")]);
        MetadataStamp::of_labels(merged(&[identifying, &managed_by, &self.own]))
    }
}

/// Those of an object's labels that say which part of which app it is.
pub fn identifying(labels: &StringMap) -> StringMap {
    let mut kept = labels.clone();
    kept.retain(|key, _| key == NAME_LABEL || key == COMPONENT_LABEL);
    kept
}

/// The valid ones of these labels. The others are reported here, or every object that gets them would repeat the error.
pub fn checked(labels: &StringMap, place: &ConfigPlace<'_>, build: &mut Build<'_>) -> StringMap {
    let mut valid = StringMap::new();
    for (key, value) in labels {
        match syntax::qualified_name(key).and(syntax::label_value(value)) {
            Ok(()) => {
                valid.insert(key.clone(), value.clone());
            }
            Err(rule) => build.report(place.key(key).error(config::codes::INVALID_VALUE, rule)),
        }
    }
    valid
}
