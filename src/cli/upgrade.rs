//! `dryrig upgrade`.

use std::path::PathBuf;

use super::input;
use super::output::Outcome;
use crate::catalog::KubeVersion;
use crate::diagnostic::{Diagnostics, Failed};
use crate::upgrade::{self, Removed};

/// Convert manifests whose APIs a Kubernetes release no longer serves
#[derive(clap::Args)]
pub struct Args {
    #[arg(default_value = input::STDIN)]
    inputs: Vec<PathBuf>,
    #[arg(long, value_name = "VERSION")]
    kube_version: Option<KubeVersion>,
    #[arg(long)]
    drop_removed: bool,
}

pub fn run(args: Args, diagnostics: &mut Diagnostics) -> Result<Outcome, Failed> {
    let mut objects = input::objects(&args.inputs, diagnostics)?;
    let removed = if args.drop_removed { Removed::Drop } else { Removed::Refuse };
    upgrade::upgrade(&mut objects, args.kube_version.unwrap_or_default(), removed, diagnostics);
    Ok(Outcome::success(crate::object::to_yaml_stream(&objects)))
}
