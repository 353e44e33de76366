//! Each method of `Options` does what its flag does.

use dryrig::{Mode, NoFiles, Options, Source};

use super::agreement::Answer;
use super::files::{FileLoader, source, sources};
use crate::support::{Scratch, dryrig, words};

const DESIRED: &str = "fixtures/diff/desired.yaml";
const LIVE: &str = "fixtures/diff/live.yaml";
const BEFORE: &str = "fixtures/plan/before.yaml";
const AFTER: &str = "fixtures/plan/after.yaml";
const MISTAKES: &str = "fixtures/validate/mistakes.yaml";

/// A command with its inputs, and the function that matches it.
enum Call<'p> {
    Render(&'p str),
    Upgrade(&'p str),
    Validate(&'p str),
    Diff { desired: &'p str, live: &'p str },
    Plan { desired: &'p str, live: &'p str },
}

const EXAMPLE_DIFF: Call<'static> = Call::Diff {
    desired: DESIRED,
    live: LIVE,
};

impl Call<'_> {
    fn args(&self) -> Vec<&str> {
        match *self {
            Self::Render(input) => vec!["render", input],
            Self::Upgrade(input) => vec!["upgrade", input],
            Self::Validate(input) => vec!["validate", input],
            Self::Diff { desired, live } => vec!["diff", desired, "--live", live],
            Self::Plan { desired, live } => vec!["plan", desired, "--live", live],
        }
    }

    fn by_library(&self, options: &Options) -> Answer {
        match *self {
            Self::Render(input) => {
                Answer::of_manifests(dryrig::render(sources(input), options, &NoFiles))
            }
            Self::Upgrade(input) => Answer::of_manifests(dryrig::upgrade(sources(input), options)),
            Self::Validate(input) => Answer::of_report(dryrig::validate(sources(input), options)),
            Self::Diff { desired, live } => {
                Answer::of_report(dryrig::diff(sources(desired), sources(live), options))
            }
            Self::Plan { desired, live } => {
                Answer::of_report(dryrig::plan(sources(desired), sources(live), options))
            }
        }
    }

    /// Asserts that the options change the result, and that the flags change it alike.
    #[track_caller]
    fn assert_alike(&self, flags: &[&str], options: &Options) {
        let library = self.by_library(options);
        let run = dryrig(&[self.args().as_slice(), flags].concat(), "");
        assert_eq!(Answer::of_command(run), library);
        assert_ne!(library.exit_code, 2, "{library:?}");
        assert_ne!(
            library,
            self.by_library(&Options::default()),
            "the options made no difference"
        );
    }
}

#[test]
fn namespace() {
    let call = Call::Render("fixtures/apps/guestbook/dryrig.yaml");
    call.assert_alike(&["-n", "staging"], &Options::default().namespace("staging"));
}

#[test]
fn environment() {
    let scratch = Scratch::new();
    let config = scratch.write(
        "dryrig.yaml",
        "{apiVersion: dryrig/v1, kind: App, metadata: {name: shop}, spec: {configMaps: {a: {stage: dev}},
          environments: {prod: {spec: {configMaps: {a: {stage: prod}}}}}}}",
    );
    let options = Options::default().environment("prod");
    Call::Render(&config).assert_alike(&["--env", "prod"], &options);

    // The same options go on to serve for what was rendered.
    let rendered = dryrig::render(sources(&config), &options, &NoFiles).unwrap();
    let manifests = vec![Source::new("rendered", rendered.to_yaml())];
    let report = dryrig::validate(manifests, &options).unwrap();
    assert_eq!(report.messages()[0].code(), "unused-environment");

    let misspelt = Options::default().environment("prd");
    let error = dryrig::render(sources(&config), &misspelt, &NoFiles).unwrap_err();
    assert_eq!(error.messages()[0].code(), "unknown-environment");
}

#[test]
fn kube_version() {
    let call = Call::Upgrade("fixtures/upgrade/shop.yaml");
    call.assert_alike(
        &["--kube-version", "1.21"],
        &Options::default().kube_version("1.21"),
    );
}

#[test]
fn crds() {
    let scratch = Scratch::new();
    let backup =
        "{apiVersion: example.com/v1, kind: Backup, metadata: {name: a}, spec: {keep: all}}";
    let input = scratch.write("backup.yaml", backup);
    Call::Validate(&input)
        .assert_alike(&["--crds", AFTER], &Options::default().crds(source(AFTER)));
}

#[test]
fn live() {
    Call::Validate(MISTAKES).assert_alike(
        &["--live", BEFORE],
        &Options::default().live(source(BEFORE)),
    );
}

#[test]
fn loader() {
    let call = Call::Validate("fixtures/apps/queue-operator/dryrig.yaml");
    call.assert_alike(&[], &Options::default().loader(FileLoader));
}

