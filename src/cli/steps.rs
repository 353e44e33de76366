//! The post-render steps as flags, which `post-render` and `render` share.

use std::path::PathBuf;

use super::disk::Disk;
use crate::diagnostic::{Diagnostics, Failed};
use crate::pipeline::{AddedInput, StepRequest};

#[derive(Default, clap::Args)]
#[command(next_help_heading = "Steps, in the order they run (most may be repeated)")]
pub struct StepFlags {
    /// Add the objects in a file or folder; an App config is rendered first
    #[arg(long, value_name = "PATH")]
    add: Vec<PathBuf>,
    /// Leave out objects: KIND or KIND/NAME, with globs or regular expressions, or a target such as '{labelSelector: tier=test}'
    #[arg(long, value_name = "TARGET")]
    drop: Vec<String>,
    /// Apply the patches in a file; each is a partial object, or a `target` with a `patch`
    #[arg(long, value_name = "FILE")]
    patch: Vec<PathBuf>,
    /// Add the sidecars in a file; each is a container, or `containers` with `volumes` and a `target`
    #[arg(long, value_name = "FILE")]
    sidecar: Vec<PathBuf>,
    /// Replace an image: NAME=NEW[:TAG][@DIGEST], NAME:TAG or NAME@DIGEST [env: DRYRIG_IMAGE]
    #[arg(long, value_name = "RULE")]
    image: Vec<String>,
    /// Pull a registry's images from a mirror, as in docker.io=mirror.example.com [env: DRYRIG_REGISTRY]
    #[arg(long, value_name = "FROM=TO")]
    registry: Vec<String>,
    /// Label objects and pod templates; selectors are never changed [env: DRYRIG_LABEL]
    #[arg(long, value_name = "KEY=VALUE")]
    label: Vec<String>,
    /// Annotate objects
    #[arg(long, value_name = "KEY=VALUE")]
    annotation: Vec<String>,
    /// Annotate pod templates
    #[arg(long, value_name = "KEY=VALUE")]
    pod_annotation: Vec<String>,
    /// Make the live object that is saved in this file the owner of the manifests
    #[arg(long, value_name = "FILE")]
    owner: Option<String>,
    /// Stamp pod templates with a checksum of the ConfigMaps and Secrets that they use
    #[arg(long)]
    checksums: bool,
    /// Let --drop, --patch, --sidecar and --image match nothing
    #[arg(long)]
    optional: bool,
}

impl StepFlags {
    /// The steps of the environment and then of the flags, which win by coming later.
    pub fn read(self, disk: &Disk, diagnostics: &mut Diagnostics) -> Result<StepRequest, Failed> {
        let mut add = Vec::new();
        for path in self.add {
            if let Ok(sources) = disk.desired_sources(std::slice::from_ref(&path), diagnostics) {
                add.push(AddedInput {
                    name: path.display().to_string(),
                    sources,
                });
            }
        }
        let patches = disk.sources(&self.patch, diagnostics);
        let sidecars = disk.sources(&self.sidecar, diagnostics);
        diagnostics.check()?;
        Ok(StepRequest {
            config: None,
            transforms: None,
            add,
            drop: self.drop,
            patches: patches?,
            sidecars: sidecars?,
            images: [disk.listed_setting("IMAGE"), self.image].concat(),
            registries: [disk.listed_setting("REGISTRY"), self.registry].concat(),
            labels: [disk.listed_setting("LABEL"), self.label].concat(),
            annotations: self.annotation,
            pod_annotations: self.pod_annotation,
            owner: self.owner,
            checksums: self.checksums,
            optional: self.optional,
        })
    }

    /// The steps of the environment alone, for a command that renders Apps and has none of these flags.
    pub fn of_environment(
        disk: &Disk,
        diagnostics: &mut Diagnostics,
    ) -> Result<StepRequest, Failed> {
        Self::default().read(disk, diagnostics)
    }
}
