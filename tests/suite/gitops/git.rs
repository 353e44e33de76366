//! A base that is read from git.

use std::fs;
use std::process::Command;

use super::{config_map, kustomization, with_files};
use crate::support::{Run, Scratch, files_below};

pub fn git(scratch: &Scratch, line: &str) -> String {
    let mut git = Command::new("git");
    git.current_dir(scratch.path(""))
        .env("GIT_CONFIG_GLOBAL", "/dev/null");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
        .args(line.split(' '));
    Run::of(git, "").exits(0).stdout
}

pub fn commit(scratch: &Scratch) {
    git(scratch, "add --all");
    git(scratch, "commit --quiet --message=step");
}

/// Its last commit changes one value.
pub fn history() -> Scratch {
    let scratch = with_files(&[
        ("cluster/sync.yaml", &kustomization("app", "path: app")),
        ("app/map.yaml", &config_map("shop/web", "size: old")),
    ]);
    git(&scratch, "init --quiet --initial-branch=main");
    commit(&scratch);
    scratch.write("app/map.yaml", config_map("shop/web", "size: new"));
    commit(&scratch);
    scratch
}

#[test]
#[ignore = "needs git"]
fn a_revision_is_read_without_touching_the_work_tree_or_the_index() {
    let scratch = history();
    scratch.write("app/new.yaml", config_map("shop/untracked", ""));
    let contents = || {
        files_below(scratch.path("").as_ref())
            .into_iter()
            .map(|file| (fs::read(&file).unwrap(), file))
            .collect::<Vec<_>>()
    };
    let before = contents();
    for flags in ["", "--confine ."] {
        let run = scratch
            .dryrig(&format!("diff cluster --follow --base HEAD~1 {flags}"), "")
            .exits(1);
        run.stdout_has(&["data.size: old -> new", "shop/untracked: added"]);
    }
    assert!(contents() == before);
}

#[test]
#[ignore = "needs git"]
fn three_dots_compare_with_where_the_branch_has_left() {
    let scratch = history();
    git(&scratch, "switch --quiet --create topic HEAD~1");
    scratch.dryrig("diff app --base main", "").exits(1);
    scratch.dryrig("diff app --base main...", "").exits(0);
}

#[test]
#[ignore = "needs git"]
fn a_folder_may_be_new_or_gone() {
    let scratch = history();
    fs::rename(scratch.path("app"), scratch.path("shop")).unwrap();
    scratch
        .dryrig("diff app --base HEAD", "")
        .exits(1)
        .stdout_has(&["1 removed"]);
    scratch
        .dryrig("diff shop --base HEAD", "")
        .exits(1)
        .stdout_has(&["1 added"]);
    scratch
        .dryrig("diff neither --base HEAD", "")
        .refuses(&["neither"]);
}

#[test]
#[ignore = "needs git"]
fn a_shallow_clone_is_told_what_to_fetch() {
    let origin = history();
    let clone = Scratch::new();
    git(
        &clone,
        &format!("clone --quiet --depth=1 file://{} .", origin.path("")),
    );
    clone
        .dryrig("diff app --base origin/release", "")
        .refuses(&["git fetch --depth=1 origin release:"]);
    clone
        .dryrig("diff app --base HEAD~1", "")
        .refuses(&["[base-not-found]", "git fetch --deepen=1"]);
    git(&clone, "fetch --quiet --deepen=1");
    clone.dryrig("diff app --base HEAD~1", "").exits(1);
}

#[test]
#[ignore = "needs git"]
fn a_submodule_is_compared_or_else_named() {
    let (scratch, inner) = (history(), history());
    git(
        &scratch,
        &format!(
            "-c protocol.file.allow=always submodule add --quiet {} vendor",
            inner.path("")
        ),
    );
    git(&scratch, "-C vendor checkout --quiet HEAD~1");
    commit(&scratch);
    git(&scratch, "-C vendor checkout --quiet main");
    commit(&scratch);
    scratch
        .dryrig("diff . --base HEAD~1 --exclude /app --exclude cluster", "")
        .exits(1)
        .stdout_has(&["old -> new"]);
    git(&scratch, "submodule deinit --quiet vendor");
    scratch.dryrig("diff . --base HEAD", "").exits(0);
    scratch
        .dryrig("diff . --base HEAD~1", "")
        .exits(1)
        .stdout_has(&["vendor: this submodule changes"]);
    git(&scratch, "rm --quiet vendor");
    scratch
        .dryrig("diff . --base HEAD", "")
        .exits(1)
        .stdout_has(&["2 removed"]);
}

#[test]
#[ignore = "needs git"]
fn the_other_usual_name_of_the_branch_is_suggested() {
    let run = history().dryrig("diff app --base master~1", "");
    run.refuses(&["did you mean `main~1`?"]);
}
