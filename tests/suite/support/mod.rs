//! What the tests share: running programs, scratch folders and reading results.

pub mod cluster;
pub mod dice;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;
use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_dryrig");

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The text of a file below `fixtures/`.
pub fn fixture(path: &str) -> String {
    fs::read_to_string(repository("fixtures").join(path)).unwrap()
}

/// The config of each app in `fixtures/apps`.
pub fn apps() -> Vec<String> {
    let folders = fs::read_dir(repository("fixtures/apps"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name());
    let mut configs: Vec<String> = folders
        .map(|name| format!("fixtures/apps/{}/dryrig.yaml", name.display()))
        .collect();
    configs.sort();
    configs
}

/// These objects as the text of one List.
pub fn list(objects: &[Value]) -> String {
    serde_json::json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string()
}

/// A finished program.
#[derive(Debug)]
pub struct Run {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: Command, stdin: impl AsRef<[u8]>) -> Self {
        let output = assert_cmd::Command::from_std(command)
            .write_stdin(stdin.as_ref())
            .output()
            .expect("the program starts");
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.code,
            Some(code),
            "stdout:\n{}\nstderr:\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// Asserts exit 2, nothing on stdout, and each of these phrases on stderr.
    #[track_caller]
    pub fn refuses(self, phrases: &[&str]) -> Self {
        let run = self.exits(2);
        assert_eq!(run.stdout, "", "an error must leave stdout empty");
        assert!(!run.stderr.contains("panicked"), "{}", run.stderr);
        for phrase in phrases {
            assert!(
                run.stderr.contains(phrase),
                "`{phrase}` is not in:\n{}",
                run.stderr
            );
        }
        run
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// The documents on stdout.
    #[track_caller]
    pub fn objects(&self) -> Vec<Value> {
        parse_yaml(&self.stdout)
    }
}

/// dryrig, run from the repository's root with none of the caller's settings.
pub fn dryrig_command() -> Command {
    let mut command = Command::new(BINARY);
    command
        .current_dir(repository(""))
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command
}

pub fn dryrig(args: &[&str], stdin: impl AsRef<[u8]>) -> Run {
    let mut command = dryrig_command();
    command.args(args);
    Run::of(command, stdin)
}

/// The documents of a stream according to `serde_yaml`, a YAML 1.2 reader that shares no code with dryrig's.
#[track_caller]
pub fn parse_yaml(text: &str) -> Vec<Value> {
    let documents = serde_yaml::Deserializer::from_str(text)
        .map(|document| Value::deserialize(document).unwrap());
    documents.filter(|document| !document.is_null()).collect()
}

#[track_caller]
pub fn find<'o>(objects: &'o [Value], kind: &str, name: &str) -> &'o Value {
    let found = objects
        .iter()
        .find(|object| object["kind"] == kind && object["metadata"]["name"] == name);
    found.unwrap_or_else(|| panic!("no {kind} {name}"))
}

/// A folder that is removed when the test ends.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// The full path of a name in it, ready to be an argument.
    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    /// Writes a file, making its folders, and returns its path.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.path(name);
        fs::create_dir_all(Path::new(&path).parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }
}
