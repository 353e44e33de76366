//! The checks that the restricted profile adds, which hold a pod to the least that it needs.

use super::baseline;
use super::pod::{Pod, Violation};
use crate::object::ValueExt;

const VOLUME_SOURCES: [&str; 9] = [
    "configMap",
    "csi",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "image",
    "persistentVolumeClaim",
    "projected",
    "secret",
];

/// Follows `allowPrivilegeEscalation_1_8` and `allowPrivilegeEscalation_1_25`.
pub fn privilege_escalation(pod: &Pod<'_>, found: &mut Vec<Violation>) {
    if pod.is_spared_linux_settings() {
        return;
    }
    for is_allowed in pod.container_settings("allowPrivilegeEscalation") {
        if *is_allowed.value != false {
            found.push(is_allowed.breaks("needs `allowPrivilegeEscalation: false`"));
        }
    }
}

/// Follows `capabilitiesRestricted_1_22` and `capabilitiesRestricted_1_25`.
pub fn capabilities(pod: &Pod<'_>, found: &mut Vec<Violation>) {
    if pod.is_spared_linux_settings() {
        return;
    }
    for capabilities in pod.container_settings("capabilities") {
        let dropped = capabilities.at("drop");
        if !dropped.value.items().iter().any(|name| name == "ALL") {
            found.push(dropped.breaks("needs `ALL` among the dropped capabilities"));
        }
        for capability in capabilities.at("add").items() {
            if capability.text() != "NET_BIND_SERVICE" {
                found.push(capability.breaks("allows adding only NET_BIND_SERVICE"));
            }
        }
    }
}

/// Follows `restrictedVolumes_1_0`. A volume with no source passes, since the server makes it an `emptyDir`.
pub fn volumes(pod: &Pod<'_>, found: &mut Vec<Violation>) {
    for volume in pod.spec.at("volumes").items() {
        for (key, source) in volume.value.entries() {
            let is_source = key != "name" && !source.is_null();
            if is_source && !VOLUME_SOURCES.contains(&key.as_str()) {
                let rule = format!("allows only these volumes: {}", VOLUME_SOURCES.join(", "));
                found.push(volume.key(key).breaks(rule));
            }
        }
    }
}

/// Follows `runAsNonRoot1_0` and `runAsNonRoot1_35`.
pub fn run_as_non_root(pod: &Pod<'_>, found: &mut Vec<Violation>) {
    if pod.is_spared_by_user_namespace() {
        return;
    }
    for is_non_root in pod.all_settings("runAsNonRoot") {
        if *is_non_root.value == false {
            found.push(is_non_root.breaks("needs `runAsNonRoot: true`"));
        }
    }
    let rule = "needs `runAsNonRoot: true` on the pod or on each container";
    stated_or_inherited(pod, "runAsNonRoot", rule, found);
}

/// Follows `runAsUser1_23` and `runAsUser1_35`.
pub fn run_as_user(pod: &Pod<'_>, found: &mut Vec<Violation>) {
    if pod.is_spared_by_user_namespace() {
        return;
    }
    for user in pod.all_settings("runAsUser") {
        if user.value.as_f64() == Some(0.0) {
            found.push(user.breaks("forbids running as root"));
        }
    }
}

/// Follows `seccompProfileRestricted_1_19` and `seccompProfileRestricted_1_25`.
pub fn seccomp_profile(pod: &Pod<'_>, found: &mut Vec<Violation>) {
    if pod.is_spared_linux_settings() {
        return;
    }
    baseline::seccomp_profile(pod, found);
    let rule = "needs a seccomp profile on the pod or on each container";
    stated_or_inherited(pod, "seccompProfile", rule, found);
}

/// Faults each container that neither states a setting nor takes it from the pod.
fn stated_or_inherited(pod: &Pod<'_>, setting: &str, rule: &str, found: &mut Vec<Violation>) {
    if pod.own_setting(setting).is_set() {
        return;
    }
    for field in pod.container_settings(setting) {
        if !field.is_set() {
            found.push(field.breaks(rule));
        }
    }
}
