//! Defaults that depend on other fields, or that are whole structs. The fixed scalar ones are in the catalogue's data.
//!
//! These follow each group's `pkg/apis/GROUP/VERSION/defaults.go` in Kubernetes.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::kube::image::Image;

use crate::kube::KubeVersion;
use crate::kube::gates::{Features, Gate};
use crate::object::{Map, ValueExt};

type DefaultingRule = fn(&mut GoStruct<'_>);

/// A value of one built-in type, whose own fields already have their defaults.
struct GoStruct<'m> {
    map: &'m mut Map,
    added: Vec<&'static str>,
    features: Features,
}

impl GoStruct<'_> {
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

    fn map_mut(&mut self, key: &str) -> Option<&mut Map> {
        self.map.get_mut(key)?.as_object_mut()
    }

    /// Fills a field of the struct in the field `holder`, if that struct is there.
    fn fill_below(&mut self, holder: &str, key: &str, value: impl Into<Value>) {
        if let Some(inner) = self.map_mut(holder) {
            fill(inner, key, value);
        }
    }
}

/// The structs in the list at `key`.
fn structs_in<'m>(map: &'m mut Map, key: &str) -> impl Iterator<Item = &'m mut Map> + use<'m> {
    let items = map.get_mut(key).map(Value::items_mut).unwrap_or_default();
    items.iter_mut().filter_map(Value::as_object_mut)
}

fn fill(map: &mut Map, key: &str, value: impl Into<Value>) {
    let value = value.into();
    if !value.is_null() {
        map.entry(key).or_insert(value);
    }
}

/// Runs a type's rule, and returns the fields that it set, which need their own defaults in turn.
pub fn derive(type_name: &str, features: Features, map: &mut Map) -> Vec<&'static str> {
    let mut value = GoStruct {
        map,
        added: Vec::new(),
        features,
    };
    if let Some(rule) = rule_for(type_name) {
        rule(&mut value);
    }
    value.added
}

fn rule_for(type_name: &str) -> Option<DefaultingRule> {
    Some(match type_name {
        "admissionregistration.v1.MatchResources"
        | "admissionregistration.v1.MutatingWebhook"
        | "admissionregistration.v1.ValidatingWebhook" => admission_selectors,
        "apiextensions.v1.CustomResourceDefinitionNames" => crd_names,
        "apiextensions.v1.CustomResourceDefinitionSpec" => crd_spec,
        "apps.v1.DaemonSetUpdateStrategy" | "apps.v1.DeploymentStrategy" => update_strategy,
        "apps.v1.StatefulSetSpec" => stateful_set,
        "autoscaling.v2.HorizontalPodAutoscalerBehavior" => scaling_behaviour,
        "autoscaling.v2.HorizontalPodAutoscalerSpec" => autoscaler,
        "batch.v1.Job" => job,
        "batch.v1.PodFailurePolicyOnPodConditionsPattern" => condition_pattern,
        "core.v1.Container" | "core.v1.EphemeralContainer" => container,
        "core.v1.GRPCAction" => grpc_action,
        "core.v1.ImageVolumeSource" => image_volume,
        "core.v1.LimitRangeItem" => limit_range,
        "core.v1.Namespace" => namespace,
        "core.v1.NodeSpec" => node,
        "core.v1.PersistentVolumeSpec" => persistent_volume,
        "core.v1.Pod" => pod,
        "core.v1.PodSpec" => pod_spec,
        "core.v1.ReplicationController" => replication_controller,
        "core.v1.Secret" => secret,
        "core.v1.ServicePort" => service_port,
        "core.v1.ServiceSpec" => service,
        "core.v1.Volume" => volume,
        "networking.v1.NetworkPolicySpec" => network_policy,
        "rbac.v1.Subject" => subject,
        "resource.v1.DeviceSubRequest" | "resource.v1.ExactDeviceRequest" => device_request,
        "storage.v1.CSIDriverSpec" => csi_driver,
        _ => return None,
    })
}

fn admission_selectors(matcher: &mut GoStruct<'_>) {
    matcher.fill("namespaceSelector", json!({}));
    matcher.fill("objectSelector", json!({}));
}

fn crd_names(names: &mut GoStruct<'_>) {
    let kind = names.at("kind").text().to_owned();
    if !kind.is_empty() {
        names.fill("singular", kind.to_lowercase());
        names.fill("listKind", kind + "List");
    }
}

fn crd_spec(spec: &mut GoStruct<'_>) {
    spec.fill("conversion", json!({"strategy": "None"}));
}

fn update_strategy(strategy: &mut GoStruct<'_>) {
    if strategy.at("type") == "RollingUpdate" {
        strategy.fill("rollingUpdate", json!({}));
    }
}

