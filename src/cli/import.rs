//! `dryrig import`.

use super::invocation::Invocation;
use super::output::Outcome;
use crate::diagnostic::{Diagnostics, Failed};

/// Turn existing manifests into an App config that renders back to them
#[derive(clap::Args)]
pub struct Args {}

pub fn run(
    _args: Args,
    _invocation: &Invocation,
    _diagnostics: &mut Diagnostics,
) -> Result<Outcome, Failed> {
    Err(Failed)
}
