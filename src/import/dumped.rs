//! Removes from a dumped object what the cluster has added to its manifest.
//!
//! A field goes only if an apply without it leaves the live value alone. Where that depends on who wrote the field, the
//! object's last-applied record or its `managedFields` decide.

use serde_json::Value;

use crate::ecosystem::{certificates, kubectl, managers, stamps};
use crate::object::{Object, ValueExt};
use crate::schema::pods::JOB_LABELS;

/// Annotations in which a deployer keeps a copy of the manifest. In a Secret they hold the values.
const RECORDS: &[&str] = &[
    kubectl::LAST_APPLIED,
    "banzaicloud.com/last-applied",
    "kapp.k14s.io/original",
    "kapp.k14s.io/original-diff-md5",
    "objectset.rio.cattle.io/applied",
];

/// Annotations in which Kubernetes' controllers keep their state.
const CONTROLLER_ANNOTATIONS: &[&str] = &[
    "autoscaling.alpha.kubernetes.io/conditions",
    "autoscaling.alpha.kubernetes.io/current-metrics",
    "batch.kubernetes.io/job-tracking",
    "deployment.kubernetes.io/revision",
    "deprecated.daemonset.template.generation",
    "kubernetes.io/service-account.uid",
    "pv.kubernetes.io/bind-completed",
    BOUND_BY_CONTROLLER,
    "volume.beta.kubernetes.io/storage-provisioner",
    "volume.kubernetes.io/selected-node",
    "volume.kubernetes.io/storage-provisioner",
    "volume.kubernetes.io/storage-resizer",
];
const BOUND_BY_CONTROLLER: &str = "pv.kubernetes.io/bound-by-controller";

/// Annotations that ask a controller to fill in `caBundle`.
const CA_INJECTION: &[&str] = &[
    "cert-manager.io/inject-apiserver-ca",
    certificates::CERT_MANAGER_INJECTS,
    "cert-manager.io/inject-ca-from-secret",
    certificates::OPENSHIFT_INJECTS,
];

/// Whether a manifest had a field.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Written {
    Yes,
    No,
    Unknown,
}

/// What a dumped object says about the manifest that it came from.
struct Authorship<'o> {
    record: Option<Value>,
    managed_fields: &'o [Value],
}

impl<'o> Authorship<'o> {
    fn of(object: &'o Object) -> Self {
        let record = kubectl::record_in(object.body());
        Self {
            record: record.and_then(|text| serde_json::from_str(text).ok()),
            managed_fields: managers::entries(object),
        }
    }

    /// A list on the path stands for any of its items.
    fn written(&self, path: &str) -> Written {
        let keys: Vec<&str> = path.split('.').collect();
        let is_owned = self
            .owners(&keys)
            .any(|entry| !managers::is_control_plane(entry["manager"].text()));
        if self.is_recorded(&keys) || is_owned {
            Written::Yes
        } else if self.record.is_some() || !self.managed_fields.is_empty() {
            Written::No
        } else {
            Written::Unknown
        }
    }

    fn is_recorded(&self, keys: &[&str]) -> bool {
        let record = self.record.as_ref();
        record.is_some_and(|record| has_field(record, keys))
    }

    /// The entries of `managedFields` that have the field.
    fn owners(&self, keys: &[&str]) -> impl Iterator<Item = &Value> {
        let entries = self.managed_fields.iter();
        entries
            .filter(|entry| entry["subresource"].is_null() && owns_field(&entry["fieldsV1"], keys))
    }

    /// Whether the manifest had `replicas`. Whoever creates an object also owns the default of 1, so that proves nothing.
    fn may_have_set_replicas(&self, replicas: &Value) -> bool {
        let keys = ["spec", "replicas"];
        let is_applied = self
            .owners(&keys)
            .any(|entry| entry["operation"] == "Apply");
        if is_applied || self.is_recorded(&keys) {
            return true;
        }
        self.record.is_none() && *replicas != 1 && self.written("spec.replicas") != Written::No
    }

    /// A stamp that was deployed would be removed by the next apply without it, and the pods would restart.
    fn has_deployed_restart_stamp(&self) -> bool {
        let keys = [
            "spec",
            "template",
            "metadata",
            "annotations",
            stamps::RESTARTED_AT,
        ];
        let is_deployers = |entry: &Value| {
            entry["operation"] == "Apply" || managers::is_deployer(entry["manager"].text())
        };
        self.is_recorded(&keys) || self.owners(&keys).any(is_deployers)
    }
}

fn has_field(value: &Value, keys: &[&str]) -> bool {
    match (value, keys) {
        (value, []) => !value.is_null() && value != "",
        (Value::Array(items), _) => items.iter().any(|item| has_field(item, keys)),
        (value, [key, rest @ ..]) => has_field(&value[key], rest),
    }
}

