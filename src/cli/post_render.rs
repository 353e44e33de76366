//! `dryrig post-render`.

use std::path::PathBuf;

use super::flags::ManifestFormat;
use super::input;
use super::output::Outcome;
use crate::diagnostic::{Diagnostics, Failed};
use crate::object::ValueExt;
use crate::path::FieldPath;

/// Transform a stream of manifests
#[derive(clap::Args)]
pub struct Args {
    #[arg(default_value = input::STDIN)]
    inputs: Vec<PathBuf>,
    #[arg(long, value_name = "K=V")]
    annotation: Vec<String>,
    #[arg(short, long, value_enum, default_value_t)]
    output: ManifestFormat,
}

pub fn run(args: Args, diagnostics: &mut Diagnostics) -> Result<Outcome, Failed> {
    let mut objects = input::objects(&args.inputs, diagnostics)?;
    for (key, value) in args.annotation.iter().filter_map(|pair| pair.split_once('=')) {
        for object in objects.iter_mut().filter(|object| object.annotation(key) != Some(value)) {
            match object.body_mut().map_at("metadata.annotations") {
                Some(annotations) => drop(annotations.insert(key.into(), value.into())),
                None => diagnostics.push(object.error(&FieldPath::of("metadata.annotations"), "expected a map")),
            }
        }
    }
    Ok(Outcome::success(args.output.print(&objects)))
}
