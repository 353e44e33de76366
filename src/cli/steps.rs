//! The post-render steps as flags, which `post-render` and `render` share.
//!
//! Values are taken as text and checked later, so that `--report` can keep the errors that Helm would hide.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::json;

use super::disk::Disk;
use super::flags::Cluster;
use crate::config;
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed};
use crate::object::Origin;
use crate::path::FieldPath;
use crate::render::Draft;
use crate::select::target::Target;
use crate::transform::{Context, DropRule, ImageRule, PatchRule, SidecarRule, Steps, Transforms};
use crate::yaml::{self, Parsed, Source};

#[derive(Default, clap::Args)]
#[command(next_help_heading = "Steps, in the order they run (most may be repeated)")]
pub struct StepFlags {
    /// Add the objects in a file or folder; an App config is rendered first
    #[arg(long, value_name = "PATH")]
    add: Vec<PathBuf>,
    /// Leave out KIND or KIND/NAME (regular expressions), or a target such as '{labelSelector: tier=test}'
    #[arg(long, value_name = "TARGET")]
    drop: Vec<String>,
    /// Apply the patches in a file: each a partial object, or a `target` with a `patch`
    #[arg(long, value_name = "FILE")]
    patch: Vec<PathBuf>,
    /// Add the sidecars in a file: each a container, or `containers` with `volumes` and a `target`
    #[arg(long, value_name = "FILE")]
    sidecar: Vec<PathBuf>,
    /// Replace an image: NAME=NEW[:TAG][@DIGEST], NAME:TAG or NAME@DIGEST [env: DRYRIG_IMAGE]
    #[arg(long, value_name = "RULE")]
    image: Vec<String>,
    /// Pull a registry's images from a mirror, as in docker.io=mirror.example.com [env: DRYRIG_REGISTRY]
    #[arg(long, value_name = "FROM=TO")]
    registry: Vec<String>,
    /// Label objects and pod templates, and never selectors [env: DRYRIG_LABEL]
    #[arg(long, value_name = "KEY=VALUE")]
    label: Vec<String>,
    /// Annotate objects
    #[arg(long, value_name = "KEY=VALUE")]
    annotation: Vec<String>,
    /// Annotate pod templates
    #[arg(long, value_name = "KEY=VALUE")]
    pod_annotation: Vec<String>,
    /// Make the object in this dump the owner of the others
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
    /// Runs the steps of the flags and the environment on rendered Apps.
    pub fn run_on(&self, draft: &mut Draft<'_>, disk: &Disk, diagnostics: &mut Diagnostics) {
        draft.change(|objects, context| {
            let Context {
                namespace,
                kube_version,
                crds,
                ..
            } = context;
            let cluster = Cluster {
                namespace: namespace.map(str::to_owned),
                kube_version,
                crds: crds.to_vec(),
            };
            let mut steps = Steps::default();
            self.include_in(&mut steps, &cluster, disk, diagnostics);
            // After an error there is still validation to do, which then fails.
            let _ = steps.run(objects, context, diagnostics);
        });
    }

    /// Adds the steps of the flags and the environment, which win over those already there.
    pub fn include_in(
        &self,
        steps: &mut Steps,
        cluster: &Cluster,
        disk: &Disk,
        diagnostics: &mut Diagnostics,
    ) {
        let optional = self.optional;
        let image = |text: &String| ImageRule {
            optional,
            ..ImageRule::from_flag(text)
        };
        let targets: Vec<Target> = self
            .drop
            .iter()
            .filter_map(|text| target(text, diagnostics).ok())
            .collect();
        let transforms = Transforms {
            drop: targets
                .into_iter()
                .map(|target| DropRule { target, optional })
                .collect(),
            images: with_environment("IMAGE", &self.image, disk)
                .iter()
                .map(image)
                .collect(),
            registries: pairs(
                "--registry",
                &with_environment("REGISTRY", &self.registry, disk),
                diagnostics,
            ),
            labels: pairs(
                "--label",
                &with_environment("LABEL", &self.label, disk),
                diagnostics,
            ),
            annotations: pairs("--annotation", &self.annotation, diagnostics),
            pod_annotations: pairs("--pod-annotation", &self.pod_annotation, diagnostics),
            owner: self.owner.clone(),
            checksums: self.checksums,
            ..Transforms::default()
        };
        steps.include(&transforms, &Origin::default(), disk, diagnostics);
        add(&self.add, steps, cluster, disk, diagnostics);
        for Parsed { document, value } in documents(&self.patch, disk, diagnostics) {
            let written = Origin::new(document);
            let is_rule = value.is_object()
                && value.get("kind").is_none()
                && value.get("apiVersion").is_none();
            if !is_rule {
                steps.include_partial_object(value, optional, &written, diagnostics);
            } else if let Ok(rule) = config::decode::<PatchRule>(&value, &written, diagnostics) {
                let rule = PatchRule {
                    optional: optional || rule.optional,
                    ..rule
                };
                steps.include_patch(&rule, &written, disk, diagnostics);
            }
        }
        for Parsed {
            document,
            mut value,
        } in documents(&self.sidecar, disk, diagnostics)
        {
            let mut written = Origin::new(document);
            if value.get("name").or(value.get("image")).is_some() {
                let list = if value["restartPolicy"] == "Always" {
                    "initContainers"
                } else {
                    "containers"
                };
                written = written.linking(FieldPath::of(list).index(0), FieldPath::root());
                value = json!({list: [value]});
            }
            if let Ok(rule) = config::decode::<SidecarRule>(&value, &written, diagnostics) {
                let rule = SidecarRule {
                    optional: optional || rule.optional,
                    ..rule
                };
                steps.include_sidecar(&rule, &written, diagnostics);
            }
        }
    }
}

