//! `dryrig snapshot`.

use std::path::Path;

use crate::support::cluster::assets;
use crate::support::{Run, Scratch, dryrig, dryrig_command, parse_yaml};

const WEB: &str = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {replicas: 2, paused: false}\n";
const SECRET: &str =
    "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {password: hunter2}\n";

fn config_map(name: &str, data: &str) -> String {
    format!(
        "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: '{name}'}}\ndata: {{{data}}}\n"
    )
}

/// A snapshot file in a folder that does not exist yet.
struct Stored {
    scratch: Scratch,
}

impl Stored {
    const NAME: &str = "snapshots/app.snap";

    fn new() -> Self {
        Self {
            scratch: Scratch::new(),
        }
    }

    fn of(stream: &str, flags: &[&str]) -> Self {
        let stored = Self::new();
        stored
            .run(&[&["--update"], flags].concat(), stream)
            .exits(0);
        stored
    }

    fn run(&self, args: &[&str], stdin: &str) -> Run {
        dryrig(
            &[&["snapshot", &self.scratch.path(Self::NAME)], args].concat(),
            stdin,
        )
    }

    /// Updates from a command that prints the first stream, and then the second.
    fn update_from(&self, first: &str, second: &str) -> Run {
        let first = self.scratch.write("first", first);
        let second = self.scratch.write("second", second);
        let script = r#"cat "$1" && cp "$2" "$1""#;
        self.run(
            &["--update", "--", "sh", "-c", script, "sh", &first, &second],
            "",
        )
    }

    fn text(&self) -> String {
        self.scratch.read(Self::NAME)
    }
}

#[test]
fn a_missing_snapshot_fails_and_is_not_written() {
    let stored = Stored::new();
    let report = stored.run(&[], WEB).exits(1).stdout;
    assert!(report.contains("does not exist; --update writes it"));
    assert!(!Path::new(&stored.scratch.path(Stored::NAME)).exists());
}

#[test]
fn layout_and_order_do_not_matter() {
    let stored = Stored::of(&format!("{WEB}{}", config_map("a", "k: v")), &[]);
    let json = r#"{"spec": {"paused": false, "replicas": 2}, "kind": "Deployment", "apiVersion": "apps/v1", "metadata": {"name": "web"}}"#;
    let before = stored.text();
    let other = format!("# A comment\n{}---\n{json}\n", config_map("a", "k:    'v'"));
    let report = stored.run(&[], &other).exits(0).stdout;
    assert!(report.starts_with("Matches"));
    assert_eq!(Stored::of(&other, &[]).text(), before);
}

#[test]
fn differences_read_as_in_diff() {
    let stored = Stored::of(&format!("{WEB}{}", config_map("old", "")), &[]);
    let changed = format!(
        "{}{}",
        WEB.replace("2, paused: false", "3"),
        config_map("new", "")
    );
    let before = stored.text();
    let run = stored.run(&[], &changed).exits(1);
    let expected = "- ConfigMap old: only in the snapshot\n\n\
                    ~ Deployment web: changed\n    - spec.paused: false\n    ~ spec.replicas: 2 -> 3\n\n\
                    + ConfigMap new: not in the snapshot\n\nDiffers from ";
    assert!(
        run.stdout.starts_with(expected) && run.stdout.contains("1 changed, 1 added, 1 removed"),
        "{}",
        run.stdout
    );
    assert_eq!(stored.text(), before);
    stored.run(&["--update"], &changed).exits(0);
    stored.run(&[], &changed).exits(0);
}

#[test]
fn secret_values_are_masked_but_their_keys_count() {
    let copy =
        "{name: db, annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2}}";
    let secret = SECRET.replace("{name: db}", copy);
    let stored = Stored::of(&secret, &[]);
    assert!(!stored.text().contains("hunter2"));
    stored
        .run(&[], &secret.replace("hunter2", "other"))
        .exits(0);
    let run = stored
        .run(&[], &secret.replace("password", "token"))
        .exits(1);
    assert!(
        run.stdout.contains("stringData.token") && !run.stdout.contains("hunter2"),
        "{}",
        run.stdout
    );
}

