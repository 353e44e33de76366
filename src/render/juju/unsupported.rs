//! Refuses the keys of an App that Juju has no use for.

use crate::config::{ConfigPlace, Spec};
use crate::render::build::Build;

pub fn refuse_unsupported(_spec: &Spec, _place: &ConfigPlace<'_>, _build: &mut Build<'_>) {}
