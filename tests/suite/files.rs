//! What every command that writes files promises: all or nothing, no litter, and no input lost.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, chown, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::support::{BINARY, Run, Scratch, dryrig_command};

const OLD: &str =
    "apiVersion: rbac.authorization.k8s.io/v1beta1\nkind: Role\nmetadata: {name: a}\n";
const NEW: &str = "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: a}\n";
const REPORT_OVERWRITES_FILE: &str = "report-overwrites-file";

/// Runs a shell line in the folder, where `$0` is dryrig.
fn shell(folder: &Scratch, line: &str) -> Run {
    let mut command = Command::new("/bin/sh");
    command
        .args(["-c", line, BINARY])
        .current_dir(folder.path(""))
        .env_clear();
    Run::of(command, "")
}

fn dryrig_in(folder: &Scratch, arguments: &str) -> Run {
    shell(folder, &format!("\"$0\" {arguments}"))
}

/// Everything below a folder, with the content of each file.
fn tree(folder: impl AsRef<Path>) -> BTreeMap<PathBuf, Option<String>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(tree(&path));
        }
        let content = fs::read_to_string(&path).ok();
        found.insert(path, content);
    }
    found
}

fn temporary_names(folder: &str) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names
        .filter(|name| name.starts_with(".dryrig-tmp-"))
        .collect()
}

fn folder_with_inputs() -> Scratch {
    let folder = Scratch::new();
    folder.write("old.yaml", OLD);
    folder.write("new.yaml", NEW);
    folder.write("live.yaml", "{apiVersion: v1, kind: List, items: []}");
    folder
}

#[test]
fn in_place_refuses_a_hard_link_before_changing_anything() {
    let folder = Scratch::new();
    folder.write("a.yaml", OLD);
    fs::hard_link(folder.write("b.yaml", OLD), folder.path("elsewhere")).unwrap();
    let before = tree(folder.path(""));
    dryrig_in(&folder, "upgrade --in-place .")
        .refuses_with("cannot-keep-file-identity", &["b.yaml"]);
    assert_eq!(tree(folder.path("")), before);

    folder.write("b.yaml", NEW);
    dryrig_in(&folder, "upgrade --in-place .").exits(0);
    assert_eq!(folder.read("a.yaml"), NEW);
}

#[test]
fn in_place_keeps_the_owner_and_the_group() {
    let folder = Scratch::new();
    let path = folder.write("a.yaml", OLD);
    // Only root can give a file away. For anyone else it keeps the usual owner.
    chown(&path, Some(1234), Some(5678)).ok();
    let before = fs::metadata(&path).unwrap();
    dryrig_in(&folder, "upgrade --in-place a.yaml").exits(0);
    let after = fs::metadata(&path).unwrap();
    assert_eq!(folder.read("a.yaml"), NEW);
    assert_eq!((after.uid(), after.gid()), (before.uid(), before.gid()));
}

#[test]
fn in_place_changes_more_folders_than_the_usual_limit_of_open_files() {
    let folder = Scratch::new();
    for number in 0..80 {
        folder.write(&format!("{number}/a.yaml"), OLD);
    }
    shell(&folder, "ulimit -S -n 40; \"$0\" upgrade --in-place .").exits(0);
    assert_eq!(folder.read("79/a.yaml"), NEW);
}

#[cfg(target_os = "linux")]
#[test]
fn a_failure_to_print_puts_the_files_back() {
    let folder = folder_with_inputs();
    fs::create_dir(folder.path("empty")).unwrap();
    let before = tree(folder.path(""));
    for arguments in [
        "upgrade --in-place old.yaml",
        "snapshot deep/a.snap --update < new.yaml",
        "plan new.yaml --live live.yaml --out-dir deep/plan",
        "plan new.yaml --live live.yaml --out-dir empty",
    ] {
        dryrig_in(&folder, &format!("{arguments} > /dev/full")).refuses_with("cannot-write", &[]);
        assert_eq!(tree(folder.path("")), before, "{arguments}");
    }
    dryrig_in(&folder, "post-render new.yaml --report log > /dev/full").exits(2);
    assert!(folder.read("log").contains("[cannot-write]"));
}

#[test]
fn a_reader_that_stops_early_does_not_undo_the_work() {
    let folder = folder_with_inputs();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let status = dryrig_command()
        .args(["upgrade", "--in-place", &folder.path("old.yaml")])
        .stdout(writer)
        .status()
        .unwrap();
    assert_eq!(status.code(), Some(0));
    assert_eq!(folder.read("old.yaml"), NEW);
}

