//! The objects that make a part's pods serve webhooks.

pub mod codes;

use super::build::Build;
use super::part::Part;
use crate::config::webhooks::Webhooks;

/// It runs once all of the App's other objects, its CRDs among them, are in `build.objects`.
pub fn render(_settings: &Webhooks, _part: &Part<'_>, _build: &mut Build<'_>) {}
