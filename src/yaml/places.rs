//! What messages need to know of a stretch of text, kept only for the stretches that were asked about last.
//!
//! An outline is larger than the data that it describes, and a long input may have a message for every object.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde_json::Value;

use super::json;
use super::outline::OutlineNode;
use super::redaction::{Extent, Redaction};
use super::split::Syntax;

/// Each thread works on one object at a time, and may point at a few others.
const KEPT_PER_THREAD: usize = 6;

/// Where the values of one stretch of text are written, counted from its start, and which of them are secret.
pub struct Places {
    pub root: OutlineNode,
    pub redaction: Redaction,
    /// Whether `root` was read from the text, and so has the keys that later ones override.
    pub is_as_written: bool,
}

impl Places {
    pub fn of_document(text: &str, file: &str) -> Self {
        Self::of(text, file, Extent::WholeDocument, |root| root)
    }

    /// The outline of a List whose only item is the one that `text` holds.
    pub fn of_item(text: &str, syntax: Syntax, envelope: &Value, file: &str) -> Self {
        Self::of(text, file, Extent::OneItem, |written| {
            // In YAML the dash is a part of the text, which therefore is a list already.
            let items = match syntax {
                Syntax::Yaml => written,
                Syntax::Json => OutlineNode::list_of(written),
            };
            OutlineNode::of_value(envelope).with_field("items", items)
        })
    }

    fn of(
        text: &str,
        file: &str,
        extent: Extent,
        root_around: impl Fn(OutlineNode) -> OutlineNode,
    ) -> Self {
        if let Some(written) = OutlineNode::of_text(text) {
            let root = root_around(written);
            let redaction = Redaction::of(text, &root, file, extent);
            return Self {
                root,
                redaction,
                is_as_written: true,
            };
        }
        // This is JSON that is not YAML, so its values are known but their places are not.
        let value = json::load(text).map(|loaded| loaded.value);
        let root = root_around(OutlineNode::of_value(&value.unwrap_or_default()));
        let redaction = Redaction::of(text, &root, file, extent).hiding_all(text);
        Self {
            root,
            redaction,
            is_as_written: false,
        }
    }
}

/// Threads that want the same outline wait for the one that makes it.
type SharedPlaces = Arc<OnceLock<Arc<Places>>>;

/// The outlines of one input, by the ranges of their stretches. The one that was used last comes first.
#[derive(Default)]
pub struct RecentPlaces(Mutex<VecDeque<(Range<usize>, SharedPlaces)>>);

impl RecentPlaces {
    pub fn get(&self, stretch: &Range<usize>, make: impl FnOnce() -> Places) -> Arc<Places> {
        let shared = self.slot_for(stretch);
        Arc::clone(shared.get_or_init(|| Arc::new(make())))
    }

    fn slot_for(&self, stretch: &Range<usize>) -> SharedPlaces {
        let mut recent = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let position = recent.iter().position(|(range, _)| range == stretch);
        let known = position.and_then(|position| recent.remove(position));
        let (range, shared) = known.unwrap_or_else(|| (stretch.clone(), Arc::default()));
        recent.push_front((range, Arc::clone(&shared)));
        // Asking for the number of threads starts them, which a small run can do without.
        if recent.len() > KEPT_PER_THREAD {
            recent.truncate(KEPT_PER_THREAD * rayon::current_num_threads());
        }
        shared
    }
}

/// Leaves the content out: it may hold Secrets.
impl std::fmt::Debug for RecentPlaces {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("RecentPlaces").finish_non_exhaustive()
    }
}
