//! A plan as files: the objects and patches, and the two scripts that hand them to kubectl.

use std::fmt::Write;

use foldhash::HashMap;
use serde_json::{Value, json};

use super::undo::{Reversal, recreatable};
use super::{Action, Plan, protect, recreate};
use crate::diagnostic::{Code, Diagnostics, Failed};
use crate::drift::{Entry, LAST_APPLIED, Prediction, content_of, wanted_content};
use crate::merge::{self, FieldSet};
use crate::object::file_name::file_stem;
use crate::object::{Identity, Object, ValueExt, split_api_version};
use crate::path::FieldPath;
use crate::schema::{Resource, Shape, stored_form};

/// The field manager of what a plan writes, where no other deployer applies it.
const OWN_MANAGER: &str = "dryrig";

pub struct File {
    /// Relative, with `/` between its parts.
    pub path: String,
    pub content: String,
    pub is_script: bool,
}

/// One step's part of the bundle.
struct Writer<'w> {
    entry: &'w Entry<'w>,
    resource: Resource<'w>,
    manager: &'w str,
    /// The step's folder and its object's name, quoted for the shell.
    step: String,
    object: String,
    files: Vec<(&'static str, Value)>,
    apply: Vec<String>,
    undo: Vec<String>,
}

/// Take it before Secrets are masked, and only of a plan that is not blocked.
pub fn bundle(
    plan: &Plan<'_>,
    field_manager: Option<&str>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<File>, Failed> {
    for live in plan.steps().filter_map(|(_, entry)| entry.live) {
        if ["resourceVersion", "uid"]
            .iter()
            .any(|key| stamp(Some(live), key).is_empty())
        {
            let problem = live.error(
                Code::UNSORTED,
                &FieldPath::of("metadata"),
                "the dump lacks this object's resourceVersion or uid",
            );
            diagnostics.push(problem.with_help(
                "the scripts need them to notice later changes; use kubectl's output as it is",
            ));
        }
    }
    diagnostics.check()?;
    let (mut files, mut checks, mut actions, mut reversals) =
        (Vec::new(), String::new(), String::new(), Vec::new());
    // The APIs that the plan adds, by apiVersion and kind, each with its CRD's step and the version's name.
    let mut new_apis: HashMap<(String, &str), String> = HashMap::default();
    let total = plan.steps.len();
    for (number, (step, entry)) in (1..).zip(plan.steps()) {
        let folder = format!(
            "{number:0width$}-{}",
            file_stem(&entry.identity),
            width = total.to_string().len()
        );
        let applier = entry
            .prediction
            .as_ref()
            .and_then(|prediction| prediction.applier.as_deref());
        let mut writer = Writer::new(
            plan,
            entry,
            &folder,
            field_manager.or(applier).unwrap_or(OWN_MANAGER),
        );
        let crd_step = new_apis
            .get(&(entry.api_version.clone(), entry.identity.kind.as_str()))
            .cloned();
        writer.write(step.action, crd_step.as_deref());
        if let Some(spec) = entry
            .desired
            .filter(|object| object.is_crd())
            .map(|crd| &crd.body()["spec"])
        {
            let served = entry.live.map(served_versions).unwrap_or_default();
            for version in entry
                .desired
                .map(served_versions)
                .into_iter()
                .flatten()
                .filter(|it| !served.contains(it))
            {
                let api = (
                    format!("{}/{version}", spec["group"].text()),
                    spec.at("names.kind").text(),
                );
                new_apis.insert(api, format!("{} {}", writer.step, quoted(version)));
            }
        }
        if crd_step.is_none() {
            let _ = writeln!(
                checks,
                "expect {} {} {}",
                writer.step,
                writer.object,
                quoted(stamp(entry.live, "resourceVersion"))
            );
        }
        let manager = format!("manager={}", quoted(writer.manager));
        let progress = quoted(&format!(
            "[{number}/{total}] {} {}",
            step.action.word(),
            entry.identity
        ));
        let _ = writeln!(
            actions,
            "\nstart {} {progress}\n{manager}\n{}",
            writer.step,
            writer.apply.join("\n")
        );
        reversals.push(format!("\n{manager}\n{}\n", writer.undo.join("\n")));
        files.extend(writer.into_files(&folder));
    }
    let script = |path: &str, functions: &str, body: String| File {
        path: path.into(),
        content: format!(
            "#!/bin/sh\n# Plan {}\n{}\n{functions}\n{body}",
            plan.digest,
            include_str!("scripts/common.sh")
        ),
        is_script: true,
    };
    let reversals: String = reversals.into_iter().rev().collect();
    files.push(script(
        "apply.sh",
        include_str!("scripts/apply.sh"),
        format!("{checks}begin\n{actions}"),
    ));
    files.push(script(
        "undo.sh",
        include_str!("scripts/undo.sh"),
        format!("begin\n{reversals}\nfinish\n"),
    ));
    Ok(files)
}

fn stamp<'o>(live: Option<&'o Object>, key: &str) -> &'o str {
    live.map_or("", |live| live.body()["metadata"][key].text())
}

