//! The problems that the user has allowed or denied.

use super::code::Code;
use super::list::Diagnostics;
use super::message::{Diagnostic, Severity};

#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// These are not reported.
    pub allowed: Vec<Code>,
    /// These are errors.
    pub denied: Vec<Code>,
}

impl Policy {
    /// For findings about objects, which leave a usable result, so that any of them can be allowed.
    pub fn judge_findings(&self, mut findings: Vec<Diagnostic>) -> Vec<Diagnostic> {
        findings.retain(|finding| !self.allows(finding));
        findings
            .into_iter()
            .map(|finding| self.escalated(finding))
            .collect()
    }

    /// For the messages of a run. An error among them has ended it with no result, and so cannot be allowed.
    pub fn judge_messages(&self, messages: &mut Diagnostics) {
        for message in std::mem::take(messages) {
            if !self.allows(&message) {
                messages.push(self.escalated(message));
            } else if message.severity() == Severity::Error {
                let limit = "this error leaves no result, so it cannot be allowed";
                let help = match message.help() {
                    // A command may judge its messages before the end of the run does.
                    Some(help) if help.ends_with(limit) => help.to_owned(),
                    Some(help) => format!("{help}; {limit}"),
                    None => limit.to_owned(),
                };
                messages.push(message.with_help(help));
            }
        }
    }

    pub fn allows(&self, problem: &Diagnostic) -> bool {
        self.allowed.iter().any(|code| problem.is(*code))
    }

    pub fn denies(&self, problem: &Diagnostic) -> bool {
        self.denied.iter().any(|code| problem.is(*code))
    }

    fn escalated(&self, problem: Diagnostic) -> Diagnostic {
        if self.denies(&problem) {
            problem.with_severity(Severity::Error)
        } else {
            problem
        }
    }
}
