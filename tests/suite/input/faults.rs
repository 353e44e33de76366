//! A failing system gives an error, never a panic.

use std::fs::File;
use std::os::unix::fs::symlink;
use std::process::Stdio;

use super::CONFIG_MAP;
use crate::support::{Scratch, dryrig, dryrig_command};

fn print_to(stdout: Stdio) -> (Option<i32>, String) {
    let output = dryrig_command().args(["post-render", "fixtures/diff/desired.yaml"]).stdout(stdout).output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn a_closed_pipe_ends_quietly_but_not_with_success() {
    let (_, writer) = std::io::pipe().unwrap();
    assert_eq!(print_to(writer.into()), (Some(2), String::new()));
}

#[test]
fn a_full_disk_is_named() {
    let (code, stderr) = print_to(File::create("/dev/full").unwrap().into());
    assert!(code == Some(2) && stderr.contains("cannot write to standard output: No space left"), "{stderr}");
}

#[test]
fn symbolic_links_in_a_loop_end() {
    let scratch = Scratch::new();
    scratch.write("a.yaml", CONFIG_MAP);
    symlink(scratch.path(""), scratch.path("again")).unwrap();
    assert_eq!(dryrig(&["post-render", &scratch.path("")], "").exits(0).stdout, CONFIG_MAP);
    symlink("self.yaml", scratch.path("self.yaml")).unwrap();
    dryrig(&["post-render", &scratch.path("")], "").refuses(&["self.yaml", "symbolic links"]);
}
