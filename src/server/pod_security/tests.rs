//! What the test against a real server cannot reach: fields that an App would fill in, and versions after that server's.

use serde_json::{Value, json};

use super::{Level, violations};
use crate::kube::KubeVersion;

fn paths(level: Level, minor: u16, spec: &Value) -> Vec<String> {
    let found = violations(level, KubeVersion::v1(minor), &Value::Null, spec);
    let paths = found.iter().map(|violation| violation.path.to_string());
    paths
        .map(|path| path.replace("securityContext.", ""))
        .collect()
}

/// A container that needs nothing from its pod to be restricted.
fn hardened() -> Value {
    json!({"name": "a", "securityContext": {
        "allowPrivilegeEscalation": false,
        "capabilities": {"drop": ["ALL"]},
        "runAsNonRoot": true,
        "seccompProfile": {"type": "RuntimeDefault"},
    }})
}

#[test]
fn a_bare_container_lacks_more_in_each_version() {
    let spec = json!({"containers": [hardened()], "ephemeralContainers": [{"name": "b"}]});
    assert!(paths(Level::Baseline, 34, &spec).is_empty());
    for (minor, count) in [(7, 1), (8, 2), (18, 2), (19, 3), (21, 3), (22, 4)] {
        assert_eq!(
            paths(Level::Restricted, minor, &spec).len(),
            count,
            "1.{minor}"
        );
    }
    assert_eq!(
        paths(Level::Restricted, 34, &spec),
        [
            "spec.ephemeralContainers[0].allowPrivilegeEscalation",
            "spec.ephemeralContainers[0].capabilities.drop",
            "spec.ephemeralContainers[0].runAsNonRoot",
            "spec.ephemeralContainers[0].seccompProfile",
        ]
    );
}

#[test]
fn a_stricter_check_takes_the_place_of_the_weaker_one() {
    let spec = json!({"containers": [hardened()], "volumes": [{"name": "a", "hostPath": {}}, {"name": "b"}]});
    assert_eq!(
        paths(Level::Restricted, 34, &spec),
        ["spec.volumes[0].hostPath"]
    );
}

#[test]
fn a_user_namespace_excuses_root_from_1_35() {
    let mut spec = json!({"hostUsers": false, "securityContext": {"runAsUser": 0}, "containers": [hardened()]});
    spec["containers"][0]["securityContext"]["runAsNonRoot"] = json!(false);
    spec["containers"][0]["securityContext"]["procMount"] = json!("Unmasked");
    let proc_mount = ["spec.containers[0].procMount"];
    assert_eq!(paths(Level::Restricted, 34, &spec).len(), 3);
    assert_eq!(paths(Level::Restricted, 35, &spec), proc_mount);
    assert_eq!(paths(Level::Baseline, 34, &spec), proc_mount);
    assert!(paths(Level::Baseline, 35, &spec).is_empty());
}

#[test]
fn a_sysctl_is_allowed_from_its_own_version() {
    let spec = json!({"securityContext": {"sysctls": [{"name": "net.ipv4.tcp_notsent_lowat", "value": "1"}]}});
    assert_eq!(paths(Level::Baseline, 36, &spec), ["spec.sysctls[0].name"]);
    assert!(paths(Level::Baseline, 37, &spec).is_empty());
}
