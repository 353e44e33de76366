//! One source of an Application, with its repository and the variables that it may use.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use crate::gitops::source_tree::SourceTree;
use crate::gitops::task::{Step, Task, filled};
use crate::kustomize::{Files, Found};
use crate::object::ValueExt;
use crate::path::{FieldPath, clean};

pub struct ArgoSource {
    /// With the overrides of its folder.
    pub spec: Value,
    /// Where the Application has it.
    pub field: FieldPath,
}

pub struct Repository<'r> {
    pub root: PathBuf,
    pub tree: SourceTree<'r>,
}

impl<'r> Repository<'r> {
    pub fn at(url: &str, task: &Task<'r>, field: &FieldPath) -> Step<Self> {
        let context = task.context;
        let name = url
            .trim_end_matches('/')
            .rsplit(['/', ':'])
            .next()
            .unwrap_or(url)
            .trim_end_matches(".git");
        let Some(root) = context.folder_of(&[name], Some(url)) else {
            let url = without_login(url);
            return Err(task.gap(
                field,
                &format!("`{url}` is not this repository"),
                format!("give its files with --source {url}=DIR, where DIR is `.` if this is a fork or a mirror of it"),
            ));
        };
        Ok(Self {
            root: root.to_owned(),
            tree: SourceTree::of_argo_cd(root, context.tree),
        })
    }

    /// A path with a leading slash counts from the root, and any other from `folder`.
    pub fn path(&self, folder: &Path, written: &str) -> PathBuf {
        match written.strip_prefix('/') {
            Some(inside) => clean(&self.root.join(inside)),
            None => clean(&folder.join(written)),
        }
    }

    pub fn find(&self, path: &Path, task: &Task<'_>, field: &FieldPath) -> Step<Found> {
        self.tree
            .find(path, &self.root)
            .map_err(|problem| task.fails(field, problem.message()))
    }
}

fn without_login(url: &str) -> String {
    match url
        .split_once("://")
        .and_then(|(scheme, rest)| Some((scheme, rest.split_once('@')?.1)))
    {
        Some((scheme, rest)) => format!("{scheme}://{rest}"),
        None => url.to_owned(),
    }
}

impl ArgoSource {
    /// `sources`, if there are any, hides `source`.
    pub fn all_of(spec: &Value) -> Vec<Self> {
        let listed = spec["sources"].items().iter().enumerate();
        let mut sources: Vec<Self> = listed
            .map(|(index, spec)| Self {
                spec: spec.clone(),
                field: FieldPath::of("spec.sources").index(index),
            })
            .collect();
        if sources.is_empty() && spec["source"].is_object() {
            sources.push(Self {
                spec: spec["source"].clone(),
                field: FieldPath::of("spec.source"),
            });
        }
        sources
    }

    pub fn url(&self) -> &str {
        self.spec["repoURL"].text()
    }

    /// Fills in Argo CD's build environment. A commit's hash is not known, so `targetRevision` stands for it.
    pub fn with_variables(&self, text: &str, task: &Task<'_>) -> String {
        static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\$(?:\{(\w+)\}|(\w+|\$))").expect("the pattern is valid")
        });
        let value_of = |found: &Captures<'_>| {
            let name = found
                .get(1)
                .or(found.get(2))
                .map_or("", |name| name.as_str());
            match name {
                "$" => "$".to_owned(),
                "ARGOCD_APP_NAME" => task.object.name().to_owned(),
                "ARGOCD_APP_NAMESPACE" => task.spec().at("destination.namespace").text().to_owned(),
                "ARGOCD_APP_PROJECT_NAME" => task.spec()["project"].text().to_owned(),
                "ARGOCD_APP_SOURCE_PATH" => self.spec["path"].text().to_owned(),
                "ARGOCD_APP_SOURCE_REPO_URL" => self.url().to_owned(),
                "ARGOCD_APP_SOURCE_TARGET_REVISION" => {
                    self.spec["targetRevision"].text().to_owned()
                }
                _ if name.starts_with("ARGOCD_APP_REVISION") => {
                    let supplied = task
                        .context
                        .settings
                        .variables
                        .get(name)
                        .map(String::as_str);
                    supplied
                        .or(filled(&self.spec["targetRevision"]))
                        .unwrap_or("HEAD")
                        .to_owned()
                }
                _ => String::new(),
            }
        };
        VARIABLE.replace_all(text, value_of).into_owned()
    }
}
