//! What objects need from one another.

use serde_json::Value;

use crate::support::Scratch;
use crate::support::report::{assert_none, assert_only, problems, summaries, wording};

const POD: &str = "
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: shop}
spec:
  serviceAccountName: web
  volumes:
  - {name: a, configMap: {name: kube-root-ca.crt}}
  - {name: b, secret: {secretName: extra, optional: true}}
  containers:
  - name: web
    image: shop:1
    env:
    - {name: A, valueFrom: {secretKeyRef: {name: login, key: password}}}
    - {name: B, valueFrom: {secretKeyRef: {name: login, key: password}}}
";
const ACCOUNT: &str = "---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}\n";
const NO_ACCOUNT: &str = "warning missing-reference at spec.serviceAccountName";
const NO_LOGIN: &str =
    "warning missing-reference at spec.containers[0].env[0].valueFrom.secretKeyRef.name";
const NO_PASSWORD: &str =
    "warning missing-referenced-key at spec.containers[0].env[0].valueFrom.secretKeyRef.name";

fn secret(metadata: &str, key: &str) -> String {
    format!(
        "---\n{{apiVersion: v1, kind: Secret, metadata: {{{metadata}}}, stringData: {{{key}: a}}}}\n"
    )
}

fn azure(name: &str, secrets: &str) -> String {
    let head = "apiVersion: containerservice.azure.com/v1api20240901, kind: ManagedCluster";
    format!(
        "---\n{{{head}, metadata: {{name: {name}}}, spec: {{operatorSpec: {{secrets: {{{secrets}}}}}}}}}\n"
    )
}

fn pgroles(spec: &str) -> String {
    format!(
        "---\n{{apiVersion: pgroles.io/v1alpha1, kind: PostgresPolicy, metadata: {{name: db}}, spec: {{{spec}}}}}\n"
    )
}

/// Without the warnings that the operators' CRDs are not at hand.
#[track_caller]
fn found(flags: &[&str], manifests: &[&str]) -> Vec<Value> {
    let mut found = problems(flags, &manifests.concat());
    found.retain(|problem| problem["code"] != "unchecked-without-crd");
    found
}

