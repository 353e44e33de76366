//! What became of each object, for the user to read.

use std::fmt;

use indexmap::IndexMap;

use crate::diagnostic::escape;
use crate::object::Object;

/// Beyond this many, the objects that share a reason are counted by kind, and not named.
const MOST_NAMED: usize = 3;

/// An object, and why it is not in the config's keys.
pub struct ObjectRemark {
    kind: String,
    name: String,
    reason: String,
}

impl ObjectRemark {
    pub fn new(object: &Object, reason: impl Into<String>) -> Self {
        Self {
            kind: object.kind().to_owned(),
            name: object.name().to_owned(),
            reason: reason.into(),
        }
    }
}

#[derive(Default)]
pub struct Summary {
    /// The kind of each object that keys describe.
    pub in_keys: Vec<String>,
    pub raw: Vec<ObjectRemark>,
    pub left_out: Vec<ObjectRemark>,
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.in_keys.is_empty() {
            writeln!(out, "In keys ({}):", self.in_keys.len())?;
            let kinds = counted_kinds(self.in_keys.iter().map(String::as_str));
            writeln!(out, "  {}", escape::line(&kinds))?;
        }
        write_remarks("Kept as manifests", &self.raw, out)?;
        write_remarks("Left out", &self.left_out, out)
    }
}

fn write_remarks(
    heading: &str,
    remarks: &[ObjectRemark],
    out: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    if remarks.is_empty() {
        return Ok(());
    }
    let mut by_reason: IndexMap<&str, Vec<&ObjectRemark>> = IndexMap::new();
    for remark in remarks {
        by_reason.entry(&remark.reason).or_default().push(remark);
    }
    writeln!(out, "{heading} ({}):", remarks.len())?;
    for (reason, group) in by_reason {
        let line = format!("{}: {reason}", listed(&group));
        writeln!(out, "  {}", escape::line(&line))?;
    }
    Ok(())
}

fn listed(remarks: &[&ObjectRemark]) -> String {
    if remarks.len() > MOST_NAMED {
        return counted_kinds(remarks.iter().map(|remark| remark.kind.as_str()));
    }
    let mut names = Vec::new();
    for ObjectRemark { kind, name, .. } in remarks {
        names.push(format!("{kind} {name}").trim_end().to_owned());
    }
    names.join(", ")
}

/// Such as `Deployment (2), Service`.
fn counted_kinds<'k>(kinds: impl Iterator<Item = &'k str>) -> String {
    let mut counts: IndexMap<&str, usize> = IndexMap::new();
    for kind in kinds {
        *counts.entry(kind).or_default() += 1;
    }
    counts.sort_keys();
    let mut counted = Vec::new();
    for (kind, count) in counts {
        counted.push(match count {
            1 => kind.to_owned(),
            _ => format!("{kind} ({count})"),
        });
    }
    counted.join(", ")
}
