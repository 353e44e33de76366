//! Slips that are worth naming, and what must still be shown.

use super::{CANARY, LIVE, assert_stays_secret};
use crate::support::{Scratch, dryrig};

const SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\n";
const APP: &str = "apiVersion: dryrig/v1\nkind: App\nmetadata: {name: shop}\nspec:\n";
const WORKLOAD: &str = "  workload:\n    containers: [{name: web, image: web}]\n";

/// Each of these slips must also be reported, or the test would prove nothing about messages.
#[track_caller]
fn assert_reported_in_secret(manifest: &str) {
    let run = assert_stays_secret(manifest);
    let printed = run.stdout + &run.stderr;
    assert!(printed.contains("<stdin>:"), "{manifest}\n{printed}");
}

#[test]
fn slips_in_a_secret() {
    for rest in [
        "stringData:\nAPI_TOKEN: Canary",
        "  stringData:\n    a: Canary",
        "  labels:\n    stringData:\n      a: Canary",
        "    Canary",
        "stringData:\n  app.yaml: |\n    a: b\n---\ntoken: Canary",
        "stringData: {password:Canary}",
        "stringData: {password: a,Canary, b: 1}",
        "stringData: {password=Canary: x}",
        "stringData: {Canary: , Canary: }",
        "stringData: {a: 1} # Canary",
        "stringData: {a: &Canary , b: !Canary , c: 1}",
        "strngData: &Canary {a: b}",
        "stringData: {a: Canary, a: Canary}",
        "stringData: {a: \"Canary}",
        "data: {a: Canary00}\napiVersion: apps/v1\nkind: Deployment",
        "data: {a: Canary}\n--- Canary",
    ] {
        assert_reported_in_secret(&format!("{SECRET}{rest}\n"));
    }
    // The server takes these as two labels, so there is nothing to report.
    assert_stays_secret(&format!(
        "{SECRET}  labels:\n    stringData:\n    a: Canary\n"
    ));
}

#[test]
fn slips_in_what_an_object_says_it_is() {
    for envelope in [
        "apiVersion: v1\nkind: secret",
        "apiVersion: v1\nkind: Secert",
        "apiVersion: v1\nkind: Opaque",
        "apiVersion: v1 Canary\nkind: Secret",
        "apiVersion: v1\nkind: Secret Canary",
        "apiVersion: v1\nknd: Secret",
        "apiVersion: core/v1\nkind: Secret",
        "kind: Secret",
        "apiVersion: v1",
    ] {
        let manifest = format!("{envelope}\nmetadata: {{name: db}}\ndata: {{a: Canary}}\n");
        assert_reported_in_secret(&manifest);
        assert_reported_in_secret(&format!("---\n{{{}}}", manifest.replace('\n', ", ")));
        assert_reported_in_secret(&manifest.replace("Canary}", "Canary: }: x"));
    }
}

