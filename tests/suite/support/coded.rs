//! Tells the problems of a run apart by their codes, which outlast their wording.

use super::run::Run;

impl Run {
    /// How many of the printed messages have this code.
    pub fn count_of(&self, code: &str) -> usize {
        self.stderr.matches(&format!("[{code}]")).count()
    }

    /// Asserts that a message has this code, and that each of `named` appears on stderr.
    #[track_caller]
    pub fn reports(self, code: &str, named: &[&str]) -> Self {
        assert!(self.count_of(code) > 0, "no {code} in:\n{}", self.stderr);
        self.stderr_has(named)
    }

    /// Asserts a refusal with this code, in which each of `named` appears.
    #[track_caller]
    pub fn refuses_with(self, code: &str, named: &[&str]) -> Self {
        self.refuses(&[]).reports(code, named)
    }
}
