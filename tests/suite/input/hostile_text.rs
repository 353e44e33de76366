//! No name, key, value or file name can forge a line of a report, drive a terminal or command a CI system.

use serde_json::{Value, json};

use crate::support::{Run, Scratch, dryrig};

const HOSTILE: &str = "x\u{1b}]0;title\u{7}\u{9b}\u{85}\u{2028}\u{2029}\u{202e}\u{2066}\r##[error]a\n::error::FORGED\n";

fn config_map(name: &str, value: &str) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": name, "namespace": "shop"},
        "data": {HOSTILE: value, "text": format!("::error::FORGED\n{value}")},
    })
}

#[track_caller]
fn assert_harmless(run: &Run) {
    let printed = format!("{}{}", run.stdout, run.stderr);
    assert!(
        printed.contains("FORGED"),
        "the text is not there:\n{printed}"
    );
    let is_raw = |character: char| {
        character != '\n' && HOSTILE.contains(character) && !character.is_ascii_graphic()
    };
    assert!(
        !printed.contains(is_raw) && !printed.contains("##["),
        "{printed:?}"
    );
    for line in printed.lines().map(str::trim_start) {
        let is_own_command =
            line.starts_with("::error file=") || line.starts_with("::warning file=");
        assert!(!line.starts_with("::") || is_own_command, "{printed}");
    }
}

#[test]
fn in_problems_and_messages() {
    let scratch = Scratch::new();
    let file = scratch.write(
        &format!("{HOSTILE}.json"),
        config_map(HOSTILE, "a").to_string(),
    );
    for format in ["text", "github"] {
        assert_harmless(&dryrig(&["validate", &file, "-o", format], "").exits(1));
    }
    assert_harmless(&dryrig(&["validate", &format!("{file}.absent")], "").exits(2));
    let broken = "apiVersion: v1\nkind: ConfigMap\ndata: \u{202e}##[error]FORGED: \u{1b}\n";
    assert_harmless(&dryrig(&["validate"], broken).exits(2));
}

#[test]
fn the_mark_stays_under_its_key_in_an_escaped_excerpt() {
    let manifest = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: \"\u{202e}\", odd: 1}\n";
    let report = dryrig(&["validate"], manifest).exits(1).stdout;
    let excerpt =
        "3 | metadata: {name: \"\\u{202e}\", odd: 1}\n  |                              ^^^\n";
    assert!(report.contains(excerpt), "{report}");
}

#[test]
fn in_diffs_and_plans() {
    let scratch = Scratch::new();
    let live = scratch.write("live.json", config_map(HOSTILE, "old").to_string());
    let desired = config_map(HOSTILE, HOSTILE).to_string();
    for command in ["diff", "plan"] {
        for format in ["text", "markdown"] {
            assert_harmless(&dryrig(
                &[command, "-", "--live", &live, "-o", format],
                &desired,
            ));
        }
    }
}

#[test]
fn in_snapshot_reports() {
    let scratch = Scratch::new();
    let snapshot = scratch.path(HOSTILE);
    let stored = config_map(HOSTILE, "old").to_string();
    assert_harmless(&dryrig(&["snapshot", &snapshot, "--update"], stored).exits(0));
    let changed = config_map(HOSTILE, HOSTILE).to_string();
    assert_harmless(&dryrig(&["snapshot", &snapshot], changed).exits(1));
}

#[test]
fn in_the_list_of_removed_apis() {
    let role = json!({"apiVersion": "rbac.authorization.k8s.io/v1beta1", "kind": "Role", "metadata": {"name": HOSTILE}});
    assert_harmless(&dryrig(&["upgrade", "--check"], role.to_string()).exits(1));
    let run = dryrig(&["upgrade", "--check", "-o", "json"], role.to_string()).exits(1);
    assert_harmless(&run);
    assert_eq!(run.json()["objects"][0]["name"], HOSTILE);
}

#[test]
fn in_a_message_on_one_line() {
    let source = dryrig::Source::new(format!("::error::{HOSTILE}"), "a: [");
    let Err(error) = dryrig::validate(vec![source], &dryrig::Options::default()) else {
        panic!("the input does not parse");
    };
    assert_harmless(&Run {
        code: None,
        stdout: error.to_string(),
        stderr: String::new(),
    });
}
