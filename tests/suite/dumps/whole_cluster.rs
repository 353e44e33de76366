//! Drift across a cluster in which the real controllers run, from a dump that a read-only user takes.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::cluster::Cluster;
use crate::support::report::text;
use crate::support::{Run, Scratch, fixture, items_of, words};

/// Each with what the report must say of it.
const KUBECTL_EDITS: [(&str, &str); 8] = [
    (
        "scale deployment web --replicas=5",
        "changed Deployment web spec.replicas",
    ),
    (
        "set env statefulset/store DEBUG=1",
        "changed StatefulSet store spec.template.spec.containers[name=store].env[name=DEBUG]",
    ),
    (
        "set image cronjob/report report=report:2",
        "changed CronJob report spec.jobTemplate.spec.template.spec.containers[name=report].image",
    ),
    (
        "label service web team=blue",
        "changed Service web metadata.labels.team",
    ),
    (
        r#"patch configmap settings --type=json -p [{"op":"remove","path":"/data/colour"}]"#,
        "changed ConfigMap settings data.colour",
    ),
    (
        r#"patch role reader --type=json -p [{"op":"add","path":"/rules/0/verbs/-","value":"delete"}]"#,
        "changed Role reader rules[0].verbs",
    ),
    (
        "delete poddisruptionbudget web",
        "missing PodDisruptionBudget web",
    ),
    (
        "create clusterrolebinding backdoor --clusterrole=cluster-admin --user=visitor",
        "unmanaged ClusterRoleBinding backdoor",
    ),
];

struct Bench {
    cluster: Cluster,
    scratch: Scratch,
}

impl Bench {
    fn start() -> Self {
        let bench = Self {
            cluster: Cluster::start_with_controllers(),
            scratch: Scratch::new(),
        };
        let manifests = fixture("dumps/shop.yaml");
        bench.scratch.write("shop.yaml", &manifests);
        bench.cluster.apply(&manifests, &["--server-side"]);
        let deadline = Instant::now() + Duration::from_secs(120);
        for made in [
            "pod/store-0",
            "persistentvolumeclaim/data-store-0",
            "configmap/kube-root-ca.crt",
            "endpoints/web",
        ] {
            while !bench
                .cluster
                .kubectl(&["get", "-n", "shop", made], "")
                .succeeded()
            {
                assert!(Instant::now() < deadline, "no controller has made {made}");
                std::thread::sleep(Duration::from_millis(500));
            }
        }
        bench
    }

    fn dump_as(&self, user: &str, flags: &str) -> Run {
        let script = self
            .scratch
            .dryrig(&format!("script dump shop.yaml {flags}"), "")
            .exits(0)
            .stdout;
        let mut shell = self.cluster.command("/bin/sh");
        shell
            .current_dir(self.scratch.path(""))
            .env("KUBECTL", format!("kubectl --as {user}"));
        Run::of(shell, script)
    }

    /// One line for each change, and for each object that is neither changed nor in sync.
    fn findings(&self, flags: &str) -> BTreeSet<String> {
        let report = self
            .scratch
            .dryrig(&format!("diff shop.yaml --live .live -o json {flags}"), "")
            .json();
        let mut findings = BTreeSet::new();
        for entry in items_of(&report["objects"])
            .iter()
            .filter(|entry| entry["state"] != "in-sync")
        {
            let object = ["state", "kind", "name"]
                .map(|key| text(&entry[key]))
                .join(" ");
            let changes = items_of(&entry["changes"]);
            findings.extend(
                changes
                    .iter()
                    .map(|change| format!("{object} {}", text(&change["path"]))),
            );
            findings.extend(changes.is_empty().then_some(object));
        }
        findings
    }
}

#[test]
#[ignore = "needs kube-apiserver and kube-controller-manager"]
fn a_read_only_dump_shows_ten_hand_edits_and_nothing_else() {
    let bench = Bench::start();
    bench
        .dump_as("auditor", "--all")
        .exits(0)
        .stderr_has(&["lists that were refused: 0"]);
    assert_eq!(bench.findings("--unmanaged"), BTreeSet::new());

    let mut expected = BTreeSet::new();
    for (edit, finding) in KUBECTL_EDITS {
        bench
            .cluster
            .kubectl(&[&["-n", "shop"], &words(edit)[..]].concat(), "")
            .exits(0);
        expected.insert(finding.to_owned());
    }
    let shares_processes = json!({"spec": {"template": {"spec": {"hostPID": true}}}});
    bench.cluster.patch_as(
        "curl/8.5",
        "/apis/apps/v1/namespaces/shop/daemonsets/agent",
        &shares_processes,
    );
    expected.insert("changed DaemonSet agent spec.template.spec.hostPID".into());
    let further_key = json!({"stringData": {"spare": "key"}});
    bench.cluster.patch_as(
        "OpenAPI-Generator/31.0.0/python",
        "/api/v1/namespaces/shop/secrets/keys",
        &further_key,
    );
    expected.insert("changed Secret keys data.spare".into());

    bench.dump_as("auditor", "--all").exits(0);
    assert_eq!(bench.findings("--unmanaged"), expected);
    assert_eq!(expected.len(), 10);
}

#[test]
#[ignore = "needs kube-apiserver and kube-controller-manager"]
fn the_script_goes_on_past_what_is_forbidden_or_left_out() {
    let bench = Bench::start();
    bench
        .dump_as("developer", "")
        .exits(0)
        .stderr_has(&["going on without secrets in shop", "forbidden"]);
    let unknown = [
        "ClusterRole auditor",
        "ClusterRoleBinding auditor",
        "Role reader",
        "RoleBinding developer",
        "Secret keys",
    ];
    assert_eq!(
        bench.findings(""),
        unknown.map(|object| format!("unknown {object}")).into()
    );

    bench.dump_as("auditor", "--no-secrets").exits(0);
    assert_eq!(
        bench.findings(""),
        ["unknown Secret keys".to_owned()].into()
    );
    let saved = crate::support::files_below(bench.scratch.path(".live").as_ref());
    assert!(
        saved
            .iter()
            .all(|file| !std::fs::read_to_string(file).unwrap().contains("c2VzYW1l"))
    );

    // The server's own schemas must do for a release that dryrig does not know.
    let mut version: Value =
        serde_json::from_str(&bench.scratch.read(".live/server/version")).unwrap();
    version["emulationMinor"] = "60".into();
    bench
        .scratch
        .write(".live/server/version", version.to_string());
    assert_eq!(
        bench.findings(""),
        ["unknown Secret keys".to_owned()].into()
    );
    bench
        .scratch
        .dryrig("validate shop.yaml --live .live", "")
        .exits(0);
    let typo = fixture("dumps/shop.yaml").replace("minAvailable", "minAvailible");
    bench
        .scratch
        .dryrig("validate --live .live", &typo)
        .exits(1)
        .stdout_has(&["did you mean `minAvailable`"]);

    bench
        .cluster
        .kubectl(&words("config set-context --current --namespace=shop"), "")
        .exits(0);
    bench.scratch.write(
        "shop.yaml",
        fixture("dumps/shop.yaml").replace(", namespace: shop", ""),
    );
    bench.dump_as("auditor", "").exits(0);
    assert_eq!(bench.findings(""), BTreeSet::new());

    bench.scratch.write("notes/mine.txt", "");
    bench
        .dump_as("auditor", "--to notes")
        .refuses(&["notes is not a dump"]);
}
