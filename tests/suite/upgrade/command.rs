//! `--check`, `--in-place`, `--drop-removed` and `-o json`.

use std::fs;

use serde_json::json;

use super::upgrade;
use crate::support::{Run, Scratch, dryrig};

const OLD: &str =
    "apiVersion: rbac.authorization.k8s.io/v1beta1 # née beta\nkind: Role\nmetadata: {name: a}\n";
const NEW: &str =
    "apiVersion: rbac.authorization.k8s.io/v1 # née beta\nkind: Role\nmetadata: {name: a}\n";
const CURRENT: &str =
    "apiVersion:   v1\nkind: 'ConfigMap'\ndata: {alert: '{{ $value }}'}  # as is\n";
const POLICY: &str = "apiVersion: policy/v1beta1\nkind: PodSecurityPolicy\nmetadata: {name: p}\n";

fn in_place(folder: &Scratch, flags: &[&str]) -> Run {
    dryrig(
        &[&["upgrade", "--in-place", &folder.path("")], flags].concat(),
        "",
    )
}

#[test]
fn other_documents_and_separators_come_back_byte_for_byte() {
    let stream =
        |role| format!("--- # first\n{CURRENT}---\n# empty\n---\n{role}---\n{CURRENT}\n\n---\n");
    assert_eq!(upgrade(stream(OLD)).exits(0).stdout, stream(NEW));
    let list = dryrig(&["upgrade", "-o", "json"], stream(OLD))
        .exits(0)
        .json();
    assert_eq!(
        list["items"][1]["apiVersion"],
        "rbac.authorization.k8s.io/v1"
    );
}

#[test]
fn a_kind_with_no_successor_fails_unless_it_is_dropped() {
    let stream = format!("# Licence\n\n# About the policy.\n{POLICY}---\n{OLD}---\n{POLICY}");
    upgrade(&stream).refuses_with(
        "no-successor",
        &["<stdin>:4", "Pod Security Admission", "--drop-removed"],
    );
    let run = dryrig(&["upgrade", "--drop-removed"], &stream).exits(0);
    assert_eq!(run.stdout, format!("# Licence\n---\n{NEW}"));
    assert_eq!(run.count_of("removed-kind-dropped"), 2, "{}", run.stderr);
    assert!(
        run.stderr.contains("warning: PodSecurityPolicy p"),
        "{}",
        run.stderr
    );
}

#[test]
fn check_lists_objects_and_references_and_exits_1() {
    let run = dryrig(
        &[
            "upgrade",
            "--check",
            "--kube-version",
            "1.21",
            "fixtures/upgrade/shop.yaml",
        ],
        "",
    )
    .exits(1);
    assert_eq!(
        run.stdout,
        "fixtures/upgrade/shop.yaml:2: Deployment web: extensions/v1beta1 was removed in 1.16; use apps/v1\n\
         fixtures/upgrade/shop.yaml:45: HorizontalPodAutoscaler web: spec.scaleTargetRef.apiVersion: \
         extensions/v1beta1 was removed in 1.16; use apps/v1\n"
    );
    dryrig(&["upgrade", "--check"], NEW).exits(0);
    dryrig(&["upgrade", "--check"], "Error: chart not found\n")
        .refuses_with("not-an-object", &["apiVersion"]);
}

#[test]
fn check_gives_ci_a_json_report() {
    let report = dryrig(
        &["upgrade", "--check", "-o", "json", "-n", "shop"],
        format!("{OLD}---\n{POLICY}"),
    )
    .exits(1)
    .json();
    let objects = json!([
        {"apiVersion": "rbac.authorization.k8s.io/v1beta1", "kind": "Role", "namespace": "shop", "name": "a",
         "file": "<stdin>", "line": 1, "path": "apiVersion", "from": "rbac.authorization.k8s.io/v1beta1",
         "to": "rbac.authorization.k8s.io/v1", "removedIn": "1.22"},
        {"apiVersion": "policy/v1beta1", "kind": "PodSecurityPolicy", "namespace": null, "name": "p",
         "file": "<stdin>", "line": 5, "path": "apiVersion", "from": "policy/v1beta1", "to": null, "removedIn": "1.25"},
    ]);
    assert_eq!(
        report,
        json!({"version": 1, "kubeVersion": "1.34", "objects": objects})
    );
}

