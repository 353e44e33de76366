//! Security contexts, host namespaces and what each operating system allows.
//!
//! These rules follow `pkg/apis/core/validation/validation.go`.

use std::ops::RangeInclusive;

use super::codes;
use super::container::all_containers;
use super::text::{relative_path, unpadded};
use crate::kube::KubeVersion;
use crate::kube::gates::Gate;
use crate::kube::syntax::{Verdict, dns_subdomain, require};
use crate::schema::codes::UNSUPPORTED_VALUE;
use crate::server::node::Node;

/// The numbers that a user or a group can have.
const IDS: RangeInclusive<i64> = 0..=i32::MAX as i64;
const HOST_PROCESS: &str = "securityContext.windowsOptions.hostProcess";
const LINUX_ONLY: [&str; 15] = [
    "allowPrivilegeEscalation",
    "appArmorProfile",
    "capabilities",
    "fsGroup",
    "fsGroupChangePolicy",
    "privileged",
    "procMount",
    "readOnlyRootFilesystem",
    "runAsGroup",
    "runAsUser",
    "seLinuxChangePolicy",
    "seLinuxOptions",
    "seccompProfile",
    "supplementalGroups",
    "supplementalGroupsPolicy",
];

/// Everything about the security of a pod and its containers.
pub fn pod(spec: &Node<'_>) {
    if let Some(os) = spec.get("os") {
        os.at("name").required().one_of(&["linux", "windows"]);
    }
    let os = spec.text_at("os.name");
    pod_context(&spec.at("securityContext"), os);
    host_namespaces(spec, os);
    for container in all_containers(spec) {
        if let Some(context) = container.get("securityContext") {
            container_context(&context, spec, os);
        }
    }
    host_processes(spec);
}

/// Follows `validatePodSpecSecurityContext` and `validateSysctls`.
fn pod_context(context: &Node<'_>, os: &str) {
    any_context(context, os);
    context.at("fsGroup").within(IDS);
    for group in context.each("supplementalGroups") {
        group.within(IDS);
    }
    context
        .at("seLinuxChangePolicy")
        .one_of(&["Recursive", "MountOption"]);
    if context.text_at("seLinuxChangePolicy") == "MountOption" {
        context.at("seLinuxChangePolicy").needs_feature(
            Gate::SELinuxMount,
            UNSUPPORTED_VALUE,
            "must be Recursive",
        );
    }

    let sysctls = context.at("sysctls").nonzero();
    sysctls.forbidden_if(os == "windows", "on Windows");
    sysctls.unique("name");
    for sysctl in sysctls.items() {
        sysctl.at("name").required().at_most(253).is(sysctl_name);
    }
}

/// Follows `validateHostUsers`, and the part of `validateWindows` that is about the pod's own fields.
fn host_namespaces(spec: &Node<'_>, os: &str) {
    let has_own_users = spec.is_false("hostUsers");
    let is_windows = os == "windows";
    for field in ["hostNetwork", "hostPID", "hostIPC"] {
        let namespace = spec.at(field).nonzero();
        let is_allowed =
            field == "hostNetwork" && spec.has_feature(Gate::UserNamespacesHostNetworkSupport);
        namespace.forbidden_if(has_own_users && !is_allowed, "with `hostUsers: false`");
        namespace.forbidden_if(is_windows && field != "hostNetwork", "on Windows");
    }
    if is_windows {
        for field in ["hostUsers", "shareProcessNamespace", "resources"] {
            spec.at(field).forbidden("on Windows");
        }
    }
    if spec.is_true("hostPID") {
        let shares_processes = spec.at("shareProcessNamespace").nonzero();
        shares_processes.forbidden("together with `hostPID`");
    }
    if has_own_users {
        for container in all_containers(spec) {
            let devices = container.at("volumeDevices").nonzero();
            devices.forbidden("with `hostUsers: false`");
        }
    }
}

/// Follows `ValidateSecurityContext`.
fn container_context(context: &Node<'_>, spec: &Node<'_>, os: &str) {
    any_context(context, os);
    if context.is_false("allowPrivilegeEscalation") {
        let escalation = context.at("allowPrivilegeEscalation");
        if context.is_true("privileged") {
            escalation.fail("cannot be false in a privileged container");
        }
        if context.at("capabilities.add").holds("CAP_SYS_ADMIN") {
            escalation.fail("cannot be false with CAP_SYS_ADMIN");
        }
    }
    let needs_own_users = spec.release() >= KubeVersion::v1(30);
    if context.text_at("procMount") == "Unmasked" && needs_own_users && !spec.is_false("hostUsers")
    {
        context
            .at("procMount")
            .fail("can be Unmasked only with `hostUsers: false`");
    }
}

