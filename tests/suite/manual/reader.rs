//! Follows a page as its reader would: saves its files, runs its commands and compares what they print.

use std::os::unix::fs::symlink;
use std::process::Command;
use std::{env, fs};

use super::page::{Block, Page, SHELLS, Shell};
use crate::support::cluster::{Cluster, assets};
use crate::support::{BINARY, Run, Scratch};

/// With these, git can commit although it reads no config.
const GIT_VARIABLES: [(&str, &str); 6] = [
    ("GIT_CONFIG_GLOBAL", "/dev/null"),
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("GIT_AUTHOR_NAME", "reader"),
    ("GIT_AUTHOR_EMAIL", "reader@example.com"),
    ("GIT_COMMITTER_NAME", "reader"),
    ("GIT_COMMITTER_EMAIL", "reader@example.com"),
];

/// The folder and the programs of someone who follows one page.
pub struct Reader<'c> {
    /// It holds only what the page has put there.
    folder: Scratch,
    home: Scratch,
    cluster: Option<&'c Cluster>,
}

impl<'c> Reader<'c> {
    pub fn new(cluster: Option<&'c Cluster>) -> Self {
        let reader = Self {
            folder: Scratch::new(),
            home: Scratch::new(),
            cluster,
        };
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

    /// Gives the page's first fault. Without a cluster, it stops at the first block that needs one.
    pub fn follow(&self, page: &Page) -> Result<(), String> {
        let mut stdout = String::new();
        let mut stderr = String::new();
        for block in &page.blocks {
            if block.needs_cluster() && self.cluster.is_none() {
                break;
            }
            if let Some(name) = block.setting("file") {
                self.folder.write(name, &block.text);
            } else if let Some(shell) = block.shell() {
                Run { stdout, stderr, .. } = self.run_block(shell, block)?;
            } else if block.kind.ends_with(" output") {
                compare(&stdout, &block.text)?;
            } else if block.kind.ends_with(" stderr") {
                compare(&stderr, &block.text)?;
            }
        }
        Ok(())
    }

    /// The folder that leads a shell's `PATH`.
    fn programs_of(&self, shell: &Shell) -> String {
        self.home.path(&shell.kind.replace(' ', "-"))
    }

    fn run_block(&self, shell: &Shell, block: &Block) -> Result<Run, String> {
        let text = &block.text;
        let (run, ended_as_shown) = match block.setting("exit") {
            None => {
                let run = self.run(shell, text);
                let succeeded = run.succeeded();
                (run, succeeded)
            }
            Some(status) => {
                // The mark shows that every command before the last has succeeded.
                let mark = self.home.path("reached-the-last-command");
                let (earlier, last) = split_off_last_command(text);
                let run = self.run(shell, &format!("{earlier}touch '{mark}'\n{last}"));
                let reached_last = fs::remove_file(mark).is_ok();
                let has_status = run.code == Some(status.parse().unwrap());
                (run, reached_last && has_status)
            }
        };
        if ended_as_shown {
            return Ok(run);
        }
        Err(format!(
            "these commands do not end as their fence says:\n{text}status: {:?}\n{}{}",
            run.code, run.stdout, run.stderr
        ))
    }

    fn run(&self, shell: &Shell, script: &str) -> Run {
        let programs = self.programs_of(shell);
        let mut search_path = vec![programs.clone()];
        let mut command = Command::new("/usr/bin/env");
        command.env_clear();
        if let Some(cluster) = self.cluster {
            command = cluster.command("/usr/bin/env");
            search_path.push(assets().display().to_string());
        }
        search_path.push(env::var("PATH").unwrap());
        command
            .env("PATH", search_path.join(":"))
            .env("HOME", self.home.path(""))
            .env("HELM_DATA_HOME", format!("{programs}/data"))
            .env("NO_COLOR", "1")
            .envs(GIT_VARIABLES)
            .args(["bash", "-e", "-o", "pipefail", "-c", script])
            .current_dir(self.folder.path(""));
        Run::of(command, "")
    }
}

/// The last command is the last line, together with the lines that a `\` or a `|` joins to it.
fn split_off_last_command(script: &str) -> (&str, &str) {
    let mut start = 0;
    let mut offset = 0;
    let mut is_continued = false;
    for line in script.split_inclusive('\n') {
        if !is_continued {
            start = offset;
        }
        is_continued = line.trim_end().ends_with(['\\', '|']);
        offset += line.len();
    }
    script.split_at(start)
}

fn compare(printed: &str, shown: &str) -> Result<(), String> {
    if shows(printed, shown) {
        return Ok(());
    }
    Err(format!(
        "it shows:\n{shown}\nbut the commands print:\n{printed}"
    ))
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
