//! What objects need from one another.

use super::described;
use crate::support::Scratch;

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
const AT_LOGIN: &str = "warning at spec.containers[0].env[0].valueFrom.secretKeyRef.name:";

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
fn found(flags: &[&str], parts: &[&str]) -> Vec<String> {
    described(flags, &parts.concat())
        .into_iter()
        .filter(|problem| !problem.contains("no CRD"))
        .collect()
}

#[test]
fn each_missing_thing_is_named_once() {
    let account =
        r#"warning at spec.serviceAccountName: nothing in the input provides ServiceAccount "web""#;
    assert_eq!(
        found(&[], &[POD]),
        [
            account,
            &format!(r#"{AT_LOGIN} nothing in the input provides Secret "login""#)
        ]
    );
    let slip =
        format!(r#"{AT_LOGIN} Secret "login" has no key "password" (did you mean `pasword`?)"#);
    assert_eq!(
        found(&[], &[POD, ACCOUNT, &secret("name: login", "pasword")]),
        [slip]
    );
}

#[test]
fn a_provider_must_be_in_the_same_namespace() {
    let parts = [POD, ACCOUNT, &secret("name: login", "password")];
    assert!(found(&[], &parts).is_empty() && found(&["-n", "shop"], &parts).is_empty());
    let elsewhere = found(&["-n", "other"], &parts);
    assert!(
        elsewhere.len() == 2
            && elsewhere
                .iter()
                .all(|it| it.ends_with("(there is one in another namespace)"))
    );
}

#[test]
fn a_dump_provides_too() {
    let scratch = Scratch::new();
    let dump = scratch.write(
        "dump.yaml",
        secret("name: login, namespace: shop", "password"),
    );
    assert!(found(&["--live", &dump], &[POD, ACCOUNT]).is_empty());
}

#[test]
fn operators_provide_what_they_will_write() {
    let cluster = |key| {
        azure(
            "main",
            &format!("adminCredentials: {{name: login, key: {key}}}"),
        )
    };
    assert!(found(&[], &[POD, ACCOUNT, &cluster("password")]).is_empty());
    assert_eq!(
        found(&[], &[POD, ACCOUNT, &cluster("config")]),
        [format!(
            r#"{AT_LOGIN} Secret "login" has no key "password""#
        )]
    );
    let policy = pgroles("roles: [{name: App_User, password: {generate: {}}}]");
    assert!(
        found(
            &[],
            &[&POD.replace("login", "db-pgr-app-user"), ACCOUNT, &policy]
        )
        .is_empty()
    );
    let certificate = "---\n{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: a}, spec: {secretName: login}}";
    assert!(found(&[], &[POD, ACCOUNT, certificate]).is_empty());
}

#[test]
fn policies_and_ingresses_need_secrets_too() {
    let missing =
        r#"warning at spec.connection.secretRef.name: nothing in the input provides Secret "url""#;
    assert_eq!(
        found(&[], &[&pgroles("connection: {secretRef: {name: url}}")]),
        [missing]
    );
    let ingress = "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a},
        spec: {rules: [{host: a}], tls: [{secretName: tls}]}}";
    assert_eq!(found(&[], &[ingress]).len(), 1);
    assert!(
        found(
            &[],
            &[&ingress.replace(
                "name: a",
                "name: a, annotations: {cert-manager.io/issuer: a}"
            )]
        )
        .is_empty()
    );
}

#[test]
fn colliding_destinations_are_errors() {
    let (admin, user) = (
        "adminCredentials: {name: kube, key: admin}",
        "userCredentials: {name: kube, key: user}",
    );
    let at = "error at spec.operatorSpec.secrets.userCredentials:";
    assert!(found(&[], &[&azure("a", &format!("{admin}, {user}"))]).is_empty());
    let same_key = format!(
        r#"{at} key "admin" of Secret "kube" is already written by spec.operatorSpec.secrets.adminCredentials at <stdin>:2"#
    );
    assert_eq!(
        found(
            &[],
            &[&azure(
                "a",
                &format!("{admin}, {}", user.replace("key: user", "key: admin"))
            )]
        ),
        [same_key]
    );
    let shared = format!(
        r#"{at} Secret "kube" is also written by ManagedCluster a at <stdin>:2, and it can have only one owner"#
    );
    assert_eq!(
        found(&[], &[&azure("a", admin), &azure("b", user)]),
        [shared]
    );
    let roles =
        "roles: [{name: a_b, password: {generate: {}}}, {name: a-b, password: {generate: {}}}]";
    assert!(
        found(&[], &[&pgroles(roles)])[0]
            .starts_with(r#"error at spec.roles[1].password.generate: key "password""#)
    );
}

#[test]
fn azure_writes_only_to_a_secret_that_it_owns() {
    let cluster = azure("a", "userCredentials: {name: kube, key: user}");
    assert!(
        found(&[], &[&cluster, &secret("name: kube", "other")])[0]
            .contains("is also defined at <stdin>:4")
    );
    let scratch = Scratch::new();
    let foreign = scratch.write(
        "foreign.yaml",
        secret("name: kube, namespace: shop", "user"),
    );
    assert!(found(&["-n", "shop", "--live", &foreign], &[&cluster])[0].starts_with("error"));
    let owned = secret(
        "name: kube, namespace: shop, ownerReferences: [{kind: ManagedCluster, name: a}]",
        "user",
    );
    assert!(
        found(
            &["-n", "shop", "--live", &scratch.write("owned.yaml", owned)],
            &[&cluster]
        )
        .is_empty()
    );
}
