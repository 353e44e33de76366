//! The checks of the baseline profile, which keep a pod from reaching into its node.

use super::pod::{Field, Pod, Violation};
use crate::kube::KubeVersion;
use crate::object::ValueExt;

const ADDABLE_CAPABILITIES: [&str; 13] = [
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];

/// The fields of a container that hold an `httpGet` or a `tcpSocket`.
const HANDLERS: [&str; 5] = [
    "livenessProbe",
    "readinessProbe",
    "startupProbe",
    "lifecycle.postStart",
    "lifecycle.preStop",
];

/// Values that the profile allows from one version on.
struct Allowance {
    since: KubeVersion,
    values: &'static [&'static str],
}

const SELINUX_TYPES: &[Allowance] = &[
    Allowance {
        since: KubeVersion::v1(0),
        values: &["container_t", "container_init_t", "container_kvm_t"],
    },
    Allowance {
        since: KubeVersion::v1(31),
        values: &["container_engine_t"],
    },
];

const SYSCTLS: &[Allowance] = &[
    Allowance {
        since: KubeVersion::v1(0),
        values: &[
            "kernel.shm_rmid_forced",
            "net.ipv4.ip_local_port_range",
            "net.ipv4.ip_unprivileged_port_start",
            "net.ipv4.ping_group_range",
            "net.ipv4.tcp_syncookies",
        ],
    },
    Allowance {
        since: KubeVersion::v1(27),
        values: &["net.ipv4.ip_local_reserved_ports"],
    },
    Allowance {
        since: KubeVersion::v1(29),
        values: &[
            "net.ipv4.tcp_fin_timeout",
            "net.ipv4.tcp_keepalive_intvl",
            "net.ipv4.tcp_keepalive_probes",
            "net.ipv4.tcp_keepalive_time",
        ],
    },
    Allowance {
        since: KubeVersion::v1(32),
        values: &["net.ipv4.tcp_rmem", "net.ipv4.tcp_wmem"],
    },
    Allowance {
        since: KubeVersion::v1(37),
        values: &[
            "net.ipv4.tcp_notsent_lowat",
            "net.ipv4.tcp_slow_start_after_idle",
        ],
    },
];

/// The rule that a value breaks, unless the profile's version allows it. `subject` says what the value is.
fn unless_allowed(
    field: &Field<'_>,
    subject: &str,
    allowances: &[Allowance],
    version: KubeVersion,
) -> Option<Violation> {
    let allowance = allowances
        .iter()
        .find(|allowance| allowance.values.contains(&field.text()));
    match allowance {
        Some(allowance) if allowance.since <= version => None,
        Some(allowance) => {
            Some(field.breaks(format!("forbids this {subject} before {}", allowance.since)))
        }
        None => Some(field.breaks(format!("forbids this {subject}"))),
    }
}

/// Follows `appArmorProfile_1_0`.
pub fn apparmor_profile(pod: &Pod<'_>, found: &mut Vec<Violation>) {
    for kind in pod.all_settings("appArmorProfile.type") {
        if is_unconfined(&kind) {
            found.push(kind.breaks("allows only the AppArmor types RuntimeDefault and Localhost"));
        }
    }
    for (key, value) in pod.annotations.value.entries() {
        let profile = value.text();
        let is_allowed =
            matches!(profile, "" | "runtime/default") || profile.starts_with("localhost/");
        if key.starts_with("container.apparmor.security.beta.kubernetes.io/") && !is_allowed {
            let rule = "allows only the AppArmor profiles runtime/default and localhost/NAME";
            found.push(pod.annotations.key(key).breaks(rule));
        }
    }
}

/// Whether the `type` of an AppArmor or seccomp profile is stated, and is not one of the two that confine a process.
fn is_unconfined(kind: &Field<'_>) -> bool {
    kind.is_set() && !matches!(kind.text(), "RuntimeDefault" | "Localhost")
}

/// Follows `capabilitiesBaseline_1_0`.
pub fn capabilities(pod: &Pod<'_>, found: &mut Vec<Violation>) {
    for added in pod.container_settings("capabilities.add") {
        for capability in added.items() {
            if !ADDABLE_CAPABILITIES.contains(&capability.text()) {
                found.push(capability.breaks("forbids adding this capability"));
            }
        }
    }
}

/// Follows `hostNamespaces_1_0`.
pub fn host_namespaces(pod: &Pod<'_>, found: &mut Vec<Violation>) {
    for name in ["hostNetwork", "hostPID", "hostIPC"] {
        let is_shared = pod.spec.at(name);
        if *is_shared.value == true {
            found.push(is_shared.breaks("forbids sharing the node's namespaces"));
        }
    }
}

