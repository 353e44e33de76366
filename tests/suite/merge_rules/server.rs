//! Compares the merge rule of every built-in struct, map and list with a real server's.
//!
//! The server would refuse to store an object that sets every field, but it reports conflicts before it validates. So a
//! first manager is written into a valid object as the owner of every leaf, and a second one applies them all. A
//! conflict on a field itself shows that it is atomic. One below it shows that it is not, and spells out a list's keys.

use std::collections::BTreeSet;
use std::fs;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::probe::{Hop, Probe, Site, WORD};
use crate::support::cluster::Cluster;
use crate::support::{Run, Scratch, dryrig, fixture, list, parse_yaml, repository};

const STORED_KINDS: usize = 58;
/// The structs, maps and lists that are not inside an atomic one, counted at each place where they stand.
const COMPARED_FIELDS: usize = 3632;
/// An update cannot change these, and the server reports no conflict on them, so it gives no verdict.
const UNREACHED: &[&str] = &[
    "CertificateSigningRequest.spec",
    "CertificateSigningRequest.spec.extra",
    "CertificateSigningRequest.spec.extra.probe",
    "CertificateSigningRequest.spec.groups",
    "CertificateSigningRequest.spec.usages",
];
/// These are atomic, but get their stored value back when they are sent empty, so no trial can show it.
const RESTORED: &[&str] = &[
    "Namespace.spec.finalizers",
    "Service.spec.clusterIPs",
    "Service.spec.ipFamilies",
];
/// These would hold back the other objects if they shared a namespace with them.
const LIMITING_KINDS: [&str; 2] = ["LimitRange", "ResourceQuota"];

struct StoredKind {
    api_version: String,
    kind: String,
    type_name: String,
    schemas: Value,
}

impl StoredKind {
    fn find_in<'o>(&self, objects: &'o [Value]) -> &'o Value {
        objects
            .iter()
            .find(|object| object["apiVersion"] == self.api_version && object["kind"] == self.kind)
            .unwrap_or_else(|| panic!("no valid {} {}", self.api_version, self.kind))
    }
}

/// Every kind that can be patched, according to the server's OpenAPI documents.
fn stored_kinds(cluster: &Cluster) -> Vec<StoredKind> {
    let get = |path: &str| cluster.kubectl(&["get", "--raw", path], "").exits(0).json();
    let mut kinds = Vec::new();
    for path in get("/openapi/v3")["paths"].as_object().unwrap().keys() {
        let api_version = match path.split('/').collect::<Vec<_>>()[..] {
            ["api", version] => version.to_owned(),
            ["apis", group, version] => format!("{group}/{version}"),
            _ => continue,
        };
        let document = get(&format!("/openapi/v3/{path}"));
        for (url, operations) in document["paths"].as_object().unwrap() {
            let Some(patch) = operations.get("patch").filter(|_| url.ends_with("{name}")) else {
                continue;
            };
            let kind = &patch["x-kubernetes-group-version-kind"]["kind"];
            let reference = &patch["responses"]["200"]["content"]["application/json"]["schema"];
            let type_name = reference["$ref"].as_str().unwrap().rsplit('/').next();
            kinds.push(StoredKind {
                api_version: api_version.clone(),
                kind: kind.as_str().unwrap().into(),
                type_name: type_name.unwrap().into(),
                schemas: document["components"]["schemas"].clone(),
            });
        }
    }
    kinds
}

fn signing_request() -> Value {
    let scratch = Scratch::new();
    let mut openssl = std::process::Command::new("openssl");
    openssl.args("req -new -nodes -newkey rsa:2048 -subj /CN=test -keyout".split(' '));
    openssl.arg(scratch.path("key"));
    let request = BASE64_STANDARD.encode(Run::of(openssl, "").exits(0).stdout);
    json!({
        "apiVersion": "certificates.k8s.io/v1", "kind": "CertificateSigningRequest", "metadata": {"name": "test"},
        "spec": {"request": request, "signerName": "example.com/test", "usages": ["client auth"]},
    })
}

