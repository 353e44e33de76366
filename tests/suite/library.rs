//! The public API gives what the commands give.

use std::fs;

use dryrig::{NoFiles, Options, Severity, Source};

use crate::support::{dryrig, repository};

const DESIRED: &str = "fixtures/diff/desired.yaml";
const LIVE: &str = "fixtures/diff/live.yaml";

fn file(path: &str) -> Vec<Source> {
    vec![Source::new(path, fs::read(repository(path)).unwrap())]
}

#[test]
fn manifests_match_the_commands() {
    let (options, app) = (Options::default(), "fixtures/apps/guestbook/dryrig.yaml");
    assert_eq!(
        dryrig::render(file(app), &options, &NoFiles)
            .unwrap()
            .to_yaml(),
        dryrig(&["render", app], "").stdout
    );
    let labelled = dryrig::post_render(
        file(DESIRED),
        Source::new("steps", "labels: {team: red}"),
        &options,
        &NoFiles,
    )
    .unwrap();
    assert_eq!(
        labelled.to_yaml(),
        dryrig(&["post-render", DESIRED, "--label", "team=red"], "").stdout
    );

    let old = vec![Source::new(
        "old",
        "{apiVersion: rbac.authorization.k8s.io/v1beta1, kind: Role, metadata: {name: a}}",
    )];
    let version_for = |release: &str| {
        let upgraded =
            dryrig::upgrade(old.clone(), &Options::default().kube_version(release)).unwrap();
        upgraded.objects().next().unwrap()["apiVersion"].clone()
    };
    assert_eq!(
        [version_for("1.21"), version_for("1.22")],
        [
            "rbac.authorization.k8s.io/v1beta1",
            "rbac.authorization.k8s.io/v1"
        ]
    );
}

#[test]
fn reports_match_the_commands() {
    let (options, json) = (Options::default(), |args: &[&str]| {
        dryrig(&[args, &["-o", "json"]].concat(), "").json()
    });
    assert_eq!(
        *dryrig::diff(file(DESIRED), file(LIVE), &options)
            .unwrap()
            .json(),
        json(&["diff", DESIRED, "--live", LIVE])
    );
    assert_eq!(
        *dryrig::plan(file(DESIRED), file(LIVE), &options)
            .unwrap()
            .json(),
        json(&["plan", DESIRED, "--live", LIVE])
    );
    assert_eq!(
        *dryrig::validate(file(DESIRED), &options).unwrap().json(),
        json(&["validate", DESIRED])
    );
    let snapshot = dryrig::snapshot(file(DESIRED)).unwrap();
    assert!(snapshot.contains("kind: Secret") && !snapshot.contains("correct-horse"));
}

#[test]
fn errors_are_located() {
    let error = dryrig::upgrade(
        vec![Source::new("broken.yaml", "a: b\nc: [\n")],
        &Options::default(),
    )
    .unwrap_err();
    let message = &error.messages()[0];
    assert_eq!(
        (message.severity(), message.file(), message.line()),
        (Severity::Error, Some("broken.yaml"), Some(2))
    );
    assert!(
        error
            .to_string()
            .starts_with("broken.yaml:2: error: invalid YAML")
    );
}
