//! One step's files, and the functions of the two scripts that use them.

use serde_json::{Value, json};

use super::{handover, rules};
use crate::drift::{Entry, Prediction, wanted_content};
use crate::ecosystem::kubectl;
use crate::merge;
use crate::object::{Object, ValueExt, split_api_version};
use crate::plan::steps::Action;
use crate::plan::{protect, recreate};
use crate::schema::{Resource, stored_form};
use crate::server::content_of;

/// A function in `scripts/`, with its arguments.
pub struct Call {
    pub function: &'static str,
    pub arguments: Vec<String>,
}

impl Call {
    fn of(function: &'static str) -> Self {
        Self {
            function,
            arguments: Vec::new(),
        }
    }

    fn with(function: &'static str, argument: impl Into<String>) -> Self {
        Self {
            function,
            arguments: vec![argument.into()],
        }
    }
}

pub struct StepFiles<'e> {
    entry: &'e Entry<'e>,
    resource: Resource<'e>,
    /// Each file's name and content.
    pub files: Vec<(&'static str, String)>,
    pub apply: Vec<Call>,
    pub undo: Call,
}

impl<'e> StepFiles<'e> {
    pub fn of(action: Action, entry: &'e Entry<'e>, resource: Resource<'e>, manager: &str) -> Self {
        let identity = &entry.identity;
        let (group, version) = split_api_version(&entry.api_version);
        let files = vec![
            (
                "name",
                format!("{}.{version}.{group}/{}\n", identity.kind, identity.name),
            ),
            (
                "namespace",
                format!("{}\n", identity.namespace.as_deref().unwrap_or_default()),
            ),
            ("rules", rules::of(entry, resource, manager)),
        ];
        let mut step = Self {
            entry,
            resource,
            files,
            apply: Vec::new(),
            undo: Call::of("true"),
        };
        match (
            action,
            entry.desired,
            entry.live,
            entry.prediction.as_deref(),
        ) {
            (Action::Create, Some(desired), ..) => step.create(desired),
            (Action::Patch, _, Some(live), Some(prediction)) => {
                step.patch(live, prediction, manager)
            }
            (Action::Replace, Some(desired), Some(live), Some(prediction)) => {
                step.replace(desired, live, prediction)
            }
            (Action::Delete, _, Some(live), _) => {
                step.delete(live, "--wait=false");
                step.undo = Call::of("undelete");
            }
            _ => {}
        }
        if entry.desired.is_some_and(Object::is_crd) {
            step.apply.push(Call::of("established"));
        }
        step
    }

    fn add_json(&mut self, name: &'static str, value: &Value) {
        self.files
            .push((name, rules::as_kubectl_prints(value) + "\n"));
    }

    /// Adds a file that holds the object, in its namespace.
    fn add_object(&mut self, name: &'static str, mut body: Value) {
        if let Some(namespace) = &self.entry.identity.namespace
            && let Some(metadata) = body.map_at("metadata")
        {
            metadata.insert("namespace".into(), namespace.as_str().into());
        }
        self.add_json(name, &body);
    }

    fn create(&mut self, desired: &Object) {
        let wanted = wanted_content(desired, self.resource);
        self.create_from(&wanted, &wanted);
        self.undo = match protect::reason_to_leave(desired) {
            Some(reason) => Call::with("leave", reason),
            None => Call::of("uncreate"),
        };
    }

    /// Creates `content`, of which the deployer is to own what the manifest sets.
    fn create_from(&mut self, content: &Value, manifest: &Value) {
        let shape = self.resource.shape;
        let mut stored = content.clone();
        stored_form(&mut stored, self.resource);
        let mut created = handover::owned_part(&stored, content, &[], shape);
        let owned = handover::owned_part(&stored, manifest, &[], shape);
        if !merge::can_apply(&created, shape) {
            // `kubectl create` would rewrite the record, which may then not fit.
            kubectl::remove_record(&mut created);
            self.apply.push(Call::of("create_only"));
        } else if created == owned {
            self.apply.push(Call::of("create"));
        } else {
            self.apply.push(Call::of("create_carrying"));
            self.add_object("manifest.json", owned);
        }
        self.add_object("object.json", created);
    }

    fn patch(&mut self, live: &Object, prediction: &Prediction, manager: &str) {
        let after = recreate::patched(prediction);
        let mut forward = merge::create_merge_patch(&prediction.live, &after);
        forward["metadata"]["resourceVersion"] = live.body().at("metadata.resourceVersion").clone();
        self.add_json("patch.json", &forward);
        if merge::can_apply(&after, self.resource.shape) {
            let inherited = handover::inherited_trees(live, &after, manager);
            let owned =
                handover::owned_part(&after, &prediction.wanted, &inherited, self.resource.shape);
            self.add_object("manifest.json", owned);
            self.apply.push(Call::of("update"));
        } else {
            self.apply.push(Call::of("patch_only"));
        }

        // undo.sh goes by what the server answered. These two stand in where apply.sh could not save that.
        self.add_json("before.json", live.body());
        let mut expected = live.body().clone();
        merge::merge_patch(&mut expected, &forward);
        self.add_json("after.json", &expected);
        self.undo = Call::of("unpatch");
    }

    fn replace(&mut self, desired: &Object, live: &Object, prediction: &Prediction) {
        self.delete(live, "--timeout=5m");
        self.create_from(&recreate::replacement(prediction), &prediction.wanted);
        self.undo = match protect::loss_from_deleting(desired) {
            Some(loss) => Call::with("unreplace", loss),
            None => Call::of("unreplace"),
        };
    }

    fn delete(&mut self, live: &Object, flag: &str) {
        self.apply.push(Call::with("delete", flag));
        self.add_json("before.json", live.body());
        self.add_object(
            "recreate.json",
            recreate::recreatable(content_of(live, self.resource), live),
        );
        if let Some(record) = live.annotation(kubectl::LAST_APPLIED) {
            self.add_json(
                "record.json",
                &json!({"metadata": {"annotations": {kubectl::LAST_APPLIED: record}}}),
            );
        }
        if live.is_crd() {
            self.files.push(("is-crd", String::new()));
        }
    }
}
