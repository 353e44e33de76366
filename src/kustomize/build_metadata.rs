//! The annotations of `buildMetadata`, which say where each object came from and which transformers it has passed.

use std::path::{Path, PathBuf};

use super::resource::Resource;
use super::tree::{self, Node, Outcome, Place};
use crate::diagnostic::Diagnostics;
use crate::path::clean;

pub const ORIGIN: &str = "config.kubernetes.io/origin";
pub const TRANSFORMATIONS: &str = "alpha.config.kubernetes.io/transformations";

/// The path from the root of a build to a folder in it. The annotations are written only if the root asks for any metadata.
#[derive(Clone, Default)]
pub struct Trail(Option<PathBuf>);

/// One record of these annotations, as YAML.
pub struct Record(String);

impl Trail {
    pub fn starting(is_kept: bool) -> Self {
        Self(is_kept.then(PathBuf::new))
    }

    pub fn is_kept(&self) -> bool {
        self.0.is_some()
    }

    #[must_use]
    pub fn on_to(&self, entry: &str) -> Self {
        Self(
            self.0
                .as_ref()
                .map(|path| clean(&path.join(entry.trim_start_matches('/')))),
        )
    }

    /// Marks objects that have been read from this file.
    pub fn mark_read(&self, resources: &mut [Resource]) -> Outcome<()> {
        let Some(file) = &self.0 else {
            return Ok(());
        };
        let record = format!("path: {}\n", scalar(&slashed(file)));
        for resource in resources {
            if let Some(earlier) = resource.annotation(TRANSFORMATIONS) {
                return Err(earlier
                    .place
                    .needs_kustomize("`buildMetadata` would add to this annotation"));
            }
            resource.annotate(ORIGIN, Node::string(&record, &resource.body.place))?;
        }
        Ok(())
    }

    /// The record of a generator or a transformer that is a field of this kustomization file.
    pub fn record_of_field(&self, plugin: &str) -> Option<Record> {
        let file = scalar(&slashed(self.0.as_ref()?));
        Some(Record(format!(
            "configuredIn: {file}\nconfiguredBy:\n  apiVersion: builtin\n  kind: {plugin}\n"
        )))
    }
}

impl Record {
    /// That of a plugin, if its config has been marked.
    pub fn of_plugin(config: &Resource) -> Option<Self> {
        let file = config.annotation(ORIGIN)?.text().strip_prefix("path: ")?;
        let mut record = format!(
            "configuredIn: {file}configuredBy:\n  apiVersion: builtin\n  kind: {}\n  name: {}\n",
            config.kind(),
            scalar(config.name())
        );
        if !config.namespace().is_empty() {
            record += &format!("  namespace: {}\n", scalar(config.namespace()));
        }
        Some(Self(record))
    }

    pub fn mark_generated(&self, resource: &mut Resource) -> Outcome<()> {
        if resource.annotation(ORIGIN).is_some() {
            return Ok(());
        }
        resource.annotate(ORIGIN, Node::string(&self.0, &resource.body.place))
    }

    /// Every object gets the record, whether the transformer has changed it or not.
    pub fn mark_transformed(
        &self,
        resources: &mut [Resource],
        warnings: &mut Diagnostics,
    ) -> Outcome<()> {
        let item = format!("- {}\n", self.0.trim_end().replace('\n', "\n  "));
        for resource in resources {
            resource.make_texts("annotations", warnings)?;
            if resource.annotation(ORIGIN).is_none() {
                self.mark_generated(resource)?;
                continue;
            }
            let earlier = resource.annotation(TRANSFORMATIONS).map_or("", Node::text);
            resource.annotate(
                TRANSFORMATIONS,
                Node::string(&format!("{earlier}{item}"), &resource.body.place),
            )?;
        }
        Ok(())
    }
}

fn slashed(path: &Path) -> String {
    let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
    parts.join("/")
}

fn scalar(text: &str) -> String {
    let mut node = Node::string(text, &Place::default());
    node.quote_if_ambiguous();
    tree::scalar_text(&node).unwrap_or_else(|| format!("{text:?}"))
}
