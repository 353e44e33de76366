//! Random histories on a real server: deploy, edit, plan, apply, edit again, undo.
//!
//! `DRYRIG_HISTORIES=100..200` tries other seeds.

mod edits;
mod facts;
mod manifests;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde_json::Value;

use crate::support::cluster::Cluster;
use crate::support::dice::Dice;
use crate::support::{Run, Scratch, dryrig, list};
use facts::{assert_all_kept, claims, mentioning, not_mentioning, values};

/// The names of the managers that edit before the plan, after it, and on the plan's own fields, start with these.
const EARLY: &str = "early";
const LATE: &str = "afterwards";
const RIVAL: &str = "rival";

#[derive(Clone, Copy, Debug)]
enum Deployer {
    Helm(&'static str),
    ClientSide,
    ServerSide(&'static str),
}

const DEPLOYERS: [Deployer; 5] = [
    Deployer::Helm("helm3"),
    Deployer::Helm("helm4"),
    Deployer::ClientSide,
    Deployer::ServerSide("kubectl"),
    Deployer::ServerSide("kustomize-controller"),
];

/// The app's objects by kind; there is at most one of each.
type Objects = BTreeMap<String, Value>;

struct History<'c> {
    cluster: &'c Cluster,
    scratch: Scratch,
    namespace: String,
    dice: Dice,
}

/// What the histories happened to reach, so that the test cannot pass by reaching nothing.
#[derive(Debug, Default)]
struct Reached {
    actions: BTreeSet<String>,
    undone_beside_an_edit: usize,
    refused: usize,
}

#[test]
#[ignore = "needs a real API server and Helm"]
fn no_history_loses_anyone_elses_value_or_ownership() {
    let cluster = Cluster::start();
    cluster.apply(manifests::WIDGET_CRD, &[]);
    let mut reached = Reached::default();
    for seed in seeds() {
        let deployer = DEPLOYERS[seed as usize % DEPLOYERS.len()];
        println!("history {seed}, deployed by {deployer:?}");
        let mut history = History {
            cluster: &cluster,
            scratch: Scratch::new(),
            namespace: format!("history-{seed}"),
            dice: Dice::seeded(seed),
        };
        history.play(deployer, &mut reached);
    }
    println!("{reached:?}");
    assert_eq!(
        Vec::from_iter(&reached.actions),
        ["create", "delete", "patch", "replace"]
    );
    assert!(
        reached.undone_beside_an_edit >= 5 && reached.refused >= 3,
        "{reached:?}"
    );
}

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("DRYRIG_HISTORIES") else {
        return 0..10;
    };
    let (first, end) = range
        .split_once("..")
        .expect("DRYRIG_HISTORIES is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

impl History<'_> {
    fn play(&mut self, deployer: Deployer, reached: &mut Reached) {
        let old = manifests::revision(&mut self.dice);
        let new = list(&manifests::revision(&mut self.dice));
        self.deploy(deployer, &old);
        self.add_things(EARLY);
        let before = self.objects();

        let folder = self.scratch.path("change");
        let flags = [
            "--prune",
            "--allow-data-loss",
            "--out-dir",
            &folder,
            "-o",
            "json",
        ];
        let plan = self.dryrig("plan", &new, &flags).exits(0).json();
        let actions = actions_by_kind(&plan);
        reached.actions.extend(actions.values().cloned());
        self.script("apply.sh").exits(0);
        self.dryrig("diff", &new, &[]).exits(0);
        let second_plan = self.dryrig("plan", &new, &["--prune", "-o", "json"]).json();
        assert_eq!(second_plan["steps"], Value::Array(Vec::new()));
        let applied = self.objects();
        for (kind, _) in actions.iter().filter(|(_, action)| *action == "patch") {
            assert_keeps_what_is_theirs(&before[kind], &applied[kind], EARLY);
        }

        let extended = self.add_things(LATE);
        let contested = self.contest(&applied);
        let edited = self.objects();
        let undo = self.script("undo.sh");
        let undone = self.objects();
        let mut refusals = 0;
        for kind in before.keys().chain(edited.keys()).collect::<BTreeSet<_>>() {
            let action = actions.get(kind).map_or("none", String::as_str);
            let context = format!("{kind} after undoing `{action}`:\n{}", undo.stderr);
            let is_edited = extended.contains(kind) || contested.as_ref() == Some(kind);
            if undo.stderr.contains(&format!("could not restore {kind} ")) {
                let may_refuse =
                    contested.as_ref() == Some(kind) || (is_edited && action != "patch");
                assert!(may_refuse, "{context}");
                assert_eq!(undone[kind], edited[kind], "{context}");
                refusals += 1;
            } else if !is_edited {
                assert_eq!(
                    undone.get(kind).map(values),
                    before.get(kind).map(values),
                    "{context}"
                );
                assert_eq!(
                    undone.get(kind).map(claims),
                    before.get(kind).map(claims),
                    "{context}"
                );
            } else {
                let object = undone
                    .get(kind)
                    .unwrap_or_else(|| panic!("it is gone: {context}"));
                assert_keeps_what_is_theirs(&edited[kind], object, LATE);
                assert_keeps_what_is_theirs(&edited[kind], object, RIVAL);
                if contested.as_ref() != Some(kind) {
                    assert_eq!(
                        not_mentioning(values(object), LATE),
                        values(&before[kind]),
                        "{context}"
                    );
                    assert_eq!(
                        not_mentioning(claims(object), LATE),
                        claims(&before[kind]),
                        "{context}"
                    );
                    reached.undone_beside_an_edit += usize::from(action == "patch");
                }
            }
        }
        reached.refused += refusals;
        undo.exits(i32::from(refusals > 0));
    }

    fn deploy(&self, deployer: Deployer, objects: &[Value]) {
        self.cluster.create_namespace(&self.namespace);
        let stream: String = objects
            .iter()
            .map(|object| format!("---\n{object}\n"))
            .collect();
        let namespace = self.namespace.as_str();
        match deployer {
            Deployer::ClientSide => self.cluster.apply(&stream, &["-n", namespace]),
            Deployer::ServerSide(manager) => {
                self.cluster.apply(
                    &stream,
                    &["-n", namespace, "--server-side", "--field-manager", manager],
                );
            }
            Deployer::Helm(program) => {
                self.scratch.write(
                    "chart/Chart.yaml",
                    "{apiVersion: v2, name: app, version: 1.0.0}",
                );
                self.scratch.write("chart/objects.yaml", stream);
                self.scratch.write(
                    "chart/templates/all.yaml",
                    r#"{{ .Files.Get "objects.yaml" }}"#,
                );
                let mut helm = self.cluster.command(program);
                helm.args([
                    "install",
                    "app",
                    &self.scratch.path("chart"),
                    "-n",
                    namespace,
                ]);
                Run::of(helm, "").exits(0);
            }
        }
    }

    /// Has managers add to about half of the objects, and returns the kinds of those.
    fn add_things(&mut self, prefix: &str) -> BTreeSet<String> {
        let mut kinds = BTreeSet::new();
        for (kind, object) in self.objects() {
            for number in 0..self.dice.pick(&[0, 0, 1, 2]) {
                edits::add_something(
                    self.cluster,
                    &mut self.dice,
                    &object,
                    &format!("{prefix}-{number}"),
                );
                kinds.insert(kind.clone());
            }
        }
        kinds
    }

    /// Mostly has a manager take one of the app's own fields, and returns the object's kind.
    fn contest(&mut self, objects: &Objects) -> Option<String> {
        if self.dice.one_in(4) {
            return None;
        }
        let kind = self.dice.pick(&Vec::from_iter(objects.keys()));
        edits::take_a_field(self.cluster, &mut self.dice, &objects[kind], RIVAL);
        Some(kind.clone())
    }

    fn dump(&self) -> Run {
        let args = [
            "get",
            manifests::KINDS,
            "-n",
            &self.namespace,
            "-l",
            "app=shop",
            "-o",
            "json",
            "--show-managed-fields",
        ];
        self.cluster.kubectl(&args, "").exits(0)
    }

    fn objects(&self) -> Objects {
        let dump = self.dump().json();
        let items = dump["items"].as_array().unwrap().iter();
        items
            .map(|object| (object["kind"].as_str().unwrap().to_owned(), object.clone()))
            .collect()
    }

    fn dryrig(&self, command: &str, desired: &str, flags: &[&str]) -> Run {
        let dump = self.scratch.write("live.json", self.dump().stdout);
        let crd = self.scratch.write("crd.yaml", manifests::WIDGET_CRD);
        let args = [
            command,
            "--live",
            &dump,
            "--crds",
            &crd,
            "-n",
            &self.namespace,
            "-l",
            "app=shop",
        ];
        dryrig(&[&args, flags].concat(), desired)
    }

    fn script(&self, name: &str) -> Run {
        Run::of(
            self.cluster
                .command(&self.scratch.path(&format!("change/{name}"))),
            "",
        )
    }
}

fn actions_by_kind(plan: &Value) -> BTreeMap<String, String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let steps = plan["steps"].as_array().unwrap();
    steps
        .iter()
        .map(|step| (text(&step["kind"]), text(&step["action"])))
        .collect()
}

/// A value that a manager loses takes its claim along, so the claims also cover values without its name in them.
#[track_caller]
fn assert_keeps_what_is_theirs(earlier: &Value, later: &Value, manager: &str) {
    let context = format!("{} lost what was {manager}'s", earlier["kind"]);
    assert_all_kept(
        &mentioning(values(earlier), manager),
        &values(later),
        &context,
    );
    assert_all_kept(
        &mentioning(claims(earlier), manager),
        &claims(later),
        &context,
    );
}
