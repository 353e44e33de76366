//! Keeps secrets out of a snapshot, and out of the report on how a stream differs from one.

use foldhash::HashSet;
use serde_json::Value;

#[cfg(feature = "cli")]
use super::identity::identity;
use super::markers::{self, SECRET, VARIES};
use crate::diagnostic::secrecy::{self, Markers};
use crate::object::Object;
#[cfg(feature = "cli")]
use crate::{diagnostic::secrecy::FieldView, merge::Change, object::ValueExt};

/// The markers of the stored file.
#[derive(Default)]
pub struct SecretMarkers<'s> {
    /// A key that is in the file already stays as it is, so that a file matches whichever release wrote it.
    stored_keys: HashSet<&'s str>,
}

impl<'s> SecretMarkers<'s> {
    /// For a comparison with these stored objects.
    #[cfg(feature = "cli")]
    pub fn keeping_keys_of(stored: &'s [Object]) -> Self {
        let mut markers = Self::default();
        for object in stored {
            markers.keep_keys(object.body());
        }
        markers
    }

    #[cfg(feature = "cli")]
    fn keep_keys(&mut self, value: &'s Value) {
        for (key, child) in value.entries() {
            self.stored_keys.insert(key);
            self.keep_keys(child);
        }
        for item in value.items() {
            self.keep_keys(item);
        }
    }

    pub fn hide_in(&self, objects: &mut [Object]) {
        for object in objects {
            let zone = object.zone();
            secrecy::conceal(object.body_mut(), &Value::Null, zone, self);
        }
    }

    /// A stored object has lost the repeated kind that marks its counterpart as a Secret, and may hold it in clear.
    #[cfg(feature = "cli")]
    pub fn hide_in_stored_copies(&self, stored: &mut [Object], objects: &[Object]) {
        for object in objects.iter().filter(|object| object.is_disguised_secret()) {
            let wanted = identity(object);
            for copy in stored.iter_mut().filter(|copy| identity(copy) == wanted) {
                secrecy::conceal(copy.body_mut(), &Value::Null, object.zone(), self);
            }
        }
    }

    /// For a file that stores secrets, when they are not to be printed.
    #[cfg(feature = "cli")]
    pub fn hide_in_change(&self, change: &mut Change, stored: &Object, object: &Object) {
        let views =
            [stored, object].map(|side| FieldView::of(side.body(), side.zone(), &change.path));
        for view in &views {
            for value in change.live.iter_mut().chain(&mut change.desired) {
                secrecy::conceal(value, &Value::Null, view.zone, self);
            }
        }
        if let Some(view) = views.into_iter().find(|view| view.path != change.path) {
            change.path = view.path;
        }
    }
}

/// Hides in a value whatever is hidden in its stored copy, since an earlier release knew fewer keys to be harmless.
#[cfg(feature = "cli")]
pub fn hide_as_in(value: &mut Value, stored: &Value) {
    match value {
        _ if stored == SECRET => *value = SECRET.into(),
        Value::Object(map) => {
            for (key, child) in map {
                hide_as_in(child, &stored[key]);
            }
        }
        Value::Array(items) => {
            for (item, stored) in items.iter_mut().zip(stored.items()) {
                hide_as_in(item, stored);
            }
        }
        _ => {}
    }
}

impl Markers for SecretMarkers<'_> {
    fn for_value(&self, value: &Value, _counterpart: &Value) -> Value {
        // This marker may stand for a map whose keys vary, which no other marker would match.
        let marker = if value == VARIES { VARIES } else { SECRET };
        marker.into()
    }

    fn for_key(&self, key: &str, number: usize, _counterpart: &Value) -> Option<String> {
        let is_stored = self.stored_keys.contains(key);
        (!is_stored).then(|| markers::secret_key(number))
    }
}
