//! One step's files, and the functions of the two scripts that use them.

use serde_json::{Value, json};

use super::heirs::Heirs;
use super::rules;
use crate::drift::{Drift, Entry, Prediction, wanted_content};
use crate::ecosystem::{kubectl, managers};
use crate::merge::{self, FieldSet};
use crate::object::{Object, ValueExt, split_api_version};
use crate::plan::schema_change::SchemaChange;
use crate::plan::steps::{Action, Step};
use crate::plan::{protect, recreate};
use crate::schema::{Resource, stored_form};
use crate::server::content_of;

/// A function in `scripts/`, with its arguments.
pub struct ScriptCall {
    pub function: &'static str,
    pub arguments: Vec<String>,
}

impl ScriptCall {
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
    /// The lines of the `rules` file.
    rules: Vec<String>,
    /// Each file's name and content.
    pub files: Vec<(&'static str, String)>,
    pub apply: Vec<ScriptCall>,
    pub undo: ScriptCall,
}

impl<'e> StepFiles<'e> {
    pub fn of(
        planned: &Step,
        entry: &'e Entry<'e>,
        drift: &'e Drift<'e>,
        heirs: &Heirs<'_>,
    ) -> Self {
        let resource = drift.resource_of(entry);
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
        ];
        let mut step = Self {
            entry,
            resource,
            rules: rules::of(entry, resource, heirs),
            files,
            apply: Vec::new(),
            undo: ScriptCall::of("true"),
        };
        match (
            planned.action,
            entry.desired,
            entry.live,
            entry.prediction.as_deref(),
        ) {
            (Action::Create, Some(desired), ..) => step.create(desired, heirs),
            (Action::Patch, _, Some(live), Some(prediction)) => {
                step.patch(&live.opened(), prediction);
                step.guard_added_fields(drift);
            }
            (Action::Replace, Some(desired), Some(live), Some(prediction)) => {
                step.replace(desired, &live.opened(), prediction)
            }
            (Action::Delete, _, Some(live), _) if planned.operator_storage.is_some() => {
                step.delete_storage(live);
            }
            (Action::Delete, _, Some(live), _) => {
                step.delete(&live.opened(), "--wait=false");
                step.undo = ScriptCall::of("undelete");
            }
            _ => {}
        }
        if entry.desired.is_some_and(Object::is_crd) {
            step.apply.push(ScriptCall::of("established"));
        }
        step.files.push(("rules", step.rules.join("\n") + "\n"));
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

    fn create(&mut self, desired: &Object, heirs: &Heirs<'_>) {
        let wanted = wanted_content(desired, self.resource);
        let mut content = wanted.clone();
        // Without its record, a client-side apply would never remove a field.
        if heirs.usual.manager == managers::CLIENT_SIDE_APPLY {
            kubectl::write_record(&mut content, &wanted);
        }
        self.create_from(&content);
        self.undo = match protect::reason_to_leave(desired) {
            Some(reason) => ScriptCall::with("leave", reason),
            None => ScriptCall::of("uncreate"),
        };
    }

    /// It sends the fields that `content` sets, as they will be stored, and no default beside them.
    fn create_from(&mut self, content: &Value) {
        let shape = self.resource.shape;
        let mut stored = content.clone();
        stored_form(&mut stored, self.resource);
        let mut set_fields = content.clone();
        // A Secret's `stringData` is stored as `data`.
        if stored["kind"] == "Secret" && content["stringData"].is_object() {
            set_fields["data"] = stored["data"].clone();
        }
        let tree = FieldSet::tree_of(&set_fields, shape);
        let mut sent = merge::extract(&stored, &FieldSet::from_iter([&tree]), shape);
        if merge::can_apply(&sent, shape) {
            self.apply.push(ScriptCall::of("create"));
        } else {
            // `kubectl create` would rewrite the record, which may then not fit.
            kubectl::remove_record(&mut sent);
            self.apply.push(ScriptCall::of("create_only"));
        }
        self.add_object("object.json", sent);
    }

