//! Instants as nanoseconds since 1970, from the year 1 to the year 9999.

use k8s_openapi::jiff::SignedDuration;
use k8s_openapi::jiff::civil::{DateTime, date};

use crate::kube::formats;

pub const SECOND: i128 = 1_000_000_000;
const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);
const FIRST: i128 = -62_135_596_800 * SECOND;
const AFTER_LAST: i128 = 253_402_300_800 * SECOND;

pub fn in_range(instant: i128) -> Option<i128> {
    (FIRST..AFTER_LAST).contains(&instant).then_some(instant)
}

/// Reads RFC 3339.
pub fn parse(text: &str) -> Option<i128> {
    if !formats::is_time(text) {
        return None;
    }
    let (clock, zone) = text.split_at(text.rfind(['Z', '+', '-'])?);
    // Digits beyond the nanosecond are dropped.
    let clock = clock
        .get(.."2025-01-31T12:00:00.123456789".len())
        .unwrap_or(clock);
    let local = clock
        .parse::<DateTime>()
        .ok()?
        .duration_since(EPOCH)
        .as_nanos();
    let offset = if zone == "Z" {
        0
    } else {
        offset_seconds(zone)?
    };
    in_range(local - i128::from(offset) * SECOND)
}

/// Reads an offset such as `-07:30`.
pub fn offset_seconds(zone: &str) -> Option<i64> {
    let (hours, minutes) = zone.split_once(':')?;
    let hours = i64::from(hours.parse::<i16>().ok()?).abs();
    let minutes = i64::from(minutes.parse::<i16>().ok()?);
    let seconds = hours * 3_600 + minutes * 60;
    Some(if zone.starts_with('-') {
        -seconds
    } else {
        seconds
    })
}

/// The date and the time of day in UTC.
pub fn civil(instant: i128) -> Option<DateTime> {
    let seconds = i64::try_from(instant.div_euclid(SECOND)).ok()?;
    let since_epoch = SignedDuration::new(seconds, instant.rem_euclid(SECOND) as i32);
    EPOCH.checked_add(since_epoch).ok()
}
