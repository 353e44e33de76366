//! Which checks make up each level at each version.

use std::fmt;

use serde_json::Value;

use super::pod::{Pod, Violation};
use super::{baseline, restricted};
use crate::kube::KubeVersion;

/// A profile that forbids something. Each one includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Baseline,
    Restricted,
}

impl fmt::Display for Level {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Baseline => "baseline",
            Self::Restricted => "restricted",
        })
    }
}

struct Check {
    /// The `ID` of the upstream check, which is also in the name of its file.
    id: &'static str,
    level: Level,
    since: KubeVersion,
    /// The weaker check that does not run where this one does.
    replaces: Option<&'static str>,
    run: fn(&Pod<'_>, &mut Vec<Violation>),
}

const CHECKS: &[Check] = &[
    Check {
        id: "appArmorProfile",
        level: Level::Baseline,
        since: KubeVersion::v1(0),
        replaces: None,
        run: baseline::apparmor_profile,
    },
    Check {
        id: "capabilities_baseline",
        level: Level::Baseline,
        since: KubeVersion::v1(0),
        replaces: None,
        run: baseline::capabilities,
    },
    Check {
        id: "hostNamespaces",
        level: Level::Baseline,
        since: KubeVersion::v1(0),
        replaces: None,
        run: baseline::host_namespaces,
    },
    Check {
        id: "hostPathVolumes",
        level: Level::Baseline,
        since: KubeVersion::v1(0),
        replaces: None,
        run: baseline::host_path_volumes,
    },
    Check {
        id: "hostPorts",
        level: Level::Baseline,
        since: KubeVersion::v1(0),
        replaces: None,
        run: baseline::host_ports,
    },
    Check {
        id: "hostProbesAndHostLifecycle",
        level: Level::Baseline,
        since: KubeVersion::v1(34),
        replaces: None,
        run: baseline::handler_hosts,
    },
    Check {
        id: "privileged",
        level: Level::Baseline,
        since: KubeVersion::v1(0),
        replaces: None,
        run: baseline::privileged,
    },
    Check {
        id: "procMount",
        level: Level::Baseline,
        since: KubeVersion::v1(0),
        replaces: None,
        run: baseline::proc_mount_outside_user_namespace,
    },
    Check {
        id: "seLinuxOptions",
        level: Level::Baseline,
        since: KubeVersion::v1(0),
        replaces: None,
        run: baseline::selinux_options,
    },
    Check {
        id: "seccompProfile_baseline",
        level: Level::Baseline,
        since: KubeVersion::v1(0),
        replaces: None,
        run: baseline::seccomp_profile,
    },
    Check {
        id: "sysctls",
        level: Level::Baseline,
        since: KubeVersion::v1(0),
        replaces: None,
        run: baseline::sysctls,
    },
    Check {
        id: "windowsHostProcess",
        level: Level::Baseline,
        since: KubeVersion::v1(0),
        replaces: None,
        run: baseline::windows_host_process,
    },
    Check {
        id: "allowPrivilegeEscalation",
        level: Level::Restricted,
        since: KubeVersion::v1(8),
        replaces: None,
        run: restricted::privilege_escalation,
    },
    Check {
        id: "capabilities_restricted",
        level: Level::Restricted,
        since: KubeVersion::v1(22),
        replaces: Some("capabilities_baseline"),
        run: restricted::capabilities,
    },
    Check {
        id: "procMount_restricted",
        level: Level::Restricted,
        since: KubeVersion::v1(35),
        replaces: Some("procMount"),
        run: baseline::proc_mount,
    },
    Check {
        id: "restrictedVolumes",
        level: Level::Restricted,
        since: KubeVersion::v1(0),
        replaces: Some("hostPathVolumes"),
        run: restricted::volumes,
    },
    Check {
        id: "runAsNonRoot",
        level: Level::Restricted,
        since: KubeVersion::v1(0),
        replaces: None,
        run: restricted::run_as_non_root,
    },
    Check {
        id: "runAsUser",
        level: Level::Restricted,
        since: KubeVersion::v1(23),
        replaces: None,
        run: restricted::run_as_user,
    },
    Check {
        id: "seccompProfile_restricted",
        level: Level::Restricted,
        since: KubeVersion::v1(19),
        replaces: Some("seccompProfile_baseline"),
        run: restricted::seccomp_profile,
    },
];

/// All that a pod, or a pod template, has against one version of a profile. The server admits the pod if there is nothing.
///
/// It follows `EvaluatePod`. The pod need not have its defaults, since none of them changes the verdict.
pub fn violations(
    level: Level,
    version: KubeVersion,
    metadata: &Value,
    spec: &Value,
) -> Vec<Violation> {
    let in_force: Vec<&Check> = CHECKS
        .iter()
        .filter(|check| check.level <= level && check.since <= version)
        .collect();
    let pod = Pod::new(version, metadata, spec);
    let mut found = Vec::new();
    for check in &in_force {
        let is_replaced = in_force
            .iter()
            .any(|other| other.replaces == Some(check.id));
        if !is_replaced {
            (check.run)(&pod, &mut found);
        }
    }
    found
}