#[test]
fn each_missing_thing_is_named_once() {
    let alone = found(&[], &[POD]);
    assert_eq!(summaries(&alone), [NO_ACCOUNT, NO_LOGIN]);
    assert!(wording(&alone[0]).contains(r#"ServiceAccount "web""#));
    assert!(wording(&alone[1]).contains(r#"Secret "login""#));

    let misspelt = secret("name: login", "pasword");
    assert_only(
        &found(&[], &[POD, ACCOUNT, &misspelt]),
        NO_PASSWORD,
        &[r#"Secret "login""#, r#""password""#, "`pasword`"],
    );
}

#[test]
fn a_provider_must_be_in_the_same_namespace() {
    let manifests = [POD, ACCOUNT, &secret("name: login", "password")];
    assert_none(&found(&[], &manifests));
    assert_none(&found(&["-n", "shop"], &manifests));

    let elsewhere = found(&["-n", "other"], &manifests);
    assert_eq!(summaries(&elsewhere), [NO_ACCOUNT, NO_LOGIN]);
    for problem in &elsewhere {
        assert_eq!(problem["help"], "there is one in another namespace");
    }
}

#[test]
fn a_dump_provides_too() {
    let scratch = Scratch::new();
    let dump = scratch.write(
        "dump.yaml",
        secret("name: login, namespace: shop", "password"),
    );
    assert_none(&found(&["--live", &dump], &[POD, ACCOUNT]));
}

#[test]
fn azure_provides_the_keys_that_it_will_write() {
    let right_key = azure("main", "adminCredentials: {name: login, key: password}");
    assert_none(&found(&[], &[POD, ACCOUNT, &right_key]));
    let other_key = azure("main", "adminCredentials: {name: login, key: config}");
    assert_only(&found(&[], &[POD, ACCOUNT, &other_key]), NO_PASSWORD, &[]);
}

#[test]
fn pgroles_provides_the_passwords_that_it_will_generate() {
    let policy = pgroles("roles: [{name: App_User, password: {generate: {}}}]");
    let pod = POD.replace("login", "db-pgr-app-user");
    assert_none(&found(&[], &[&pod, ACCOUNT, &policy]));
}

#[test]
fn a_certificate_provides_its_secret() {
    let certificate = "---\n{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: a}, spec: {secretName: login}}";
    assert_none(&found(&[], &[POD, ACCOUNT, certificate]));
}

#[test]
fn an_ingress_needs_its_certificate_unless_a_controller_issues_it() {
    let ingress = "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a},
        spec: {rules: [{host: a}], tls: [{secretName: tls}]}}";
    assert_only(
        &found(&[], &[ingress]),
        "warning missing-reference at spec.tls[0].secretName",
        &[r#"Secret "tls""#],
    );
    let issued = ingress.replace(
        "name: a",
        "name: a, annotations: {cert-manager.io/issuer: a}",
    );
    assert_none(&found(&[], &[&issued]));
}

#[test]
fn a_policy_reads_its_connection_from_database_url_unless_it_names_a_key() {
    const NO_KEY: &str = "warning missing-referenced-key at spec.connection.secretRef.name";
    let default_key = secret("name: db", "DATABASE_URL");
    let other_key = secret("name: db", "url");

    let by_default = pgroles("connection: {secretRef: {name: db}}");
    assert_only(
        &found(&[], &[&by_default]),
        "warning missing-reference at spec.connection.secretRef.name",
        &[r#"Secret "db""#],
    );
    assert_none(&found(&[], &[&by_default, &default_key]));
    assert_only(
        &found(&[], &[&by_default, &other_key]),
        NO_KEY,
        &[r#""DATABASE_URL""#],
    );

    let by_name = pgroles("connection: {secretRef: {name: db}, secretKey: url}");
    assert_none(&found(&[], &[&by_name, &other_key]));
    assert_only(
        &found(&[], &[&by_name, &default_key]),
        NO_KEY,
        &[r#""url""#],
    );
}

#[test]
fn a_role_reads_its_password_under_its_own_name_unless_it_names_a_key() {
    const NO_KEY: &str = "warning missing-referenced-key at spec.roles[0].password.secretRef.name";
    let default_key = secret("name: logins", "reader");
    let other_key = secret("name: logins", "password");

    let by_default = pgroles("roles: [{name: reader, password: {secretRef: {name: logins}}}]");
    assert_none(&found(&[], &[&by_default, &default_key]));
    assert_only(
        &found(&[], &[&by_default, &other_key]),
        NO_KEY,
        &[r#""reader""#],
    );

    let by_name = pgroles(
        "roles: [{name: reader, password: {secretRef: {name: logins}, secretKey: password}}]",
    );
    assert_none(&found(&[], &[&by_name, &other_key]));
    assert_only(
        &found(&[], &[&by_name, &default_key]),
        NO_KEY,
        &[r#""password""#],
    );
}

#[test]
fn azure_destinations_need_a_key_each_and_one_owner() {
    let admin = "adminCredentials: {name: kube, key: admin}";
    let user = "userCredentials: {name: kube, key: user}";
    assert_none(&found(&[], &[&azure("a", &format!("{admin}, {user}"))]));

    let same_key = azure(
        "a",
        &format!("{admin}, userCredentials: {{name: kube, key: admin}}"),
    );
    assert_only(
        &found(&[], &[&same_key]),
        "error duplicate-destination-key at spec.operatorSpec.secrets.userCredentials",
        &[
            r#"key "admin" of Secret "kube""#,
            "spec.operatorSpec.secrets.adminCredentials at <stdin>:2",
        ],
    );
    assert_only(
        &found(&[], &[&azure("a", admin), &azure("b", user)]),
        "error shared-destination at spec.operatorSpec.secrets.userCredentials",
        &[r#"Secret "kube""#, "ManagedCluster a at <stdin>:2"],
    );
}

#[test]
fn roles_whose_generated_names_are_the_same_collide() {
    let policy = pgroles(
        "roles: [{name: a_b, password: {generate: {}}}, {name: a-b, password: {generate: {}}}]",
    );
    assert_only(
        &found(&[], &[&policy]),
        "error duplicate-destination-key at spec.roles[1].password.generate",
        &[r#"key "password""#],
    );
}

/// A role whose password is generated into this Secret, under the role's name.
fn generating_role(name: &str, secret: &str) -> String {
    format!("{{name: {name}, password: {{generate: {{secretName: {secret}, secretKey: {name}}}}}}}")
}

#[test]
fn two_roles_cannot_generate_into_one_secret_even_under_different_keys() {
    let reader = generating_role("reader", "logins");
    let writer = generating_role("writer", "logins");
    assert_only(
        &found(&[], &[&pgroles(&format!("roles: [{reader}, {writer}]"))]),
        "error shared-destination at spec.roles[1].password.generate",
        &["spec.roles[0].password.generate at <stdin>:2"],
    );

    let apart = generating_role("writer", "others");
    assert_none(&found(
        &[],
        &[&pgroles(&format!("roles: [{reader}, {apart}]"))],
    ));
}

#[test]
fn the_roles_of_two_policies_share_a_secret_only_within_a_namespace() {
    let first = pgroles(&format!("roles: [{}]", generating_role("reader", "logins")));
    let second = pgroles(&format!("roles: [{}]", generating_role("writer", "logins")));

    let beside = second.replace("name: db", "name: other");
    assert_only(
        &found(&[], &[&first, &beside]),
        "error shared-destination at spec.roles[0].password.generate",
        &["<stdin>:2"],
    );
    let elsewhere = second.replace("name: db", "name: other, namespace: far");
    assert_none(&found(&["-n", "shop"], &[&first, &elsewhere]));
}

#[test]
fn azure_writes_only_to_a_secret_that_it_owns() {
    const UNOWNED: &str = "error unowned-destination at spec.operatorSpec.secrets.userCredentials";
    let cluster = azure("a", "userCredentials: {name: kube, key: user}");
    let in_input = secret("name: kube", "other");
    assert_only(&found(&[], &[&cluster, &in_input]), UNOWNED, &["<stdin>:4"]);

    let scratch = Scratch::new();
    let foreign = scratch.write(
        "foreign.yaml",
        secret("name: kube, namespace: shop", "user"),
    );
    assert_only(
        &found(&["-n", "shop", "--live", &foreign], &[&cluster]),
        UNOWNED,
        &["foreign.yaml:2"],
    );

    let metadata =
        "name: kube, namespace: shop, ownerReferences: [{kind: ManagedCluster, name: a}]";
    let owned = scratch.write("owned.yaml", secret(metadata, "user"));
    assert_none(&found(&["-n", "shop", "--live", &owned], &[&cluster]));
}
