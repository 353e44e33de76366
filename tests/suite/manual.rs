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

/// A kind of block that these tests run.
struct Shell {
    info: &'static str,
    /// The pinned program that is `helm` in it.
    helm: &'static str,
    needs_cluster: bool,
}

const SHELLS: [Shell; 3] = [
    Shell {
        info: "sh",
        helm: "helm4",
        needs_cluster: false,
    },
    Shell {
        info: "sh cluster",
        helm: "helm4",
        needs_cluster: true,
    },
    Shell {
        info: "sh helm3",
        helm: "helm3",
        needs_cluster: true,
    },
];

const RUN_BY_CI: &str = "sh source";

struct Block {
    /// What follows the opening fence.
    info: String,
    text: String,
}

impl Block {
    fn shell(&self) -> Option<&'static Shell> {
        SHELLS.iter().find(|shell| shell.info == self.info)
    }

    fn needs_cluster(&self) -> bool {
        self.shell().is_some_and(|shell| shell.needs_cluster)
    }

    fn looks_like_commands(&self) -> bool {
        let language = self.info.split(' ').next().unwrap();
        ["sh", "bash", "shell", "console"].contains(&language)
    }
}

struct Page {
    path: String,
    blocks: Vec<Block>,
}

impl Page {
    fn read(path: String) -> Self {
        let markdown = fs::read_to_string(repository(&path)).unwrap();
        let mut blocks = Vec::new();
        // Prose and blocks alternate between the fences.
        for fenced in markdown.split("\n```").skip(1).step_by(2) {
            let (info, text) = fenced.split_once('\n').unwrap();
            blocks.push(Block {
                info: info.into(),
                text: format!("{text}\n"),
            });
        }
        Self { path, blocks }
    }
}

fn pages() -> Vec<Page> {
    let mut pages = vec![Page::read("README.md".into())];
    for entry in fs::read_dir(repository("docs")).unwrap() {
        let name = entry.unwrap().file_name();
        pages.push(Page::read(format!("docs/{}", name.display())));
    }
    pages
}

/// Whether `shown` is what was printed, with any lines in place of each `...`.
fn shows(printed: &str, shown: &str) -> bool {
    let mut parts = shown.split("...\n").map(|part| part.trim_end_matches(' '));
    let Some(mut rest) = printed.strip_prefix(parts.next().unwrap()) else {
        return false;
    };
    for part in parts {
        let Some((_, after)) = rest.split_once(part) else {
            return false;
        };
        rest = after;
    }
    rest.is_empty() || shown.ends_with("...\n")
}

/// The folder and the programs of someone who follows one page.
struct Reader<'c> {
    scratch: Scratch,
    cluster: Option<&'c Cluster>,
}

impl<'c> Reader<'c> {
    fn new(cluster: Option<&'c Cluster>) -> Self {
        let reader = Self {
            scratch: Scratch::new(),
            cluster,
        };
        let mut copy = Command::new("cp");
        copy.arg("-R");
        copy.args(["fixtures", "integrations"].map(repository));
        copy.arg(reader.scratch.path(""));
        Run::of(copy, "").exits(0);
        for shell in &SHELLS {
            let programs = reader.programs_of(shell);
            fs::create_dir(&programs).unwrap();
            symlink(BINARY, format!("{programs}/dryrig")).unwrap();
            if cluster.is_some() {
                symlink(assets().join(shell.helm), format!("{programs}/helm")).unwrap();
            }
        }
        reader
    }

    /// The folder that leads a shell's `PATH`.
    fn programs_of(&self, shell: &Shell) -> String {
        self.scratch.path(&format!(".{}", shell.info))
    }

    fn run(&self, shell: &Shell, script: &str) -> Run {
        let programs = self.programs_of(shell);
        let mut search_path = vec![programs.clone()];
        let mut command = Command::new("/usr/bin/env");
        if let Some(cluster) = self.cluster {
            command = cluster.command("/usr/bin/env");
            search_path.push(assets().display().to_string());
        }
        search_path.push(env::var("PATH").unwrap());
        command
            .env("PATH", search_path.join(":"))
            .env("HELM_DATA_HOME", format!("{programs}/data"))
            .env("NO_COLOR", "1")
            .args(["bash", "-e", "-o", "pipefail", "-c", script])
            .current_dir(self.scratch.path(""));
        Run::of(command, "")
    }

    /// Without a cluster, it stops at the first block that needs one.
    fn follow(&self, page: &Page) {
        let path = &page.path;
        let mut printed = String::new();
        for block in &page.blocks {
            if block.needs_cluster() && self.cluster.is_none() {
                break;
            }
            let text = &block.text;
            if let Some(shell) = block.shell() {
                let run = self.run(shell, text);
                assert!(
                    run.succeeded(),
                    "{path}:\n{text}\n{}{}",
                    run.stdout,
                    run.stderr
                );
                printed = run.stdout;
            } else if block.info.ends_with(" output") {
                assert!(
                    shows(&printed, text),
                    "{path} shows:\n{text}\nbut the command prints:\n{printed}"
                );
            } else if let Some((_, file)) = block.info.split_once(" file=") {
                let content = fs::read_to_string(repository(file)).unwrap();
                assert_eq!(*text, content, "{path}");
            }
        }
    }
}

#[test]
fn offline_commands_run() {
    for page in pages() {
        Reader::new(None).follow(&page);
    }
}

#[test]
#[ignore = "needs a real API server, Helm and kustomize"]
fn cluster_commands_run() {
    for page in pages() {
        if page.blocks.iter().any(Block::needs_cluster) {
            let cluster = Cluster::start();
            cluster.create_namespace("demo");
            Reader::new(Some(&cluster)).follow(&page);
        }
    }
}

#[test]
fn commands_that_build_the_project_are_run_by_ci() {
    let script = fs::read_to_string(repository(".ci/run")).unwrap();
    for Page { path, blocks } in pages() {
        for block in blocks {
            if !block.looks_like_commands() || block.shell().is_some() {
                continue;
            }
            assert_eq!(block.info, RUN_BY_CI, "{path}: nothing runs this block");
            for line in block.text.lines() {
                let command = line.split(" #").next().unwrap().trim();
                let is_run = script.lines().any(|step| step.trim().starts_with(command));
                assert!(is_run, "{path}: .ci/run does not run `{command}`");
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
        "check-chart",
        "explain",
        "schema",
        "completions",
    ] {
        let help = dryrig(&[command, "--help"], "").exits(0).stdout;
        let (_, examples) = help.split_once("Example").unwrap_or_default();
        assert!(examples.contains(&format!("dryrig {command}")), "{help}");
    }
}

#[test]
fn completions_know_the_commands() {
    dryrig(&["completions", "zsh"], "")
        .exits(0)
        .stdout_has(&["post-render", "explain"]);
}
