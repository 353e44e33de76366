//! Every file in `fixtures/` goes through every command and its function. Those that are no manifests must fail alike.

use std::fs;
use std::path::Path;

use dryrig::{Error, Options, Report, Source};

use super::agreement::Answer;
use super::files::{FileLoader, source, sources};
use crate::support::{Scratch, dryrig, files_below, repository, words};

/// The names of the files that stand for a cluster to the others in their folder.
const DUMP_NAMES: [&str; 2] = ["live.yaml", "before.yaml"];

/// How many cases ended in each way. It shows that a test has compared more than errors.
#[derive(Debug, Default)]
struct Tally {
    passed: usize,
    found: usize,
    failed: usize,
}

impl Tally {
    /// Runs the command, which must answer as the library did.
    #[track_caller]
    fn compare(&mut self, args: &[&str], library: &Answer) {
        let command = Answer::of_command(dryrig(args, ""));
        assert_eq!(command, *library, "dryrig {}", args.join(" "));
        self.count(library);
    }

    fn count(&mut self, answer: &Answer) {
        match answer.exit_code {
            0 => self.passed += 1,
            1 => self.found += 1,
            _ => self.failed += 1,
        }
    }
}

fn fixture_files() -> Vec<String> {
    let root = repository("");
    let mut names = Vec::new();
    for path in files_below(&repository("fixtures")) {
        let relative = path.strip_prefix(&root).unwrap();
        names.push(relative.to_str().unwrap().to_owned());
    }
    names
}

fn options() -> Options {
    Options::default().loader(FileLoader)
}

#[test]
fn render_agrees() {
    let mut tally = Tally::default();
    for file in fixture_files() {
        let result = dryrig::render(sources(&file), &options(), &FileLoader);
        tally.compare(&["render", &file], &Answer::of_manifests(result));
    }
    assert!(tally.passed >= 5 && tally.failed >= 30, "{tally:?}");
}

#[test]
fn post_render_agrees() {
    let flags = words("--kube-version 1.34 --label team=red --checksums");
    let transforms = Source::new("transforms", "{labels: {team: red}, checksums: true}");
    let options = options().kube_version("1.34");
    let mut tally = Tally::default();
    for file in fixture_files() {
        let result = dryrig::post_render(sources(&file), transforms.clone(), &options, &FileLoader);
        let args = [&["post-render", &file], flags.as_slice()].concat();
        tally.compare(&args, &Answer::of_manifests(result));
    }
    assert!(tally.passed >= 25 && tally.failed >= 10, "{tally:?}");
}

#[test]
fn upgrade_agrees() {
    let mut tally = Tally::default();
    for file in fixture_files() {
        let result = dryrig::upgrade(sources(&file), &options());
        tally.compare(&["upgrade", &file], &Answer::of_manifests(result));
    }
    assert!(tally.passed >= 25 && tally.failed >= 10, "{tally:?}");
}

#[test]
fn validate_agrees() {
    let mut tally = Tally::default();
    for file in fixture_files() {
        let result = dryrig::validate(sources(&file), &options());
        tally.compare(&["validate", &file], &Answer::of_report(result.clone()));
        if result.is_ok() {
            let args = ["validate", &file, "-o", "json"];
            tally.compare(&args, &Answer::of_json_report(result));
        }
    }
    assert!(
        tally.passed >= 40 && tally.found >= 6 && tally.failed >= 10,
        "{tally:?}"
    );
}

#[test]
fn snapshot_agrees() {
    let mut tally = Tally::default();
    for file in fixture_files() {
        let scratch = Scratch::new();
        let content = fs::read(repository(&file)).unwrap();
        let run = dryrig(&["snapshot", &scratch.path("a.snap"), "--update"], &content);
        let command = Answer::of_command(run);
        match dryrig::snapshot(vec![Source::new("<stdin>", content)]) {
            Ok(snapshot) => {
                assert_eq!(command.exit_code, 0, "{file}");
                assert_eq!(scratch.read("a.snap"), snapshot, "{file}");
            }
            Err(error) => assert_eq!(command, Answer::of_error(&error), "{file}"),
        }
        tally.count(&command);
    }
    assert!(tally.passed >= 25 && tally.failed >= 10, "{tally:?}");
}

/// The dump in a file's folder, or else the file itself.
fn dump_for(file: &str) -> String {
    for name in DUMP_NAMES {
        let dump = Path::new(file).with_file_name(name);
        let dump = dump.to_str().unwrap();
        if repository(dump).is_file() {
            return dump.to_owned();
        }
    }
    file.to_owned()
}

type Comparer = fn(Vec<Source>, Vec<Source>, &Options) -> Result<Report, Error>;

fn compare_with_dumps(command: &str, function: Comparer) -> Tally {
    let options = options().namespace("shop");
    let mut tally = Tally::default();
    for file in fixture_files() {
        let dump = dump_for(&file);
        let result = function(sources(&file), vec![source(&dump)], &options);
        let args = [command, &file, "--live", &dump, "-n", "shop"];
        tally.compare(&args, &Answer::of_report(result.clone()));
        if result.is_ok() {
            let json_args = [args.as_slice(), &["-o", "json"]].concat();
            tally.compare(&json_args, &Answer::of_json_report(result));
        }
    }
    tally
}

#[test]
fn diff_agrees() {
    let tally = compare_with_dumps("diff", dryrig::diff);
    assert!(
        tally.passed >= 30 && tally.found >= 10 && tally.failed >= 10,
        "{tally:?}"
    );
}

#[test]
fn plan_agrees() {
    let tally = compare_with_dumps("plan", dryrig::plan);
    assert!(
        tally.passed >= 40 && tally.found >= 2 && tally.failed >= 10,
        "{tally:?}"
    );
}
