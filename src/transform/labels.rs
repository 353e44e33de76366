//! Labels objects and their pods, so that no selector changes or loses its pods.

use foldhash::HashMap;
use serde_json::{Value, json};

use super::metadata::{LABELS, Pairs, entry_error, pod_template, set, set_all};
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Subject};
use crate::kube::selector::Selector;
use crate::kube::syntax;
use crate::object::{Object, Origin, ValueExt};
use crate::path::FieldPath;
use crate::schema::lifecycle;
use crate::schema::pods::Workload;

/// Kinds that pick other objects' pods by label, as (group, kind, the selector's path).
const POD_PICKERS: [(&str, &str, &str); 3] = [
    ("", "Service", "spec.selector"),
    ("policy", "PodDisruptionBudget", "spec.selector"),
    ("networking.k8s.io", "NetworkPolicy", "spec.podSelector"),
];

pub fn check(labels: &Pairs, written: &Origin, diagnostics: &mut Diagnostics) {
    for (key, value) in labels {
        let verdict =
            syntax::qualified_name(key).map_err(|rule| format!("the label key `{key}` {rule}"));
        let verdict = verdict.and(
            syntax::label_value(value).map_err(|rule| format!("the label value `{value}` {rule}")),
        );
        diagnostics.extend(verdict.err().map(|cause| entry_error(written, key, cause)));
    }
}

pub fn apply(
    objects: &mut [Object],
    labels: &Pairs,
    namespace: Option<&str>,
    diagnostics: &mut Diagnostics,
) {
    if labels.is_empty() {
        return;
    }
    let pickers = Pickers::among(objects, labels, namespace);
    for object in objects {
        let workload = pod_template(object);
        if let Some(workload) = workload {
            for (key, value) in labels {
                match obstacle(&pickers, object, workload, key, value) {
                    Some(warning) => diagnostics.push(warning),
                    None => diagnostics.extend(label_pods(object, workload, key, value).err()),
                }
            }
        }
        // A Pod is its own template.
        if workload.is_none_or(|workload| !workload.template.is_empty()) {
            diagnostics.extend(set_all(object, "", LABELS, labels));
        }
        if workload.is_some() && object.is("batch", "CronJob") {
            diagnostics.extend(set_all(object, "spec.jobTemplate", LABELS, labels));
        }
    }
}

/// Whether one of these objects picks others' pods by a key of these labels, which makes labelling depend on it.
pub fn is_picked_by(objects: &[Object], labels: &Pairs) -> bool {
    !Pickers::among(objects, labels, None).by_label.is_empty()
}

fn label_pods(
    object: &mut Object,
    workload: &Workload,
    key: &str,
    value: &str,
) -> Result<(), Diagnostic> {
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

/// The warning, if this label would make a selector lose the workload's pods.
fn obstacle(
    pickers: &Pickers<'_>,
    object: &Object,
    workload: &Workload,
    key: &str,
    value: &str,
) -> Option<Diagnostic> {
    let before = object.body().at(workload.template).at(LABELS);
    let implied = implied_selector(object, workload);
    let own = implied
        .as_ref()
        .or(workload.selector.map(|path| object.body().at(path)))
        .filter(|it| mentions(it, key));
    if before[key] == value || (own.is_none() && pickers.by_label.is_empty()) {
        return None;
    }
    let mut after = before.clone();
    after.map_at("")?.insert(key.into(), value.into());
    let loses = |selector: &Selector| selector.matches(before) && !selector.matches(&after);
    let whose = if own.is_some_and(|own| loses(&Selector::from_field(own))) {
        "its selector".to_owned()
    } else {
        format!(
            "the selector of {}",
            pickers
                .candidates(object, before)
                .find(|(_, selector)| loses(selector))?
                .0
        )
    };
    let path = FieldPath::of(workload.template).keys(LABELS).key(key);
    Some(object.warning(
        Code::UNSORTED,
        &path,
        format!("left as it is, because `{key}={value}` would not match {whose}"),
    ))
}

/// The labels that a selector, in either form, requires outright.
fn required(selector: &Value) -> impl Iterator<Item = (&str, &str)> {
    let entries = selector.entries().chain(selector["matchLabels"].entries());
    entries.filter_map(|(key, value)| Some((key.as_str(), value.as_str()?)))
}

fn mentions(selector: &Value, key: &str) -> bool {
    required(selector).any(|(required, _)| required == key)
        || selector["matchExpressions"]
            .items()
            .iter()
            .any(|expression| expression["key"] == key)
}

/// The Services and the like whose selectors mention one of the new labels; usually there are none.
struct Pickers<'n> {
    default_namespace: Option<&'n str>,
    /// Each under the rarest label that it requires, so that a pod is compared with few.
    by_label: HashMap<Slot, Vec<(Subject, Selector)>>,
}

/// A namespace, and a label unless the selector has only expressions.
type Slot = (Option<String>, Option<(String, String)>);

impl<'n> Pickers<'n> {
    fn among(objects: &[Object], labels: &Pairs, default_namespace: Option<&'n str>) -> Self {
        let selectors = objects.iter().filter_map(|object| {
            let kind = (
                lifecycle::current_group(object.group(), object.kind()),
                object.kind(),
            );
            let selector = object
                .body()
                .at(POD_PICKERS.iter().find(|row| (row.0, row.1) == kind)?.2);
            labels
                .keys()
                .any(|key| mentions(selector, key))
                .then_some((object, selector))
        });
        let selectors: Vec<(&Object, &Value)> = selectors.collect();
        let mut uses: HashMap<(&str, &str), usize> = HashMap::default();
        for label in selectors
            .iter()
            .flat_map(|(_, selector)| required(selector))
        {
            *uses.entry(label).or_default() += 1;
        }
        let mut pickers = Self {
            default_namespace,
            by_label: HashMap::default(),
        };
        for (object, selector) in selectors {
            let slot = pickers.slot(object, required(selector).min_by_key(|label| uses[label]));
            pickers
                .by_label
                .entry(slot)
                .or_default()
                .push((object.subject(), Selector::from_field(selector)));
        }
        pickers
    }

    fn slot(&self, object: &Object, label: Option<(&str, &str)>) -> Slot {
        let namespace = object.namespace().or(self.default_namespace);
        (
            namespace.map(Into::into),
            label.map(|(key, value)| (key.into(), value.into())),
        )
    }

    fn candidates(
        &self,
        workload: &Object,
        labels: &Value,
    ) -> impl Iterator<Item = &(Subject, Selector)> {
        let labels = required(labels).map(Some).chain([None]);
        labels
            .filter_map(|label| self.by_label.get(&self.slot(workload, label)))
            .flatten()
    }
}
