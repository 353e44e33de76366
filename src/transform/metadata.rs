//! Labels and annotations, on objects and on their pod templates.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use foldhash::HashMap;
use serde_json::{Value, json};

use super::markers;
use crate::catalog::pods::{self, Workload};
use crate::catalog::selector::Selector;
use crate::catalog::{lifecycle, syntax};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::object::{Object, Origin, ValueExt};
use crate::path::FieldPath;

pub const LABELS: &str = "metadata.labels";
pub const ANNOTATIONS: &str = "metadata.annotations";

type Pairs = BTreeMap<String, String>;

/// Kinds that pick other objects' pods by label, as (group, kind, the selector's path).
const POD_PICKERS: [(&str, &str, &str); 3] = [
    ("", "Service", "spec.selector"),
    ("policy", "PodDisruptionBudget", "spec.selector"),
    ("networking.k8s.io", "NetworkPolicy", "spec.podSelector"),
];

pub fn check_labels(labels: &Pairs, written: &Origin, diagnostics: &mut Diagnostics) {
    for (key, value) in labels {
        let verdict = syntax::qualified_name(key).map_err(|rule| format!("a label's key {rule}"));
        let verdict = verdict.and(syntax::label_value(value).map_err(|rule| format!("a label's value {rule}")));
        diagnostics.extend(verdict.err().map(|cause| written.error(&FieldPath::root().key(key), cause)));
    }
}

pub fn check_annotations(annotations: &Pairs, written: &Origin, diagnostics: &mut Diagnostics) {
    for key in annotations.keys() {
        let cause = match syntax::qualified_name(&key.to_lowercase()) {
            Err(rule) => format!("an annotation's key {rule}"),
            Ok(()) if markers::is_bookkeeping(key) => "Helm or kustomize tracks its objects by this annotation".into(),
            Ok(()) => continue,
        };
        diagnostics.push(written.error(&FieldPath::root().key(key), cause));
    }
}

/// Sets one entry of the map at `field` below `holder`, which is the path of the object or of a template in it.
pub fn set(object: &mut Object, holder: &str, field: &str, key: &str, value: &str) -> Result<(), Diagnostic> {
    if object.body().at(holder).at(field)[key] == value {
        return Ok(());
    }
    let Some(map) = object.body_mut().at_mut(holder).and_then(|holder| holder.map_at(field)) else {
        return Err(object.error(&FieldPath::of(holder).keys(field), "expected a map here and above"));
    };
    map.insert(key.into(), value.into());
    Ok(())
}

fn set_all(object: &mut Object, holder: &str, field: &str, pairs: &Pairs) -> Option<Diagnostic> {
    pairs.iter().find_map(|(key, value)| set(object, holder, field, key, value).err())
}

/// The row of a workload that has its own pod template; a Rollout may borrow a Deployment's.
pub fn pod_template(object: &Object) -> Option<&'static Workload> {
    pods::workload(object).filter(|workload| object.body().at(workload.template).is_object())
}

pub fn annotate(objects: &mut [Object], annotations: &Pairs, diagnostics: &mut Diagnostics) {
    diagnostics.extend(objects.iter_mut().filter_map(|object| set_all(object, "", ANNOTATIONS, annotations)));
}

pub fn annotate_pods(objects: &mut [Object], annotations: &Pairs, diagnostics: &mut Diagnostics) {
    if annotations.is_empty() {
        return;
    }
    let annotate = |object: &mut Object| set_all(object, pod_template(object)?.template, ANNOTATIONS, annotations);
    diagnostics.extend(objects.iter_mut().filter_map(annotate));
}

pub fn label(objects: &mut [Object], labels: &Pairs, namespace: Option<&str>, diagnostics: &mut Diagnostics) {
    if labels.is_empty() {
        return;
    }
    let pickers = Pickers { namespace, labels, by_key: OnceCell::new() };
    for at in 0..objects.len() {
        let workload = pod_template(&objects[at]);
        if let Some(workload) = workload {
            for (key, value) in labels {
                match pickers.obstacle(objects, &objects[at], workload, key, value) {
                    Some(warning) => diagnostics.push(warning),
                    None => diagnostics.extend(label_pods(&mut objects[at], workload, key, value).err()),
                }
            }
        }
        // A Pod is its own template.
        if workload.is_none_or(|workload| !workload.template.is_empty()) {
            diagnostics.extend(set_all(&mut objects[at], "", LABELS, labels));
        }
        if workload.is_some() && objects[at].is("batch", "CronJob") {
            diagnostics.extend(set_all(&mut objects[at], "spec.jobTemplate", LABELS, labels));
        }
    }
}

