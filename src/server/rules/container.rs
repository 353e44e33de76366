//! Containers: ports, environment, mounts, probes and hooks.

use foldhash::HashSet;

use super::text::{self, caseless_qualified_name, no_backsteps, port_name, relative_path};
use super::volume::Volumes;
use crate::diagnostic::{Code, Diagnostic};
use crate::kube::KubeVersion;
use crate::kube::syntax::{Verdict, config_key, dns_label, dns_subdomain, qualified_name, require};
use crate::server::node::Node;

const PROBES: [&str; 3] = ["livenessProbe", "readinessProbe", "startupProbe"];
const ENV_FIELDS: [&str; 10] = [
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.nodeName",
    "spec.host",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
];

pub fn containers(spec: &Node<'_>, volumes: &Volumes<'_>) {
    let mut host_ports = HashSet::default();
    for container in spec.each("containers") {
        common(&container, spec, volumes);
        ports(&container, spec, &mut host_ports);
        container.at("restartPolicy").forbidden_if(
            spec.release() < KubeVersion::v1(34),
            "outside `initContainers`",
        );
    }
    for container in spec.each("initContainers") {
        let is_sidecar = container.text_at("restartPolicy") == "Always";
        if spec.release() < KubeVersion::v1(34) {
            container.at("restartPolicy").one_of(&["Always"]);
        }
        for field in PROBES.into_iter().chain(["lifecycle"]) {
            container.at(field).forbidden_if(
                !is_sidecar,
                "in an init container without `restartPolicy: Always`",
            );
        }
        common(&container, spec, volumes);
        // Init containers run one at a time, so they may share host ports.
        ports(&container, spec, &mut HashSet::default());
    }
}

fn common(container: &Node<'_>, spec: &Node<'_>, volumes: &Volumes<'_>) {
    container.at("name").required().is(dns_label);
    container.at("image").required();
    container.each("env").for_each(|variable| env(&variable));
    container
        .each("envFrom")
        .for_each(|source| env_from(&source));
    mounts(container, volumes);
    devices(container, volumes);
    PROBES.into_iter().for_each(|field| probe(container, field));
    for hook in ["lifecycle.postStart", "lifecycle.preStop"]
        .into_iter()
        .filter_map(|hook| container.get(hook))
    {
        hook.exactly_one_of(&["exec", "httpGet", "tcpSocket", "sleep"]);
        handler(&hook);
        let grace = spec
            .at("terminationGracePeriodSeconds")
            .number()
            .unwrap_or(i64::MAX);
        let seconds = hook.at("sleep.seconds");
        seconds.not_negative().fail_if(
            seconds.number() > Some(grace),
            "must not exceed the pod's grace period",
        );
    }
    for policy in container.at("resizePolicy").unique("resourceName").items() {
        policy
            .at("resourceName")
            .required()
            .one_of(&["cpu", "memory"]);
        let allowed = ["NotRequired", "RestartContainer"];
        let is_never = spec.text_at("restartPolicy") == "Never";
        policy.at("restartPolicy").required().one_of(if is_never {
            &allowed[..1]
        } else {
            &allowed
        });
    }
}

fn ports<'a>(
    container: &Node<'a>,
    spec: &Node<'_>,
    host_ports: &mut HashSet<(&'a str, &'a str, i64)>,
) {
    for port in container.at("ports").unique("name").items() {
        port.at("name").nonzero().is(port_name);
        let (inside, outside) = (port.at("containerPort"), port.at("hostPort").nonzero());
        text::port(inside.required());
        text::port(&outside);
        if let Some(number) = outside.number() {
            let differs = spec.is_true("hostNetwork") && inside.number() != Some(number);
            outside.fail_if(
                differs,
                "must equal `containerPort` when `hostNetwork` is true",
            );
            let is_taken =
                !host_ports.insert((port.text_at("protocol"), port.text_at("hostIP"), number));
            outside.fail_if(is_taken, "is already taken by another port of this pod");
        }
    }
}

fn env_name(name: &str, release: KubeVersion) -> Verdict {
    if release >= KubeVersion::v1(32) {
        return require(
            name.bytes()
                .all(|b| (b' '..=b'~').contains(&b) && b != b'='),
            "must be printable ASCII, with no `=`",
        );
    }
    config_key(name).and(require(
        !name.starts_with(|first: char| first.is_ascii_digit()),
        "must not start with a digit",
    ))
}

fn env(variable: &Node<'_>) {
    variable
        .at("name")
        .required()
        .is(|name| env_name(name, variable.release()));
    let Some(source) = variable.get("valueFrom") else {
        return;
    };
    source.forbidden_if(variable.at("value").is_filled(), "together with `value`");
    // A server with that feature off drops `fileKeyRef` unread.
    if !source.has("fileKeyRef") {
        source.exactly_one_of(&[
            "fieldRef",
            "resourceFieldRef",
            "configMapKeyRef",
            "secretKeyRef",
        ]);
    }
    downward_references(&source, &ENV_FIELDS);
    for reference in ["configMapKeyRef", "secretKeyRef"]
        .into_iter()
        .filter_map(|field| source.get(field))
    {
        reference.at("name").required().is(dns_subdomain);
        reference.at("key").required().is(config_key);
    }
}

fn env_from(source: &Node<'_>) {
    source
        .at("prefix")
        .nonzero()
        .is(|prefix| env_name(prefix, source.release()));
    source.exactly_one_of(&["configMapRef", "secretRef"]);
    for reference in ["configMapRef", "secretRef"]
        .into_iter()
        .filter_map(|field| source.get(field))
    {
        // The server checks these as prefixes of names, so one may end in `-`.
        reference
            .at("name")
            .required()
            .is(|name| text::as_prefix(name, dns_subdomain));
    }
}

