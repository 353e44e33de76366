//! Defaults that depend on other fields, or that are whole structs. The fixed scalar ones are in the catalogue's data.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::kube::image::Image;
use crate::object::{Map, ValueExt};

type Rule = fn(&mut Struct<'_>);

/// A value of one built-in type, whose own fields already have their defaults.
struct Struct<'m> {
    map: &'m mut Map,
    added: Vec<&'static str>,
}

impl Struct<'_> {
    fn at(&self, path: &str) -> &Value {
        let (key, rest) = path.split_once('.').unwrap_or((path, ""));
        self.map
            .get(key)
            .map_or(&Value::Null, |value| value.at(rest))
    }

    fn has(&self, key: &str) -> bool {
        self.map.contains_key(key)
    }

    fn set(&mut self, key: &'static str, value: impl Into<Value>) {
        self.map.insert(key.into(), value.into());
        self.added.push(key);
    }

    fn fill(&mut self, key: &'static str, value: impl Into<Value>) {
        if !self.has(key) {
            self.set(key, value);
        }
    }

    /// Fills a field of a struct below this one, if that struct is there.
    fn fill_below(&mut self, path: &str, key: &str, value: impl Into<Value>) {
        let (first, rest) = path.split_once('.').unwrap_or((path, ""));
        if let Some(Value::Object(inner)) =
            self.map.get_mut(first).and_then(|value| value.at_mut(rest))
        {
            fill(inner, key, value);
        }
    }
}

fn fill(map: &mut Map, key: &str, value: impl Into<Value>) {
    let value = value.into();
    if !value.is_null() {
        map.entry(key).or_insert(value);
    }
}

/// Runs a type's rule, and returns the fields that it set, which need their own defaults in turn.
pub fn derive(type_name: &str, map: &mut Map) -> Vec<&'static str> {
    let mut value = Struct {
        map,
        added: Vec::new(),
    };
    if let Some(rule) = rule_for(type_name) {
        rule(&mut value);
    }
    value.added
}

fn rule_for(type_name: &str) -> Option<Rule> {
    Some(match type_name {
        "admissionregistration.v1.MatchResources"
        | "admissionregistration.v1.MutatingWebhook"
        | "admissionregistration.v1.ValidatingWebhook" => |it| {
            it.fill("namespaceSelector", json!({}));
            it.fill("objectSelector", json!({}));
        },
        "apiextensions.v1.CustomResourceDefinitionNames" => crd_names,
        "apiextensions.v1.CustomResourceDefinitionSpec" => {
            |it| it.fill("conversion", json!({"strategy": "None"}))
        }
        "apps.v1.DaemonSetUpdateStrategy" | "apps.v1.DeploymentStrategy" => |it| {
            if it.at("type") == "RollingUpdate" {
                it.fill("rollingUpdate", json!({}));
            }
        },
        "apps.v1.StatefulSetSpec" => stateful_set,
        "autoscaling.v2.HorizontalPodAutoscalerBehavior" => scaling_behaviour,
        "autoscaling.v2.HorizontalPodAutoscalerSpec" => |it| {
            let target = json!({"type": "Utilization", "averageUtilization": 80});
            it.fill(
                "metrics",
                json!([{"type": "Resource", "resource": {"name": "cpu", "target": target}}]),
            );
        },
        "batch.v1.Job" => job,
        "core.v1.Container" | "core.v1.EphemeralContainer" => {
            |it| it.fill("imagePullPolicy", pull_policy(it.at("image")))
        }
        "core.v1.GRPCAction" => |it| it.fill("service", ""),
        "core.v1.ImageVolumeSource" => |it| it.fill("pullPolicy", pull_policy(it.at("reference"))),
        "core.v1.LimitRangeItem" => limit_range,
        "core.v1.Namespace" => |it| {
            let name = it.at("metadata.name").clone();
            if let Some(labels) = it
                .map
                .get_mut("metadata")
                .and_then(|metadata| metadata.map_at("labels"))
            {
                labels.insert("kubernetes.io/metadata.name".into(), name);
            }
        },
        "core.v1.NodeSpec" => |it| {
            if it.has("podCIDR") {
                it.fill("podCIDRs", json!([it.at("podCIDR")]));
            } else if it.has("podCIDRs") {
                it.fill("podCIDR", it.at("podCIDRs")[0].clone());
            }
        },
        "core.v1.PersistentVolumeSpec" => |it| {
            it.fill("persistentVolumeReclaimPolicy", "Retain");
            it.fill("volumeMode", "Filesystem");
        },
        "core.v1.Pod" => pod,
        "core.v1.PodSpec" => pod_spec,
        "core.v1.ReplicationController" => |it| {
            let labels = it.at("spec.template.metadata.labels").clone();
            it.fill_below("spec", "selector", labels.clone());
            it.fill_below("metadata", "labels", labels);
        },
        "core.v1.Secret" => secret,
        "core.v1.ServicePort" => |it| {
            if it.at("targetPort").is_zero() {
                it.set("targetPort", it.at("port").clone());
            }
        },
        "core.v1.ServiceSpec" => service,
        "core.v1.Volume" => |it| {
            if it.map.keys().all(|key| key == "name") {
                it.fill("emptyDir", json!({}));
            }
        },
        "networking.v1.NetworkPolicySpec" => |it| {
            it.fill(
                "policyTypes",
                if it.has("egress") {
                    json!(["Ingress", "Egress"])
                } else {
                    json!(["Ingress"])
                },
            );
        },
        "rbac.v1.Subject" => |it| {
            if matches!(it.at("kind").text(), "User" | "Group") {
                it.fill("apiGroup", "rbac.authorization.k8s.io");
            }
        },
        "resource.v1.DeviceSubRequest" | "resource.v1.ExactDeviceRequest" => |it| {
            if it.at("allocationMode") == "ExactCount" {
                it.fill("count", 1);
            }
        },
        "storage.v1.CSIDriverSpec" => |it| it.fill("volumeLifecycleModes", json!(["Persistent"])),
        _ => return None,
    })
}

