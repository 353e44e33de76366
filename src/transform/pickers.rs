//! Finds the Services and the like that pick other objects' pods by a label which a step is about to set.

use std::borrow::Cow;

use foldhash::HashMap;
use serde_json::Value;

use super::metadata::Pairs;
use crate::diagnostic::Subject;
use crate::kube::GroupKind;
use crate::kube::selector::Selector;
use crate::object::{Object, ValueExt};
use crate::schema::lifecycle;

struct PickerKind {
    kind: GroupKind<'static>,
    selector_path: &'static str,
}

const PICKER_KINDS: [PickerKind; 3] = [
    PickerKind {
        kind: GroupKind::core("Service"),
        selector_path: "spec.selector",
    },
    PickerKind {
        kind: GroupKind::new("policy", "PodDisruptionBudget"),
        selector_path: "spec.selector",
    },
    PickerKind {
        kind: GroupKind::new("networking.k8s.io", "NetworkPolicy"),
        selector_path: "spec.podSelector",
    },
];

/// The selector by which this object picks pods, if it mentions the key of one of `labels`.
pub fn selector_mentioning<'o>(object: &'o Object, labels: &Pairs) -> Option<Cow<'o, Value>> {
    let kind = object.kind();
    let row = PICKER_KINDS.iter().find(|row| {
        row.kind.kind == kind && row.kind.group == lifecycle::current_group(object.group(), kind)
    })?;
    let selector = object.view().at(row.selector_path).value();
    labels
        .keys()
        .any(|key| mentions(&selector, key))
        .then_some(selector)
}

pub fn mentions(selector: &Value, key: &str) -> bool {
    let expressions = selector["matchExpressions"].items();
    required_labels(selector).any(|label| label.key == key)
        || expressions
            .iter()
            .any(|expression| expression["key"] == key)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct RequiredLabel<'v> {
    key: &'v str,
    value: &'v str,
}

/// The labels that a selector, in either form, requires outright.
fn required_labels(selector: &Value) -> impl Iterator<Item = RequiredLabel<'_>> {
    let entries = selector.entries().chain(selector["matchLabels"].entries());
    entries.filter_map(|(key, value)| {
        let value = value.as_str()?;
        Some(RequiredLabel { key, value })
    })
}

pub struct Picker {
    pub subject: Subject,
    pub selector: Selector,
}

/// The objects whose selectors mention one of the new labels; usually there are none.
pub struct Pickers<'n> {
    default_namespace: Option<&'n str>,
    /// Each is filed under the rarest label that it requires, so that a pod is compared with few.
    by_label: HashMap<PickerSlot, Vec<Picker>>,
}

#[derive(PartialEq, Eq, Hash)]
struct PickerSlot {
    namespace: Option<String>,
    /// The key and the value are `None` for a selector that has only expressions.
    key: Option<String>,
    value: Option<String>,
}

impl<'n> Pickers<'n> {
    pub fn among(objects: &[Object], labels: &Pairs, default_namespace: Option<&'n str>) -> Self {
        let with_selector = |object| Some((object, selector_mentioning(object, labels)?));
        let found: Vec<(&Object, Cow<'_, Value>)> =
            objects.iter().filter_map(with_selector).collect();
        let mut uses: HashMap<RequiredLabel<'_>, usize> = HashMap::default();
        for (_, selector) in &found {
            for label in required_labels(selector) {
                *uses.entry(label).or_default() += 1;
            }
        }
        let mut pickers = Self {
            default_namespace,
            by_label: HashMap::default(),
        };
        for (object, selector) in &found {
            let rarest = required_labels(selector).min_by_key(|label| uses[label]);
            let slot = pickers.slot(object, rarest);
            pickers.by_label.entry(slot).or_default().push(Picker {
                subject: object.subject(),
                selector: Selector::from_field(selector),
            });
        }
        pickers
    }

    pub fn is_empty(&self) -> bool {
        self.by_label.is_empty()
    }

    /// Those that may pick the workload's pods, which have `pod_labels`.
    pub fn candidates(
        &self,
        workload: &Object,
        pod_labels: &Value,
    ) -> impl Iterator<Item = &Picker> {
        let labels = required_labels(pod_labels).map(Some).chain([None]);
        let slots = labels.map(|label| self.slot(workload, label));
        slots.filter_map(|slot| self.by_label.get(&slot)).flatten()
    }

    fn slot(&self, object: &Object, label: Option<RequiredLabel<'_>>) -> PickerSlot {
        let namespace = object.namespace().or(self.default_namespace);
        PickerSlot {
            namespace: namespace.map(Into::into),
            key: label.map(|label| label.key.into()),
            value: label.map(|label| label.value.into()),
        }
    }
}
