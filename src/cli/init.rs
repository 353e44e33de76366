//! `dryrig init`.

use super::invocation::Invocation;
use super::output::Outcome;
use crate::diagnostic::{Diagnostics, Failed};

/// Write a first App config from an image and a port
#[derive(clap::Args)]
pub struct Args {}

pub fn run(
    _args: Args,
    _invocation: &Invocation,
    _diagnostics: &mut Diagnostics,
) -> Result<Outcome, Failed> {
    Err(Failed)
}