fn valid_objects() -> Vec<Value> {
    let mut objects = parse_yaml(&fixture("merge/other-kinds.yaml"));
    objects.push(signing_request());
    for file in fs::read_dir(repository("fixtures/validate/valid")).unwrap() {
        let text = fs::read_to_string(file.unwrap().path()).unwrap();
        objects.extend(parse_yaml(&text));
    }
    objects
}

fn stream(objects: &[Value]) -> String {
    objects
        .iter()
        .map(|object| format!("---\n{object}\n"))
        .collect()
}

/// Creates one valid object of each kind, and returns them as stored.
fn create_bases(cluster: &Cluster, kinds: &[StoredKind]) -> Vec<Value> {
    let valid = valid_objects();
    cluster.create_namespace("limited");
    let mut bases = Vec::new();
    for kind in kinds {
        let mut base = kind.find_in(&valid).clone();
        let is_limiting = LIMITING_KINDS.contains(&kind.kind.as_str());
        base["metadata"]["namespace"] = if is_limiting { "limited" } else { "default" }.into();
        bases.push(base);
    }
    let bases = stream(&bases);
    let create = ["create", "--validate=false", "-f", "-"];
    cluster.kubectl(&create, &bases).exits(0);
    let stored = cluster.dump(&bases, &[]);
    stored["items"].as_array().unwrap().clone()
}

fn managed_by(manager: &str, base: &Value, fields: &Value) -> Value {
    json!({
        "manager": manager, "operation": "Apply", "apiVersion": base["apiVersion"],
        "fieldsType": "FieldsV1", "fieldsV1": fields,
    })
}

/// The paths on which an apply of the probe conflicts with an owner of all its leaves.
fn conflicts(cluster: &Cluster, base: &Value, probe: &Probe) -> BTreeSet<String> {
    let scratch = Scratch::new();
    let owner = managed_by("first", base, &probe.leaves);
    let patch = json!({"metadata": {"managedFields": [owner]}});
    let patch = format!("--patch-file={}", scratch.write("patch", patch.to_string()));
    let args = ["patch", "--type=merge", &patch, "-f", "-"];
    cluster.kubectl(&args, base.to_string()).exits(0);

    let apply = "apply --server-side --field-manager=second --validate=false -f -";
    let args: Vec<&str> = apply.split(' ').collect();
    let refusal = cluster.kubectl(&args, probe.object.to_string()).exits(1);
    let lines = refusal.stderr.lines();
    let paths = lines.filter_map(|line| line.strip_prefix("- "));
    paths.map(str::to_owned).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Atomic,
    Granular,
    /// It is replaced with its holder, so its own rule never counts.
    InsideAtomic,
    Unreached,
}

fn server_verdict(site: &Site, conflicts: &BTreeSet<String>) -> Verdict {
    let path = site.path();
    let is_inside = |inner: &str, outer: &str| {
        inner
            .strip_prefix(outer)
            .is_some_and(|rest| rest.starts_with(['.', '[']))
    };
    if conflicts.contains(&path) {
        Verdict::Atomic
    } else if conflicts.iter().any(|other| is_inside(other, &path)) {
        Verdict::Granular
    } else if conflicts.iter().any(|other| is_inside(&path, other)) {
        Verdict::InsideAtomic
    } else {
        Verdict::Unreached
    }
}

/// An object that holds `value` at the end of a route, and nothing else but the keys of the items on the way.
fn nested(route: &[Hop], value: Value) -> Value {
    let Some((hop, rest)) = route.split_first() else {
        return value;
    };
    let mut inner = nested(rest, value);
    match hop {
        Hop::Field(name) => json!({name: inner}),
        Hop::Item(keys) => {
            inner.as_object_mut().unwrap().extend(keys.clone());
            json!([inner])
        }
        Hop::Member(_) => unreachable!("a set holds only scalars"),
    }
}

/// A `fieldsV1` tree that owns each step of a route.
fn owning(route: &[Hop]) -> Value {
    match route.split_first() {
        Some((hop, rest)) => json!({".": {}, hop.element(): owning(rest)}),
        None => json!({}),
    }
}

/// An apply by the second manager that sends one field empty, and whether that must change the live object.
struct Trial {
    question: String,
    live: Value,
    desired: Value,
    changes: bool,
}