#[test]
fn allow_and_deny() {
    let call = Call::Validate(MISTAKES);
    call.assert_alike(
        &["--allow", "unknown-field"],
        &Options::default().allow("unknown-field"),
    );
    call.assert_alike(
        &["--deny", "missing-reference"],
        &Options::default().deny("missing-reference"),
    );
}

#[test]
fn drop_removed() {
    let scratch = Scratch::new();
    let stream = "\
{apiVersion: policy/v1beta1, kind: PodSecurityPolicy, metadata: {name: a}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
";
    let input = scratch.write("old.yaml", stream);
    Call::Upgrade(&input).assert_alike(&["--drop-removed"], &Options::default().drop_removed());
}

#[test]
fn mode() {
    EXAMPLE_DIFF.assert_alike(&["--mode", "apply"], &Options::default().mode(Mode::Apply));
}

#[test]
fn field_manager() {
    EXAMPLE_DIFF.assert_alike(
        &["--field-manager", "ci"],
        &Options::default().field_manager("ci"),
    );
}

#[test]
fn previous_and_selector() {
    let call = Call::Diff {
        desired: AFTER,
        live: BEFORE,
    };
    call.assert_alike(
        &["--previous", BEFORE],
        &Options::default().previous(source(BEFORE)),
    );
    call.assert_alike(
        &["-l", "app=shop"],
        &Options::default().selector("app=shop"),
    );
}

#[test]
fn ignore() {
    let rule = "Deployment/web:/spec/replicas";
    EXAMPLE_DIFF.assert_alike(&["--ignore", rule], &Options::default().ignore(rule));
}

#[test]
fn ignore_manager() {
    let rule = "Deployment:kubectl-set";
    EXAMPLE_DIFF.assert_alike(
        &["--ignore-manager", rule],
        &Options::default().ignore_manager(rule),
    );
}

#[test]
fn ignore_rules() {
    let scratch = Scratch::new();
    let rules = scratch.write("rules.yaml", "- paths: [/data]\n");
    EXAMPLE_DIFF.assert_alike(
        &["-c", &rules],
        &Options::default().ignore_rules(source(&rules)),
    );
}

#[test]
fn show_secrets() {
    EXAMPLE_DIFF.assert_alike(&["--show-secrets"], &Options::default().show_secrets());
}

#[test]
fn prune() {
    let call = Call::Plan {
        desired: AFTER,
        live: BEFORE,
    };
    let selecting = Options::default().selector("app=shop");
    let pruning = selecting.clone().prune();
    call.assert_alike(&words("-l app=shop --prune"), &pruning);
    assert_ne!(call.by_library(&pruning), call.by_library(&selecting));
}

#[test]
fn allow_data_loss() {
    let scratch = Scratch::new();
    let claim = "\
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
";
    let live = scratch.write("live.yaml", claim);
    let desired = scratch.write("desired.yaml", claim.replace("Once", "Many"));
    let call = Call::Plan {
        desired: &desired,
        live: &live,
    };
    call.assert_alike(
        &["--allow-data-loss"],
        &Options::default().allow_data_loss(),
    );
}

#[track_caller]
fn code_of_refusal(options: &Options) -> &'static str {
    let error = dryrig::plan(sources(DESIRED), sources(LIVE), options).unwrap_err();
    error.messages()[0].code()
}

#[test]
fn a_value_that_the_flag_refuses_is_an_error() {
    for options in [
        Options::default().namespace("Not_A_Label"),
        Options::default().kube_version("newest"),
        Options::default().selector(""),
        Options::default().field_manager(""),
        Options::default().ignore("spec.replicas"),
        Options::default().ignore_manager(""),
        Options::default().prune(),
        Options::default().allow("empty-dump").deny("empty-dump"),
    ] {
        assert_eq!(code_of_refusal(&options), "invalid-option", "{options:?}");
    }
    assert_eq!(
        code_of_refusal(&Options::default().deny("empty-dmup")),
        "unknown-code"
    );
}

#[test]
fn a_denied_warning_leaves_no_result() {
    let empty_dump = vec![Source::new("live.yaml", "")];
    let options = Options::default().deny("empty-dump");
    let error = dryrig::diff(sources(DESIRED), empty_dump, &options).unwrap_err();
    assert_eq!(error.messages()[0].code(), "empty-dump");
}

#[test]
fn printing_options_shows_no_content_of_a_file() {
    let secret = Source::new("live.yaml", "stringData: {password: hunter2}");
    let printed = format!("{:?}", Options::default().live(secret));
    assert!(printed.contains("live.yaml"), "{printed}");
    let as_numbers = format!("{:?}", b"hunter2");
    assert!(!printed.contains("hunter2"), "{printed}");
    assert!(
        !printed.contains(as_numbers.trim_matches(['[', ']'])),
        "{printed}"
    );
}