fn label_pods(object: &mut Object, workload: &Workload, key: &str, value: &str) -> Result<(), Diagnostic> {
    // Spelling the implied selector out keeps the new label from becoming part of it.
    if object.body().at(workload.template).at(LABELS)[key] != value
        && let Some(selector) = implied_selector(object, workload)
        && let Some(spec) = object.body_mut().map_at("spec")
    {
        spec.insert("selector".into(), selector);
    }
    set(object, workload.template, LABELS, key, value)
}

/// The selector that the server would copy from the template's labels, in the APIs that allow leaving it out.
fn implied_selector(object: &Object, workload: &Workload) -> Option<Value> {
    let labels = object.body().at(workload.template).at(LABELS);
    if !object.body().at(workload.selector?).is_zero() || labels.is_zero() {
        return None;
    }
    match (object.api_version(), object.kind()) {
        (_, "ReplicationController" | "DeploymentConfig") => Some(labels.clone()),
        ("extensions/v1beta1" | "apps/v1beta1", _) => Some(json!({"matchLabels": labels})),
        _ => None,
    }
}

/// The stream's Services and the like, indexed only once a pod has a label that is to change.
struct Pickers<'p> {
    namespace: Option<&'p str>,
    labels: &'p Pairs,
    by_key: OnceCell<HashMap<PickerKey, Vec<(usize, Selector)>>>,
}

/// A namespace, and a label with the value that a selector asks for. A selector with expressions has no label.
type PickerKey = (Option<String>, Option<(String, String)>);

impl Pickers<'_> {
    /// The warning, if this label would make a selector lose the workload's pods.
    fn obstacle(
        &self,
        objects: &[Object],
        object: &Object,
        workload: &Workload,
        key: &str,
        value: &str,
    ) -> Option<Diagnostic> {
        let before = object.body().at(workload.template).at(LABELS);
        let own = workload.selector.map_or(&Value::Null, |path| object.body().at(path));
        // Only an expression can object to a label that is new.
        if before[key] == value || (before.get(key).is_none() && own["matchExpressions"].is_zero()) {
            return None;
        }
        let mut after = before.clone();
        after.map_at("")?.insert(key.into(), value.into());
        let loses = |selector: &Selector| selector.matches(before) && !selector.matches(&after);
        let whose = if loses(&Selector::from_field(implied_selector(object, workload).as_ref().unwrap_or(own))) {
            "its selector".to_owned()
        } else {
            let pickers = self.by_key.get_or_init(|| self.index(objects));
            let namespace = object.namespace().or(self.namespace).map(str::to_owned);
            let wanted = [Some((key.to_owned(), before[key].text().to_owned())), None];
            let mut candidates = wanted.into_iter().filter_map(|it| pickers.get(&(namespace.clone(), it))).flatten();
            let (at, _) = candidates.find(|(_, selector)| loses(selector))?;
            format!("the selector of {}", objects[*at].subject())
        };
        let path = FieldPath::of(workload.template).keys(LABELS).key(key);
        Some(object.warning(&path, format!("left as it is, because `{key}={value}` would not match {whose}")))
    }

    fn index(&self, objects: &[Object]) -> HashMap<PickerKey, Vec<(usize, Selector)>> {
        let mut index: HashMap<PickerKey, Vec<_>> = HashMap::default();
        for (at, object) in objects.iter().enumerate() {
            let kind = (lifecycle::current_group(object.group(), object.kind()), object.kind());
            let Some((.., path)) = POD_PICKERS.iter().find(|row| (row.0, row.1) == kind) else { continue };
            let field = object.body().at(path);
            let required = field.entries().chain(field["matchLabels"].entries());
            let required = required.filter(|(key, _)| self.labels.contains_key(*key));
            let labels = required.map(|(key, value)| Some((key.clone(), value.text().to_owned())));
            for label in labels.chain((!field["matchExpressions"].is_zero()).then_some(None)) {
                let namespace = object.namespace().or(self.namespace).map(str::to_owned);
                index.entry((namespace, label)).or_default().push((at, Selector::from_field(field)));
            }
        }
        index
    }
}