fn owns_field(tree: &Value, keys: &[&str]) -> bool {
    let [key, rest @ ..] = keys else {
        return true;
    };
    tree.entries().any(|(element, below)| {
        if element.starts_with("k:") {
            owns_field(below, keys)
        } else {
            element.strip_prefix("f:") == Some(key) && owns_field(below, rest)
        }
    })
}

/// Removes deployers' copies of the manifest, which a manifest that was once dumped may have too.
pub fn remove_records(body: &mut Value) {
    remove_entries(body, "metadata.annotations", RECORDS);
}

/// The body without what the cluster has added. `is_autoscaled` says whether an autoscaler has it as its target.
pub fn as_manifest(object: &Object, is_autoscaled: bool) -> Value {
    let authorship = Authorship::of(object);
    let mut body = object.body().clone();
    remove_entries(&mut body, "metadata.annotations", CONTROLLER_ANNOTATIONS);
    if !authorship.has_deployed_restart_stamp() {
        remove_entries(
            &mut body,
            "spec.template.metadata.annotations",
            &[stamps::RESTARTED_AT],
        );
    }
    if authorship.written("metadata.finalizers") == Written::No {
        body.take_at("metadata.finalizers");
    }
    if is_autoscaled && !authorship.may_have_set_replicas(body.at("spec.replicas")) {
        body.take_at("spec.replicas");
    }
    if CA_INJECTION
        .iter()
        .any(|key| object.annotation(key).is_some())
    {
        remove_ca_bundles(&mut body);
    }
    match (object.group(), object.kind()) {
        ("", "Service") => remove_allocations(&mut body, &authorship),
        ("", "PersistentVolumeClaim") if object.annotation(BOUND_BY_CONTROLLER).is_some() => {
            body.take_at("spec.volumeName");
        }
        ("", "Namespace") => {
            remove_entries(
                &mut body,
                "metadata.labels",
                &["kubernetes.io/metadata.name"],
            );
            body.take_at("spec");
        }
        ("", "ServiceAccount") if authorship.written("secrets") == Written::No => {
            body.take_at("secrets");
        }
        ("", "Secret") if body["type"] == "kubernetes.io/service-account-token" => {
            body.take_at("data");
        }
        ("batch", "Job") if body.at("spec.manualSelector") != true => {
            body.take_at("spec.selector");
            remove_entries(&mut body, "metadata.labels", JOB_LABELS);
            remove_entries(&mut body, "spec.template.metadata.labels", JOB_LABELS);
        }
        ("rbac.authorization.k8s.io", "ClusterRole") if !body["aggregationRule"].is_null() => {
            body.take_at("rules");
        }
        _ => {}
    }
    body
}

/// The server keeps an allocated value when an update leaves it out, so each of these can go without changing anything.
fn remove_allocations(service: &mut Value, authorship: &Authorship<'_>) {
    let mut allocated = vec!["spec.clusterIPs", "spec.ipFamilies"];
    if service.at("spec.clusterIP") != "None" {
        allocated.push("spec.clusterIP");
    }
    if service.at("spec.ipFamilyPolicy") == "SingleStack" {
        allocated.push("spec.ipFamilyPolicy");
    }
    for path in allocated {
        if authorship.written(path) != Written::Yes {
            service.take_at(path);
        }
    }

    // Something outside the cluster may rely on a node port, so one stays unless it is known to be the server's choice.
    if authorship.written("spec.healthCheckNodePort") == Written::No {
        service.take_at("spec.healthCheckNodePort");
    }
    if authorship.written("spec.ports.nodePort") == Written::No
        && let Some(ports) = service.at_mut("spec.ports")
    {
        for port in ports.items_mut() {
            port.take_at("nodePort");
        }
    }
}

fn remove_ca_bundles(body: &mut Value) {
    body.take_at("spec.caBundle");
    body.take_at("spec.conversion.webhook.clientConfig.caBundle");
    if let Some(webhooks) = body.at_mut("webhooks") {
        for webhook in webhooks.items_mut() {
            webhook.take_at("clientConfig.caBundle");
        }
    }
}

/// Removes these keys from the map at `path`, and the map too if that empties it.
fn remove_entries(body: &mut Value, path: &str, keys: &[&str]) {
    let Some(Value::Object(map)) = body.at_mut(path) else {
        return;
    };
    let count_before = map.len();
    map.retain(|key, _| !keys.contains(&key.as_str()));
    if map.is_empty() && count_before > 0 {
        body.take_at(path);
    }
}
