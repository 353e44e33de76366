//! Notes that name the flag which a repository calls for.

use crate::diagnostic::{Diagnostic, Severity};
use crate::gitops::PointerKind;
use crate::pipeline::FolderInputs;
use crate::pipeline::gather::codes::FOLDER_SEARCHED;

pub fn after_search(found: &FolderInputs, is_following: bool) -> Vec<Diagnostic> {
    if found.coverage.searched == 0 {
        return Vec::new();
    }
    let mut messages = Vec::new();
    if found.coverage.failed > 0 {
        messages.push("to go on without what fails, name its folder or file in --exclude, or under `exclude` in .dryrig.yaml");
    }
    if !is_following
        && found
            .objects()
            .any(|object| PointerKind::of(object).is_some())
    {
        messages
            .push("there are Flux or Argo CD objects here; add --follow to build what they deploy");
    }
    let note = |message: &str| Diagnostic::new(FOLDER_SEARCHED, Severity::Note, message);
    messages.into_iter().map(note).collect()
}
