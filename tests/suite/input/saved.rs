//! Files as people really save and paste them.

use std::fs;

use super::CONFIG_MAP;
use crate::support::{Scratch, dryrig, repository};

fn diff(dump: &[u8]) -> String {
    let args = [
        "diff",
        "fixtures/diff/desired.yaml",
        "--live",
        "-",
        "-o",
        "json",
    ];
    dryrig(&args, dump).exits(1).stdout
}

#[test]
fn a_dump_reads_the_same_however_it_was_saved() {
    let clean = fs::read_to_string(repository("fixtures/diff/live.yaml")).unwrap();
    let windows = format!("\u{FEFF}{}", clean.replace('\n', "\r\n"));
    let powershell: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let warned = format!(
        "Warning: v1 Endpoints is deprecated: use EndpointSlice\nW0102 10:00:00.1 7 warnings.go:70] old\n{clean}"
    );
    for saved in [windows.as_bytes(), &powershell, warned.as_bytes()] {
        assert_eq!(diff(saved), diff(clean.as_bytes()));
    }
}

#[test]
fn helms_dry_run_output_gives_its_hooks_and_manifests() {
    let hook = CONFIG_MAP.replace("name: a", "name: hook");
    let pasted = format!(
        "NAME: shop\nSTATUS: pending-install\nHOOKS:\n---\n{hook}MANIFEST:\n---\n{CONFIG_MAP}\nNOTES:\nRun: this\n--- \n\t{{oops\n"
    );
    let hidden = pasted.replace(
        "MANIFEST:\n",
        "MANIFEST:\n---\n# HIDDEN: The Secret output has been suppressed\n",
    );
    dryrig(&["post-render"], hidden).refuses_with("secret-hidden-by-helm", &["<stdin>:11"]);
    let run = dryrig(&["post-render"], pasted).exits(0);
    assert_eq!(
        run.objects(),
        dryrig(&["post-render"], format!("{hook}---\n{CONFIG_MAP}")).objects()
    );
    assert!(run.stderr.contains("[tool-output-skipped]"));
}

fn pull_lines() -> String {
    let digits = "0a".repeat(32);
    format!("Pulled: registry.example.com/charts/web:1.2.3\nDigest: sha256:{digits}\n")
}

#[test]
fn helms_pull_lines_are_skipped_wherever_a_run_starts() {
    let pull = pull_lines();
    let first =
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: b}\ndata:\n  text: |+\n    kept\n";
    let clean = format!("---\n{first}---\n{CONFIG_MAP}");
    let expected = dryrig(&["post-render"], &clean).exits(0).objects();
    for saved in [
        format!("{pull}{clean}"),
        format!("{pull}{clean}").replace('\n', "\r\n"),
        format!("{pull}{pull}{clean}"),
        format!("{pull}---\n{first}{pull}---\n{CONFIG_MAP}"),
        format!("WARNING: one\n{pull}WARNING: two\n{clean}"),
        format!("{}NAME: shop\nMANIFEST:\n{clean}", pull.repeat(10)),
    ] {
        let run = dryrig(&["post-render"], &saved).exits(0);
        assert_eq!(run.objects(), expected, "{saved}");
        assert_eq!(run.count_of("tool-output-skipped"), 1, "{saved}");
    }
}

#[test]
fn pull_lines_keep_line_numbers_and_stay_inside_a_value() {
    let pull = pull_lines();
    let start = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";
    dryrig(&["validate"], format!("{pull}---\n{start}dta: {{}}\n"))
        .exits(1)
        .stdout_has(&["<stdin>:7"]);

    let indented = pull.replace("Digest", "    Digest");
    let logged = format!("{start}data:\n  log: |\n    {indented}");
    let run = dryrig(&["post-render"], &logged).exits(0);
    assert_eq!(run.stdout, logged);
    assert_eq!(run.stderr, "");
}

#[test]
fn a_folder_gives_its_manifests_in_order() {
    let scratch = Scratch::new();
    for (file, name) in [
        ("b.yml", "b"),
        ("a/z.yaml", "a"),
        (".git/x.yaml", "hidden"),
        ("notes.txt", "text"),
    ] {
        scratch.write(
            file,
            CONFIG_MAP.replace("name: a\n", &format!("name: {name}")),
        );
    }
    let objects = dryrig(&["post-render", &scratch.path("")], "")
        .exits(0)
        .objects();
    let names: Vec<_> = objects
        .iter()
        .map(|object| &object["metadata"]["name"])
        .collect();
    assert_eq!(names, ["a", "b"]);
    dryrig(&["post-render", "absent.yaml", "gone.yaml"], "")
        .refuses_with("cannot-read", &["absent.yaml", "gone.yaml"]);
}
