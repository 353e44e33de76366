//! Kubernetes' library of semantic versions.

use std::cmp::Ordering;
use std::rc::Rc;

use semver::Version;

use super::arguments::Arguments;
use super::conversions::converted;
use super::overload::{Feature, Table};
use super::price::Price;
use crate::cel::stop::Stop;
use crate::cel::value::Value;

pub fn declare(table: &mut Table) {
    table.begin(Feature::new("semantic versions", 33));
    for parameters in ["string", "string, bool"] {
        table.add_priced(
            &format!("isSemver({parameters}) -> bool"),
            Price::Scan(1),
            |call| Ok(parse(call)?.is_some().into()),
        );
        table.add_priced(
            &format!("semver({parameters}) -> Semver"),
            Price::Scan(1),
            |call| converted(parse(call)?.map(Rc::new).map(Value::Semver), "Semver"),
        );
    }
    table.add("Semver.major() -> int", |call| {
        Ok(Value::Int(version(call, 0)?.major as i64))
    });
    table.add("Semver.minor() -> int", |call| {
        Ok(Value::Int(version(call, 0)?.minor as i64))
    });
    table.add("Semver.patch() -> int", |call| {
        Ok(Value::Int(version(call, 0)?.patch as i64))
    });
    table.add("Semver.isGreaterThan(Semver) -> bool", |call| {
        Ok(compare(call)?.is_gt().into())
    });
    table.add("Semver.isLessThan(Semver) -> bool", |call| {
        Ok(compare(call)?.is_lt().into())
    });
    table.add("Semver.compareTo(Semver) -> int", |call| {
        Ok(Value::Int(compare(call)? as i64))
    });
}

/// A second argument of `true` asks for the text to be normalised first.
fn parse(call: &Arguments<'_, '_>) -> Result<Option<Version>, Stop> {
    let text = call.text(0)?;
    Ok(match call.values.get(1) {
        Some(Value::Bool(true)) => normalised(text).parse().ok(),
        _ => text.parse().ok(),
    })
}

/// Drops a `v` and leading zeros, and fills in a missing minor or patch number.
fn normalised(text: &str) -> String {
    let mut parts = Vec::new();
    for part in text.strip_prefix('v').unwrap_or(text).splitn(3, '.') {
        let trimmed = part.trim_start_matches('0');
        let has_lost_its_number =
            !part.is_empty() && !trimmed.starts_with(|first: char| first.is_ascii_digit());
        parts.push(if has_lost_its_number {
            format!("0{trimmed}")
        } else {
            trimmed.to_owned()
        });
    }
    parts.resize(3, "0".to_owned());
    parts.join(".")
}

fn version<'c>(call: &Arguments<'c, '_>, place: usize) -> Result<&'c Version, Stop> {
    match call.value(place) {
        Value::Semver(version) => Ok(version),
        _ => Err(Stop::no_overload()),
    }
}

fn compare(call: &Arguments<'_, '_>) -> Result<Ordering, Stop> {
    Ok(version(call, 0)?.cmp_precedence(version(call, 1)?))
}
