//! Holds dryrig to the answers in `fixtures/releases/probes.yaml`, and those to real servers.

use serde_json::{Value, json};

use crate::support::cluster::{Cluster, program};
use crate::support::report::{problems, text};
use crate::support::{
    Run, Scratch, dryrig, fixture, items_of, list, parse_yaml, repository, words,
};

const WITH_SERVER: [&str; 11] = [
    "1.21", "1.22", "1.23", "1.24", "1.25", "1.29", "1.30", "1.31", "1.32", "1.33", "1.34",
];
/// Those that are off in 1.34. Most are on in a later release, so its server stands in for theirs.
const GATES: &str = "ClusterTrustBundle=true,ClusterTrustBundleProjection=true,ContainerRestartRules=true,\
    ContainerStopSignals=true,CrossNamespaceVolumeDataSource=true,EnvFiles=true,HPAConfigurableTolerance=true,\
    HPAScaleToZero=true,HostnameOverride=true,ImageVolume=true,MaxUnavailableStatefulSet=true,\
    MutableCSINodeAllocatableCount=true,PodCertificateRequest=true,RelaxedServiceNameValidation=true,SELinuxMount=true,\
    StrictIPCIDRValidation=true";

struct Probe {
    object: Value,
    written: Value,
}

#[derive(Clone, Copy)]
enum Target {
    Release(&'static str),
    WithGates,
}

impl Target {
    fn flags(self) -> [&'static str; 4] {
        match self {
            Self::Release(release) => ["-n", "default", "--kube-version", release],
            Self::WithGates => ["-n", "default", "--feature-gates", GATES],
        }
    }
}

impl Probe {
    fn answer(&self, target: Target) -> &str {
        let release = match (target, self.written["withGates"].as_str()) {
            (Target::WithGates, Some(answer)) => return answer,
            (Target::WithGates, None) => "1.34",
            (Target::Release(release), _) => release,
        };
        let mut answers = self.written["answers"].as_object().unwrap().iter();
        text(
            answers
                .rfind(|(from, _)| from.as_str() <= release)
                .unwrap()
                .1,
        )
    }

