//! The fields that a change to a CRD adds to its resources, or takes from them.

use serde_json::Value;

use crate::drift::{Drift, Entry};
use crate::kube::GroupKind;
use crate::object::{Object, ValueExt};
use crate::schema::{Catalog, Shape};
use crate::select::pattern::{Hop, Pattern};

/// A field that one schema has a place for and the other would prune.
pub struct SchemaField {
    pub pattern: Pattern,
    /// Every resource shows it, whether or not anyone has set it.
    pub default: Option<Value>,
}

pub struct SchemaChange<'c> {
    pub kind: GroupKind<'c>,
    /// The name by which kubectl lists the resources in the version that was compared.
    #[cfg(feature = "cli")]
    pub resources: String,
    #[cfg(feature = "cli")]
    pub added: Vec<SchemaField>,
    pub dropped: Vec<SchemaField>,
}

impl<'c> SchemaChange<'c> {
    /// It compares the version that the resources are stored in. `None` for any object but a CRD that changes.
    pub fn of(entry: &Entry<'c>, drift: &Drift<'_>) -> Option<Self> {
        let live = entry.live.filter(|live| live.is_crd())?;
        let changed = Object::new(
            entry.prediction.as_ref()?.predicted().value().into_owned(),
            live.origin().clone(),
        );
        let kind = GroupKind::defined_by(live)?;
        let version = storage_version(&live.view().value())?.to_owned();
        let api_version = format!("{}/{version}", kind.group);

        let old_catalog = Catalog::of(drift.cluster.release(), [live]);
        let new_catalog = Catalog::of(drift.cluster.release(), [&changed]);
        let old = old_catalog.resource(&api_version, kind.kind)?;
        let new = new_catalog.resource(&api_version, kind.kind)?;
        if !new.custom?.served {
            return None;
        }
        Some(Self {
            kind,
            #[cfg(feature = "cli")]
            resources: format!(
                "{}.{version}.{}",
                live.body().at("spec.names.plural").text(),
                kind.group
            ),
            #[cfg(feature = "cli")]
            added: fields_only_in(new.shape, old.shape),
            dropped: fields_only_in(old.shape, new.shape),
        })
    }
}

impl SchemaField {
    /// Whether someone has given this field a value in the resource.
    pub fn is_set_in(&self, resource: &Object) -> bool {
        let values = self.pattern.find(resource.body());
        values
            .into_iter()
            .any(|value| Some(value) != self.default.as_ref())
    }

    /// Such as `spec.disks.*.size`.
    pub fn name(&self) -> String {
        let word = |hop: &Hop| match hop {
            Hop::Key(key) => key.clone(),
            _ => "*".to_owned(),
        };
        let words: Vec<String> = self.pattern.hops().iter().map(word).collect();
        words.join(".")
    }
}

pub fn storage_version(crd: &Value) -> Option<&str> {
    let versions = crd.at("spec.versions").items();
    versions.iter().find(|version| version["storage"] == true)?["name"].as_str()
}

/// A controller writes a status again by itself, so that holds nobody's data.
fn fields_only_in(shape: &Shape, other: &Shape) -> Vec<SchemaField> {
    let mut found = Vec::new();
    collect(shape, other, &Pattern::default(), &mut found);
    let status = Hop::Key("status".into());
    found.retain(|field| field.pattern.hops().first() != Some(&status));
    found
}

fn collect(shape: &Shape, other: &Shape, at: &Pattern, found: &mut Vec<SchemaField>) {
    if shape.list().is_some() {
        return collect(
            shape.item(),
            other.item(),
            &at.clone().then([Hop::Each]),
            found,
        );
    }
    let (Some(object), Some(other_object)) = (shape.object(), other.object()) else {
        return;
    };
    // An embedded resource's metadata is the same under any schema.
    if object.is_builtin() {
        return;
    }
    for (key, field) in &object.fields {
        let pattern = at.clone().key(key);
        match other_object.child(key) {
            Some(counterpart) => collect(&field.shape, counterpart, &pattern, found),
            None => found.push(SchemaField {
                pattern,
                default: field.default.clone(),
            }),
        }
    }
    if let (Some(entries), Some(other_entries)) = (&object.others, &other_object.others) {
        collect(entries, other_entries, &at.clone().then([Hop::Each]), found);
    }
}
