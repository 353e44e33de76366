//! `--help` and the man pages. The list of commands comes from the program, so a new one cannot be forgotten.

mod man;

use crate::support::{dryrig, words};

/// Every command as it is typed, such as `script dump`. Bash's completion script has a case for each.
fn commands() -> Vec<String> {
    let script = dryrig(&["completions", "bash"], "").exits(0).stdout;
    let mut commands = Vec::new();
    let mut typed = vec![("dryrig".to_owned(), String::new())];
    let lines: Vec<&str> = script.lines().map(str::trim).collect();
    for pair in lines.windows(2) {
        // A case reads `PARENT,NAME)`, and then `cmd="ID"`.
        let case = pair[0].strip_suffix(')').and_then(|it| it.split_once(','));
        let id = pair[1].strip_prefix("cmd=").map(|id| id.trim_matches('"'));
        let (Some((parent, name)), Some(id)) = (case, id) else {
            continue;
        };
        let Some((_, start)) = typed.iter().find(|(known, _)| known == parent) else {
            continue;
        };
        if name != "help" {
            let command = format!("{start}{name}");
            typed.push((id.to_owned(), format!("{command} ")));
            commands.push(command);
        }
    }
    for expected in ["validate", "post-render", "script dump"] {
        assert!(commands.iter().any(|it| it == expected), "{commands:?}");
    }
    commands
}

fn help_of(command: &str) -> String {
    let line = format!("{command} --help");
    dryrig(&words(&line), "").exits(0).stdout
}

#[test]
fn every_command_has_an_example() {
    for command in commands() {
        let help = help_of(&command);
        let (_, examples) = help.split_once("\nExample:\n").unwrap_or_default();
        assert!(examples.contains(&format!("dryrig {command}")), "{help}");
    }
}

#[test]
fn the_overview_lists_every_command_once() {
    let overview = help_of("");
    let (groups, _) = overview.split_once("\nOptions:\n").unwrap();
    let mut listed: Vec<&str> = groups
        .lines()
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .collect();
    listed.sort_unstable();

    let mut expected = commands();
    expected.retain(|command| !command.contains(' '));
    expected.push("help".to_owned());
    expected.sort();
    assert_eq!(listed, expected, "see src/cli/overview.rs");
}

#[test]
fn every_way_to_ask_for_help_gives_the_groups() {
    let parts = [
        "\nCheck and review:\n  validate ",
        "\nBuild and change manifests:\n  build ",
        "--confine <DIR>",
        "--allow <CODE>",
        "\nExit status: ",
    ];
    for request in ["--help", "-h", "help"] {
        dryrig(&[request], "").exits(0).stdout_has(&parts);
    }
    dryrig(&[], "").refuses(&parts);
}

#[test]
fn a_misspelt_command_gets_a_suggestion() {
    dryrig(&["valdate"], "").refuses(&["'valdate'", "'validate'"]);
}

#[test]
fn completions_know_the_commands() {
    dryrig(&["completions", "zsh"], "")
        .exits(0)
        .stdout_has(&["post-render", "explain"]);
}
