//! Runs programs, and checks how they ended.

use std::env;
use std::process::Command;

use serde_json::Value;

use super::data::{parse_yaml, repository};

pub const BINARY: &str = env!("CARGO_BIN_EXE_dryrig");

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
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    pub fn succeeded(&self) -> bool {
        self.code == Some(0)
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
        run.stderr_has(phrases)
    }

    #[track_caller]
    pub fn stdout_has(self, phrases: &[&str]) -> Self {
        assert_has_each(&self.stdout, phrases);
        self
    }

    #[track_caller]
    pub fn stderr_has(self, phrases: &[&str]) -> Self {
        assert_has_each(&self.stderr, phrases);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("{error}: {self:?}"),
        }
    }

    /// The documents on stdout.
    #[track_caller]
    pub fn objects(&self) -> Vec<Value> {
        parse_yaml(&self.stdout)
    }
}

#[track_caller]
fn assert_has_each(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "`{phrase}` is not in:\n{text}");
    }
}

/// dryrig, run from the repository's root with none of the caller's settings.
pub fn dryrig_command() -> Command {
    let mut command = Command::new(BINARY);
    command.current_dir(repository("")).env_clear();
    if let Some(path) = env::var_os("PATH") {
        command.env("PATH", path);
    }
    command
}

pub fn dryrig(args: &[&str], stdin: impl AsRef<[u8]>) -> Run {
    let mut command = dryrig_command();
    command.args(args);
    Run::of(command, stdin)
}

/// The arguments of a command line in which none has a space.
pub fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}