/// What the contexts of pods and containers have in common. The last part follows `validateLinux` and `validateWindows`.
fn any_context(context: &Node<'_>, os: &str) {
    context.at("runAsUser").within(IDS);
    context.at("runAsGroup").within(IDS);
    if let Some(profile) = context.get("seccompProfile") {
        seccomp_profile(&profile);
    }
    if let Some(profile) = context.get("appArmorProfile") {
        apparmor_profile(&profile);
    }
    if let Some(options) = context.get("windowsOptions") {
        windows_options(&options);
        options.forbidden_if(os == "linux", "on Linux");
    }
    if os == "windows" {
        for field in LINUX_ONLY {
            context.at(field).forbidden("on Windows");
        }
    }
}

/// Follows `validateSeccompProfileField`.
fn seccomp_profile(profile: &Node<'_>) {
    profile.at("type").required();
    let is_local = profile.text_at("type") == "Localhost";
    let path = profile.at("localhostProfile");
    // Unlike AppArmor's, this path may be empty as long as it is there.
    if is_local != path.is_set() {
        path.exactly_if(is_local, "with `type: Localhost`");
    }
    path.is(relative_path);
}

/// Follows `ValidateAppArmorProfileField`.
fn apparmor_profile(profile: &Node<'_>) {
    profile.at("type").required();
    let is_local = profile.text_at("type") == "Localhost";
    let name = profile.at("localhostProfile");
    name.exactly_if(is_local, "with `type: Localhost`");
    name.is(unpadded).at_most(4095);
}

/// Follows `validateWindowsSecurityContextOptions`.
fn windows_options(options: &Node<'_>) {
    options.at("hostProcess").needs_feature(
        Gate::WindowsHostProcessContainers,
        codes::FORBIDDEN_FIELD,
        "is not allowed",
    );
    // Each may be left out, but may not be empty.
    for option in options.those_set([
        "gmsaCredentialSpec",
        "gmsaCredentialSpecName",
        "runAsUserName",
    ]) {
        option.required();
    }
    options.at("gmsaCredentialSpecName").is(dns_subdomain);
    options.at("runAsUserName").is(windows_user);
}

/// Follows `validateWindowsHostProcessPod`.
fn host_processes(spec: &Node<'_>) {
    let of_pod = host_process_flag(spec);
    let mut containers = 0;
    let mut on_host = 0;
    for container in all_containers(spec) {
        let own = host_process_flag(&container);
        if own.is_some() && of_pod.is_some() && own != of_pod {
            container
                .at(HOST_PROCESS)
                .fail("must be the same as the pod's");
        }
        containers += 1;
        if own.or(of_pod) == Some(true) {
            on_host += 1;
        }
    }
    if on_host == 0 {
        return;
    }
    if on_host < containers {
        spec.fail("either every container is a host process or none is");
    }
    if !spec.is_true("hostNetwork") {
        spec.at("hostNetwork")
            .fail("must be true for host processes");
    }
}

/// What a pod or a container says of being a host process, if it says anything.
fn host_process_flag(holder: &Node<'_>) -> Option<bool> {
    holder.get(HOST_PROCESS)?.value().as_bool()
}

fn windows_user(name: &str) -> Verdict {
    const RESERVED: &str = r#""/\:;|=,+*?<>@[]"#;
    let user = name.split_once('\\').map_or(name, |(_domain, user)| user);
    let is_plain = user
        .chars()
        .all(|character| !character.is_control() && !RESERVED.contains(character));
    require(
        is_plain && (1..=104).contains(&user.len()),
        r"must be a Windows account, as USER or DOMAIN\USER",
    )
}

fn sysctl_name(name: &str) -> Verdict {
    let mut parts = name.split(['.', '/']);
    let is_valid = parts.all(|part| dns_subdomain(&part.replace('_', "-")).is_ok());
    require(
        is_valid,
        "must be a kernel parameter such as net.core.somaxconn",
    )
}
