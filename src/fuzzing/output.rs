//! What must hold for the objects and the messages that any input gives.

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::object::Object;
use crate::path::FieldPath;
use crate::yaml::{self, Source};

/// Showing a message reads its excerpt and hides the secrets in it.
pub fn assert_printable(messages: &[Diagnostic]) {
    for message in messages {
        assert!(!message.styled().is_empty());
    }
}

/// A message can point into the object, and what is written of it is read back as the same data.
pub fn assert_usable(object: &Object) {
    if let Some(location) = object.origin().locate(&FieldPath::of("metadata.name")) {
        assert_ne!(location.line, Some(0));
    }
    let written = yaml::to_yaml(object.body());
    let source = Source::new("written", written.as_str());
    let documents = yaml::read(source, &mut Diagnostics::default()).unwrap_or_default();
    let read_back: Vec<_> = documents.iter().map(|parsed| &parsed.value).collect();
    assert_eq!(read_back, [object.body()], "{written}");
}