#[test]
fn a_report_that_cannot_be_written_puts_the_folder_back() {
    let folder = folder_with_inputs();
    folder.write("other.yaml", NEW.replace("name: a", "name: b"));
    dryrig_in(&folder, "post-render new.yaml --out-dir out").exits(0);
    let before = tree(folder.path(""));
    for arguments in [
        "--out-dir out --report absent/log",
        "--out-dir fresh/out --report absent/log",
        "--out-dir fresh --report fresh/kustomization.yaml",
    ] {
        dryrig_in(&folder, &format!("post-render other.yaml {arguments}")).refuses(&[]);
        assert_eq!(tree(folder.path("")), before, "{arguments}");
    }
}

#[test]
fn the_next_run_removes_what_a_killed_one_left_but_not_what_a_running_one_needs() {
    let folder = folder_with_inputs();
    let lock = File::open(folder.write("here/.dryrig-tmp-running/lock", "")).unwrap();
    lock.lock().unwrap();
    folder.write("here/a.yaml", OLD);
    // The second of each pair has nothing left to write.
    for arguments in [
        "upgrade --in-place here/a.yaml",
        "upgrade --in-place here/a.yaml",
        "snapshot here/a.snap --update < new.yaml",
        "snapshot here/a.snap --update < new.yaml",
        "post-render new.yaml --out-dir here",
        "post-render new.yaml --out-dir here",
        "post-render new.yaml --report here/log",
        "plan new.yaml --live live.yaml --out-dir here/plan",
    ] {
        folder.write("here/.dryrig-tmp-killed/lock", "");
        folder.write("here/.dryrig-tmp-loose", "");
        // A killed run's way back is a hard link, which must not count as the user's.
        let saved = folder.path("here/.dryrig-tmp-killed/0");
        fs::hard_link(folder.path("here/a.yaml"), saved).unwrap();
        symlink("..", folder.path("here/.dryrig-tmp-link")).unwrap();
        dryrig_in(&folder, arguments).exits(0);
        let left = temporary_names(&folder.path("here"));
        assert_eq!(left, [".dryrig-tmp-running"], "{arguments}");
    }
}

#[test]
fn a_killed_in_place_run_is_finished_by_the_next() {
    let folder = Scratch::new();
    for number in 0..200 {
        folder.write(&format!("{number}.yaml"), OLD);
    }
    let mut child = dryrig_command()
        .args(["upgrade", "--in-place", &folder.path("")])
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    while temporary_names(&folder.path("")).is_empty() && child.try_wait().unwrap().is_none() {}
    child.kill().unwrap();
    child.wait().unwrap();

    dryrig_in(&folder, "upgrade --in-place .").exits(0);
    let files = tree(folder.path(""));
    assert_eq!(files.len(), 200);
    assert!(
        files
            .values()
            .all(|content| content.as_deref() == Some(NEW))
    );
}

#[test]
fn a_report_never_replaces_an_input() {
    let folder = folder_with_inputs();
    folder.write("steps.yaml", "transforms: {add: [added]}");
    folder.write("broken.yaml", "transforms: {add: [added], lables: {}}");
    folder.write("added/a.yaml", NEW.replace("name: a", "name: b"));
    // Its content would pass for a report, so only having read it protects it.
    let empty = folder.write("added/empty.yaml", "");
    fs::hard_link(&empty, folder.path("hard")).unwrap();
    symlink(&empty, folder.path("soft")).unwrap();
    let before = tree(folder.path(""));
    for arguments in [
        "new.yaml --report new.yaml",
        "new.yaml -c steps.yaml --report steps.yaml",
        "new.yaml --patch old.yaml --report old.yaml",
        "new.yaml -c steps.yaml --report added/empty.yaml",
        "new.yaml -c steps.yaml --report hard",
        "new.yaml -c steps.yaml --report soft",
        "new.yaml -c broken.yaml --report added/a.yaml",
        "new.yaml --crds absent --report new.yaml",
        "--report hard < added/empty.yaml",
        "new.yaml --report hard >> added/empty.yaml",
    ] {
        dryrig_in(&folder, &format!("post-render {arguments}"))
            .refuses_with(REPORT_OVERWRITES_FILE, &[]);
        assert_eq!(tree(folder.path("")), before, "{arguments}");
    }
    shell(
        &folder,
        "/bin/cat new.yaml | \"$0\" post-render --report new.yaml",
    )
    .refuses_with(REPORT_OVERWRITES_FILE, &[]);
    assert_eq!(tree(folder.path("")), before);
}

#[test]
fn a_report_replaces_an_earlier_one() {
    let folder = folder_with_inputs();
    folder.write("broken.yaml", "a: [");
    for report in ["log", "log.json"] {
        for input in ["absent.yaml", "broken.yaml"] {
            dryrig_in(&folder, &format!("post-render {input} --report {report}")).exits(2);
            assert!(folder.read(report).contains(input));
        }
        dryrig_in(&folder, &format!("post-render new.yaml --report {report}")).exits(0);
        assert!(!folder.read(report).contains("broken.yaml"));
    }
}
