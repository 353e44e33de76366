//! What a program can learn from the library's results.

use std::panic::{RefUnwindSafe, UnwindSafe};

use dryrig::{Diagnostic, Error, Manifests, NoFiles, Options, Report, Severity, Source};

use super::files::sources;
use crate::support::{dryrig, words};

const APP: &str = "fixtures/apps/guestbook/dryrig.yaml";
const MISTAKES: &str = "fixtures/validate/mistakes.yaml";

#[test]
fn validate_checks_what_an_app_renders_to() {
    let report = dryrig::validate(sources(APP), &Options::default()).unwrap();
    assert_eq!(report.problems(), []);
    let rendered = dryrig::render(sources(APP), &Options::default(), &NoFiles).unwrap();
    let count = format!("Checked {} objects", rendered.objects().len());
    assert!(report.to_string().contains(&count), "{report}");
}

#[test]
fn diff_and_plan_compare_what_an_app_renders_to() {
    let options = Options::default();
    let rendered = dryrig::render(sources(APP), &options, &NoFiles)
        .unwrap()
        .to_yaml();
    let installed = vec![Source::new("live", rendered.clone())];
    let in_sync = dryrig::diff(sources(APP), installed, &options).unwrap();
    assert!(!in_sync.found(), "{in_sync}");

    let scaled = vec![Source::new(
        "live",
        rendered.replace("replicas: 2", "replicas: 5"),
    )];
    let drifted = dryrig::diff(sources(APP), scaled.clone(), &options).unwrap();
    assert!(drifted.found());
    assert_eq!(drifted.problems(), []);
    let plan = dryrig::plan(sources(APP), scaled, &options).unwrap();
    assert_eq!(plan.json()["steps"][0]["kind"], "Deployment");
}

#[test]
fn upgrade_keeps_comments() {
    let upgraded =
        dryrig::upgrade(sources("fixtures/upgrade/shop.yaml"), &Options::default()).unwrap();
    assert_eq!(upgraded.objects().next().unwrap()["apiVersion"], "apps/v1");
    let yaml = upgraded.to_yaml();
    for comment in [
        "# The shop's front end.",
        "# one per zone",
        "# the Service's port name",
    ] {
        assert!(yaml.contains(comment), "{yaml}");
    }
}

#[test]
fn a_snapshot_masks_secrets() {
    let snapshot = dryrig::snapshot(sources("fixtures/diff/desired.yaml")).unwrap();
    assert!(snapshot.contains("kind: Secret"));
    assert!(!snapshot.contains("correct-horse"));
}

#[test]
fn a_problem_has_its_code_field_help_and_place() {
    let report = dryrig::validate(sources(MISTAKES), &Options::default()).unwrap();
    assert!(report.found());
    let [misspelt, over_limit, dangling] = report.problems() else {
        panic!("{report}");
    };
    assert_eq!(misspelt.code(), "unknown-field");
    assert_eq!(misspelt.severity(), Severity::Error);
    assert_eq!(misspelt.field_path(), "spec.replcias");
    assert!(misspelt.help().unwrap().contains("`replicas`"));
    assert_eq!(misspelt.file(), Some(MISTAKES));
    assert_eq!(misspelt.line(), Some(6));
    assert_eq!(over_limit.line(), Some(17));
    assert_eq!(dangling.code(), "missing-reference");
    assert_eq!(dangling.severity(), Severity::Warning);
    assert_eq!(report.messages(), []);
}

#[test]
fn an_error_is_located() {
    let broken = vec![Source::new("broken.yaml", "a: b\nc: [\n")];
    let error = dryrig::upgrade(broken, &Options::default()).unwrap_err();
    let message = &error.messages()[0];
    assert_eq!(message.code(), "invalid-syntax");
    assert_eq!(message.severity(), Severity::Error);
    assert_eq!(message.field_path(), "");
    assert_eq!(message.file(), Some("broken.yaml"));
    assert_eq!(message.line(), Some(2));
    assert!(error.to_string().starts_with("broken.yaml:2: error: "));
}

#[test]
fn explain_gives_the_commands_text() {
    let explanation = dryrig::explain("pruned-field").unwrap();
    let page = dryrig(&["explain", "pruned-field"], "").exits(0).stdout;
    assert!(words(&explanation).len() > 10);
    assert!(
        words(&page)[1..].starts_with(&words(&explanation)),
        "{page}"
    );
    assert_eq!(dryrig::explain("pruned-feild"), None);
}

/// These are checked by compiling. A program that relies on one of the traits would stop building without it.
const _: () = {
    const fn can_cross_threads_and_panics<T: Send + Sync + UnwindSafe + RefUnwindSafe>() {}
    can_cross_threads_and_panics::<Options>();
    can_cross_threads_and_panics::<Report>();
    can_cross_threads_and_panics::<Error>();
    can_cross_threads_and_panics::<Manifests>();
    can_cross_threads_and_panics::<Diagnostic>();
    can_cross_threads_and_panics::<Source>();
};
