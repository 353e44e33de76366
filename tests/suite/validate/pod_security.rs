//! The verdicts of `podSecurity` against those of a real server's admission.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::support::api::Api;
use crate::support::cluster::Cluster;
use crate::support::dice::Dice;
use crate::support::report::{problems, text};
use crate::support::{dryrig, fixture, items_of, parse_yaml};

const VIOLATION: &str = "pod-security-violation";

/// The versions in which a check came or changed, and the one before each.
const MINOR_VERSIONS: [u16; 17] = [
    7, 8, 18, 19, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33,
];
const NEWEST: u16 = 34;

/// How many pods with three edits at once are drawn for each version, and for the newest.
const MIXES: usize = 40;
const MIXES_FOR_NEWEST: usize = 800;

const CONTAINERS: [&str; 2] = ["/spec/containers/0", "/spec/initContainers/0"];

/// A merge patch for one place in a pod.
#[derive(Clone)]
struct Edit {
    pointer: &'static str,
    patch: Value,
}

fn edits() -> Vec<Edit> {
    let table = parse_yaml(&fixture("validate/pod-security.yaml")).remove(0);
    let mut edits = Vec::new();
    let mut add = |pointers: &[&'static str], patch: Value| {
        for &pointer in pointers {
            let patch = patch.clone();
            edits.push(Edit { pointer, patch });
        }
    };
    for annotations in items_of(&table["annotations"]) {
        add(&["/metadata"], json!({"annotations": annotations}));
    }
    for patch in items_of(&table["pod"]) {
        add(&["/spec"], patch.clone());
    }
    for patch in items_of(&table["container"]) {
        add(&CONTAINERS, patch.clone());
    }
    for context in items_of(&table["both"]) {
        add(&["/spec"], json!({"securityContext": context}));
        add(&CONTAINERS, json!({"securityContext": context}));
    }
    edits
}

fn pod_with(edits: &[Edit], name: String) -> Value {
    let mut pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": {
        "containers": [{"name": "main", "image": "a"}],
        "initContainers": [{"name": "side", "image": "a", "restartPolicy": "Always"}],
    }});
    for edit in edits {
        json_patch::merge(pod.pointer_mut(edit.pointer).unwrap(), &edit.patch);
    }
    pod
}

/// The pods, with one edit each and then with three, that the server accepts where it enforces no profile.
fn valid_pods(api: &mut Api, mixes: usize, seed: u16) -> Vec<Value> {
    let edits = edits();
    let mut choices = Vec::new();
    for edit in &edits {
        choices.push(vec![edit.clone()]);
        // Some settings are valid only in a user namespace.
        if edit.patch.pointer("/securityContext/procMount").is_some() {
            let patch = json!({"hostUsers": false});
            choices.push(vec![
                edit.clone(),
                Edit {
                    pointer: "/spec",
                    patch,
                },
            ]);
        }
    }
    let mut dice = Dice::seeded(seed.into());
    for _ in 0..mixes {
        choices.push(vec![
            dice.pick(&edits),
            dice.pick(&edits),
            dice.pick(&edits),
        ]);
    }

    let mut pods = Vec::new();
    for (number, choice) in choices.iter().enumerate() {
        let pod = pod_with(choice, format!("pod-{number}"));
        if api.refusal(&pod, "default").is_none() {
            pods.push(pod);
        }
    }
    pods
}

/// Makes a namespace that enforces one version of a profile, and returns its name.
fn enforcing(cluster: &Cluster, level: &str, minor: u16) -> String {
    let name = format!("{level}-{minor}");
    let labels = json!({
        "pod-security.kubernetes.io/enforce": level,
        "pod-security.kubernetes.io/enforce-version": format!("v1.{minor}"),
    });
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}});
    cluster.apply(&namespace.to_string(), &[]);
    name
}

struct Verdict {
    /// With what the profile fills in.
    pod: Value,
    is_faulted: bool,
}

fn verdicts(pods: &[Value], level: &str, minor: u16) -> Vec<Verdict> {
    let spec =
        json!({"podSecurity": level, "kubeVersion": format!("1.{minor}"), "resources": pods});
    let config =
        json!({"apiVersion": "dryrig/v1", "kind": "App", "metadata": {"name": "a"}, "spec": spec});
    // Each key gets a line of its own, so that a message quotes little.
    let config = serde_json::to_string_pretty(&config).unwrap();

    let found = problems(&[], &config);
    let violations = found.iter().filter(|problem| problem["code"] == VIOLATION);
    let faulted: BTreeSet<&str> = violations.map(|problem| text(&problem["name"])).collect();
    // The pods are those of the server's release, and the target stands only for a version of the profile.
    let allowed = format!("{VIOLATION},unknown-field,forbidden-field,missing-field");
    let rendered = dryrig(&["render", "-", "--allow", &allowed], &config)
        .exits(0)
        .objects();
    assert_eq!(rendered.len(), pods.len());
    let verdict = |pod: Value| Verdict {
        is_faulted: faulted.contains(text(&pod["metadata"]["name"])),
        pod,
    };
    rendered.into_iter().map(verdict).collect()
}

#[test]
#[ignore = "starts an API server"]
fn the_server_refuses_the_same_pods() {
    let cluster = Cluster::start();
    let mut api = Api::of(&cluster);
    let mut disagreements = Vec::new();
    let mut counts = BTreeMap::from([("admitted", 0), ("refused", 0)]);
    for minor in MINOR_VERSIONS.into_iter().chain([NEWEST]) {
        let mixes = if minor == NEWEST {
            MIXES_FOR_NEWEST
        } else {
            MIXES
        };
        let pods = valid_pods(&mut api, mixes, minor);
        for level in ["baseline", "restricted"] {
            let namespace = enforcing(&cluster, level, minor);
            for Verdict { pod, is_faulted } in verdicts(&pods, level, minor) {
                let refusal = api.refusal(&pod, &namespace);
                // Pod Security answers 403. Any other refusal means that filling in has made the pod invalid.
                let agrees = match &refusal {
                    Some(reason) => is_faulted && reason.starts_with("403"),
                    None => !is_faulted,
                };
                if !agrees {
                    disagreements.push(format!("{namespace}: {pod}; server: {refusal:?}"));
                }
                let outcome = if refusal.is_some() {
                    "refused"
                } else {
                    "admitted"
                };
                *counts.entry(outcome).or_default() += 1;
            }
        }
    }
    println!("{counts:?}");
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
    assert!(counts.values().all(|count| *count > 2000), "{counts:?}");
}
