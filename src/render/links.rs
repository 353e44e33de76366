//! Ties the fields of a rendered object to the keys that they came from, so that a message points at the config.

use crate::config::ConfigPlace;
use crate::object::Origin;
use crate::path::FieldPath;

/// Which key of the config each field of one object came from.
#[derive(Default)]
pub struct FieldLinks {
    links: Vec<KeyLink>,
}

struct KeyLink {
    field: FieldPath,
    /// The key's path in the config's document.
    key: FieldPath,
}

impl FieldLinks {
    /// Links a field that a literal such as `metadata.name` names.
    pub fn add(&mut self, field: &str, key: &ConfigPlace<'_>) {
        self.add_path(FieldPath::of(field), key);
    }

    pub fn add_path(&mut self, field: FieldPath, key: &ConfigPlace<'_>) {
        let key = key.origin().base().clone();
        self.links.push(KeyLink { field, key });
    }

    /// Follows the fields below `spec` to their new place, as when a Job becomes a CronJob's template.
    pub fn move_spec_to(&mut self, new_place: &str) {
        let spec = FieldPath::of("spec");
        let new_place = FieldPath::of(new_place);
        for link in &mut self.links {
            if let Some(rest) = link.field.below(&spec) {
                link.field = new_place.join(rest);
            }
        }
    }

    /// The origin of an object that is about `place`, to which all fields without a link point.
    pub fn into_origin(self, place: &ConfigPlace<'_>) -> Origin {
        let mut origin = place.origin();
        for link in self.links {
            origin = origin.linking(link.field, link.key);
        }
        origin
    }
}
