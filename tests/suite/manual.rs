//! Every command in the README and the docs runs, and prints what the page says it does.
//!
//! A `sh` block runs in a scratch copy of `fixtures/` and `integrations/`. With `sh cluster` or `sh helm3` it needs a
//! server. A `sh source` block builds the project, so `.ci/run` runs it. A `text output` block is the stdout of the
//! block before it, where a line of `...` stands for any lines; a block marked `file=PATH` is that file's content.

use std::os::unix::fs::symlink;
use std::process::Command;
use std::{env, fs};

use crate::support::cluster::{Cluster, assets};
use crate::support::{BINARY, Run, Scratch, dryrig, repository};

struct Block {
    info: String,
    text: String,
}

fn pages() -> Vec<(String, Vec<Block>)> {
    let docs = fs::read_dir(repository("docs"))
        .unwrap()
        .map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    let blocks_of = |page: &str| {
        let text = fs::read_to_string(repository(page)).unwrap();
        let fenced = text
            .split("\n```")
            .skip(1)
            .step_by(2)
            .map(|block| block.split_once('\n').unwrap());
        fenced
            .map(|(info, text)| Block {
                info: info.into(),
                text: format!("{text}\n"),
            })
            .collect()
    };
    docs.chain(["README.md".into()])
        .map(|page| (page.clone(), blocks_of(&page)))
        .collect()
}

fn needs_cluster(blocks: &[Block]) -> bool {
    blocks
        .iter()
        .any(|block| matches!(block.info.as_str(), "sh cluster" | "sh helm3"))
}

fn shows(printed: &str, shown: &str) -> bool {
    let mut parts = shown.split("...\n").map(|part| part.trim_end_matches(' '));
    let rest = printed.strip_prefix(parts.next().unwrap());
    let rest =
        rest.and_then(|rest| parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1)));
    rest.is_some_and(|rest| rest.is_empty() || shown.ends_with("...\n"))
}

/// Without a cluster, it stops at the first block that needs one.
fn follow(page: &str, blocks: &[Block], cluster: Option<&Cluster>) {
    let scratch = Scratch::new();
    let mut copy = Command::new("cp");
    copy.arg("-R")
        .args(["fixtures", "integrations"].map(repository))
        .arg(scratch.path(""));
    Run::of(copy, "").exits(0);
    for (folder, helm) in [
        (".sh helm3", "helm3"),
        (".sh cluster", "helm4"),
        (".sh", "helm4"),
    ] {
        fs::create_dir(scratch.path(folder)).unwrap();
        symlink(BINARY, scratch.path(&format!("{folder}/dryrig"))).unwrap();
        cluster.inspect(|_| {
            symlink(assets().join(helm), scratch.path(&format!("{folder}/helm"))).unwrap()
        });
    }
    let mut printed = String::new();
    for Block { info, text } in blocks
        .iter()
        .take_while(|block| cluster.is_some() || !needs_cluster(std::slice::from_ref(block)))
    {
        if matches!(info.as_str(), "sh" | "sh cluster" | "sh helm3") {
            let mut shell = cluster.map_or_else(
                || Command::new("/usr/bin/env"),
                |cluster| cluster.command("/usr/bin/env"),
            );
            let tools = cluster.map_or(String::new(), |_| format!("{}:", assets().display()));
            shell.env(
                "PATH",
                format!(
                    "{}:{tools}{}",
                    scratch.path(&format!(".{info}")),
                    env::var("PATH").unwrap()
                ),
            );
            shell
                .env("HELM_DATA_HOME", scratch.path(&format!(".{info}/data")))
                .env("NO_COLOR", "1");
            shell
                .args(["bash", "-e", "-o", "pipefail", "-c", text])
                .current_dir(scratch.path(""));
            let run = Run::of(shell, "");
            assert_eq!(
                run.code,
                Some(0),
                "{page}:\n{text}\n{}{}",
                run.stdout,
                run.stderr
            );
            printed = run.stdout;
        } else if info.ends_with(" output") {
            assert!(
                shows(&printed, text),
                "{page} shows:\n{text}\nbut the command prints:\n{printed}"
            );
        } else if let Some((_, file)) = info.split_once(" file=") {
            assert_eq!(
                *text,
                fs::read_to_string(repository(file)).unwrap(),
                "{page}"
            );
        }
    }
}

#[test]
fn offline_commands_run() {
    pages()
        .iter()
        .for_each(|(page, blocks)| follow(page, blocks, None));
}

#[test]
#[ignore = "needs a real API server, Helm and kustomize"]
fn cluster_commands_run() {
    for (page, blocks) in pages().iter().filter(|(_, blocks)| needs_cluster(blocks)) {
        let cluster = Cluster::start();
        cluster.create_namespace("demo");
        follow(page, blocks, Some(&cluster));
    }
}

#[test]
fn commands_that_build_the_project_are_run_by_ci() {
    let script = fs::read_to_string(repository(".ci/run")).unwrap();
    for (page, blocks) in pages() {
        for Block { info, text } in blocks {
            let is_shell =
                ["sh", "bash", "shell", "console"].contains(&info.split(' ').next().unwrap());
            assert!(
                !is_shell || ["sh", "sh cluster", "sh helm3", "sh source"].contains(&info.as_str()),
                "{page}: nothing runs `{info}`"
            );
            for command in text
                .lines()
                .filter(|_| info == "sh source")
                .map(|line| line.split(" #").next().unwrap().trim())
            {
                assert!(
                    script.lines().any(|line| line.trim().starts_with(command)),
                    "{page}: .ci/run does not run `{command}`"
                );
            }
        }
    }
}

#[test]
fn every_command_has_an_example_in_its_help() {
    for command in [
        "render",
        "post-render",
        "upgrade",
        "diff",
        "validate",
        "plan",
        "snapshot",
        "schema",
        "completions",
    ] {
        let help = dryrig(&[command, "--help"], "").exits(0).stdout;
        assert!(
            help.split_once("Example")
                .is_some_and(|(_, examples)| examples.contains(&format!("dryrig {command}"))),
            "{help}"
        );
    }
    assert!(
        dryrig(&["completions", "zsh"], "")
            .exits(0)
            .stdout
            .contains("post-render")
    );
}
