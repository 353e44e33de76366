//! A failing system gives an error, never a panic.

use std::fs::File;
use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};

use super::CONFIG_MAP;
use crate::support::{BINARY, Run, Scratch, dryrig, dryrig_command};

fn print_to(stdout: Stdio) -> (Option<i32>, String) {
    let output = dryrig_command()
        .args(["post-render", "fixtures/diff/desired.yaml"])
        .stdout(stdout)
        .output()
        .unwrap();
    (
        output.status.code(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

#[test]
fn a_closed_pipe_ends_quietly_but_not_with_success() {
    let (_, writer) = std::io::pipe().unwrap();
    assert_eq!(print_to(writer.into()), (Some(2), String::new()));
}

#[test]
fn a_full_disk_is_named() {
    let (code, stderr) = print_to(File::create("/dev/full").unwrap().into());
    assert!(
        code == Some(2) && stderr.contains("cannot write to standard output: No space left"),
        "{stderr}"
    );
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
    dryrig(&["post-render", &scratch.path("")], "").refuses(&["self.yaml", "symbolic links"]);
}

/// A limit on file size fails a write as a full disk does; unless its signal is ignored, it kills the writer instead.
#[test]
fn a_failed_or_killed_write_leaves_the_old_file() {
    let old = "apiVersion: rbac.authorization.k8s.io/v1beta1\nkind: Role\nmetadata: {name: a}\n";
    let scratch = Scratch::new();
    let (manifest, snapshot) = (
        scratch.write("chart/role.yaml", old),
        scratch.path("app.snap"),
    );
    dryrig(&["snapshot", &snapshot, "--update"], old).exits(0);
    let stored = scratch.read("app.snap");
    for (trap, code) in [("trap '' XFSZ;", Some(2)), ("", None)] {
        for args in [
            ["upgrade", "--in-place", &manifest],
            ["snapshot", "--update", &snapshot],
        ] {
            let mut shell = Command::new("sh");
            shell
                .args([
                    "-c",
                    &format!("{trap} ulimit -c 0; ulimit -f 0; exec \"$0\" \"$@\""),
                    BINARY,
                ])
                .args(args);
            let run = Run::of(shell, CONFIG_MAP);
            assert!(
                run.code == code && (code.is_none() || run.stderr.contains("cannot write")),
                "{run:?}"
            );
            assert_eq!(
                (
                    scratch.read("chart/role.yaml").as_str(),
                    &scratch.read("app.snap")
                ),
                (old, &stored)
            );
        }
    }
    dryrig(&["upgrade", "--in-place", &scratch.path("chart")], "").exits(0);
}
