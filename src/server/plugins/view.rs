//! A request as the expressions of policies and webhooks see it. Each part is made only when something matches.

use std::borrow::Cow;
use std::cell::OnceCell;

use serde_json::{Value, json};

use super::pod_amounts;
use super::request::{CLAIM, POD, Request};
use crate::cel::Unknown;
use crate::kube::{GroupKind, RBAC_GROUP};
use crate::object::{Map, Object, ValueExt};
use crate::path::FieldPath;
use crate::schema::pods::JOB_LABELS;
use crate::schema::stored_form;
use crate::server::policy::{Attributes, NamespaceLabels};
use crate::server::surroundings::NAMESPACE;

/// The metadata that an update keeps, whatever it sends.
const KEPT_METADATA: [&str; 4] = [
    "uid",
    "creationTimestamp",
    "resourceVersion",
    "deletionTimestamp",
];

/// The lists that Go writes even when they are empty: as null, or as `[]` if they were sent so.
const NEVER_OMITTED: [(GroupKind<'static>, &str); 4] = [
    (GroupKind::new(RBAC_GROUP, "ClusterRole"), "rules"),
    (GroupKind::new(RBAC_GROUP, "Role"), "rules"),
    (
        GroupKind::new("discovery.k8s.io", "EndpointSlice"),
        "endpoints",
    ),
    (GroupKind::new("discovery.k8s.io", "EndpointSlice"), "ports"),
];

/// A body with a placeholder in each field whose value is not known.
pub fn with_unknowns<'b>(body: &'b Value, unknowns: &[(FieldPath, Unknown)]) -> Cow<'b, Value> {
    let mut marked = Cow::Borrowed(body);
    for (path, unknown) in unknowns {
        // A Secret's `stringData` has become `data` by now.
        let in_data = path
            .below(&FieldPath::of("stringData"))
            .map(|rest| FieldPath::of("data").join(rest));
        let stored_at = in_data.filter(|_| body["kind"] == "Secret");
        if let Some(field) = stored_at.as_ref().unwrap_or(path).get_mut(marked.to_mut()) {
            *field = unknown.placeholder();
        }
    }
    marked
}

pub struct AdmissionView<'v> {
    pub request: &'v Request<'v>,
    pub body: &'v Value,
    attributes: OnceCell<Attributes<'v>>,
    own_version: OnceCell<Versioned>,
    namespace_object: OnceCell<Value>,
}

/// The variables that depend on the API version in which a policy asks for the object.
#[derive(Clone)]
pub struct Versioned {
    pub object: Value,
    pub old_object: Value,
    pub request: Value,
}

impl<'v> AdmissionView<'v> {
    pub fn of(request: &'v Request<'v>, body: &'v Value) -> Self {
        Self {
            request,
            body,
            attributes: OnceCell::new(),
            own_version: OnceCell::new(),
            namespace_object: OnceCell::new(),
        }
    }