    fn name(&self) -> &Value {
        &self.object["metadata"]["name"]
    }
}

fn probes() -> Vec<Probe> {
    let bases = parse_yaml(&fixture("releases/bases.yaml")).remove(0);
    let written = parse_yaml(&fixture("releases/probes.yaml")).remove(0);
    let probe = |(number, written): (usize, &Value)| {
        let mut object = bases[text(&written["kind"])].clone();
        object["kind"] = written["kind"].clone();
        object["metadata"] = json!({"name": format!("probe{number}")});
        if written["kind"] == "CustomResourceDefinition" {
            object["spec"]["group"] = format!("g{number}.example.org").into();
            object["metadata"]["name"] = format!("lamps.g{number}.example.org").into();
        }
        let steps = text(&written["at"]).split_terminator('.');
        let pointer: String = steps.map(|step| format!("/{step}")).collect();
        let holder = object
            .pointer_mut(&pointer)
            .unwrap()
            .as_object_mut()
            .unwrap();
        holder.extend(written["set"].as_object().unwrap().clone());
        Probe {
            object,
            written: written.clone(),
        }
    };
    items_of(&written).iter().enumerate().map(probe).collect()
}

#[test]
fn dryrig_gives_the_recorded_answers() {
    let probes = probes();
    let manifests = list(&Vec::from_iter(
        probes.iter().map(|probe| probe.object.clone()),
    ));
    for target in WITH_SERVER
        .map(Target::Release)
        .into_iter()
        .chain([Target::WithGates])
    {
        let found = problems(&target.flags(), &manifests);
        for probe in &probes {
            let own: Vec<&Value> = found
                .iter()
                .filter(|problem| problem["name"] == *probe.name())
                .collect();
            // A claim or a Job may lose a field that its template keeps.
            let is_drop = |problem: &&Value| {
                problem["code"] == "dropped-field"
                    && !text(&problem["message"]).starts_with("for its")
            };
            let answer = if own.iter().any(|problem| problem["severity"] == "error") {
                "refused"
            } else if own.iter().any(is_drop) {
                "dropped"
            } else {
                "stored"
            };
            assert_eq!(
                answer,
                probe.answer(target),
                "{:?}: {} {own:?}",
                target.flags(),
                probe.written
            );
        }
    }
}

/// Whether all of `sent` is in `stored`. A server may respell an amount.
fn is_within(sent: &Value, stored: &Value) -> bool {
    match sent {
        Value::Object(fields) => {
            stored.is_object()
                && fields
                    .iter()
                    .all(|(key, value)| is_within(value, &stored[key]))
        }
        Value::Array(items) => items
            .iter()
            .enumerate()
            .all(|(index, item)| is_within(item, &stored[index])),
        Value::Bool(_) => sent == stored,
        _ => !stored.is_null() && (sent == stored || text(stored).starts_with(char::is_numeric)),
    }
}

fn assert_server_agrees(cluster: &Cluster, target: Target) {
    let probes = probes();
    let manifests = list(&Vec::from_iter(
        probes.iter().map(|probe| probe.object.clone()),
    ));
    // kubectl goes on past a refusal, but not past a kind that the server lacks.
    let is_served = |probe: &&Probe| {
        !(matches!(target, Target::Release("1.21"))
            && probe.object["apiVersion"] == "autoscaling/v2")
    };
    let sent = list(&Vec::from_iter(
        probes
            .iter()
            .filter(is_served)
            .map(|probe| probe.object.clone()),
    ));
    cluster
        .kubectl(
            &words("apply --server-side --field-manager=deployer --validate=false -f -"),
            &sent,
        )
        .exits(1);
    let dump = cluster.dump(&sent, &["--ignore-not-found"]);

    let scratch = Scratch::new();
    let live = scratch.write("live.json", dump.to_string());
    let flags = [
        "diff",
        "--live",
        &live,
        "--mode",
        "apply",
        "--field-manager",
        "deployer",
        "-o",
        "json",
    ];
    let report = dryrig(&[&flags[..], &target.flags()].concat(), manifests).json();
    for (probe, entry) in probes.iter().zip(items_of(&report["objects"])) {
        let stored = items_of(&dump["items"])
            .iter()
            .find(|live| live["metadata"]["name"] == *probe.name());
        let answer = match stored {
            None => "refused",
            Some(stored) if is_within(&probe.object, stored) => "stored",
            Some(_) => "dropped",
        };
        assert_eq!(answer, probe.answer(target), "{}", probe.written);
        assert!(
            stored.is_none() || entry["state"] == "in-sync",
            "{}: {entry}",
            probe.written
        );
    }
}

#[test]
#[ignore = "needs kube-apiserver"]
fn the_oldest_server_gives_the_recorded_answers() {
    assert_server_agrees(&Cluster::start_1_21(), Target::Release("1.21"));
}

#[test]
#[ignore = "needs kube-apiserver"]
fn the_default_server_gives_the_recorded_answers() {
    assert_server_agrees(&Cluster::start(), Target::Release("1.34"));
}

#[test]
#[ignore = "needs kube-apiserver"]
fn a_server_with_gates_gives_the_recorded_answers() {
    assert_server_agrees(&Cluster::start_with_gates(GATES), Target::WithGates);
}

#[test]
#[ignore = "needs kube-apiserver"]
fn each_gate_is_on_where_the_server_says_so() {
    let table = std::fs::read_to_string(repository("src/kube/gates.rs")).unwrap();
    let row = regex::Regex::new(r"(?m)^    (\w+): (\d+), (\w+), \w+;$").unwrap();
    for (server, minor) in [("kube-apiserver-1.21", 21), ("kube-apiserver", 34)] {
        let mut help = std::process::Command::new(program(server));
        help.arg("--help");
        let help = Run::of(help, "").exits(0).stdout;
        let mut compared = 0;
        for (_, [name, since, on_from]) in row.captures_iter(&table).map(|found| found.extract()) {
            let Some(line) = help.lines().find(|line| {
                line.trim()
                    .trim_start_matches("kube:")
                    .starts_with(&format!("{name}="))
            }) else {
                continue;
            };
            assert!(since.parse::<u16>().unwrap() <= minor, "{name}");
            assert_eq!(
                line.contains("default=true"),
                on_from.parse().is_ok_and(|on_from: u16| on_from <= minor),
                "{line}"
            );
            compared += 1;
        }
        assert!(compared > 10, "{compared}");
    }
}