/// `Always` for the tag `latest`, which an image with neither tag nor digest has too.
fn pull_policy(image: &Value) -> &'static str {
    let is_latest = |image: Image<'_>| {
        image
            .tag
            .map_or(image.digest.is_none(), |tag| tag == "latest")
    };
    if Image::parse(image.text()).is_some_and(is_latest) {
        "Always"
    } else {
        "IfNotPresent"
    }
}

fn crd_names(it: &mut Struct<'_>) {
    let kind = it.at("kind").text().to_owned();
    if !kind.is_empty() {
        it.fill("singular", kind.to_lowercase());
        it.fill("listKind", kind + "List");
    }
}

fn stateful_set(it: &mut Struct<'_>) {
    it.fill("persistentVolumeClaimRetentionPolicy", json!({}));
    if it.at("updateStrategy.type").is_null() {
        it.fill_below("updateStrategy", "type", "RollingUpdate");
        it.fill_below("updateStrategy", "rollingUpdate", json!({"partition": 0}));
    }
    for claim in it
        .map
        .get_mut("volumeClaimTemplates")
        .into_iter()
        .flat_map(Value::items_mut)
        .filter_map(Value::as_object_mut)
    {
        claim.insert("apiVersion".into(), "v1".into());
        claim.insert("kind".into(), "PersistentVolumeClaim".into());
    }
}

fn scaling_behaviour(it: &mut Struct<'_>) {
    let policy = |kind: &str, value: u8| json!({"type": kind, "value": value, "periodSeconds": 15});
    it.fill("scaleUp", json!({}));
    it.fill("scaleDown", json!({}));
    it.fill_below("scaleUp", "stabilizationWindowSeconds", 0);
    it.fill_below(
        "scaleUp",
        "policies",
        json!([policy("Pods", 4), policy("Percent", 100)]),
    );
    it.fill_below("scaleDown", "policies", json!([policy("Percent", 100)]));
}