    pub fn attributes(&self) -> &Attributes<'v> {
        self.attributes.get_or_init(|| {
            let request = self.request;
            let catalog = request.cluster.catalog();
            let GroupKind { group, kind } = request.kind;
            let labels = self.body.at("metadata.labels");
            let namespace_labels = match request.namespace_object() {
                _ if request.kind == NAMESPACE => NamespaceLabels::Known(labels),
                _ if !request.is_namespaced => NamespaceLabels::NotApplicable,
                Some(namespace) => NamespaceLabels::Known(namespace.body.at("metadata.labels")),
                None => NamespaceLabels::OnlyName(request.namespace),
            };
            Attributes {
                operation: if request.old.is_some() {
                    "UPDATE"
                } else {
                    "CREATE"
                },
                group,
                version: request.object.version(),
                other_versions: catalog.served_versions(request.kind),
                plural: catalog.plural(group, kind),
                name: request.object.name(),
                is_namespaced: request.is_namespaced,
                namespace_labels,
                labels,
                old_labels: request.old.map(|old| old.at("metadata.labels")),
            }
        })
    }

    /// `None` if only the cluster can convert the object to that version.
    pub fn in_version(&self, version: &str) -> Option<Cow<'_, Versioned>> {
        let own = self.own_version.get_or_init(|| Versioned {
            object: self.object(),
            old_object: self.request.old.cloned().unwrap_or_default(),
            request: self.request_variable(),
        });
        if version == self.request.object.version() {
            return Some(Cow::Borrowed(own));
        }
        let api_version = format!("{}/{version}", self.request.kind.group);
        let convert = |body: &Value| {
            let object = Object::new(body.clone(), self.request.object.origin().clone());
            Some(
                self.request
                    .cluster
                    .converted(&object, &api_version)?
                    .into_owned()
                    .into_body(),
            )
        };
        let mut request = own.request.clone();
        request["kind"]["version"] = version.into();
        request["resource"]["version"] = version.into();
        let old_object = if own.old_object.is_null() {
            Value::Null
        } else {
            convert(&own.old_object)?
        };
        Some(Cow::Owned(Versioned {
            object: convert(&own.object)?,
            old_object,
            request,
        }))
    }

    pub fn namespace_object(&self) -> &Value {
        self.namespace_object.get_or_init(|| {
            let unknown = || Unknown::Namespace.placeholder();
            match self.request.namespace_object() {
                _ if !self.request.is_namespaced => Value::Null,
                Some(namespace) => namespace.body.clone(),
                None => json!({
                    "metadata": {"name": self.namespace_name(), "labels": unknown(), "annotations": unknown()},
                    "spec": unknown(),
                    "status": unknown(),
                }),
            }
        })
    }

    fn namespace_name(&self) -> Value {
        self.request
            .namespace
            .map_or_else(|| Unknown::Namespace.placeholder(), Value::from)
    }

    fn name(&self) -> Value {
        match self.request.object.name() {
            "" => Unknown::Generated.placeholder(),
            name => name.into(),
        }
    }

    fn request_variable(&self) -> Value {
        let attributes = self.attributes();
        let kind = json!({"group": attributes.group, "version": attributes.version, "kind": self.request.kind.kind});
        let resource = json!({"group": attributes.group, "version": attributes.version, "resource": attributes.plural});
        let mut request = json!({
            "kind": kind,
            "requestKind": kind,
            "resource": resource,
            "requestResource": resource,
            "name": self.name(),
            "operation": attributes.operation,
            "userInfo": Unknown::Requester.placeholder(),
            "dryRun": Unknown::RequestOptions.placeholder(),
            "options": Unknown::RequestOptions.placeholder(),
        });
        if self.request.is_namespaced {
            request["namespace"] = self.namespace_name();
        } else if self.request.kind == NAMESPACE {
            request["namespace"] = self.name();
        }
        request
    }

    /// The body with what the server sets between validation and this stage.
    fn object(&self) -> Value {
        let request = self.request;
        let mut object = with_unknowns(self.body, request.unknowns).into_owned();
        if let Some(metadata) = object.map_at("metadata") {
            self.set_metadata(metadata);
        }
        let resource = request
            .cluster
            .resource_or_schemaless(request.object.api_version(), request.kind.kind);
        if let Some(status) = request
            .old
            .and_then(|old| old.get("status"))
            .filter(|_| resource.has_status)
        {
            object["status"] = status.clone();
        } else if resource.has_status && resource.is_builtin() {
            let mut empty = json!({"status": {}});
            stored_form(&mut empty, resource);
            object["status"] = empty["status"].take();
        }
        for (_, list) in NEVER_OMITTED
            .iter()
            .filter(|(kind, _)| *kind == request.kind)
        {
            fill(&mut object, "", list, request.object.body()[list].clone());
        }
        if request.old.is_none() && resource.is_builtin() {
            prepare_for_creation(request, &mut object);
        }
        object
    }

    fn set_metadata(&self, metadata: &mut Map) {
        metadata.insert("name".into(), self.name());
        if self.request.is_namespaced {
            metadata.insert("namespace".into(), self.namespace_name());
        }
        for generated in ["uid", "creationTimestamp", "managedFields", "generation"] {
            metadata.insert(generated.into(), Unknown::Generated.placeholder());
        }
        let Some(old) = self.request.old else {
            metadata.insert("generation".into(), 1.into());
            return;
        };
        for key in KEPT_METADATA {
            if let Some(kept) = old["metadata"].get(key) {
                metadata.insert(key.into(), kept.clone());
            }
        }
    }
}

fn fill(object: &mut Value, holder: &str, key: &str, value: Value) {
    if let Some(map) = object.map_at(holder) {
        map.entry(key).or_insert(value);
    }
}

/// What each kind's `PrepareForCreate` adds, and what the server allocates.
fn prepare_for_creation(request: &Request<'_>, object: &mut Value) {
    let generated = || Unknown::Generated.placeholder();
    if request.kind == POD {
        object["status"] = json!({"phase": "Pending", "qosClass": pod_amounts::quality_of_service(&object["spec"])});
        let class = object.at("spec.priorityClassName");
        if !class.is_zero() {
            fill(object, "spec", "priority", generated());
            fill(object, "spec", "preemptionPolicy", generated());
        }
    } else if request.kind == CLAIM {
        object["status"] = json!({});
        fill(
            object,
            "metadata",
            "finalizers",
            json!(["kubernetes.io/pvc-protection"]),
        );
    } else if request.kind == NAMESPACE {
        object["status"] = json!({"phase": "Active"});
        fill(object, "spec", "finalizers", json!(["kubernetes"]));
    } else if request.kind == GroupKind::core("Service") && object.at("spec.type") != "ExternalName"
    {
        fill(object, "spec", "clusterIP", generated());
        fill(
            object,
            "spec",
            "clusterIPs",
            json!([object.at("spec.clusterIP")]),
        );
        fill(object, "spec", "ipFamilies", generated());
        fill(object, "spec", "ipFamilyPolicy", generated());
        allocate_node_ports(&mut object["spec"]);
    } else if request.kind == GroupKind::new("batch", "Job")
        && object.at("spec.manualSelector") != true
    {
        fill(object, "spec", "selector", generated());
        for label in JOB_LABELS {
            let value = if label.ends_with("job-name") {
                object.at("metadata.name").clone()
            } else {
                generated()
            };
            fill(object, "spec.template.metadata.labels", label, value);
        }
    }
}

fn allocate_node_ports(spec: &mut Value) {
    if spec["type"] != "NodePort" && spec["allocateLoadBalancerNodePorts"] != true {
        return;
    }
    for port in spec
        .at_mut("ports")
        .map(Value::items_mut)
        .unwrap_or_default()
    {
        fill(port, "", "nodePort", Unknown::Generated.placeholder());
    }
}