#[test]
fn json_objects_that_share_a_line() {
    let secret = r#"{"apiVersion":"v1","kind":"Secret","metadata":{"name":"a"},"stringData":{"a":"Canary"}}"#;
    let faulty = r#"{"x":1,"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"},"z":1}"#;
    assert_reported_in_secret(&format!("{secret}{faulty}{secret}"));
    assert_reported_in_secret(&format!("{secret}{secret}{{\"a\"}}"));
    // A surrogate pair is JSON but not YAML.
    assert_reported_in_secret(&secret.replace(r#""a":"Canary""#, r#""a=Canary":"\ud83d\ude00""#));
}

#[test]
fn slips_in_an_app() {
    let entry = "[{name: a, key: k, value: Canary}]";
    for spec in [
        format!("  secret: {entry}"),
        format!("secrets: {entry}"),
        format!("{WORKLOAD}    secrets: {entry}"),
        format!(
            "{WORKLOAD}    registryCredentials: [{{registry: r, username: u, pasword: Canary}}]"
        ),
        format!("{WORKLOAD}    registryCredentials: [Canary]"),
        "  secrets: [{name: a, key: k, value:Canary}]".to_owned(),
        "  secrets: [{name: a, key: k=Canary}]".to_owned(),
        "  secrets: [{name: a, key: k, env: Canary0123456789abcdef}]".to_owned(),
        "  secrets: {a: Canary}".to_owned(),
        format!(
            "{WORKLOAD}  transforms: {{patches: [{{path: \"stringData:\\n  a: Canary\\n\"}}]}}"
        ),
        "  juju: {version: 1, agentConf: Canary, operatorinfo: Canary}".to_owned(),
        "  resources: [{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {a: Canary}}]"
            .to_owned(),
        format!(
            "{WORKLOAD}  transforms: {{patches: [{{patch: [{{op: Canary x, value: Canary}}]}}]}}"
        ),
    ] {
        assert_reported_in_secret(&format!("{APP}{spec}\n"));
    }
}

#[test]
fn secrets_and_slips_in_an_apps_layers() {
    let in_prod =
        |spec: &str| format!("  environments: {{prod: {{spec: {{{spec}, replcias: 1}}}}}}");
    for spec in [
        in_prod("secrets: [{name: a, key: k, value: Canary}]"),
        in_prod("configMaps: {a: {name: Canary}, name: Canary}"),
        in_prod(
            "workloads: {a: {containers: [{args: [Canary], env: [{name: A, value: Canary}]}]}}",
        ),
        in_prod("workload: {registryCredentials: [{registry: r, password: Canary}]}"),
        in_prod("workload: {config: {files: {name: Canary}}}"),
        in_prod("workload: {monitor: {endpoints: [{params: {a: [Canary]}, proxyUrl: Canary}]}}"),
        in_prod("resources: [{apiVersion: v1, kind: Secret, stringData: {name: Canary}}]"),
        in_prod("workloads: {token: Canary, files: {name: Canary}, stringData: {name: Canary}}"),
        "  environments: {prod: Canary, dev: [Canary], value: {name: Canary}}".to_owned(),
        "  environments: [Canary]".to_owned(),
        "  defaults: {container: {env: [{name: A, value: Canary, x: 1}], command: [Canary]}}"
            .to_owned(),
    ] {
        assert_reported_in_secret(&format!("{APP}{WORKLOAD}{spec}\n"));
    }
}

#[test]
fn the_harmless_keys_of_layers_and_parts_are_quoted() {
    for line in [
        "defaults: {container: {imagePullPolicy: 1}, pod: {dnsPolicy: None}}",
        "environments: {prod: {metadata: {namespace: live}, spec: {workload: {replicas: many}}}}",
        "workloads: {mail: {selector: {app: mail}, services: {admin: {type: Nodeport}}}}",
        "workloads: {mail: {autoscaling: {maxReplicas: many}, serviceAccount: {create: false}}}",
    ] {
        dryrig(&["render", "-"], format!("{APP}  {line}\n")).refuses(&[line]);
    }
}

#[test]
fn an_anchor_that_a_secret_uses_is_hidden_where_it_is_written() {
    let manifest =
        format!("{SECRET}  labels: {{a: &shared Canary, b: 1}}\nstringData: {{a: *shared}}\n");
    let report = dryrig(&["validate"], manifest).exits(1).stdout;
    assert!(report.contains("labels: {a: ***, b: 1}"), "{report}");
}

#[test]
fn what_is_plainly_safe_is_still_quoted() {
    let config_map = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";
    let foreign = "apiVersion: apps.example.com/v1\nkind: App # theirs\nmetadata: {name: a}\n";
    for (manifest, excerpt) in [
        (
            format!("{config_map}dta: {{a: b}} # why"),
            "dta: {a: b} # why",
        ),
        (format!("{config_map}data: a: b"), "data: a: b"),
        (foreign.to_owned(), "kind: App # theirs"),
        (format!("{SECRET}  labels: {{a: b c}}"), "labels: {a: b c}"),
        (
            format!("{SECRET}data: {{API_TOKEN: x}}"),
            "data: {API_TOKEN: ***}",
        ),
        (
            format!("{APP}{WORKLOAD}    replicas: many"),
            "replicas: many",
        ),
        (format!("{APP}{WORKLOAD}    replcias: 2"), "replcias: ***"),
        (
            format!("{APP}  workload: {{containers: [{{name: Web, image: web:1}}]}}"),
            "[{name: Web, image: web:1}]",
        ),
    ] {
        let run = dryrig(&["validate"], manifest);
        let printed = run.stdout + &run.stderr;
        assert!(printed.contains(excerpt), "{excerpt}\n{printed}");
    }
}

#[test]
fn a_diff_shows_a_secrets_labels_and_keys() {
    let scratch = Scratch::new();
    let live = scratch.write("live.yaml", LIVE);
    let desired = format!("{SECRET}  labels: {{app: new}}\nstringData: {{password: Canary}}\n");
    let report = dryrig(&["diff", "-", "--live", &live, "-n", "shop"], desired)
        .exits(1)
        .stdout;
    assert!(
        report.contains("metadata.labels.app: old -> new"),
        "{report}"
    );
    assert!(
        report.contains("data.password: *** (live) -> *** (desired)"),
        "{report}"
    );
}

/// The first release stored more than this one does.
#[test]
fn a_snapshot_that_holds_what_is_now_hidden_still_matches_and_an_update_cleans_it() {
    let app = format!("{APP}  secrets: [{{name: a, key: k, value: Canary}}]\n");
    let secret = format!("{SECRET}  stringData: {{a: Canary}}\nstringData:\n  Canary:");
    let scratch = Scratch::new();
    let snapshot = scratch.write(
        "a.snap",
        format!("dryrigSnapshot: 1\n---\n{app}---\n{secret} <dryrig:secret>\n"),
    );
    let manifests = format!("{app}---\n{secret}\n");
    dryrig(&["snapshot", &snapshot], &manifests).exits(0);
    dryrig(&["snapshot", &snapshot, "--update"], &manifests).exits(0);
    assert!(!scratch.read("a.snap").contains(CANARY));
    dryrig(&["snapshot", &snapshot], &manifests).exits(0);
}

#[test]
fn a_snapshot_that_hides_what_is_now_shown_still_matches() {
    let app = |tolerations: &str| {
        format!("{APP}  resources: [{{kind: Pod, spec: {{tolerations: {tolerations}}}}}]\n")
    };
    let scratch = Scratch::new();
    let stored = format!("dryrigSnapshot: 1\n---\n{}", app("<dryrig:secret>"));
    let snapshot = scratch.write("a.snap", stored);
    dryrig(&["snapshot", &snapshot], app("[{effect: NoSchedule}]")).exits(0);
}