fn served_versions(crd: &Object) -> Vec<&str> {
    let versions = crd.body().at("spec.versions").items().iter();
    versions
        .filter(|version| version["served"] == true)
        .map(|version| version["name"].text())
        .collect()
}

/// One shell word that is this text, whatever it holds.
fn quoted(text: &str) -> String {
    format!(
        "'{}'",
        text.replace(char::is_control, " ").replace('\'', r"'\''")
    )
}

impl<'w> Writer<'w> {
    fn new(plan: &'w Plan<'w>, entry: &'w Entry<'w>, folder: &str, manager: &'w str) -> Self {
        let (step, object, resource) = (
            quoted(folder),
            quoted(&entry.identity.to_string()),
            plan.drift.resource_of(entry),
        );
        Self {
            entry,
            resource,
            manager,
            step,
            object,
            files: Vec::new(),
            apply: Vec::new(),
            undo: Vec::new(),
        }
    }

    fn into_files(self, folder: &str) -> Vec<File> {
        let Identity {
            kind,
            namespace,
            name,
            ..
        } = &self.entry.identity;
        let (group, version) = split_api_version(&self.entry.api_version);
        let address = [
            ("name", format!("{kind}.{version}.{group}/{name}")),
            ("namespace", namespace.clone().unwrap_or_default()),
        ];
        let bodies = self
            .files
            .into_iter()
            .map(|(file, value)| (file, format!("{value:#}")));
        let file = |(file, content): (&str, String)| File {
            path: format!("steps/{folder}/{file}"),
            content: content + "\n",
            is_script: false,
        };
        address.into_iter().chain(bodies).map(file).collect()
    }

    /// Adds a file that holds the object, in its namespace.
    fn add_object(&mut self, name: &'static str, mut body: Value) {
        if let Some((namespace, metadata)) = self
            .entry
            .identity
            .namespace
            .as_deref()
            .zip(body.map_at("metadata"))
        {
            metadata.insert("namespace".into(), namespace.into());
        }
        self.files.push((name, body));
    }

    fn attempt(&mut self, function: &str, arguments: &str) {
        self.undo.push(
            format!(
                "attempt {} {function} {} {arguments}",
                self.object, self.step
            )
            .trim_end()
            .to_owned(),
        );
    }

    fn write(&mut self, action: Action, crd_step: Option<&str>) {
        let Entry {
            desired,
            live,
            prediction,
            ..
        } = self.entry;
        match (action, desired, live, prediction) {
            (Action::Create, Some(desired), ..) => {
                self.create(desired);
                let kept = protect::kept_by(desired).map(|marker| format!("it has {marker}"));
                match kept.or_else(|| {
                    protect::loss_from_deleting(desired).map(|loss| format!("deleting it {loss}"))
                }) {
                    Some(reason) => self.undo.push(format!(
                        "say {}",
                        quoted(&format!(
                            "leaving {} if it was created: {reason}",
                            self.entry.identity
                        ))
                    )),
                    None => self.attempt("uncreate", crd_step.unwrap_or_default()),
                }
            }
            (Action::Patch, _, Some(live), Some(prediction)) => self.patch(live, prediction),
            (Action::Replace, Some(desired), Some(live), Some(prediction)) => {
                self.delete(live, "--timeout=5m", "replaced");
                self.files.push((
                    "unchanged.json",
                    Reversal::of(&prediction.live, &prediction.predicted)
                        .unchanged
                        .into(),
                ));
                self.create(desired);
            }
            (Action::Delete, _, Some(live), _) => self.delete(live, "--wait=false", ""),
            _ => {}
        }
        if desired.is_some_and(Object::is_crd) {
            self.apply.push(format!("established {}", self.step));
        }
    }

    fn create(&mut self, desired: &Object) {
        let wanted = self.entry.prediction.as_deref().map_or_else(
            || wanted_content(desired, self.resource),
            recreate::replacement,
        );
        let mut stored = wanted.clone();
        stored_form(&mut stored, self.resource);
        let sent = sent_part(&stored, &wanted, [], self.resource.shape);
        let function = if merge::can_apply(&sent, self.resource.shape) {
            "create"
        } else {
            "create_only"
        };
        self.apply.push(format!("{function} {}", self.step));
        self.add_object("object.json", sent);
    }

