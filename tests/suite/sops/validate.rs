//! `validate` checks keys and clear text, and says nothing that rests on an encrypted value.

use super::{deployment_spec, encrypted, plain, secret, wholly_encrypted};
use crate::support::{dryrig, items_of};

const MARK: &str = "unchecked-encrypted-values";
const NONE: [&str; 0] = [];

/// The code and path of each problem but the marks, of which there must be one for each encrypted object.
#[track_caller]
fn findings(manifests: &str) -> Vec<String> {
    let report = dryrig(&["validate", "-o", "json"], manifests).json();
    let (marks, others): (Vec<_>, Vec<_>) = items_of(&report["problems"])
        .iter()
        .partition(|problem| problem["code"] == MARK);
    assert_eq!(marks.len(), manifests.matches("version: 3.9.0").count());
    let mut found = Vec::new();
    for problem in others {
        let code = problem["code"].as_str().unwrap();
        found.push(format!("{code} {}", problem["path"].as_str().unwrap()));
    }
    found
}

fn deployment(label: &str, container: &str) -> String {
    encrypted("apps/v1", "Deployment", &deployment_spec(label, container))
}

#[test]
fn an_encrypted_secret_passes_with_a_mark_that_can_be_allowed_or_denied() {
    let manifest = secret("data: {password: STR}");
    dryrig(&["validate"], &manifest).exits(0).stdout_has(&[
        "Secret shop/a",
        MARK,
        "no errors, 1 warning",
    ]);
    dryrig(&["validate", "--allow", MARK], &manifest).stdout_has(&["no errors."]);
    dryrig(&["validate", "--deny", MARK], &manifest).exits(1);
}

#[test]
fn a_block_without_a_mac_is_an_unknown_field() {
    let manifest = plain("v1", "Secret", "sops: {version: '3'}");
    assert_eq!(findings(&manifest), ["unknown-field sops"]);
}

#[test]
fn a_secrets_keys_and_clear_text_are_checked() {
    let docker = "type: kubernetes.io/dockerconfigjson";
    let cases: [(&str, &[&str]); 9] = [
        (
            "stringData: {a: STR, port: INT}\nimmutable: BOOL\ntype: STR",
            &[],
        ),
        (&format!("{docker}\ndata: {{.dockerconfigjson: STR}}"), &[]),
        (
            &format!("{docker}\nstringData: {{.dockerconfigjson: STR}}"),
            &[],
        ),
        ("stringdata: {a: STR}", &["unknown-field stringdata"]),
        ("data: {a/b: STR}", &["wrong-format data[\"a/b\"]"]),
        (
            "stringData: {a/b: STR}",
            &["wrong-format stringData[\"a/b\"]"],
        ),
        ("data: {a: STR, b: '!'}", &["wrong-format data.b"]),
        ("data: STR", &["wrong-type data"]),
        (
            "type: kubernetes.io/tls\ndata: {tls.crt: STR}",
            &["missing-field data[\"tls.key\"]"],
        ),
    ];
    for (fields, expected) in cases {
        assert_eq!(findings(&secret(fields)), expected, "{fields}");
    }
}

#[test]
fn no_finding_rests_on_an_encrypted_value() {
    for manifest in [
        deployment("STR", ""),
        deployment("a", "imagePullPolicy: STR, tty: BOOL"),
        deployment("a", "ports: [{containerPort: INT}, {containerPort: INT}]"),
        deployment(
            "a",
            "resources: {requests: {memory: 2Gi}, limits: {memory: STR}}",
        ),
        deployment(
            "a",
            "resources: {requests: {memory: STR}, limits: {memory: 1Mi}}",
        ),
        deployment("a", "envFrom: [{secretRef: {name: STR}}]"),
        deployment("a", "readinessProbe: {tcpSocket: {port: STR}}"),
        encrypted(
            "v1",
            "Service",
            "spec: {type: STR, ports: [{port: INT, nodePort: 30001}]}",
        ),
    ] {
        assert_eq!(findings(&manifest), NONE, "{manifest}");
    }
}

#[test]
fn the_clear_text_of_any_kind_is_checked() {
    let mismatch = findings(&deployment("b", "env: [{name: A, value: STR}]"));
    assert!(mismatch[0].starts_with("selector-mismatch"), "{mismatch:?}");
    assert_eq!(
        findings(&deployment("STR", "imagePullPolicy: Often")),
        ["unsupported-value spec.template.spec.containers[0].imagePullPolicy"]
    );
    assert_eq!(
        findings(&deployment(
            "a",
            "ports: [{containerPort: INT}, {containerPort: 70000}]"
        )),
        ["out-of-range spec.template.spec.containers[0].ports[1].containerPort"]
    );
}

#[test]
fn a_comment_in_a_list_is_no_item_and_moves_no_line() {
    let ports = "spec:\n  ports:\n    - COMMENT\n    - {port: 0}";
    dryrig(&["validate"], encrypted("v1", "Service", ports))
        .exits(1)
        .stdout_has(&["spec.ports[0].port", "<stdin>:8"]);
}

#[test]
fn a_custom_resource_is_checked_by_its_keys() {
    let crd = "\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: logins.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Login, plural: logins}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [user]
              anyOf: [{properties: {pin: {maximum: 9}}}]
              properties:
                user: {type: string, pattern: '^[a-z]+$'}
                pin: {type: integer, maximum: 99}
";
    let login = |spec: &str| crd.to_owned() + &encrypted("example.com/v1", "Login", spec);
    assert_eq!(findings(&login("spec: {user: STR, pin: INT}")), NONE);
    assert_eq!(
        findings(&login("spec: {usr: STR}")),
        ["missing-field spec.user", "pruned-field spec.usr"]
    );
}

#[test]
fn an_encrypted_secret_provides_exactly_its_keys() {
    let user = |key: &str| {
        let env =
            format!("env: [{{name: A, valueFrom: {{secretKeyRef: {{name: a, key: {key}}}}}}}]");
        plain("apps/v1", "Deployment", &deployment_spec("a", &env))
    };
    let provider = secret("stringData: {password: STR}");
    assert_eq!(findings(&(user("password") + &provider)), NONE);
    let missed = findings(&(user("token") + &provider));
    assert!(
        missed[0].starts_with("missing-referenced-key"),
        "{missed:?}"
    );
}

#[test]
fn a_selector_may_match_an_encrypted_label() {
    let service = plain(
        "v1",
        "Service",
        "spec: {selector: {app: b}, ports: [{port: 80}]}",
    );
    assert_eq!(findings(&(deployment("STR", "") + &service)), NONE);
    assert_eq!(
        findings(&(deployment("a", "args: [STR]") + &service)),
        ["unmatched-selector spec.selector"]
    );
}

#[test]
fn a_wholly_encrypted_file_gets_one_plain_warning() {
    let env = "envFrom: [{secretRef: {name: a}}]";
    let user = plain("apps/v1", "Deployment", &deployment_spec("a", env));
    let manifests = wholly_encrypted() + &wholly_encrypted() + &user;
    assert_eq!(findings(&manifests), ["unchecked-encrypted-object kind"; 2]);
    dryrig(&["validate"], wholly_encrypted())
        .exits(0)
        .stdout_has(&["<stdin>:3", "--encrypted-regex"]);
}
