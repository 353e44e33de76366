//! The review jobs under `integrations/`, run against stand-ins for the programs that call their hosts.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::git::{git, history};
use crate::support::cluster::assets;
use crate::support::{BINARY, Run, Scratch, items_of, parse_yaml, repository};

/// Writes a shell script into a hidden folder of programs, and returns its path.
pub fn write_program(scratch: &Scratch, name: &str, script: &str) -> String {
    let path = scratch.write(&format!(".bin/{name}"), format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path
}

fn definition(path: &str) -> Value {
    parse_yaml(&fs::read_to_string(repository(path)).unwrap()).remove(0)
}

fn shell(scratch: &Scratch, folder: &str, script: &str, variables: &[(&str, &str)]) -> Run {
    let own_folder = Path::new(BINARY).parent().unwrap().display();
    let programs = format!(
        "{}:{own_folder}:{}:{}",
        scratch.path(".bin"),
        assets().display(),
        std::env::var("PATH").unwrap()
    );
    let mut shell = Command::new("bash");
    shell
        .args(["-ec", script])
        .current_dir(scratch.path(folder))
        .env("PATH", programs)
        .env("CALLS", scratch.path(".calls"));
    shell.envs(variables.iter().copied());
    Run::of(shell, "")
}

#[test]
#[ignore = "needs git and jq"]
fn the_github_workflow_posts_one_comment_and_then_edits_it() {
    let scratch = history();
    let jobs = &definition("integrations/github/review.yml")["jobs"];
    let temporary = scratch.path(".temporary");
    fs::create_dir(&temporary).unwrap();
    let variables = [
        ("RUNNER_TEMP", temporary.as_str()),
        (
            "DRYRIG_CONFINE",
            jobs["review"]["env"]["DRYRIG_CONFINE"].as_str().unwrap(),
        ),
    ];
    let scripts = items_of(&jobs["review"]["steps"])
        .iter()
        .filter_map(|step| step["run"].as_str());
    for script in scripts.filter(|script| !script.starts_with("cargo")) {
        shell(&scratch, "", script, &variables).exits(0);
    }
    write_program(
        &scratch,
        "gh",
        r#"if [ "$4" = --jq ]; then echo "$COMMENTS" | jq "$5"; else echo "$4 $5" >> "$CALLS"; fi"#,
    );
    let comment = |id: u32, login: &str| json!({"id": id, "user": {"login": login}, "body": "<!-- dryrig -->"});
    for comments in [
        json!([comment(1, "someone")]),
        json!([comment(1, "someone"), comment(2, "github-actions[bot]")]),
    ] {
        let variables = [
            ("COMMENTS", &*comments.to_string()),
            ("GITHUB_REPOSITORY", "acme/fleet"),
            ("NUMBER", "7"),
        ];
        shell(
            &scratch,
            ".temporary/review",
            jobs["comment"]["steps"][1]["run"].as_str().unwrap(),
            &variables,
        )
        .exits(0);
    }
    assert_eq!(
        scratch.read(".calls"),
        "POST repos/acme/fleet/issues/7/comments\nPATCH repos/acme/fleet/issues/comments/2\n"
    );
    assert!(
        scratch
            .read(".temporary/review/comment.md")
            .contains("data.size: old -> new")
    );
}

#[test]
#[ignore = "needs git and jq"]
fn the_gitlab_job_posts_one_note_and_then_edits_it() {
    let scratch = history();
    let job = &definition("integrations/gitlab/review.yml")["dryrig-review"];
    let script = |key: &str| {
        items_of(&job[key])
            .iter()
            .map(|line| line.as_str().unwrap())
            .collect::<Vec<_>>()
            .join("\n")
    };
    let base = git(&scratch, "rev-parse HEAD~1");
    shell(
        &scratch,
        "",
        &script("script"),
        &[
            ("CI_MERGE_REQUEST_DIFF_BASE_SHA", base.trim()),
            ("DRYRIG_CONFINE", "."),
        ],
    )
    .exits(0);
    assert!(
        scratch
            .read(".dryrig-review/junit.xml")
            .contains("failures=\"0\"")
    );
    let answers = r#"case $6 in */user) echo '{"id": 5}';; --request) echo "$7 ${12}" >> "$CALLS";; *) echo "$NOTES";; esac"#;
    write_program(&scratch, "curl", answers);
    let note = |id: u32, author: u32| json!({"id": id, "author": {"id": author}, "body": "<!-- dryrig -->"});
    for notes in [json!([note(1, 4)]), json!([note(1, 4), note(2, 5)])] {
        let variables = [
            ("NOTES", &*notes.to_string()),
            ("DRYRIG_COMMENT_TOKEN", "t"),
            ("CI_MERGE_REQUEST_PROJECT_ID", "3"),
            ("CI_MERGE_REQUEST_IID", "7"),
        ];
        shell(&scratch, "", &script("after_script"), &variables).exits(0);
    }
    assert_eq!(
        scratch.read(".calls"),
        "POST /projects/3/merge_requests/7/notes\nPUT /projects/3/merge_requests/7/notes/2\n"
    );
    assert!(
        scratch
            .read(".dryrig-review/comment.md")
            .contains("data.size: old -> new")
    );
}
