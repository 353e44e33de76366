//! `dryrig diff`.

use super::output::Outcome;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, diagnostics: &mut Diagnostics) -> Result<Outcome, Failed> {
    Err(diagnostics.fail(Diagnostic::error("this command is not built yet")))
}
