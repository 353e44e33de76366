//! What the cluster stores after an update, and which changes it refuses.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::carried;
use super::cluster::Cluster;
use super::codes::{IMMUTABLE_FIELD, STORED_VERSION_DROPPED};
use super::content::{content_of, keep_only_content};
use super::plugins::{self, Request};
use super::surroundings::RUNTIME_CLASS;
use super::update_rules::{self, Revisions};
use super::write::{Previous, Write};
use crate::diagnostic::Diagnostic;
use crate::kube::GroupKind;
use crate::kube::quantity::Quantity;
use crate::merge::{self, Change, Ownership, Respelling};
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;
use crate::schema::openapi::{self, RuleFault, Schema};
use crate::schema::{Defaulting, Resource, dropping, stored_form};

const CLAIM_SIZE: &str = "spec.resources.requests.storage";
/// With more changes than this below one rule, each is not tried by itself.
const MOST_CHANGES_TO_TRY: usize = 64;

impl Cluster<'_> {
    /// The content that the server would store for a body that it accepts.
    pub fn store(&self, mut body: Value, old: Option<&Object>, resource: Resource<'_>) -> Value {
        keep_only_content(&mut body, resource);
        stored_form(&mut body, resource);
        if let Some(old) = old {
            carried::carry_over(&mut body, old);
        }
        if resource.is_builtin() {
            dropping::drop_gated(&mut body, resource.shape, old.map(Object::body));
        }
        body
    }

    /// Whether the defaults of its CRD pass their limit, so that [`Self::store`] fills in only some of them.
    pub fn has_too_many_defaults(&self, object: &Object, resource: Resource<'_>) -> bool {
        !resource.is_builtin()
            && stored_form(&mut content_of(object, resource), resource) == Defaulting::CutShort
    }

    /// The content that a forced server-side apply of `manifest` would store.
    pub fn apply(
        &self,
        manifest: &Value,
        old: &Object,
        ownership: &Ownership<'_>,
        resource: Resource<'_>,
    ) -> Value {
        let mut merged = content_of(old, resource);
        merge::apply(&mut merged, manifest, resource.shape, ownership);
        self.store(merged, Some(old), resource)
    }

    /// A Pod's manifest with the node selector and the tolerations that its RuntimeClass added when it was created.
    /// `None` if it names a class that is not at hand.
    pub fn with_runtime_class<'m>(&self, manifest: &'m Object) -> Option<Cow<'m, Object>> {
        let Some(class) = manifest
            .body()
            .at("spec.runtimeClassName")
            .as_str()
            .filter(|_| manifest.is("", "Pod"))
        else {
            return Some(Cow::Borrowed(manifest));
        };
        self.surroundings().named(RUNTIME_CLASS, "", class)?;
        let mut admitted = manifest.clone();
        plugins::add_scheduling(
            &Request::of(Write::of(manifest, Previous::None), None, self),
            admitted.body_mut(),
        );
        Some(Cow::Owned(admitted))
    }

    /// The object that a write replaces, as the server reads it from its storage.
    pub fn stored_before(&self, previous: Previous<'_>) -> Option<Object> {
        let (Previous::Stored(old) | Previous::AppliedTo(old) | Previous::Manifest(old)) = previous
        else {
            return None;
        };
        let resource = self.resource_or_schemaless(old.api_version(), old.kind());
        let mut body = content_of(old, resource);
        if matches!(previous, Previous::Manifest(_)) {
            body = self.store(body, None, resource);
            add_likely_status(&mut body, old);
        } else {
            restore_server_fields(&mut body, old);
            stored_form(&mut body, resource);
        }
        Some(Object::new(body, old.origin().clone()))
    }

    /// Marks the changes that no update can make. They lead from `before`, which is `old` as stored, to `after`.
    pub fn mark_immutable(
        &self,
        changes: &mut [Change],
        old: &Object,
        before: &Value,
        after: &Value,
    ) {
        let Some(resource) = self.catalog().resource(old.api_version(), old.kind()) else {
            return;
        };
        if let Some(version) = resource.custom {
            if let Some(schema) = version
                .schema
                .as_ref()
                .filter(|schema| schema.leads_to_rules)
            {
                let pair = Counterparts {
                    schema,
                    status: old.body().get("status"),
                    before,
                };
                pair.mark_pinned(changes, after);
            }
            return;
        }
        // Another spelling of one amount is no change to the server's checks.
        let mut meant = after.clone();
        merge::keep_spelling(&mut meant, before, resource.shape, Respelling::Quantities);
        let update = Revisions {
            old: old.body(),
            new: &meant,
            features: self.release().features(),
        };
        for change in changes {
            let path = &change.path;
            let is_respelling = is_between_amounts(change) && path.get(before) == path.get(&meant);
            change.immutable =
                !is_respelling && update_rules::refuses(GroupKind::of(old), path, update);
        }
    }

    /// The fields at which the server would refuse the update of `old` to `new`, but not the creation of `new`.
    pub fn fields_refused_in_update(&self, new: &Object, old: &Object) -> Vec<FieldPath> {
        let resource = self.resource_or_schemaless(old.api_version(), old.kind());
        let after = self.store(content_of(new, resource), Some(old), resource);
        match resource.custom.and_then(|version| version.schema.as_ref()) {
            Some(schema) => {
                let before = as_stored(old, resource);
                Counterparts {
                    schema,
                    status: old.body().get("status"),
                    before: &before,
                }
                .refused(&before, &after)
            }
            None => self
                .refused_changes(&after, old)
                .iter()
                .map(|problem| problem.path().clone())
                .collect(),
        }
    }

    /// What the update rules of a built-in kind say about storing `after` in place of `old`.
    pub(super) fn refused_changes(&self, after: &Value, old: &Object) -> Vec<Diagnostic> {
        if old.is_crd() {
            return self.refused_crd_changes(after, old);
        }
        self.immutable_fields(after, old)
    }

    fn refused_crd_changes(&self, after: &Value, old: &Object) -> Vec<Diagnostic> {
        let mut problems = self.immutable_fields(after, old);
        let listed = after.at("spec.versions").items();
        for stored in old.body().at("status.storedVersions").items() {
            if listed.iter().all(|version| version["name"] != *stored) {
                let message = format!(
                    "must still list {}, in which the cluster may hold objects",
                    stored.text()
                );
                let help = "keep it with `served: false`, or migrate the objects and take it out of `status.storedVersions` first";
                problems.push(
                    Diagnostic::error(STORED_VERSION_DROPPED, message)
                        .on_field(FieldPath::of("spec.versions"))
                        .with_help(help),
                );
            }
        }
        problems
    }

    fn immutable_fields(&self, after: &Value, old: &Object) -> Vec<Diagnostic> {
        if !update_rules::has_rules_for(GroupKind::of(old)) {
            return Vec::new();
        }
        let resource = self.resource_or_schemaless(old.api_version(), old.kind());
        let before = as_stored(old, resource);
        let mut changes = merge::compare_values(&before, after, resource.shape);
        self.mark_immutable(&mut changes, old, &before, after);
        let refused = changes.into_iter().filter(|change| change.immutable);
        refused
            .map(|change| immutable_field(change.path, old))
            .collect()
    }
}