pub fn context<'c>(cluster: &'c Cluster, disk: &'c Disk) -> Context<'c> {
    let Cluster {
        namespace,
        kube_version,
        crds,
    } = cluster;
    Context {
        namespace: namespace.as_deref(),
        kube_version: *kube_version,
        crds,
        loader: disk,
    }
}

/// Adds what these files and folders hold, with any App among them rendered.
pub fn add(
    paths: &[PathBuf],
    steps: &mut Steps,
    cluster: &Cluster,
    disk: &Disk,
    diagnostics: &mut Diagnostics,
) {
    for path in paths {
        match super::render::added(path, cluster, disk, diagnostics) {
            Ok(objects) if objects.is_empty() => {
                diagnostics.push(Diagnostic::error(
                    Code::UNSORTED,
                    format!("{} holds no objects to add", path.display()),
                ));
            }
            Ok(objects) => steps.add(objects),
            Err(Failed) => {}
        }
    }
}

/// The comma-separated values of `DRYRIG_<name>`, then the flag's, which win by coming later.
fn with_environment(name: &str, values: &[String], disk: &Disk) -> Vec<String> {
    let listed = disk
        .setting(name)
        .map(|setting| setting.value)
        .unwrap_or_default();
    let listed = listed
        .split(',')
        .map(str::trim)
        .filter(|value| !value.is_empty())
        .map(str::to_owned);
    listed.chain(values.iter().cloned()).collect()
}

fn pairs(flag: &str, texts: &[String], diagnostics: &mut Diagnostics) -> BTreeMap<String, String> {
    let mut pairs = BTreeMap::new();
    for text in texts {
        match text.split_once('=') {
            Some((key, value)) => drop(pairs.insert(key.to_owned(), value.to_owned())),
            None => diagnostics.push(Diagnostic::error(
                Code::UNSORTED,
                format!("{flag} takes two parts joined by `=`, not `{text}`"),
            )),
        }
    }
    pairs
}

fn target(text: &str, diagnostics: &mut Diagnostics) -> Result<Target, Failed> {
    if text.trim_start().starts_with('{') {
        // The marker keeps the braces from being read as JSON.
        let mut parsed = yaml::read(Source::new("--drop", format!("---\n{text}")), diagnostics)?;
        if let (Some(Parsed { document, value }), true) = (parsed.pop(), parsed.is_empty()) {
            return config::decode(&value, &Origin::new(document), diagnostics);
        }
    }
    match text.split_once('/').unwrap_or((text, ".*")) {
        ("", _) | (_, "") => Err(diagnostics.fail(Diagnostic::error(
            Code::UNSORTED,
            format!("--drop takes KIND or KIND/NAME, not `{text}`"),
        ))),
        (kind, ".*") => Ok(Target {
            kind: kind.into(),
            ..Target::default()
        }),
        (kind, name) => Ok(Target {
            kind: kind.into(),
            name: name.into(),
            ..Target::default()
        }),
    }
}

fn documents(paths: &[PathBuf], disk: &Disk, diagnostics: &mut Diagnostics) -> Vec<Parsed> {
    let mut documents = Vec::new();
    for source in disk.sources(paths, diagnostics).unwrap_or_default() {
        let name = source.name().to_owned();
        match yaml::read(source, diagnostics) {
            Ok(found) if found.is_empty() => diagnostics
                .push(Diagnostic::error(Code::UNSORTED, "this file is empty").in_file(name)),
            found => documents.extend(found.unwrap_or_default()),
        }
    }
    documents
}
