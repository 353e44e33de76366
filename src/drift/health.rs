//! Operators that are not running, by what the dump says of their pods. They act on nothing that is deployed.

use foldhash::HashMap;

use super::inventory::Inventory;
use super::verdict::{Entry, OperatorTrouble};
use crate::ecosystem::{operator_workloads, pod_status};
use crate::object::Object;

pub fn find(entries: &[Entry<'_>], inventory: &Inventory<'_, '_>) -> Vec<OperatorTrouble> {
    let mut pods_by_namespace: HashMap<Option<&str>, Vec<&Object>> = HashMap::default();
    for (identity, object) in &inventory.live {
        if object.is("", "Pod") {
            let namespace = identity.namespace.as_deref();
            pods_by_namespace.entry(namespace).or_default().push(object);
        }
    }
    let mut troubles = Vec::new();
    for entry in entries {
        let Some(workload) = entry.live.or(entry.desired) else {
            continue;
        };
        if !operator_workloads::looks_like_operator(workload) {
            continue;
        }
        let neighbours = pods_by_namespace.get(&entry.identity.namespace.as_deref());
        let mut pods = neighbours.cloned().unwrap_or_default();
        pods.retain(|pod| operator_workloads::runs(workload, pod));
        troubles.extend(troubles_of(entry, &pods));
    }
    troubles
}

fn troubles_of(entry: &Entry<'_>, pods: &[&Object]) -> Vec<OperatorTrouble> {
    // Pods may not have been dumped, so their absence says nothing. The workload's own status may.
    if pods.is_empty() {
        let trouble = entry
            .live
            .and_then(|live| pod_status::of_workload(&live.view().value()));
        return Vec::from_iter(trouble.map(|trouble| OperatorTrouble {
            operator: entry.identity.clone(),
            pod: None,
            trouble,
        }));
    }
    let has_running_pod = pods
        .iter()
        .any(|pod| pod_status::of_pod(&pod.view().value()).is_none());
    let mut troubles = Vec::new();
    for pod in pods {
        let body = pod.view().value();
        // An evicted pod stays listed long after another has taken its place.
        if has_running_pod && pod_status::has_ended(&body) {
            continue;
        }
        if let Some(trouble) = pod_status::of_pod(&body) {
            troubles.push(OperatorTrouble {
                operator: entry.identity.clone(),
                pod: Some(pod.name().to_owned()),
                trouble,
            });
        }
    }
    troubles
}
