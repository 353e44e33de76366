//! Keeps the messages of all stages down to one for each fault, in the order of the config's lines.

use foldhash::HashSet;

use crate::diagnostic::{Diagnostic, Diagnostics, Location, Severity};
use crate::validate::codes::MISSING_SERVICE;

/// A location without its excerpt, by which two messages are known to be about the same key.
#[derive(PartialEq, Eq, Hash)]
pub struct KeyPosition {
    file: String,
    line: Option<usize>,
    column: usize,
}

impl KeyPosition {
    pub fn at(location: &Location) -> Self {
        Self {
            file: location.file.clone(),
            line: location.line,
            column: location.column,
        }
    }

    pub fn of(message: &Diagnostic) -> Option<Self> {
        message.location().map(Self::at)
    }
}

/// Adds a later stage's messages, without those that follow from errors already reported: any at the same place, and
/// all warnings, which may be about a stand-in.
pub fn report_new(found: impl IntoIterator<Item = Diagnostic>, diagnostics: &mut Diagnostics) {
    let earlier_errors = diagnostics
        .as_slice()
        .iter()
        .filter(|message| is_error(message));
    let faulted: HashSet<KeyPosition> = earlier_errors.filter_map(KeyPosition::of).collect();
    let mut reported = HashSet::default();
    for message in found {
        let Some(position) = KeyPosition::of(&message) else {
            diagnostics.push(message);
            continue;
        };
        let may_be_about_stand_in = !faulted.is_empty() && !is_error(&message);
        if may_be_about_stand_in || faulted.contains(&position) {
            continue;
        }
        // One key may reach several objects, and get the very same message from each of them.
        let is_new = reported.insert((position, message.message().to_owned()));
        if is_new {
            diagnostics.push(message);
        }
    }
}

/// Joins what validation found in the objects and what the Apps' configs show. Where both warn of one key, the config
/// knows the cause and validation only the effect.
pub fn with_app_findings(
    mut validated: Vec<Diagnostic>,
    of_apps: Vec<Diagnostic>,
) -> Vec<Diagnostic> {
    let explained: HashSet<KeyPosition> = of_apps.iter().filter_map(KeyPosition::of).collect();
    validated.retain(|finding| {
        let is_explained =
            KeyPosition::of(finding).is_some_and(|position| explained.contains(&position));
        !(is_explained && finding.is(MISSING_SERVICE))
    });
    validated.extend(of_apps);
    validated
}

pub fn put_in_reading_order(diagnostics: &mut Diagnostics) {
    let mut messages: Vec<Diagnostic> = std::mem::take(diagnostics).into_iter().collect();
    messages.sort_by(|left, right| {
        left.file()
            .cmp(&right.file())
            .then(left.line().cmp(&right.line()))
    });
    diagnostics.extend(messages);
}

fn is_error(message: &Diagnostic) -> bool {
    message.severity() == Severity::Error
}