#[test]
fn in_place_skips_templates_and_other_yaml_and_is_done_after_one_run() {
    let folder = Scratch::new();
    struct Untouched {
        name: &'static str,
        text: String,
    }
    let untouched = [
        Untouched {
            name: "current.yaml",
            text: CURRENT.to_owned(),
        },
        Untouched {
            name: "chart/Chart.yaml",
            text: "apiVersion: v2\nname: a\n".to_owned(),
        },
        Untouched {
            name: "chart/templates/quoted.yaml",
            text: format!("{OLD}rules: '{{{{ .Values.rules }}}}'\n"),
        },
        Untouched {
            name: "bare.yaml",
            text: format!("{{{{- if .Values.rbac }}}}\n{OLD}{{{{- end }}}}\n"),
        },
        Untouched {
            name: "named.yaml",
            text: OLD.replace("name: a", "name: '{{ .Release.Name }}'"),
        },
        Untouched {
            name: "tsconfig.json",
            text: "{ // not JSON\n".to_owned(),
        },
        Untouched {
            name: "trailing.yaml",
            text: format!("{OLD}rules: [a{{{{ .Values.more }}}}]\n"),
        },
    ];
    for file in &untouched {
        folder.write(file.name, &file.text);
    }
    folder.write("deep/mixed.yml", format!("- a list\n---\n{OLD}"));
    let run = in_place(&folder, &[]).exits(0);
    assert_eq!(run.stdout.lines().count(), 1, "{run:?}");
    assert_eq!(run.count_of("template-names-removed-api"), 4, "{run:?}");
    assert_eq!(run.count_of("other-yaml-skipped"), 3, "{run:?}");
    assert_eq!(
        folder.read("deep/mixed.yml"),
        format!("- a list\n---\n{NEW}")
    );
    for file in &untouched {
        assert_eq!(folder.read(file.name), file.text);
    }
    assert_eq!(
        in_place(&folder, &[]).exits(0).stdout,
        "Nothing needs converting for Kubernetes 1.34.\n"
    );
}

#[track_caller]
fn assert_nothing_is_written_beside(bad: &[u8], code: &str) {
    let folder = Scratch::new();
    folder.write("a.yaml", OLD);
    let path = folder.write("b.yaml", bad);
    in_place(&folder, &[]).refuses_with(code, &["b.yaml"]);
    assert_eq!(folder.read("a.yaml"), OLD);
    assert_eq!(fs::read(path).unwrap(), bad);
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
}

#[test]
fn in_place_changes_all_files_or_none() {
    assert_nothing_is_written_beside(POLICY.as_bytes(), "no-successor");
    assert_nothing_is_written_beside(b"apiVersion: v1\nkind: [\n", "invalid-syntax");
    assert_nothing_is_written_beside(&[OLD.as_bytes(), b"# \xFF\n"].concat(), "invalid-encoding");
    dryrig(&["upgrade", "--in-place"], OLD).refuses_with("stdin-unavailable", &["--in-place"]);
}

#[test]
fn in_place_keeps_encodings_and_json() {
    let encodings: [fn(&str) -> Vec<u8>; 4] = [
        |text| format!("\u{FEFF}{text}").into(),
        |text| {
            format!("\u{FEFF}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
        |text| text.replace('\n', "\r\n").into(),
        |text| {
            format!("{:#}\n", super::yaml(text))
                .replace("  ", "\t")
                .into()
        },
    ];
    for encode in encodings {
        let folder = Scratch::new();
        let path = folder.write("a.json", encode(OLD));
        in_place(&folder, &[]).exits(0);
        assert_eq!(fs::read(path).unwrap(), encode(NEW));
    }
}

#[cfg(unix)]
#[test]
fn in_place_keeps_modes_and_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Scratch::new();
    let path = folder.write("b.yaml", OLD);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("b.yaml", folder.path("a.yaml")).unwrap();
    let report = in_place(&folder, &["-o", "json"]).exits(0).json();
    assert_eq!(report["objects"].as_array().unwrap().len(), 1);
    assert_eq!(folder.read("b.yaml"), NEW);
    let mode = fs::metadata(path).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o640);
    let link = fs::symlink_metadata(folder.path("a.yaml")).unwrap();
    assert!(link.is_symlink());
}
