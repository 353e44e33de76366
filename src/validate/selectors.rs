//! Selectors that match nothing.

use super::inventory::Inventory;
use super::label_index::LabelIndex;
use super::named_ports::{self, PortNames};
use super::whereabouts::{Whereabouts, searched_places};
use super::{codes, pod_makers};
use crate::diagnostic::Diagnostic;
use crate::kube::GroupKind;
use crate::kube::selector::Selector;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Selected {
    Pods,
    Services,
}

/// A kind that is of no use unless its selector matches something.
struct SelectingKind {
    kind: GroupKind<'static>,
    selector: &'static str,
    selected: Selected,
    /// Where it names ports of what it selects.
    port_names: Option<PortNames>,
}

const SELECTING_KINDS: &[SelectingKind] = &[
    SelectingKind {
        kind: GroupKind::core("Service"),
        selector: "spec.selector",
        selected: Selected::Pods,
        port_names: Some(PortNames::ServiceTargets),
    },
    SelectingKind {
        kind: GroupKind::new("policy", "PodDisruptionBudget"),
        selector: "spec.selector",
        selected: Selected::Pods,
        port_names: None,
    },
    SelectingKind {
        kind: GroupKind::new("networking.k8s.io", "NetworkPolicy"),
        selector: "spec.podSelector",
        selected: Selected::Pods,
        port_names: Some(PortNames::PolicyIngress),
    },
    SelectingKind {
        kind: GroupKind::new("monitoring.coreos.com", "PodMonitor"),
        selector: "spec.selector",
        selected: Selected::Pods,
        port_names: Some(PortNames::Scraped("spec.podMetricsEndpoints.*")),
    },
    SelectingKind {
        kind: GroupKind::new("monitoring.coreos.com", "ServiceMonitor"),
        selector: "spec.selector",
        selected: Selected::Services,
        port_names: Some(PortNames::Scraped("spec.endpoints.*")),
    },
    SelectingKind {
        kind: GroupKind::new("monitoring.googleapis.com", "PodMonitoring"),
        selector: "spec.selector",
        selected: Selected::Pods,
        port_names: Some(PortNames::Scraped("spec.endpoints.*")),
    },
    SelectingKind {
        kind: GroupKind::new("operator.victoriametrics.com", "VMPodScrape"),
        selector: "spec.selector",
        selected: Selected::Pods,
        port_names: Some(PortNames::Scraped("spec.podMetricsEndpoints.*")),
    },
    SelectingKind {
        kind: GroupKind::new("operator.victoriametrics.com", "VMServiceScrape"),
        selector: "spec.selector",
        selected: Selected::Services,
        port_names: Some(PortNames::Scraped("spec.endpoints.*")),
    },
];

/// A warning if the object's selector matches nothing, or else one for each port that it names and its matches lack.
pub fn unmatched<'o>(object: &'o Object, inventory: &Inventory<'o>) -> Vec<Diagnostic> {
    let Some(search) = Search::of(object, inventory) else {
        return Vec::new();
    };
    let mut matches = Vec::new();
    for namespace in &search.namespaces {
        match search.index().matches(&search.selector, *namespace) {
            Some(found) => matches.extend(found),
            None => return Vec::new(),
        }
    }
    if matches.is_empty() {
        return Vec::from_iter(search.is_conclusive().then(|| search.warning()));
    }
    match search.row.port_names {
        Some(names) => named_ports::missing(object, names, &matches, inventory.cluster.version()),
        None => Vec::new(),
    }
}

/// What one object's selector looks for, and where.
struct Search<'s, 'o> {
    object: &'o Object,
    row: &'static SelectingKind,
    selector: Selector,
    namespaces: Vec<Whereabouts<'o>>,
    inventory: &'s Inventory<'o>,
}

impl<'s, 'o> Search<'s, 'o> {
    /// `None` unless the object picks out some pods or Services of namespaces that it names.
    fn of(object: &'o Object, inventory: &'s Inventory<'o>) -> Option<Self> {
        let kind = GroupKind::of(object);
        let row = SELECTING_KINDS.iter().find(|row| row.kind == kind)?;
        let spec = &object.body()["spec"];
        if spec["type"] == "ExternalName" || *spec.at("namespaceSelector.any") == true {
            return None;
        }
        let mut selector = Selector::from_field(object.body().at(row.selector));
        if row.selected == Selected::Pods {
            selector = selector.ignoring(pod_makers::CONTROLLER_LABELS);
        }
        if selector.is_empty() {
            return None;
        }
        let mut namespaces = Vec::new();
        for name in spec.at("namespaceSelector.matchNames").items() {
            namespaces.push(Whereabouts::Namespace(name.text()));
        }
        if namespaces.is_empty() {
            namespaces.push(inventory.home_of(object));
        }
        Some(Self {
            object,
            row,
            selector,
            namespaces,
            inventory,
        })
    }

    fn index(&self) -> &'s LabelIndex<'o> {
        match self.row.selected {
            Selected::Pods => &self.inventory.pods,
            Selected::Services => &self.inventory.service_labels,
        }
    }

    /// Whether finding nothing means that there will be nothing.
    fn is_conclusive(&self) -> bool {
        self.namespaces.iter().all(|namespace| {
            self.inventory.is_complete_for(*namespace) && !self.may_match_unseen(*namespace)
        })
    }

    fn may_match_unseen(&self, namespace: Whereabouts<'o>) -> bool {
        match self.row.selected {
            Selected::Pods => {
                self.inventory.pods_may_gain_labels
                    && self.index().has_partial_match(&self.selector, namespace)
            }
            // The API server makes a Service for itself.
            Selected::Services => {
                let labels =
                    serde_json::json!({"component": "apiserver", "provider": "kubernetes"});
                namespace == Whereabouts::Namespace("default") && self.selector.matches(&labels)
            }
        }
    }

    fn warning(&self) -> Diagnostic {
        let noun = match self.row.selected {
            Selected::Pods => "pod",
            Selected::Services => "Service",
        };
        let searched = searched_places(self.inventory.cluster);
        let message = format!("this selector matches no {noun} in {searched}");
        let path = FieldPath::of(self.row.selector);
        let warning = self
            .object
            .warning(codes::UNMATCHED_SELECTOR, &path, message);

        let elsewhere = self.index().matches(&self.selector, Whereabouts::Anywhere);
        if elsewhere.is_some_and(|found| !found.is_empty()) {
            return warning.with_help("there is a match in another namespace");
        }
        let [namespace] = self.namespaces[..] else {
            return warning;
        };
        match self.index().absent_label(&self.selector, namespace) {
            Some(label) => {
                let values = label.values.join("` or `");
                warning.with_help(format!(
                    "no {noun} has the label `{}` with the value `{values}`",
                    label.key
                ))
            }
            None => warning,
        }
    }
}
