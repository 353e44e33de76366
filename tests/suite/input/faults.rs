//! A failing system gives an error, never a panic.

use std::fs::File;
use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};

use super::CONFIG_MAP;
use crate::support::{BINARY, Run, Scratch, dryrig, dryrig_command};

fn print_to(stdout: Stdio) -> Run {
    let output = dryrig_command()
        .args(["post-render", "fixtures/diff/desired.yaml"])
        .stdout(stdout)
        .output()
        .unwrap();
    Run {
        code: output.status.code(),
        stdout: String::new(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

#[test]
fn a_closed_pipe_ends_quietly_but_not_with_success() {
    let (_, writer) = std::io::pipe().unwrap();
    assert_eq!(print_to(writer.into()).exits(2).stderr, "");
}

#[test]
fn a_full_disk_is_named() {
    let full = File::create("/dev/full").unwrap();
    print_to(full.into()).refuses_with("cannot-write", &["standard output", "No space left"]);
}

#[test]
fn symbolic_links_in_a_loop_end() {
    let scratch = Scratch::new();
    scratch.write("a.yaml", CONFIG_MAP);
    symlink(scratch.path(""), scratch.path("again")).unwrap();
    assert_eq!(
        dryrig(&["post-render", &scratch.path("")], "")
            .exits(0)
            .stdout,
        CONFIG_MAP
    );
    symlink("self.yaml", scratch.path("self.yaml")).unwrap();
    dryrig(&["post-render", &scratch.path("")], "")
        .refuses_with("cannot-read", &["self.yaml", "symbolic links"]);
}

/// Runs dryrig with a limit on file size, which fails a write as a full disk does. Unless `prelude` has its signal
/// ignored, the limit kills the writer instead.
fn with_no_room(prelude: &str, args: &[&str]) -> Run {
    let script = format!("{prelude} ulimit -c 0; ulimit -f 0; exec \"$0\" \"$@\"");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, BINARY]).args(args);
    Run::of(shell, CONFIG_MAP)
}

#[test]
fn a_failed_or_killed_write_leaves_the_old_file() {
    let old = "apiVersion: rbac.authorization.k8s.io/v1beta1\nkind: Role\nmetadata: {name: a}\n";
    let scratch = Scratch::new();
    let manifest = scratch.write("chart/role.yaml", old);
    let snapshot = scratch.path("app.snap");
    dryrig(&["snapshot", &snapshot, "--update"], old).exits(0);
    let stored = scratch.read("app.snap");
    for args in [
        ["upgrade", "--in-place", &manifest],
        ["snapshot", "--update", &snapshot],
    ] {
        with_no_room("trap '' XFSZ;", &args).refuses_with("cannot-write", &[]);
        let killed = with_no_room("", &args);
        assert_eq!(killed.code, None, "{killed:?}");
        assert_eq!(scratch.read("chart/role.yaml"), old);
        assert_eq!(scratch.read("app.snap"), stored);
    }
    dryrig(&["upgrade", "--in-place", &scratch.path("chart")], "").exits(0);
}