/// Follows `hostPathVolumes_1_0`.
pub fn host_path_volumes(pod: &Pod<'_>, found: &mut Vec<Violation>) {
    for volume in pod.spec.at("volumes").items() {
        let source = volume.at("hostPath");
        if source.is_set() {
            found.push(source.breaks("forbids hostPath volumes"));
        }
    }
}

/// Follows `hostPorts_1_0`.
pub fn host_ports(pod: &Pod<'_>, found: &mut Vec<Violation>) {
    for container in &pod.containers {
        for port in container.at("ports").items() {
            let host_port = port.at("hostPort");
            if !host_port.value.is_zero() {
                found.push(host_port.breaks("forbids host ports"));
            }
        }
    }
}

/// Follows `hostProbesAndHostLifecycleV1Dot34`.
pub fn handler_hosts(pod: &Pod<'_>, found: &mut Vec<Violation>) {
    for container in &pod.containers {
        for handler in HANDLERS {
            for action in ["httpGet.host", "tcpSocket.host"] {
                let host = container.at(handler).at(action);
                if !host.text().is_empty() {
                    found.push(host.breaks("forbids a `host` in probes and hooks"));
                }
            }
        }
    }
}

/// Follows `privileged_1_0`.
pub fn privileged(pod: &Pod<'_>, found: &mut Vec<Violation>) {
    for is_privileged in pod.container_settings("privileged") {
        if *is_privileged.value == true {
            found.push(is_privileged.breaks("forbids privileged containers"));
        }
    }
}

/// Follows `procMount1_35baseline`.
pub fn proc_mount_outside_user_namespace(pod: &Pod<'_>, found: &mut Vec<Violation>) {
    if !pod.is_spared_by_user_namespace() {
        proc_mount(pod, found);
    }
}

/// Follows `procMount_1_0`.
pub fn proc_mount(pod: &Pod<'_>, found: &mut Vec<Violation>) {
    for mount in pod.container_settings("procMount") {
        if mount.is_set() && mount.text() != "Default" {
            found.push(mount.breaks("allows only `procMount: Default`"));
        }
    }
}

/// Follows `seLinuxOptions`.
pub fn selinux_options(pod: &Pod<'_>, found: &mut Vec<Violation>) {
    for options in pod.all_settings("seLinuxOptions") {
        let kind = options.at("type");
        if !kind.text().is_empty() {
            found.extend(unless_allowed(
                &kind,
                "SELinux type",
                SELINUX_TYPES,
                pod.version,
            ));
        }
        for name in ["user", "role"] {
            let option = options.at(name);
            if !option.text().is_empty() {
                found.push(option.breaks(format!("forbids setting an SELinux {name}")));
            }
        }
    }
}

/// Follows `seccompProfileBaseline_1_0` and `seccompProfileBaseline_1_19`.
pub fn seccomp_profile(pod: &Pod<'_>, found: &mut Vec<Violation>) {
    if pod.version < KubeVersion::v1(19) {
        seccomp_annotations(pod, found);
        return;
    }
    for kind in pod.all_settings("seccompProfile.type") {
        if is_unconfined(&kind) {
            found.push(kind.breaks("allows only the seccomp types RuntimeDefault and Localhost"));
        }
    }
}

fn seccomp_annotations(pod: &Pod<'_>, found: &mut Vec<Violation>) {
    let mut keys = vec!["seccomp.security.alpha.kubernetes.io/pod".to_owned()];
    for container in &pod.containers {
        let name = container.value["name"].text();
        keys.push(format!(
            "container.seccomp.security.alpha.kubernetes.io/{name}"
        ));
    }
    for key in keys {
        let annotation = pod.annotations.key(&key);
        let profile = annotation.text();
        let is_allowed = matches!(profile, "runtime/default" | "docker/default")
            || profile.starts_with("localhost/");
        if annotation.is_set() && !is_allowed {
            let rule = "allows only the seccomp profiles runtime/default and localhost/NAME";
            found.push(annotation.breaks(rule));
        }
    }
}

/// Follows `sysctls`.
pub fn sysctls(pod: &Pod<'_>, found: &mut Vec<Violation>) {
    for sysctl in pod.own_setting("sysctls").items() {
        found.extend(unless_allowed(
            &sysctl.at("name"),
            "sysctl",
            SYSCTLS,
            pod.version,
        ));
    }
}

/// Follows `windowsHostProcess_1_0`.
pub fn windows_host_process(pod: &Pod<'_>, found: &mut Vec<Violation>) {
    for is_host_process in pod.all_settings("windowsOptions.hostProcess") {
        if *is_host_process.value == true {
            found.push(is_host_process.breaks("forbids Windows host processes"));
        }
    }
}