fn stateful_set(spec: &mut GoStruct<'_>) {
    if spec.features.has(Gate::StatefulSetAutoDeletePVC) {
        spec.fill("persistentVolumeClaimRetentionPolicy", json!({}));
    }
    if spec.at("updateStrategy.type").is_null() {
        spec.fill_below("updateStrategy", "type", "RollingUpdate");
        spec.fill_below("updateStrategy", "rollingUpdate", json!({"partition": 0}));
    }
    if spec.features.has(Gate::MaxUnavailableStatefulSet)
        && let Some(Value::Object(rolling)) = spec
            .map_mut("updateStrategy")
            .and_then(|strategy| strategy.get_mut("rollingUpdate"))
    {
        fill(rolling, "maxUnavailable", 1);
    }

    for claim in structs_in(spec.map, "volumeClaimTemplates") {
        claim.insert("apiVersion".into(), "v1".into());
        claim.insert("kind".into(), "PersistentVolumeClaim".into());
    }
}

fn scaling_behaviour(behaviour: &mut GoStruct<'_>) {
    let four_pods = json!({"type": "Pods", "value": 4, "periodSeconds": 15});
    let all_pods = json!({"type": "Percent", "value": 100, "periodSeconds": 15});
    behaviour.fill("scaleUp", json!({}));
    behaviour.fill("scaleDown", json!({}));
    behaviour.fill_below("scaleUp", "stabilizationWindowSeconds", 0);
    behaviour.fill_below("scaleUp", "policies", json!([four_pods, all_pods]));
    behaviour.fill_below("scaleDown", "policies", json!([all_pods]));
}

fn autoscaler(spec: &mut GoStruct<'_>) {
    let target = json!({"type": "Utilization", "averageUtilization": 80});
    let metric = json!({"type": "Resource", "resource": {"name": "cpu", "target": target}});
    spec.fill("metrics", json!([metric]));
}

/// These apply to a Job itself, not to a CronJob's template of one.
fn job(job: &mut GoStruct<'_>) {
    let features = job.features;
    let labels = job.at("spec.template.metadata.labels").clone();
    job.fill_below("metadata", "labels", labels);
    let Some(spec) = job.map_mut("spec") else {
        return;
    };
    if !spec.contains_key("parallelism") {
        fill(spec, "completions", 1);
    }
    fill(spec, "parallelism", 1);
    if spec.contains_key("backoffLimitPerIndex") {
        fill(spec, "backoffLimit", i32::MAX);
    } else {
        fill(spec, "backoffLimit", 6);
    }
    if features.has(Gate::IndexedJob) {
        fill(spec, "completionMode", "NonIndexed");
    }
    if features.has(Gate::SuspendJob) {
        fill(spec, "suspend", false);
    }
    if features.version() >= KubeVersion::v1(29) {
        fill(spec, "manualSelector", false);
    }
    if !features.has(Gate::JobPodReplacementPolicy) {
        return;
    }
    if spec.contains_key("podFailurePolicy") {
        fill(spec, "podReplacementPolicy", "Failed");
    } else {
        fill(spec, "podReplacementPolicy", "TerminatingOrFailed");
    }
}

fn condition_pattern(pattern: &mut GoStruct<'_>) {
    pattern.fill("status", "True");
}

fn container(container: &mut GoStruct<'_>) {
    container.fill("imagePullPolicy", pull_policy(container.at("image")));
}

fn image_volume(source: &mut GoStruct<'_>) {
    source.fill("pullPolicy", pull_policy(source.at("reference")));
}

/// `Always` for the tag `latest`, which an image with neither tag nor digest has too.
fn pull_policy(image: &Value) -> &'static str {
    match Image::parse(image.text()) {
        Some(image) if image.tag == Some("latest") => "Always",
        Some(image) if image.tag.is_none() && image.digest.is_none() => "Always",
        _ => "IfNotPresent",
    }
}

fn grpc_action(action: &mut GoStruct<'_>) {
    action.fill("service", "");
}

/// Gives `to` each entry of `from` that it lacks.
fn inherit(map: &mut Map, from: &str, to: &str) {
    let Some(Value::Object(source)) = map.get(from).cloned() else {
        return;
    };
    if let Some(target) = map.entry(to).or_insert(Value::Null).map_at("") {
        for (key, value) in source {
            fill(target, &key, value);
        }
    }
}

fn limit_range(limit: &mut GoStruct<'_>) {
    if limit.at("type") == "Container" {
        inherit(limit.map, "max", "default");
        inherit(limit.map, "default", "defaultRequest");
        inherit(limit.map, "min", "defaultRequest");
    }
}

fn namespace(namespace: &mut GoStruct<'_>) {
    let name = namespace.at("metadata.name").clone();
    if let Some(metadata) = namespace.map.get_mut("metadata")
        && let Some(labels) = metadata.map_at("labels")
    {
        labels.insert("kubernetes.io/metadata.name".into(), name);
    }
}

fn node(spec: &mut GoStruct<'_>) {
    if spec.has("podCIDR") {
        spec.fill("podCIDRs", json!([spec.at("podCIDR")]));
    } else if spec.has("podCIDRs") {
        spec.fill("podCIDR", spec.at("podCIDRs")[0].clone());
    }
}

