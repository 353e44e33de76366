//! The part of the manual that the program itself prints.

use crate::support::dryrig;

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
