//! `dryrig man`.

use std::fs;

use super::{commands, help_of};
use crate::support::Scratch;

fn page_name(command: &str) -> String {
    format!("dryrig-{}", command.replace(' ', "-"))
}

/// A page's source without the backslash that roff wants before each hyphen.
fn read_page(scratch: &Scratch, name: &str) -> String {
    scratch.read(&format!("man1/{name}.1")).replace(r"\-", "-")
}

#[test]
fn every_command_gets_a_page_with_its_flags_and_examples() {
    let scratch = Scratch::new();
    scratch.dryrig("man --out-dir man1", "").exits(0);
    let commands = commands();
    let written = fs::read_dir(scratch.path("man1")).unwrap().count();
    assert_eq!(written, commands.len() + 1);

    for command in commands {
        let page = read_page(&scratch, &page_name(&command));
        let help = help_of(&command);
        let (flags, closing) = help.split_once("\nExample:\n").unwrap();
        for line in flags.lines().filter(|line| line.starts_with("      --")) {
            let flag = line.split_whitespace().next().unwrap();
            assert!(page.contains(flag), "{flag} is not in:\n{page}");
        }
        let (_, examples) = page.split_once(".SH EXAMPLES\n.nf\n").unwrap();
        let first_example = closing.lines().next().unwrap().trim();
        assert!(examples.starts_with(first_example), "{page}");
    }
}

#[test]
fn every_page_is_named_on_the_page_above_it() {
    let scratch = Scratch::new();
    scratch.dryrig("man --out-dir man1", "").exits(0);
    for command in commands() {
        let parent = match command.rsplit_once(' ') {
            Some((parent, _)) => page_name(parent),
            None => "dryrig".to_owned(),
        };
        let page = read_page(&scratch, &parent);
        assert!(page.contains(&page_name(&command)), "{command}:\n{page}");
    }
}

#[test]
fn earlier_pages_are_replaced_and_other_files_stay() {
    let scratch = Scratch::new();
    scratch.write("man1/dryrig.1", "old");
    scratch.write("man1/other.1", "another program's");
    scratch.dryrig("man --out-dir man1", "").exits(0);
    assert!(scratch.read("man1/dryrig.1").contains(".TH DRYRIG 1"));
    assert_eq!(scratch.read("man1/other.1"), "another program's");
}

#[test]
fn a_page_that_cannot_be_written_leaves_the_others_as_they_were() {
    let scratch = Scratch::new();
    scratch.write("man1/dryrig.1", "old");
    scratch.write("man1/dryrig-validate.1/in-the-way", "");
    let run = scratch.dryrig("man --out-dir man1", "");
    run.refuses(&["dryrig-validate.1"]);
    assert_eq!(scratch.read("man1/dryrig.1"), "old");
    assert_eq!(fs::read_dir(scratch.path("man1")).unwrap().count(), 2);
}

#[test]
fn pages_are_not_written_outside_the_confinement() {
    let scratch = Scratch::new();
    scratch.write("inside/file", "");
    let run = scratch.dryrig("man --confine inside --out-dir man1", "");
    run.refuses(&["[path-not-allowed]"]);
    assert!(!fs::exists(scratch.path("man1")).unwrap());
}