fn persistent_volume(spec: &mut GoStruct<'_>) {
    spec.fill("persistentVolumeReclaimPolicy", "Retain");
    spec.fill("volumeMode", "Filesystem");
}

/// These apply to a Pod itself, not to a template of one.
fn pod(pod: &mut GoStruct<'_>) {
    let uses_host_network = pod.at("spec.hostNetwork") == true;
    let Some(spec) = pod.map_mut("spec") else {
        return;
    };
    fill(spec, "enableServiceLinks", true);
    for list in ["containers", "initContainers"] {
        for container in structs_in(spec, list) {
            if let Some(Value::Object(resources)) = container.get_mut("resources") {
                inherit(resources, "limits", "requests");
            }
        }
    }
    if uses_host_network {
        host_ports(spec);
    }
}

fn host_ports(spec: &mut Map) {
    for list in ["containers", "initContainers"] {
        for container in structs_in(spec, list) {
            for port in structs_in(container, "ports") {
                fill(port, "hostPort", port.get("containerPort").cloned());
            }
        }
    }
}

fn pod_spec(spec: &mut GoStruct<'_>) {
    spec.fill("securityContext", json!({}));

    if spec.features.version() < KubeVersion::v1(28) && spec.at("hostNetwork") == true {
        host_ports(spec.map);
    }
    // The old field mirrors the new one, and brings it back when only the new one is removed.
    let new_field = spec.map.get("serviceAccountName");
    let old_field = spec.map.get("serviceAccount");
    if let Some(account) = new_field.or(old_field).cloned() {
        spec.set("serviceAccountName", account.clone());
        spec.set("serviceAccount", account);
    }
}

fn replication_controller(controller: &mut GoStruct<'_>) {
    let labels = controller.at("spec.template.metadata.labels").clone();
    controller.fill_below("spec", "selector", labels.clone());
    controller.fill_below("metadata", "labels", labels);
}

fn secret(secret: &mut GoStruct<'_>) {
    let texts = secret.at("stringData").as_object();
    if !texts.is_some_and(|texts| texts.values().all(Value::is_string)) {
        return;
    }
    let texts = secret.map.shift_remove("stringData").unwrap_or_default();
    if let Some(data) = secret.map.entry("data").or_insert(Value::Null).map_at("") {
        for (key, text) in texts.entries() {
            data.insert(key.clone(), BASE64_STANDARD.encode(text.text()).into());
        }
    }
}

fn service_port(port: &mut GoStruct<'_>) {
    if port.at("targetPort").is_zero() {
        port.set("targetPort", port.at("port").clone());
    }
}

fn service(spec: &mut GoStruct<'_>) {
    let timeout = spec.at("sessionAffinityConfig.clientIP.timeoutSeconds");
    if spec.at("sessionAffinity") == "None" {
        spec.map.shift_remove("sessionAffinityConfig");
    } else if spec.at("sessionAffinity") == "ClientIP" && timeout.is_null() {
        let three_hours = json!({"clientIP": {"timeoutSeconds": 10800}});
        spec.set("sessionAffinityConfig", three_hours);
    }
    let service_type = spec.at("type").text().to_owned();
    let is_reached_from_outside = match service_type.as_str() {
        "NodePort" | "LoadBalancer" => true,
        "ClusterIP" => spec.has("externalIPs") && spec.features.version() >= KubeVersion::v1(28),
        _ => false,
    };
    if is_reached_from_outside {
        spec.fill("externalTrafficPolicy", "Cluster");
    }
    if service_type != "ExternalName" && spec.features.has(Gate::ServiceInternalTrafficPolicy) {
        spec.fill("internalTrafficPolicy", "Cluster");
    }
    if service_type == "LoadBalancer" && spec.features.has(Gate::ServiceLBNodePortControl) {
        spec.fill("allocateLoadBalancerNodePorts", true);
    }
}

fn volume(volume: &mut GoStruct<'_>) {
    if volume.map.keys().all(|key| key == "name") {
        volume.fill("emptyDir", json!({}));
    }
}

fn network_policy(spec: &mut GoStruct<'_>) {
    if spec.has("egress") {
        spec.fill("policyTypes", json!(["Ingress", "Egress"]));
    } else {
        spec.fill("policyTypes", json!(["Ingress"]));
    }
}

fn subject(subject: &mut GoStruct<'_>) {
    if matches!(subject.at("kind").text(), "User" | "Group") {
        subject.fill("apiGroup", "rbac.authorization.k8s.io");
    }
}

fn device_request(request: &mut GoStruct<'_>) {
    if request.at("allocationMode") == "ExactCount" {
        request.fill("count", 1);
    }
}

fn csi_driver(spec: &mut GoStruct<'_>) {
    spec.fill("volumeLifecycleModes", json!(["Persistent"]));

    if spec.features.has(Gate::SELinuxMountReadWriteOncePod) {
        spec.fill("seLinuxMount", false);
    }
}
