//! A replacement whose path goes on into JSON or YAML that a string holds.

use super::replacement_targets::FieldFinder;
use crate::diagnostic::Diagnostics;
use crate::kube::go_json;
use crate::kustomize::tree::{self, Node, Outcome, Reading, Shape, Step, Text};

/// How many of the steps lead to a scalar that the others go into, if there is one.
pub fn steps_to_text(body: &Node, steps: &[Step], finder: &FieldFinder<'_>) -> Option<usize> {
    (1..steps.len()).find(
        |length| match tree::find(body, &steps[..*length], finder.place) {
            Ok(Some(field)) => field.shape() == Shape::Scalar && !field.is_null(),
            _ => false,
        },
    )
}

/// The text with `value` written at the path inside it. kustomize prints the whole text anew.
pub fn rewritten(
    holder: &Node,
    steps: &[Step],
    value: &Node,
    finder: &mut FieldFinder<'_>,
) -> Outcome<String> {
    let place = finder.place;
    let text = holder.text();
    let at = || holder.place.described();
    let not_reproducible = || {
        place.needs_kustomize(format!(
            "dryrig cannot print the text at {} exactly as kustomize would",
            at()
        ))
    };
    let roots = tree::read_trees(Text::inline(text, &holder.place)).unwrap_or_default();
    let Ok([mut root]) = <[Node; 1]>::try_from(roots) else {
        return Err(not_reproducible());
    };
    let count = finder.each(&mut root, steps, &mut |field| {
        write(field, value);
        Ok(())
    })?;
    if count == 0 {
        return Err(place.fails(format!("the text at {} has no such field", at())));
    }
    if text.trim_start().starts_with(['{', '[']) {
        let data = tree::to_value(&root, Reading::ThroughText, &mut Diagnostics::default())?;
        let is_indented = text.contains('\n') && text.contains("  ");
        return Ok(go_json::escape(if is_indented {
            format!("{data:#}")
        } else {
            data.to_string()
        }));
    }
    // The nodes here do not keep comments, anchors or markers, and kustomize's do.
    let is_sign = |word: &str| word.starts_with(['#', '&', '*']) || word == "---";
    if text.split([' ', '\t', '\n', '[', '{', ',']).any(is_sign) {
        return Err(not_reproducible());
    }
    let yaml = tree::to_yaml(&root).ok_or_else(not_reproducible)?;
    Ok(yaml.trim().to_owned())
}

/// A scalar takes only the text, and so keeps its type. Anything else is replaced whole.
pub fn write(field: &mut Node, value: &Node) {
    if field.shape() == Shape::Scalar {
        field.set_text(value.text(), &value.place);
    } else {
        *field = value.clone();
    }
}