/// The content of a stored object, with the defaults that its server may have been too old to give it.
fn as_stored(old: &Object, resource: Resource<'_>) -> Value {
    let mut content = content_of(old, resource);
    stored_form(&mut content, resource);
    content
}

fn immutable_field(path: FieldPath, old: &Object) -> Diagnostic {
    let is_claim_size = old.is("", "PersistentVolumeClaim") && path == FieldPath::of(CLAIM_SIZE);
    let message = match old.body().at("status.phase").text() {
        "Bound" if is_claim_size => format!(
            "a claim cannot shrink, and this one asks for {} now",
            old.body().at(CLAIM_SIZE).text()
        ),
        _ if is_claim_size => "a claim cannot be resized until it is bound".into(),
        _ if old.body()["immutable"] == true => {
            "cannot be changed, since the existing object has `immutable: true`".into()
        }
        _ => "the server does not allow this change to an existing object".into(),
    };
    Diagnostic::error(IMMUTABLE_FIELD, message).on_field(path)
}

/// Gives the content of a stored object its status and its server's metadata back, but for `managedFields`.
fn restore_server_fields(content: &mut Value, stored: &Object) {
    if let Some(status) = stored.body().get("status") {
        content["status"] = status.clone();
    }
    for (key, value) in stored.body()["metadata"].entries() {
        if let Some(metadata) = content
            .map_at("metadata")
            .filter(|_| key != "managedFields")
        {
            metadata.entry(key).or_insert_with(|| value.clone());
        }
    }
}