/// These apply to a Job itself, not to a CronJob's template of one.
fn job(it: &mut Struct<'_>) {
    it.fill_below(
        "metadata",
        "labels",
        it.at("spec.template.metadata.labels").clone(),
    );
    let Some(Value::Object(spec)) = it.map.get_mut("spec") else {
        return;
    };
    if !spec.contains_key("parallelism") {
        fill(spec, "completions", 1);
    }
    fill(spec, "parallelism", 1);
    fill(
        spec,
        "backoffLimit",
        if spec.contains_key("backoffLimitPerIndex") {
            i32::MAX
        } else {
            6
        },
    );
    fill(spec, "completionMode", "NonIndexed");
    fill(spec, "suspend", false);
    fill(spec, "manualSelector", false);
    fill(
        spec,
        "podReplacementPolicy",
        if spec.contains_key("podFailurePolicy") {
            "Failed"
        } else {
            "TerminatingOrFailed"
        },
    );
}

/// Gives `to` each entry of `from` that it lacks.
fn inherit(map: &mut Map, from: &str, to: &str) {
    let Some(Value::Object(source)) = map.get(from).cloned() else {
        return;
    };
    if let Some(target) = map.entry(to).or_insert(Value::Null).map_at("") {
        source
            .into_iter()
            .for_each(|(key, value)| fill(target, &key, value));
    }
}

fn limit_range(it: &mut Struct<'_>) {
    if it.at("type") == "Container" {
        inherit(it.map, "max", "default");
        inherit(it.map, "default", "defaultRequest");
        inherit(it.map, "min", "defaultRequest");
    }
}

/// These apply to a Pod itself, not to a template of one.
fn pod(it: &mut Struct<'_>) {
    it.fill_below("spec", "enableServiceLinks", true);
    let on_host = it.at("spec.hostNetwork") == true;
    let Some(Value::Object(spec)) = it.map.get_mut("spec") else {
        return;
    };
    let lists = spec
        .iter_mut()
        .filter(|(key, _)| matches!(key.as_str(), "containers" | "initContainers"));
    for container in lists.flat_map(|(_, list)| list.items_mut()) {
        if let Some(Value::Object(resources)) = container.get_mut("resources") {
            inherit(resources, "limits", "requests");
        }
        let ports = container
            .get_mut("ports")
            .filter(|_| on_host)
            .into_iter()
            .flat_map(Value::items_mut);
        for port in ports.filter_map(Value::as_object_mut) {
            fill(port, "hostPort", port.get("containerPort").cloned());
        }
    }
}

fn pod_spec(it: &mut Struct<'_>) {
    it.fill("securityContext", json!({}));
    // The old field mirrors the new one, and brings it back when only the new one is removed.
    if let Some(account) = it
        .map
        .get("serviceAccountName")
        .or(it.map.get("serviceAccount"))
        .cloned()
    {
        it.set("serviceAccountName", account.clone());
        it.set("serviceAccount", account);
    }
}

fn secret(it: &mut Struct<'_>) {
    if !it
        .at("stringData")
        .as_object()
        .is_some_and(|texts| texts.values().all(Value::is_string))
    {
        return;
    }
    let texts = it.map.shift_remove("stringData").unwrap_or_default();
    if let Some(data) = it.map.entry("data").or_insert(Value::Null).map_at("") {
        data.extend(
            texts
                .entries()
                .map(|(key, text)| (key.clone(), BASE64_STANDARD.encode(text.text()).into())),
        );
    }
}

fn service(it: &mut Struct<'_>) {
    match it.at("sessionAffinity").text() {
        "None" => drop(it.map.shift_remove("sessionAffinityConfig")),
        "ClientIP"
            if it
                .at("sessionAffinityConfig.clientIP.timeoutSeconds")
                .is_null() =>
        {
            it.set(
                "sessionAffinityConfig",
                json!({"clientIP": {"timeoutSeconds": 10800}}),
            );
        }
        _ => {}
    }
    let kind = it.at("type").text().to_owned();
    if matches!(kind.as_str(), "NodePort" | "LoadBalancer")
        || (kind == "ClusterIP" && it.has("externalIPs"))
    {
        it.fill("externalTrafficPolicy", "Cluster");
    }
    if kind != "ExternalName" {
        it.fill("internalTrafficPolicy", "Cluster");
    }
    if kind == "LoadBalancer" {
        it.fill("allocateLoadBalancerNodePorts", true);
    }
}
