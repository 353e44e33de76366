//! Runs a list of steps. A stream that is taken whole is simply one batch.

use super::step::{Batch, Reach, Tally, TransformStep};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::object::Object;
use crate::server::Cluster;

pub struct Engine<'e> {
    steps: Vec<Box<dyn TransformStep + 'e>>,
    cluster: &'e Cluster<'e>,
}

/// What the steps had to say about some objects. It is kept by step, so that the order of the messages does not depend
/// on where a stream was cut.
pub struct Journal {
    entries: Vec<JournalEntry>,
}

#[derive(Default)]
struct JournalEntry {
    messages: Diagnostics,
    tally: Tally,
}

impl<'e> Engine<'e> {
    pub fn new(steps: Vec<Box<dyn TransformStep + 'e>>, cluster: &'e Cluster<'e>) -> Self {
        Self { steps, cluster }
    }

    /// How much of a stream the steps together must see at once.
    pub fn reach(&self) -> Reach {
        if self
            .steps
            .iter()
            .all(|step| step.reach() == Reach::OneObject)
        {
            Reach::OneObject
        } else {
            Reach::AllObjects
        }
    }

    /// Runs the steps on all of a stream's objects.
    pub fn run_whole(&self, objects: &mut Vec<Object>, diagnostics: &mut Diagnostics) {
        let mut batch = self.batch(objects);
        let mut entries = Vec::new();
        for step in &self.steps {
            entries.push(run_step(step.as_ref(), &mut batch));
        }
        self.conclude(Journal { entries }, diagnostics);
    }

    /// Runs the steps on a part of a stream. `None` if a step consults one of these objects, which the other parts
    /// would lack.
    pub fn run_part(&self, objects: &mut Vec<Object>) -> Option<Journal> {
        let mut batch = self.batch(objects);
        let mut entries = Vec::new();
        for step in &self.steps {
            if batch.objects.iter().any(|object| step.consults(object)) {
                return None;
            }
            entries.push(run_step(step.as_ref(), &mut batch));
        }
        Some(Journal { entries })
    }

    /// Gives each step's messages and then its conclusion, from the journal of the whole stream.
    pub fn conclude(&self, journal: Journal, diagnostics: &mut Diagnostics) {
        for (step, entry) in self.steps.iter().zip(journal.entries) {
            diagnostics.extend(entry.messages);
            step.conclude(entry.tally, self.cluster, diagnostics);
        }
    }

    fn batch<'b>(&'b self, objects: &'b mut Vec<Object>) -> Batch<'b> {
        Batch {
            objects,
            cluster: self.cluster,
            displaced: Vec::new(),
        }
    }
}

fn run_step(step: &dyn TransformStep, batch: &mut Batch<'_>) -> JournalEntry {
    let mut entry = JournalEntry::default();
    step.apply(batch, &mut entry.tally, &mut entry.messages);
    entry
}

impl Journal {
    /// Adds the journal of the objects that follow these.
    pub fn absorb(&mut self, later: Self) {
        for (entry, later_entry) in self.entries.iter_mut().zip(later.entries) {
            entry.messages.extend(later_entry.messages);
            entry.tally.absorb(later_entry.tally);
        }
    }

    /// Replaces each message with what `revise` makes of it.
    pub fn revise_messages(&mut self, revise: impl Fn(Diagnostic) -> Diagnostic) {
        for entry in &mut self.entries {
            let messages = std::mem::take(&mut entry.messages);
            entry.messages.extend(messages.into_iter().map(&revise));
            let of_rules = std::mem::take(&mut entry.tally.search.messages).into_iter();
            entry.tally.search.messages = of_rules
                .map(|(rule, message)| (rule, revise(message)))
                .collect();
        }
    }
}