/// The status that a manifest has got by the time that it is updated, where the update rules read one.
fn add_likely_status(body: &mut Value, manifest: &Object) {
    if manifest.is("", "PersistentVolumeClaim") {
        body["status"] = json!({"phase": "Bound", "capacity": {"storage": body.at(CLAIM_SIZE)}});
    } else if manifest.is_crd() {
        let versions = body.at("spec.versions").items().iter();
        let stored: Value = versions
            .filter(|version| version["storage"] == true)
            .map(|version| version["name"].clone())
            .collect();
        body["status"] = json!({"storedVersions": stored});
    }
}

fn is_between_amounts(change: &Change) -> bool {
    let mut sides = change.live.iter().chain(&change.desired);
    change.live.is_some() && sides.all(|value| Quantity::from_value(value).is_ok())
}

/// A custom resource that is to be updated, for asking its transition rules about several outcomes.
struct Counterparts<'c> {
    schema: &'c Schema,
    status: Option<&'c Value>,
    before: &'c Value,
}

impl Counterparts<'_> {
    /// The values at which a transition rule gives `false`.
    fn refused(&self, old: &Value, new: &Value) -> Vec<FieldPath> {
        let [old, new] = [old, new].map(|content| {
            let mut whole = content.clone();
            if let Some((fields, status)) = whole.as_object_mut().zip(self.status) {
                fields.entry("status").or_insert_with(|| status.clone());
            }
            whole
        });
        let failures = openapi::run_rules(self.schema, &new, Some(&old)).into_iter();
        let broken = failures.filter(|failure| {
            failure.is_transition && matches!(failure.fault, RuleFault::Broken(_))
        });
        broken.map(|failure| failure.node).collect()
    }

    /// Whether the rules refuse the way back as well as the way there.
    fn pins(&self, after: &Value) -> bool {
        !self.refused(self.before, after).is_empty() && !self.refused(after, self.before).is_empty()
    }

    /// A rule that refuses only one direction, as in "may not shrink", guards something that a replace would destroy.
    /// So it marks nothing, and admission refuses the update with the rule's own words.
    fn mark_pinned(&self, changes: &mut [Change], after: &Value) {
        if !self.pins(after) {
            return;
        }
        if changes.len() <= MOST_CHANGES_TO_TRY {
            for change in changes.iter_mut() {
                change.immutable =
                    with_only(change, self.before).is_some_and(|changed| self.pins(&changed));
            }
        }
        if changes.iter().all(|change| !change.immutable) {
            let nodes = self.refused(self.before, after);
            for change in changes {
                change.immutable = nodes
                    .iter()
                    .any(|node| keys_of(&change.path).starts_with(&keys_of(node)));
            }
        }
    }
}

/// Its keys alone, since an item may have another index on each side.
fn keys_of(path: &FieldPath) -> Vec<&str> {
    path.segments()
        .iter()
        .filter_map(|segment| segment.as_key())
        .collect()
}

/// The content with just one change made. `None` if that change adds an item to a list, or takes one out.
fn with_only(change: &Change, before: &Value) -> Option<Value> {
    let mut changed = before.clone();
    let (last, holder) = change.path.segments().split_last()?;
    let fields = FieldPath::root()
        .join(holder)
        .get_mut(&mut changed)?
        .as_object_mut()?;
    match &change.desired {
        Some(value) => fields.insert(last.as_key()?.into(), value.clone()),
        None => fields.shift_remove(last.as_key()?),
    };
    Some(changed)
}
