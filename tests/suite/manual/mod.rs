//! Every command in the README and the docs runs, and prints what the page says it does.
//!
//! Each page is followed from top to bottom in an empty folder, as by a reader who has no checkout. Every block of
//! commands starts in that folder. The words after a block's opening fence say what the block is:
//!
//! | Words | The block is |
//! |---|---|
//! | `sh` | commands that all succeed |
//! | `sh cluster`, `sh helm3` | commands that need a real server, Helm or kustomize |
//! | `sh source` | commands that build the project, which `.ci/run` runs |
//! | `exit=1`, after any but the last of those | commands of which the last exits with 1, and the others succeed |
//! | `LANGUAGE output`, `LANGUAGE stderr` | what the commands before it print, where a line of `...` stands for any lines |
//! | `LANGUAGE file=PATH` | a file that the reader saves |
//! | `LANGUAGE same=PATH` | a copy of that file of the repository; it may have `file=` too |

mod links;
mod page;
mod reader;

use std::fs;

use crate::support::cluster::Cluster;
use crate::support::repository;
use page::{Block, Page, pages};
use reader::Reader;

/// Fails with all the faults that `faults_of` finds, each after the name of its page.
#[track_caller]
fn check_every_page<Faults>(faults_of: impl Fn(&Page) -> Faults)
where
    Faults: IntoIterator<Item = String>,
{
    let mut report = Vec::new();
    for page in pages() {
        for fault in faults_of(&page) {
            report.push(format!("{}: {fault}", page.path));
        }
    }
    assert!(report.is_empty(), "\n{}", report.join("\n\n"));
}

#[test]
fn offline_commands_run() {
    check_every_page(|page| Reader::new(None).follow(page).err());
}

#[test]
#[ignore = "needs a real API server, Helm and kustomize"]
fn cluster_commands_run() {
    check_every_page(|page| {
        if !page.blocks.iter().any(Block::needs_cluster) {
            return None;
        }
        let cluster = Cluster::start();
        cluster.create_namespace("demo");
        Reader::new(Some(&cluster)).follow(page).err()
    });
}

#[test]
fn commands_that_build_the_project_are_run_by_ci() {
    let script = fs::read_to_string(repository(".ci/run")).unwrap();
    check_every_page(|page| {
        let mut faults = Vec::new();
        for block in &page.blocks {
            if !block.looks_like_commands() || block.shell().is_some() {
                continue;
            }
            if !block.builds_the_project() {
                faults.push(format!("nothing runs this block:\n{}", block.text));
                continue;
            }
            for line in block.text.lines() {
                let command = line.split(" #").next().unwrap().trim();
                if !script.lines().any(|step| step.trim().starts_with(command)) {
                    faults.push(format!(".ci/run does not run `{command}`"));
                }
            }
        }
        faults
    });
}

#[test]
fn examples_need_no_checkout_and_hide_no_exit_status() {
    check_every_page(|page| {
        let mut faults = Vec::new();
        for block in &page.blocks {
            if block.text.contains("|| test $?") {
                faults.push(format!("put `exit=` on the fence of:\n{}", block.text));
            }
            if block.shell().is_some() && block.text.contains("fixtures/") {
                faults.push(format!("this block needs a checkout:\n{}", block.text));
            }
        }
        faults
    });
}

#[test]
fn copies_equal_the_files_of_the_repository() {
    check_every_page(|page| {
        let mut faults = Vec::new();
        for block in &page.blocks {
            let Some(original) = block.setting("same") else {
                continue;
            };
            if fs::read_to_string(repository(original)).unwrap() != block.text {
                faults.push(format!("its copy of {original} differs from that file"));
            }
        }
        faults
    });
}
