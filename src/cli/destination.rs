//! Where manifests go: standard output, or a folder with one file for each.

use std::path::PathBuf;

use super::disk::Disk;
use super::flags::ManifestFormat;
use super::out_dir;
use super::output::{self, Outcome};
use super::writes::Writes;
use crate::diagnostic::{Diagnostics, Failed};
use crate::object::{self, Object};
use crate::schema::Release;
use crate::transform::folder;

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputDestination {
    /// Format of standard output
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: ManifestFormat,
    /// Write one file per object and a kustomization.yaml, and remove files of earlier runs that are no longer needed
    #[arg(long, value_name = "DIR", conflicts_with = "output")]
    out_dir: Option<PathBuf>,
    /// Write nothing, and exit 1 if --out-dir is not up to date
    #[arg(long, requires = "out_dir")]
    check: bool,
}

impl OutputDestination {
    /// The format for standard output, or `None` if manifests go to a folder.
    pub fn format(&self) -> Option<ManifestFormat> {
        self.out_dir.is_none().then_some(self.output)
    }

    pub fn deliver(
        &self,
        objects: Vec<Object>,
        namespace: Option<&str>,
        disk: &Disk,
        diagnostics: &mut Diagnostics,
    ) -> Result<Outcome, Failed> {
        let Some(folder) = &self.out_dir else {
            let objects = output::never_freed(objects);
            return Ok(match self.output {
                ManifestFormat::Yaml => Outcome::success_in_parts(object::to_yaml_parts(objects)),
                ManifestFormat::Json => Outcome::success(object::to_json_list(objects)),
            });
        };
        let files = folder::lay_out(objects, namespace, &Release::default(), diagnostics)?;
        if self.check {
            let differences = out_dir::check(folder, files, disk, diagnostics)?;
            let is_stale = !differences.is_empty();
            return Ok(Outcome::of_check(differences, is_stale));
        }
        let folder = folder.clone();
        Ok(Outcome::success(String::new()).writing(Writes::Manifests { folder, files }))
    }
}