/// The `fieldRef` and `resourceFieldRef` of a variable or a file.
pub fn downward_references(source: &Node<'_>, fields: &[&str]) {
    if let Some(reference) = source.get("fieldRef") {
        reference.at("apiVersion").nonzero().one_of(&["v1"]);
        let path = reference.at("fieldPath");
        match path
            .text()
            .strip_suffix("']")
            .and_then(|start| start.split_once("['"))
        {
            Some(("metadata.labels", key)) => path.key_is(key, qualified_name),
            Some(("metadata.annotations", key)) => path.key_is(key, caseless_qualified_name),
            _ => path.required().one_of(fields),
        };
    }
    if let Some(reference) = source.get("resourceFieldRef") {
        resource_reference(&reference);
    }
}

fn resource_reference(reference: &Node<'_>) {
    let resource = reference.at("resource");
    let name = resource
        .text()
        .strip_prefix("limits.")
        .or(resource.text().strip_prefix("requests."))
        .unwrap_or_default();
    let is_known =
        matches!(name, "cpu" | "memory" | "ephemeral-storage") || name.starts_with("hugepages-");
    let rule = "must be `limits.` or `requests.` followed by cpu, memory, ephemeral-storage or hugepages-SIZE";
    resource.required().fail_if(!is_known, rule);
    let sizes = [
        "1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei",
    ];
    let divisor = reference.at("divisor");
    if divisor.amount() != Some(0) {
        divisor.one_of(if name == "cpu" { &["1m", "1"] } else { &sizes });
    }
}

fn names_a_volume(name: &Node<'_>, volumes: &Volumes<'_>) {
    if name.required().is_filled() && !volumes.contains_key(name.text()) {
        let problem = Diagnostic::error(
            Code::UNSORTED,
            format!("the pod has no volume named {}", name.value()),
        );
        // Enough to find a slip, without comparing every mount with every volume of a huge pod.
        name.report(problem.suggesting(name.text(), volumes.keys().copied().take(100)));
    }
}

fn mounts(container: &Node<'_>, volumes: &Volumes<'_>) {
    for mount in container.at("volumeMounts").unique("mountPath").items() {
        names_a_volume(&mount.at("name"), volumes);
        mount.at("mountPath").required();
        mount.at("subPath").is(relative_path);
        let expression = mount.at("subPathExpr").nonzero();
        expression
            .forbidden_if(mount.at("subPath").is_filled(), "together with `subPath`")
            .is(relative_path);
        let propagation = mount.text_at("mountPropagation");
        let is_refused =
            propagation == "Bidirectional" && !container.is_true("securityContext.privileged");
        mount.at("mountPropagation").fail_if(
            is_refused,
            "can be Bidirectional only in a privileged container",
        );
        let recursive = mount.at("recursiveReadOnly");
        if !matches!(
            recursive
                .one_of(&["Disabled", "IfPossible", "Enabled"])
                .text(),
            "" | "Disabled"
        ) {
            recursive.fail_if(!mount.is_true("readOnly"), "needs `readOnly: true`");
            recursive.forbidden_if(
                !matches!(propagation, "" | "None"),
                "with `mountPropagation`",
            );
        }
    }
}

fn devices(container: &Node<'_>, volumes: &Volumes<'_>) {
    let Some(devices) = container.get("volumeDevices") else {
        return;
    };
    let mounted = |field| {
        container
            .each("volumeMounts")
            .map(|mount| mount.text_at(field))
            .collect::<HashSet<_>>()
    };
    let (names, paths) = (mounted("name"), mounted("mountPath"));
    for device in devices.unique("name").unique("devicePath").items() {
        let (name, path) = (device.at("name"), device.at("devicePath"));
        names_a_volume(&name, volumes);
        name.fail_if(
            volumes.get(name.text()) == Some(&false),
            "must name a claim or an ephemeral volume",
        );
        name.fail_if(names.contains(name.text()), "is also in `volumeMounts`");
        path.required()
            .is(no_backsteps)
            .fail_if(paths.contains(path.text()), "is also in `volumeMounts`");
    }
}

fn probe(container: &Node<'_>, field: &'static str) {
    let Some(probe) = container.get(field) else {
        return;
    };
    probe.exactly_one_of(&["exec", "httpGet", "tcpSocket", "grpc"]);
    handler(&probe);
    for field in [
        "initialDelaySeconds",
        "timeoutSeconds",
        "periodSeconds",
        "successThreshold",
        "failureThreshold",
    ] {
        probe.at(field).not_negative();
    }
    let is_readiness = field == "readinessProbe";
    probe
        .at("terminationGracePeriodSeconds")
        .forbidden_if(is_readiness, "in a readiness probe")
        .positive();
    let threshold = probe.at("successThreshold");
    threshold.fail_if(
        !is_readiness && threshold.number() > Some(1),
        "must be 1 in a liveness or startup probe",
    );
}

fn handler(handler: &Node<'_>) {
    handler
        .get("exec")
        .inspect(|exec| exec.requires(&["command"]));
    for action in ["httpGet", "tcpSocket", "grpc"]
        .into_iter()
        .filter_map(|action| handler.get(action))
    {
        text::port(action.at("port").required());
        for header in action.each("httpHeaders") {
            let is_token =
                |name: &str| name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-');
            header
                .at("name")
                .required()
                .is(|name| require(is_token(name), "must be letters, digits and `-`"));
        }
    }
}
