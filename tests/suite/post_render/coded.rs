//! Tells the problems in a run apart.

use crate::support::Run;

/// Checks messages by their codes, which outlast their wording.
pub trait Coded {
    /// How many of the printed messages have this code.
    fn count_of(&self, code: &str) -> usize;
    /// Asserts a refusal with this code, in which each of `named` appears.
    fn refuses_with(self, code: &str, named: &[&str]) -> Self;
}

impl Coded for Run {
    fn count_of(&self, code: &str) -> usize {
        self.stderr.matches(&format!("[{code}]")).count()
    }

    #[track_caller]
    fn refuses_with(self, code: &str, named: &[&str]) -> Self {
        assert!(self.count_of(code) > 0, "no {code} in:\n{}", self.stderr);
        self.refuses(named)
    }
}
