//! Security contexts, host namespaces and what each operating system allows.

use super::pod::containers;
use super::text::{relative_path, unpadded};
use crate::kube::syntax::{Verdict, dns_subdomain, require};
use crate::server::node::Node;

const IDS: std::ops::RangeInclusive<i64> = 0..=i32::MAX as i64;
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

pub fn pod(spec: &Node<'_>) {
    let os = spec.text_at("os.name");
    if let Some(os) = spec.get("os") {
        os.at("name").required().one_of(&["linux", "windows"]);
    }
    let context = spec.at("securityContext");
    shared(&context, os);
    context.at("fsGroup").within(IDS);
    for group in context.each("supplementalGroups") {
        group.within(IDS);
    }
    context
        .at("seLinuxChangePolicy")
        .one_of(&["Recursive", "MountOption"]);
    for sysctl in context
        .at("sysctls")
        .nonzero()
        .forbidden_if(os == "windows", "on Windows")
        .unique("name")
        .items()
    {
        sysctl.at("name").required().at_most(253).is(sysctl_name);
    }
    host_namespaces(spec, os);
    for container in containers(spec) {
        container
            .get("securityContext")
            .inspect(|context| container_context(context, spec, os));
    }
    host_process(spec);
}

fn host_namespaces(spec: &Node<'_>, os: &str) {
    let has_own_users = spec.value()["hostUsers"] == false;
    for field in ["hostNetwork", "hostPID", "hostIPC"] {
        let namespace = spec.at(field).nonzero();
        namespace.forbidden_if(has_own_users, "with `hostUsers: false`");
        namespace.forbidden_if(os == "windows" && field != "hostNetwork", "on Windows");
    }
    for field in ["hostUsers", "shareProcessNamespace", "resources"] {
        spec.at(field).forbidden_if(os == "windows", "on Windows");
    }
    spec.at("shareProcessNamespace")
        .nonzero()
        .forbidden_if(spec.is_true("hostPID"), "together with `hostPID`");
    for container in containers(spec).filter(|_| has_own_users) {
        container
            .at("volumeDevices")
            .nonzero()
            .forbidden_if(true, "with `hostUsers: false`");
    }
}

fn container_context(context: &Node<'_>, spec: &Node<'_>, os: &str) {
    shared(context, os);
    let escalation = context.at("allowPrivilegeEscalation");
    if *escalation.value() == false {
        escalation.fail_if(
            context.is_true("privileged"),
            "cannot be false in a privileged container",
        );
        escalation.fail_if(
            context.at("capabilities.add").holds("CAP_SYS_ADMIN"),
            "cannot be false with CAP_SYS_ADMIN",
        );
    }
    let is_exposed =
        context.text_at("procMount") == "Unmasked" && spec.value()["hostUsers"] != false;
    context
        .at("procMount")
        .fail_if(is_exposed, "can be Unmasked only with `hostUsers: false`");
}

/// What the contexts of pods and containers have in common.
fn shared(context: &Node<'_>, os: &str) {
    context.at("runAsUser").within(IDS);
    context.at("runAsGroup").within(IDS);
    if let Some(profile) = context.get("seccompProfile") {
        let is_local = profile.at("type").required().text() == "Localhost";
        let path = profile.at("localhostProfile");
        if !(is_local && path.is_set()) {
            path.exactly_if(is_local, "with `type: Localhost`");
        }
        path.is(relative_path);
    }
    if let Some(profile) = context.get("appArmorProfile") {
        let is_local = profile.at("type").required().text() == "Localhost";
        profile
            .at("localhostProfile")
            .exactly_if(is_local, "with `type: Localhost`")
            .is(unpadded)
            .at_most(4095);
    }
    for field in [
        "gmsaCredentialSpec",
        "gmsaCredentialSpecName",
        "runAsUserName",
    ] {
        context
            .at("windowsOptions")
            .get(field)
            .inspect(|option| _ = option.required());
    }
    context
        .at("windowsOptions.gmsaCredentialSpecName")
        .is(dns_subdomain);
    context.at("windowsOptions.runAsUserName").is(windows_user);
    context
        .at("windowsOptions")
        .forbidden_if(os == "linux", "on Linux");
    for field in LINUX_ONLY.into_iter().filter(|_| os == "windows") {
        context.at(field).forbidden_if(true, "on Windows");
    }
}

fn host_process(spec: &Node<'_>) {
    const FLAG: &str = "securityContext.windowsOptions.hostProcess";
    let of_pod = spec
        .value()
        .pointer("/securityContext/windowsOptions/hostProcess")
        .and_then(|flag| flag.as_bool());
    let (mut all, mut on_host) = (0, 0);
    for container in containers(spec) {
        let own = container.get(FLAG).and_then(|flag| flag.value().as_bool());
        if own.is_some() && of_pod.is_some() && own != of_pod {
            container.at(FLAG).fail("must be the same as the pod's");
        }
        all += 1;
        on_host += usize::from(own.or(of_pod) == Some(true));
    }
    if on_host > 0 {
        spec.fail_if(
            on_host < all,
            "either every container is a host process or none is",
        );
        spec.at("hostNetwork").fail_if(
            !spec.is_true("hostNetwork"),
            "must be true for host processes",
        );
    }
}

fn windows_user(name: &str) -> Verdict {
    let user = name.split_once('\\').map_or(name, |(_, user)| user);
    let is_plain = !user.contains(|character: char| {
        character.is_control() || r#""/\:;|=,+*?<>@[]"#.contains(character)
    });
    require(
        is_plain && (1..=104).contains(&user.len()),
        r"must be a Windows account, as USER or DOMAIN\USER",
    )
}

fn sysctl_name(name: &str) -> Verdict {
    let is_part = |part: &str| dns_subdomain(&part.replace('_', "-")).is_ok();
    require(
        name.split(['.', '/']).all(is_part),
        "must be a kernel parameter such as net.core.somaxconn",
    )
}