impl Trial {
    /// The first manager's content is lost only if the field is atomic.
    fn of_atomicity(site: &Site, base: &Value, verdict: Verdict) -> Self {
        let (content, empty) = match &site.item {
            Some(item) => (json!([item.value]), json!([])),
            None => (json!({WORD: WORD}), json!({})),
        };
        let mut trial = Self {
            question: format!(
                "{}{} is atomic",
                base["kind"].as_str().unwrap(),
                site.path()
            ),
            live: nested(&site.route, content),
            desired: nested(&site.route, empty),
            changes: verdict == Verdict::Atomic,
        };
        for object in [&mut trial.live, &mut trial.desired] {
            object["apiVersion"] = base["apiVersion"].clone();
            object["kind"] = base["kind"].clone();
        }
        let owner = managed_by("first", base, &owning(&site.route));
        trial.live["metadata"]["managedFields"] = json!([owner]);
        trial
    }

    /// An item that the second manager owns is given up only if dryrig names it as the server does.
    fn of_keys(site: &Site, base: &Value, item: &Hop) -> Self {
        let mut trial = Self::of_atomicity(site, base, Verdict::Granular);
        let mut route = site.route.clone();
        route.push(item.clone());
        let owners = trial.live["metadata"]["managedFields"].as_array_mut();
        owners
            .unwrap()
            .push(managed_by("second", base, &owning(&route)));
        let kind = base["kind"].as_str().unwrap();
        trial.question = format!("{kind}{} holds {}", site.path(), item.element());
        trial.changes = true;
        trial
    }
}

/// The trials whose outcome dryrig predicts wrongly.
fn slips(trials: &[Trial]) -> Vec<String> {
    let mut live = Vec::new();
    let mut desired = Vec::new();
    for (index, trial) in trials.iter().enumerate() {
        for (objects, object) in [(&mut live, &trial.live), (&mut desired, &trial.desired)] {
            let mut object = object.clone();
            object["metadata"]["name"] = index.to_string().into();
            object["metadata"]["namespace"] = "default".into();
            objects.push(object);
        }
    }
    let scratch = Scratch::new();
    let live = format!("--live={}", scratch.write("live.json", list(&live)));
    let manager = "--field-manager=second";
    let args = ["diff", "-", &live, "--mode=apply", manager, "-o", "json"];
    let report = dryrig(&args, list(&desired)).exits(1).json();
    let entries = report["objects"].as_array().unwrap();
    assert_eq!(entries.len(), trials.len());

    let mut slips = Vec::new();
    for entry in entries {
        let index: usize = entry["name"].as_str().unwrap().parse().unwrap();
        let trial = &trials[index];
        if (entry["state"] == "changed") != trial.changes {
            slips.push(format!("{}: {}", trial.question, trial.changes));
        }
    }
    slips
}

#[test]
#[ignore = "needs a real API server"]
fn every_built_in_field_merges_as_on_the_server() {
    let cluster = Cluster::start();
    let kinds = stored_kinds(&cluster);
    let bases = create_bases(&cluster, &kinds);

    let mut trials = Vec::new();
    let mut compared = 0;
    let mut unreached = Vec::new();
    for kind in &kinds {
        let base = kind.find_in(&bases);
        let probe = Probe::of(&kind.type_name, &kind.schemas, base);
        let conflicts = conflicts(&cluster, base, &probe);
        for site in &probe.sites {
            let verdict = server_verdict(site, &conflicts);
            let name = format!("{}{}", kind.kind, site.path());
            match verdict {
                Verdict::InsideAtomic => continue,
                Verdict::Atomic if RESTORED.contains(&name.as_str()) => continue,
                Verdict::Unreached => {
                    unreached.push(name);
                    continue;
                }
                Verdict::Atomic | Verdict::Granular => compared += 1,
            }
            trials.push(Trial::of_atomicity(site, base, verdict));
            if let (Verdict::Granular, Some(item)) = (verdict, &site.item) {
                trials.push(Trial::of_keys(site, base, &item.hop));
            }
        }
    }

    let slips = slips(&trials);
    assert!(slips.is_empty(), "the server's answers: {slips:#?}");
    assert_eq!(unreached, UNREACHED);
    assert_eq!(kinds.len(), STORED_KINDS);
    assert_eq!(compared, COMPARED_FIELDS);
}
