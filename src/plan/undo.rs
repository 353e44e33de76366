//! What `undo.sh` sends: the way back to the dump's values.

use serde_json::{Value, json};

use crate::drift::LAST_APPLIED;
use crate::object::{Object, ValueExt};
use crate::path::Trail;

/// Labels that the server gives a Job and its pods, and refuses to be told.
const JOB_LABELS: [&str; 4] = [
    "controller-uid",
    "job-name",
    "batch.kubernetes.io/controller-uid",
    "batch.kubernetes.io/job-name",
];

/// JSON patches for one patched object.
#[derive(Default)]
pub struct Reversal {
    /// Restores the earlier values, if the plan's values are still there.
    pub guarded: Vec<Value>,
    /// Only tests that the earlier values are there, as they are when the step never ran.
    pub unchanged: Vec<Value>,
}

impl Reversal {
    pub fn of(before: &Value, after: &Value) -> Self {
        let mut reversal = Self::default();
        reversal.add(
            Some(before),
            Some(after),
            &Trail::Root,
            before["kind"] == "Service",
        );
        reversal
    }

    /// Lists are tested and restored whole, so that no index can point at another item.
    fn add(
        &mut self,
        before: Option<&Value>,
        after: Option<&Value>,
        trail: &Trail<'_>,
        is_service: bool,
    ) {
        // To the server, a test for null also passes where the field is absent.
        let (before, after) = (
            before.filter(|value| !value.is_null()),
            after.filter(|value| !value.is_null()),
        );
        match (before, after) {
            _ if before == after => {}
            (Some(Value::Object(old)), Some(Value::Object(new))) => {
                for key in old
                    .keys()
                    .chain(new.keys().filter(|key| !old.contains_key(*key)))
                {
                    self.add(old.get(key), new.get(key), &trail.key(key), is_service);
                }
            }
            _ => {
                let path = trail.path().pointer();
                // No prediction can hold what the server allocates to a Service, or how it rewrites kubectl's record.
                let is_allocated = is_service && (path == "/spec/ports" || after.is_none());
                if !is_allocated && !matches!(trail, Trail::Key(_, LAST_APPLIED)) {
                    self.guarded
                        .push(json!({"op": "test", "path": path, "value": after}));
                }
                self.guarded.push(match before {
                    Some(value) => json!({"op": "add", "path": path, "value": value}),
                    None => json!({"op": "remove", "path": path}),
                });
                self.unchanged
                    .push(json!({"op": "test", "path": path, "value": before}));
            }
        }
    }
}

/// Makes a deleted object's content fit to be created again.
pub fn recreatable(mut content: Value, object: &Object) -> Value {
    if object.is("batch", "Job") && content.at("spec.manualSelector") != true {
        content.take_at("spec.selector");
        for path in ["metadata.labels", "spec.template.metadata.labels"] {
            if let Some(Value::Object(labels)) = content.at_mut(path) {
                labels.retain(|key, _| !JOB_LABELS.contains(&key.as_str()));
            }
        }
    }
    content
}