    fn patch(&mut self, live: &Object, prediction: &Prediction) {
        let before = prediction.live().value();
        let after = recreate::patched(prediction);
        let version = live.body().at("metadata.resourceVersion");
        let mut by_merging = merge::create_merge_patch(&before, &after);
        by_merging["metadata"]["resourceVersion"] = version.clone();
        // A merge patch cannot store a null, which a custom resource may hold.
        let (patch_type, patch) = if !self.resource.is_builtin() && holds_null(&after) {
            let mut operations = merge::create_json_patch(&before, &after);
            operations.insert(
                0,
                json!({"op": "test", "path": "/metadata/resourceVersion", "value": version}),
            );
            ("json", operations.into())
        } else {
            ("merge", by_merging.clone())
        };
        self.add_json("patch.json", &patch);
        if managers::entries(live).is_empty() {
            self.add_json(
                "first-patch.json",
                &naming_a_manager(patch, &self.entry.api_version),
            );
        }
        self.apply.push(ScriptCall::with("update", patch_type));

        // undo.sh goes by what the server answered. These two stand in where apply.sh could not save that.
        self.add_json("before.json", live.body());
        let mut expected = live.body().clone();
        merge::merge_patch(&mut expected, &by_merging);
        self.add_json("after.json", &expected);
        self.undo = match protect::loss_from_undoing(prediction) {
            Some(loss) => ScriptCall::with("unpatch", loss),
            None => ScriptCall::of("unpatch"),
        };
    }

    /// Has undo.sh make sure that no resource uses a field which it is about to take out of the CRD again.
    fn guard_added_fields(&mut self, drift: &Drift<'_>) {
        if let Some(change) = SchemaChange::of(self.entry, drift)
            && !change.added.is_empty()
        {
            self.rules.extend(change.added.iter().map(rules::added));
            self.files.push(("resources", change.resources + "\n"));
        }
    }

    fn replace(&mut self, desired: &Object, live: &Object, prediction: &Prediction) {
        self.delete(live, "--timeout=5m");
        let replacement = recreate::replacement(prediction);
        self.rules
            .extend(rules::carried(&replacement, &prediction.wanted().value()));
        self.create_from(&replacement);
        self.undo = match protect::loss_from_deleting(desired) {
            Some(loss) => ScriptCall::with("unreplace", loss),
            None => ScriptCall::of("unreplace"),
        };
    }

    /// A claim that came back would name a volume that is gone, and keep a restored operator from getting a new one.
    fn delete_storage(&mut self, live: &Object) {
        // The claim lasts until its pod has ended, and Kubernetes may delete either object first.
        self.apply.push(ScriptCall {
            function: "delete",
            arguments: vec!["--wait=false".into(), "--ignore-not-found".into()],
        });
        self.add_json("before.json", live.body());
        self.undo = ScriptCall::of("report_lost");
    }

    fn delete(&mut self, live: &Object, flag: &str) {
        self.apply.push(ScriptCall::with("delete", flag));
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

fn holds_null(value: &Value) -> bool {
    value.is_null() || value.entries().any(|(_, child)| holds_null(child))
}

/// The patch with an entry for `managedFields`, which makes the server start tracking the object. The entry's one field
/// is among those that the server takes out again.
fn naming_a_manager(mut patch: Value, api_version: &str) -> Value {
    let entries = json!([{
        "manager": "dryrig-plan", "operation": "Update", "apiVersion": api_version,
        "fieldsType": "FieldsV1", "fieldsV1": {"f:metadata": {"f:name": {}}},
    }]);
    match &mut patch {
        Value::Array(operations) => operations
            .push(json!({"op": "add", "path": "/metadata/managedFields", "value": entries})),
        merge_patch => merge_patch["metadata"]["managedFields"] = entries,
    }
    patch
}