#[test]
fn stored_secret_values_are_compared_but_shown_only_on_request() {
    let stored = Stored::of(SECRET, &["--show-secrets"]);
    let changed = SECRET.replace("hunter2", "hunter3");
    let hidden = stored.run(&[], &changed).exits(1).stdout;
    assert!(!hidden.contains("hunter"));
    let shown = stored.run(&["--show-secrets"], &changed).exits(1).stdout;
    assert!(shown.contains("hunter2 -> hunter3"));
    stored.run(&["--update"], SECRET).exits(0);
    assert!(!stored.text().contains("hunter"));
}

#[test]
fn what_differs_between_two_runs_is_masked_and_nothing_else() {
    let stream = |seed: &str, port: u16| {
        let data = format!(r#"seed: {seed}, conf: "port={port}\nkey={seed}\n""#);
        config_map(&format!("job-{seed}"), &data)
            + &config_map(&format!("job-x{seed}"), "other: one")
    };
    let stored = Stored::new();
    let update = stored
        .update_from(&stream("aa", 80), &stream("ab", 80))
        .exits(0);
    assert!(update.stdout.contains("4 varying values masked"));
    stored.run(&[], &stream("zz", 80)).exits(0);
    let run = stored.run(&[], &stream("zz", 81)).exits(1);
    assert!(
        run.stdout.contains("+ port=81") && !run.stdout.contains("zz"),
        "{}",
        run.stdout
    );
    stored
        .run(&[], &stream("zz", 80).replace("job-", "task-"))
        .exits(1);
    stored
        .run(&[], &stream("zz", 80).replace("seed: zz,", ""))
        .exits(1);
    // Standard input comes only once, so an update from it keeps what is known to vary.
    stored.run(&["--update"], &stream("ee", 81)).exits(0);
    stored.run(&[], &stream("ff", 81)).exits(0);
}

#[test]
fn a_masked_list_item_is_followed_by_its_name() {
    let pod = |before: &str, token: &str| {
        let container = format!("{{name: a, env: [{before}{{name: TOKEN, value: {token}}}]}}");
        format!(
            "apiVersion: v1\nkind: Pod\nmetadata: {{name: a}}\nspec: {{containers: [{container}]}}"
        )
    };
    let stored = Stored::new();
    stored
        .update_from(&pod("", "one"), &pod("", "two"))
        .exits(0);
    let run = stored
        .run(&[], &pod("{name: MODE, value: fast}, ", "three"))
        .exits(1);
    assert!(
        run.stdout.contains("value: fast") && !run.stdout.contains("three"),
        "{}",
        run.stdout
    );
}

#[test]
fn namesakes_are_all_kept_in_any_order() {
    let [a, b, c] = ["k: a", "k: b", "k: c"].map(|data| config_map("", data));
    let stored = Stored::of(&format!("{a}{b}"), &[]);
    stored.run(&[], &format!("{b}{a}")).exits(0);
    let report = stored.run(&[], &format!("{c}{a}")).exits(1).stdout;
    assert!(report.contains("data.k: b -> c"));
    stored.run(&[], &format!("{a}{b}{b}")).exits(1);
}

#[test]
fn a_mask_is_stored_and_must_match_something() {
    let stream =
        |value: &str| config_map("a", &format!("k: {value}")) + &config_map("b", "k: kept");
    let stored = Stored::of(&stream("one"), &["--mask", "ConfigMap/a:/data/*"]);
    stored.run(&[], &stream("two")).exits(0);
    stored.run(&["--update"], &stream("three")).exits(0);
    assert!(!stored.text().contains("three") && stored.text().contains("kept"));
    stored
        .run(&[], &stream("two").replace("kept", "changed"))
        .exits(1);
    stored
        .run(
            &["--mask", "/data/k"],
            &stream("two").replace("kept", "changed"),
        )
        .exits(0);
    stored
        .run(&["--update", "--mask", "/data/typo"], &stream("one"))
        .refuses(&["`/data/typo`", "[unmatched-mask]"]);
    stored
        .run(&["--mask", "/kind"], &stream("one"))
        .refuses(&["--mask", "/kind"]);
}

#[test]
fn a_failure_leaves_the_snapshot_alone() {
    let stored = Stored::of(WEB, &[]);
    let before = stored.text();
    let other = config_map("a", "");
    let update = |command: &[&str]| stored.run(&[&["--update", "--"], command].concat(), "");
    update(&["sh", "-c", r#"echo "$0"; echo broken >&2; exit 3"#, &other])
        .refuses(&["broken", "exit status: 3"]);
    update(&["./no-such-program"]).refuses(&["./no-such-program", "[command-failed]"]);
    update(&["true"]).refuses(&["[no-objects]"]);
    stored.run(&["--update"], "").refuses(&["[no-objects]"]);
    stored
        .update_from(&other, "kind: [")
        .refuses(&["<output of sh>"]);
    stored
        .update_from(&other, &format!("{WEB}{other}"))
        .refuses(&["Deployment web", "[unstable-object]"]);
    assert_eq!(stored.text(), before);
}

#[test]
fn only_a_snapshot_of_a_known_version_is_read_or_replaced() {
    for (content, code) in [
        (WEB, "[not-a-snapshot]"),
        ("dryrigSnapshot: 2\n", "[snapshot-too-new]"),
        ("dryrigSnapshot: 1\nmasks: [/kind]\n", "[invalid-mask]"),
    ] {
        let stored = Stored::new();
        stored.scratch.write(Stored::NAME, content);
        stored.run(&[], WEB).refuses(&[code]);
        stored.run(&["--update"], WEB).refuses(&[code]);
        assert_eq!(stored.text(), content);
    }
}

/// That file stands for those that users have committed, so it must never be regenerated.
#[test]
fn version_1_of_the_format_still_opens() {
    let stream = config_map(
        "settings-x1",
        r#"app.conf: "port = 80\nkey = 1\n", build: b7, seed: s"#,
    ) + "---\n"
        + SECRET;
    dryrig(&["snapshot", "fixtures/snapshot/version-1.snap"], &stream).exits(0);
    dryrig(
        &["snapshot", "fixtures/snapshot/version-1.snap"],
        stream.replace("80", "81"),
    )
    .exits(1);
}

#[test]
#[ignore = "needs Helm"]
fn a_chart_with_random_passwords_has_one_stable_snapshot() {
    let stored = Stored::new();
    let run = |helm: &str, flags: &[&str], values: &[&str]| {
        let mut command = dryrig_command();
        command
            .env("HOME", stored.scratch.path("home"))
            .args(["snapshot", &stored.scratch.path(Stored::NAME)])
            .args(flags);
        command
            .arg("--")
            .arg(assets().join(helm))
            .args(["template", "vault", "fixtures/snapshot/vault"])
            .args(values);
        Run::of(command, "")
    };
    let first_update = run("helm3", &["--update"], &[]).exits(0).stdout;
    assert!(first_update.contains("4 objects, 5 varying values masked"));
    let documents = parse_yaml(&stored.text());
    assert_eq!(
        documents[1]["data"]["vault.conf"],
        "listen = 8200\n<dryrig:varies>\nlog_level = info\n"
    );
    assert!(!stored.text().contains("administrator") && !stored.text().contains("BEGIN"));
    for helm in ["helm3", "helm4", "helm3"] {
        run(helm, &[], &[]).exits(0);
    }
    let second_update = run("helm4", &["--update"], &[]).exits(0).stdout;
    assert!(second_update.starts_with("Kept"));
    let changed = run("helm4", &[], &["--set", "replicas=5"]).exits(1).stdout;
    assert!(
        changed.starts_with("~ Deployment vault: changed\n    ~ spec.replicas: 2 -> 5\n\nDiffers"),
        "{changed}"
    );
}
