//! Puts problems in the order in which their objects were read.

use foldhash::HashMap;

use crate::diagnostic::Diagnostic;
use crate::object::Object;

pub fn sort(problems: &mut [Diagnostic], objects: &[Object]) {
    if problems.len() < 2 {
        return;
    }
    let positions = file_positions(objects);
    problems.sort_by_cached_key(|problem| {
        let file_position = problem.file().and_then(|file| positions.get(file));
        (
            file_position,
            problem.file().map(str::to_owned),
            problem.line(),
        )
    });
}

/// For each file, the position of its first object.
fn file_positions(objects: &[Object]) -> HashMap<&str, usize> {
    let mut positions = HashMap::default();
    for (position, object) in objects.iter().enumerate() {
        if let Some(document) = object.origin().document() {
            positions.entry(document.input().name()).or_insert(position);
        }
    }
    positions
}