    fn patch(
        &mut self,
        live: &Object,
        Prediction {
            live: before,
            predicted,
            wanted,
            ..
        }: &Prediction,
    ) {
        let mut after = predicted.clone();
        if let Some(record) = after
            .at_mut("metadata.annotations")
            .and_then(|annotations| annotations.get_mut(LAST_APPLIED))
        {
            *record = recreate::record_of(wanted);
        }
        let mut forward = merge::create_merge_patch(before, &after);
        forward["metadata"]["resourceVersion"] = stamp(Some(live), "resourceVersion").into();
        let Reversal { guarded, unchanged } = Reversal::of(before, &after);
        let force = merge::create_merge_patch(&after, before);
        self.files.extend([
            ("patch.json", forward),
            ("undo.json", guarded.into()),
            ("unchanged.json", unchanged.into()),
            ("undo-force.json", force),
        ]);

        let sent = sent_part(&after, wanted, self.inherited(live), self.resource.shape);
        if merge::can_apply(&after, self.resource.shape) {
            self.apply.push(format!("update {}", self.step));
            self.add_object("object.json", sent);
        } else {
            self.apply.push(format!("patch_only {}", self.step));
        }
        self.keep_owners(live);
        self.attempt("unpatch", &quoted(stamp(Some(live), "resourceVersion")));
    }

    /// The field trees that an apply would remove fields from if they were not sent: the deployer's own, and those of
    /// whoever wrote kubectl's record, which kubectl hands to a server-side applier.
    fn inherited<'l>(&self, live: &'l Object) -> impl Iterator<Item = &'l Value> {
        let is_inherited = |entry: &&Value| {
            let is_own = entry["manager"] == self.manager && entry["operation"] == "Apply";
            let annotations = FieldSet::from_iter([&entry["fieldsV1"]])
                .field("metadata")
                .field("annotations");
            (is_own && entry["subresource"].is_null())
                || !annotations.field(LAST_APPLIED).is_empty()
        };
        live.body()
            .at("metadata.managedFields")
            .items()
            .iter()
            .filter(is_inherited)
            .map(|entry| &entry["fieldsV1"])
    }

    fn delete(&mut self, live: &Object, flag: &str, undo_mode: &str) {
        let uid = quoted(stamp(Some(live), "uid"));
        self.apply
            .push(format!("delete {} {uid} {flag}", self.step));
        self.add_object(
            "before.json",
            recreatable(content_of(live, self.resource), live),
        );
        if let Some(record) = live.annotation(LAST_APPLIED) {
            self.files.push((
                "record.json",
                json!({"metadata": {"annotations": {LAST_APPLIED: record}}}),
            ));
        }
        self.keep_owners(live);
        self.attempt("recreate", &format!("{uid} {undo_mode}"));
        if live.is_crd() {
            self.attempt("established", "");
        }
    }

    fn keep_owners(&mut self, live: &Object) {
        if let Some(entries) = live.body()["metadata"].get("managedFields") {
            self.files.push((
                "owners.json",
                json!({"metadata": {"managedFields": entries}}),
            ));
        }
    }
}

/// The part of `stored` that the deployer is to own: what the manifest sets, and what it owned that stays.
/// Applying that changes no value, not even one that an ignore rule or an autoscaler holds.
fn sent_part<'t>(
    stored: &Value,
    wanted: &Value,
    owned: impl IntoIterator<Item = &'t Value>,
    shape: &Shape,
) -> Value {
    let mut identity = json!({"apiVersion": "", "kind": "", "metadata": {"name": ""}});
    if stored
        .at("metadata.annotations")
        .get(LAST_APPLIED)
        .is_some()
    {
        identity["metadata"]["annotations"][LAST_APPLIED] = "".into();
    }
    // A Secret's `stringData` is stored as `data`.
    let folded = json!({"data": if stored["kind"] == "Secret" { &wanted["stringData"] } else { &Value::Null }});
    let written = [&identity, wanted]
        .into_iter()
        .chain(folded["data"].is_object().then_some(&folded));
    let mut trees: Vec<Value> = written
        .map(|value| FieldSet::tree_of(value, shape))
        .collect();
    trees.extend(owned.into_iter().cloned());
    merge::extract(stored, &trees.iter().collect(), shape)
}
