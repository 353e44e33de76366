//! `spec.secrets` and registry logins.

use serde_json::{Value, json};

use super::{app, assert_reports, error_count, pod, render, rendered, secret_text, titles};
use crate::support::{Run, Scratch, dryrig_command, find};

#[test]
fn values_from_every_source_merge_by_name() {
    let scratch = Scratch::new();
    scratch.write("token", "from a file\n");
    let spec = "
secrets:
  - {name: z, key: literal, value: in place}
  - {name: a, key: only, value: x, type: example.com/own}
  - {name: z, key: file, file: token}
  - {name: z, key: env, env: TOKEN}";
    let mut command = dryrig_command();
    command
        .args(["render", &scratch.write("dryrig.yaml", app(spec))])
        .env("TOKEN", "from outside");
    let objects = Run::of(command, "").exits(0).objects();
    assert_eq!(titles(&objects), ["Secret/a", "Secret/z"]);
    assert_eq!(objects[0]["type"], "example.com/own");
    assert_eq!(objects[1]["type"], "Opaque");
    let values = ["literal", "file", "env"].map(|key| secret_text(&objects[1], key));
    assert_eq!(values, ["in place", "from a file\n", "from outside"]);
}

#[test]
fn faults_are_all_reported_and_show_no_value() {
    let spec = "
secrets:
  - {name: db, key: a, value: hunter2, type: x}
  - {name: db, key: a, value: hunter2, type: z}
  - {name: db, key: b, value: ''}
  - {name: db, key: c, value: hunter2, env: ALSO}
  - {name: db, key: d, vaule: hunter2}
  - {name: db, key: e, value: 24681357}
workload:
  containers: [{name: a, image: a}]
  registryCredentials: [{registry: r.example, username: '', password: hunter2}]";
    let run = render(spec, &[]).refuses(&["spec.secrets[0]", "`value`"]);
    assert_reports(&run, "duplicate-app-entry", "spec.secrets[1].key");
    assert_reports(&run, "duplicate-app-entry", "spec.secrets[1].type");
    assert_reports(&run, "empty-app-value", "spec.secrets[2].value");
    assert_reports(&run, "ambiguous-value-source", "spec.secrets[3]");
    assert_reports(&run, "unknown-config-key", "spec.secrets[4].vaule");
    assert_reports(&run, "invalid-config-value", "spec.secrets[5].value");
    assert_reports(&run, "empty-app-value", "registryCredentials[0].username");
    assert!(
        !run.stderr.contains("hunter2") && !run.stderr.contains("24681357"),
        "{}",
        run.stderr
    );
    assert_eq!(error_count(&run), 7, "{}", run.stderr);
}

#[test]
fn a_resource_cannot_share_a_secrets_name() {
    let spec = "
secrets: [{name: db, key: a, value: b}]
resources: [{apiVersion: v1, kind: Secret, metadata: {name: db}}]";
    render(spec, &[]).refuses_with(
        "duplicate-object",
        &["Secret demo/db", "<stdin>:5", "<stdin>:6"],
    );
}

#[test]
fn logins_become_one_pull_secret() {
    let spec = r#"
workload:
  containers: [{name: a, image: r.example/a}]
  imagePullSecrets: [{name: existing}]
  registryCredentials: [{registry: r.example, username: me, password: "p\"w\n"}]"#;
    let objects = rendered(spec, &[]);
    let config: Value =
        serde_json::from_str(&secret_text(&objects[0], ".dockerconfigjson")).unwrap();
    assert_eq!(
        config,
        json!({"auths": {"r.example": {"username": "me", "password": "p\"w", "auth": "bWU6cCJ3"}}})
    );
    let names = &pod(find(&objects, "Deployment", "shop"))["imagePullSecrets"];
    assert_eq!(
        *names,
        json!([{"name": "existing"}, {"name": "shop-registry"}])
    );
}
