//! The scenarios in `fixtures/validate/admission`.

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::cluster::Cluster;
use crate::support::report::{problems, summary, text, wording};
use crate::support::{Scratch, fixture, is_crd, items_of, list, parse_yaml, words};

const FILES: [&str; 4] = ["classes", "limits", "policies", "updates"];
const GLOBAL_KINDS: &str = "validatingadmissionpolicybindings,validatingadmissionpolicies,mutatingwebhookconfigurations,runtimeclasses,storageclasses";
/// Admission reads the cluster through caches, and policies through one that is refreshed every second.
const CACHE_DELAY: Duration = Duration::from_secs(3);

struct Scenario {
    title: String,
    namespace: String,
    cluster: Vec<Value>,
    input: Vec<Value>,
    says: Vec<String>,
}

fn scenarios() -> Vec<Scenario> {
    let mut all = Vec::new();
    for file in FILES {
        for written in
            items_of(&parse_yaml(&fixture(&format!("validate/admission/{file}.yaml")))[0])
        {
            let namespace = format!("s{}", all.len());
            let placed: Value = serde_json::from_str(
                &written
                    .to_string()
                    .replace("\"NS", &format!("\"{namespace}")),
            )
            .unwrap();
            let mut cluster = vec![
                json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}),
            ];
            cluster.extend(placed["cluster"].as_array().into_iter().flatten().cloned());
            all.push(Scenario {
                title: text(&placed["title"]).to_owned(),
                input: items_of(&placed["input"]).to_vec(),
                says: items_of(&placed["says"])
                    .iter()
                    .map(|said| text(said).to_owned())
                    .collect(),
                namespace,
                cluster,
            });
        }
    }
    all
}

fn name(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

fn is_global(object: &Value) -> bool {
    let endings = [
        "Namespace",
        "Class",
        "Policy",
        "Binding",
        "Configuration",
        "Definition",
    ];
    endings
        .iter()
        .any(|ending| text(&object["kind"]).ends_with(ending))
}

impl Scenario {
    /// The last revision of each object of the cluster.
    fn held(&self) -> Vec<Value> {
        let mut held: Vec<Value> = Vec::new();
        for object in &self.cluster {
            held.retain(|earlier| {
                earlier["kind"] != object["kind"] || name(earlier) != name(object)
            });
            held.push(object.clone());
        }
        held
    }

    /// Checks what dryrig says with a dump, and returns that.
    #[track_caller]
    fn check_with(&self, dump: &[Value]) -> Vec<Value> {
        let scratch = Scratch::new();
        let live = scratch.write("live.json", list(dump));
        let flags = [
            "--live",
            &live,
            "-n",
            &self.namespace,
            "--allow",
            "missing-scale-target",
        ];
        let stream: String = self
            .input
            .iter()
            .map(|object| format!("{object}\n"))
            .collect();
        let found = problems(&flags, &stream);
        let said: Vec<String> = found
            .iter()
            .map(|problem| format!("{}: {}", text(&problem["name"]), summary(problem)))
            .collect();
        assert_eq!(said, self.says, "{}", self.title);
        found
    }

    /// Its namespace, unless the object names another.
    fn flags_for(&self, object: &Value) -> String {
        let namespace = object["metadata"]["namespace"]
            .as_str()
            .unwrap_or(&self.namespace);
        format!("--server-side --force-conflicts -n {namespace}")
    }

    fn build_in(&self, cluster: &Cluster) {
        for object in &self.cluster {
            cluster.apply(&object.to_string(), &words(&self.flags_for(object)));
            if let Some(status) = object.get("status").filter(|_| !is_crd(object)) {
                let command = format!(
                    "patch -f - --subresource=status --type=merge -n {} -p {}",
                    self.namespace,
                    json!({"status": status})
                );
                cluster
                    .kubectl(&words(&command), object.to_string())
                    .exits(0);
            }
        }
        std::thread::sleep(CACHE_DELAY);
    }
}

#[test]
fn each_scenario_gets_its_verdicts() {
    let mut report = String::new();
    for scenario in scenarios() {
        let mut dump = scenario.held();
        for object in dump.iter_mut().filter(|object| !is_global(object)) {
            object["metadata"]["namespace"] = scenario.namespace.as_str().into();
        }
        report += &format!("# {}\n", scenario.title);
        for problem in scenario.check_with(&dump) {
            report += &format!("{}: {}\n", text(&problem["name"]), wording(&problem));
        }
    }
    insta::assert_snapshot!("verdicts", report);
}

#[test]
#[ignore = "starts an API server"]
fn the_server_refuses_the_same_objects() {
    let cluster = Cluster::start();
    for scenario in scenarios() {
        scenario.build_in(&cluster);
        let dump = cluster.dump(&list(&scenario.held()), &["-n", &scenario.namespace]);
        let found = scenario.check_with(items_of(&dump["items"]));
        for object in &scenario.input {
            let run = cluster.kubectl(
                &words(&format!("apply -f - {}", scenario.flags_for(object))),
                object.to_string(),
            );
            let is_faulted = found
                .iter()
                .any(|problem| problem["name"] == name(object) && problem["severity"] == "error");
            assert_eq!(
                !run.succeeded(),
                is_faulted,
                "{}: {}: {}",
                scenario.title,
                name(object),
                run.stderr
            );
        }
        cluster
            .kubectl(&["delete", GLOBAL_KINDS, "--all"], "")
            .exits(0);
        cluster.kubectl(&words("delete priorityclasses --field-selector metadata.name!=system-node-critical,metadata.name!=system-cluster-critical"), "").exits(0);
    }
}
