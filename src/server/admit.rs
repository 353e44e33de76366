//! A write to the cluster, in the order of the server's stages.

use serde_json::Value;

use super::carried;
use super::cluster::Cluster;
use super::codes::IMMUTABLE_FIELD;
use super::content::{content_of, keep_only_content};
use super::object::{Checker, located};
use super::served::{self, Served};
use super::update_rules::{self, Revisions};
use crate::diagnostic::Diagnostic;
use crate::kube::GroupKind;
use crate::kube::quantity::Quantity;
use crate::merge::{self, Change, Ownership, Respelling};
use crate::object::Object;
use crate::schema::{Resource, lifecycle, stored_form};

/// The server's answer to a write.
pub struct Admission {
    /// An error among them means that the write is refused.
    pub problems: Vec<Diagnostic>,
    /// A warning that says what could not be checked, and why.
    pub gap: Option<Diagnostic>,
}

impl Cluster<'_> {
    /// Judges the creation of `new`, or with `old` the update of that to `new`, less what the user has allowed.
    ///
    /// It finds the API, decodes, fills in defaults, validates, and then applies the update rules.
    pub fn admit(&self, new: &Object, old: Option<&Object>) -> Admission {
        let checker = Checker::new(self.catalog(), self.version());
        let checked = checker.check(new);
        let mut problems = checked.problems;
        if let Some(old) = old {
            if !problems.is_empty() {
                let standing = checker.check(old).problems;
                problems.retain(|problem| !is_ratcheted(problem, &standing, new, old));
            }
            problems.extend(self.update_problems(new, old));
        }
        Admission {
            problems: self.policy().judge_findings(problems),
            gap: checked.gap,
        }
    }

    /// The content that the server would store for a body that it accepts.
    pub fn store(&self, mut body: Value, old: Option<&Object>, resource: Resource<'_>) -> Value {
        keep_only_content(&mut body, resource);
        stored_form(&mut body, resource);
        if let Some(old) = old {
            carried::carry_over(&mut body, old);
        }
        body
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

    /// Marks the changes that the update rules refuse. They lead from `before`, which is `old` as stored, to `after`.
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
        // Another spelling of one amount is no change to the server's checks.
        let mut meant = after.clone();
        merge::keep_spelling(&mut meant, before, resource.shape, Respelling::Quantities);
        let update = Revisions {
            old: old.body(),
            new: &meant,
        };
        for change in changes {
            let path = &change.path;
            if is_between_amounts(change) && path.get(before) == path.get(&meant) {
                continue;
            }
            change.immutable = match resource.custom {
                Some(version) => version.pins(path.segments(), before, &meant),
                None => update_rules::refuses(GroupKind::of(old), path, update),
            };
        }
    }

    /// Why the target release does not serve this object's built-in API, if it does not.
    pub fn unserved_api(&self, object: &Object) -> Option<Diagnostic> {
        let api = lifecycle::find(object.api_version(), object.kind())?;
        if api.is_served_by(self.version()) {
            return None;
        }
        match served::lookup(object, self.catalog(), self.version()) {
            Served::No(problem) => Some(located(problem, object)),
            _ => None,
        }
    }

    /// What the update rules alone say about the update of `old` to `new`.
    pub fn update_problems(&self, new: &Object, old: &Object) -> Vec<Diagnostic> {
        let resource = self.resource_or_schemaless(old.api_version(), old.kind());
        let before = self.store(content_of(old, resource), None, resource);
        let after = self.store(content_of(new, resource), Some(old), resource);
        let mut changes = merge::compare_values(&before, &after, resource.shape);
        self.mark_immutable(&mut changes, old, &before, &after);
        let refused = changes.iter().filter(|change| change.immutable);
        let message = "the server does not allow this change to an existing object";
        refused
            .map(|change| new.error(IMMUTABLE_FIELD, &change.path, message))
            .collect()
    }
}

/// Whether the stored object has this very problem. The server has accepted it, and so lets an update keep it.
fn is_ratcheted(problem: &Diagnostic, standing: &[Diagnostic], new: &Object, old: &Object) -> bool {
    let path = problem.path();
    let value = path.get(new.body());
    let is_container = value.is_some_and(|value| value.is_object() || value.is_array());
    let is_unchanged = is_container || value == path.get(old.body());
    is_unchanged
        && standing
            .iter()
            .any(|other| other.code() == problem.code() && other.path() == path)
}

fn is_between_amounts(change: &Change) -> bool {
    let mut sides = change.live.iter().chain(&change.desired);
    change.live.is_some() && sides.all(|value| Quantity::from_value(value).is_ok())
}
