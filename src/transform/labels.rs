//! Labels objects and their pods, so that no selector changes or loses its pods.

use serde_json::{Value, json};

use super::codes;
use super::metadata::{self, LABELS, Pairs};
use super::pickers::{self, Pickers};
use super::step::{Batch, Reach, Tally, TransformStep};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::kube::selector::Selector;
use crate::kube::syntax;
use crate::object::{Object, Origin, ValueExt};
use crate::path::FieldPath;
use crate::schema::pods::WorkloadKind;

pub fn check(labels: &Pairs, written: &Origin, diagnostics: &mut Diagnostics) {
    for (key, value) in labels {
        let cause = if let Err(rule) = syntax::qualified_name(key) {
            format!("the label key `{key}` {rule}")
        } else if let Err(rule) = syntax::label_value(value) {
            format!("the label value `{value}` {rule}")
        } else {
            continue;
        };
        diagnostics.push(metadata::entry_error(written, key, cause));
    }
}

pub struct SetLabels<'s> {
    pub labels: &'s Pairs,
}

impl TransformStep for SetLabels<'_> {
    fn reach(&self) -> Reach {
        Reach::OneObject
    }

    fn consults(&self, object: &Object) -> bool {
        pickers::selector_mentioning(object, self.labels).is_some()
    }

    fn apply(&self, batch: &mut Batch<'_>, _: &mut Tally, diagnostics: &mut Diagnostics) {
        let pickers = Pickers::among(batch.objects, self.labels, batch.cluster.namespace());
        for object in batch.objects.iter_mut() {
            object.edit(|object| match metadata::pod_template(object) {
                Some(workload) => self.label_workload(object, workload, &pickers, diagnostics),
                None => metadata::set_all(object, "", LABELS, self.labels, diagnostics),
            });
        }
    }
}

impl SetLabels<'_> {
    fn label_workload(
        &self,
        object: &mut Object,
        workload: &WorkloadKind,
        pickers: &Pickers<'_>,
        diagnostics: &mut Diagnostics,
    ) {
        for (key, value) in self.labels {
            if let Some(warning) = obstacle(pickers, object, workload, key, value) {
                diagnostics.push(warning);
            } else if let Err(problem) = label_pods(object, workload, key, value) {
                diagnostics.push(problem);
            }
        }
        // A Pod is its own template.
        if !workload.template.is_empty() {
            metadata::set_all(object, "", LABELS, self.labels, diagnostics);
        }
        if object.is("batch", "CronJob") {
            metadata::set_all(object, "spec.jobTemplate", LABELS, self.labels, diagnostics);
        }
    }
}

fn pod_labels<'o>(object: &'o Object, workload: &WorkloadKind) -> &'o Value {
    object.body().at(workload.template).at(LABELS)
}

fn label_pods(
    object: &mut Object,
    workload: &WorkloadKind,
    key: &str,
    value: &str,
) -> Result<(), Diagnostic> {
    // Spelling the implied selector out keeps the new label from becoming part of it.
    if pod_labels(object, workload)[key] != value
        && let Some(selector) = implied_selector(object, workload)
        && let Some(spec) = object.body_mut().map_at("spec")
    {
        spec.insert("selector".into(), selector);
    }
    metadata::set(object, workload.template, LABELS, key, value)
}

/// The selector that the server would copy from the template's labels, in the APIs that allow leaving it out.
fn implied_selector(object: &Object, workload: &WorkloadKind) -> Option<Value> {
    let written = object.body().at(workload.selector?);
    let labels = pod_labels(object, workload);
    if !written.is_zero() || labels.is_zero() {
        return None;
    }
    if object.is("", "ReplicationController") || object.is("apps.openshift.io", "DeploymentConfig")
    {
        return Some(labels.clone());
    }
    match object.api_version() {
        "extensions/v1beta1" | "apps/v1beta1" => Some(json!({"matchLabels": labels})),
        _ => None,
    }
}

/// The warning, if this label would make a selector lose the workload's pods.
fn obstacle(
    pickers: &Pickers<'_>,
    object: &Object,
    workload: &WorkloadKind,
    key: &str,
    value: &str,
) -> Option<Diagnostic> {
    let before = pod_labels(object, workload);
    let implied = implied_selector(object, workload);
    let written = workload.selector.map(|path| object.body().at(path));
    let own_selector = implied.as_ref().or(written);
    let own_selector = own_selector.filter(|selector| pickers::mentions(selector, key));
    if before[key] == value || (own_selector.is_none() && pickers.is_empty()) {
        return None;
    }
    let mut after = before.clone();
    after.map_at("")?.insert(key.into(), value.into());
    let loses_pods = |selector: &Selector| selector.matches(before) && !selector.matches(&after);
    let whose = if own_selector.is_some_and(|own| loses_pods(&Selector::from_field(own))) {
        "its selector".to_owned()
    } else {
        let mut candidates = pickers.candidates(object, before);
        let picker = candidates.find(|picker| loses_pods(&picker.selector))?;
        format!("the selector of {}", picker.subject)
    };
    let path = FieldPath::of(workload.template).keys(LABELS).key(key);
    let message = format!("left as it is, because `{key}={value}` would not match {whose}");
    Some(object.warning(codes::LABEL_BREAKS_SELECTOR, &path, message))
}
