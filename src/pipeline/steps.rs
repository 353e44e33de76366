//! Turns a request's configs, flags and files into post-render steps.

use std::collections::BTreeMap;

use serde_json::json;

use super::apps::AppRendering;
use super::codes;
use super::desired::{Desired, FOLDER_CONFIG, config_stands_for_folder};
use super::folder_inputs::FolderInputs;
use super::request::StepRequest;
use crate::config;
use crate::config::overlay::Overlays;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::object::{Loader, Object, Origin};
use crate::path::FieldPath;
use crate::render::Checks;
use crate::schema::pods;
use crate::select::codes::INVALID_TARGET;
use crate::select::kind_name::KindName;
use crate::select::target::Target;
use crate::select::text::Spelling;
use crate::server::Cluster;
use crate::transform::codes::NOTHING_TO_ADD;
use crate::transform::{DropRule, ImageRule, PatchRule, SidecarRule, Steps, Transforms, load};
use crate::yaml::{self, Parsed, Source};

/// Gathers steps, and reports every fault in them.
pub struct StepBuilder<'b> {
    steps: Steps,
    overlays: &'b Overlays,
    cluster: &'b Cluster<'b>,
    loader: &'b dyn Loader,
    diagnostics: &'b mut Diagnostics,
}

/// What runs a request's flags on the objects that Apps have rendered to.
pub fn on_rendered(
    request: &StepRequest,
    overlays: &Overlays,
    loader: &dyn Loader,
) -> impl Fn(&mut Vec<Object>, &Cluster<'_>, &mut Diagnostics) {
    move |objects, cluster, diagnostics| {
        let mut builder = StepBuilder::new(overlays, cluster, loader, diagnostics);
        builder.include_flags(request);
        // After an error there is still validation to do, so the caller learns of it from the diagnostics.
        builder.finish().run(objects, cluster, diagnostics).ok();
    }
}

impl<'b> StepBuilder<'b> {
    pub fn new(
        overlays: &'b Overlays,
        cluster: &'b Cluster<'b>,
        loader: &'b dyn Loader,
        diagnostics: &'b mut Diagnostics,
    ) -> Self {
        Self {
            steps: Steps::new(cluster.release()),
            overlays,
            cluster,
            loader,
            diagnostics,
        }
    }

    pub fn finish(self) -> Steps {
        self.steps
    }

    pub fn add(&mut self, objects: Vec<Object>) {
        self.steps.add(objects);
    }

    /// Includes the steps of a config. Unlike an App's own, these may add an App, which is rendered.
    pub fn include_config(&mut self, mut transforms: Transforms, written: &Origin) {
        for (index, path) in std::mem::take(&mut transforms.add).iter().enumerate() {
            let written = written.inside(&FieldPath::of("add").index(index));
            let from = written
                .document()
                .map_or("", |document| document.input().name());
            let config = format!("{path}/{FOLDER_CONFIG}");
            let has_config = self.loader.has_file(from, &config);
            let meant = if has_config { &config } else { path };
            let Ok(sources) = load::sources(meant, &written, self.loader, self.diagnostics) else {
                continue;
            };
            if has_config && let Some(config) = sources.first() {
                self.diagnostics
                    .push(config_stands_for_folder(config.name()));
            }
            self.add_input(path, sources);
        }
        self.steps
            .include(&transforms, written, self.loader, self.diagnostics);
    }

    /// Includes the steps that are given one by one, which win over those already there.
    pub fn include_flags(&mut self, request: &StepRequest) {
        let optional = request.optional;
        for target in &request.drop {
            self.include_drop(target, optional);
        }
        let image_rule = |text: &String| ImageRule {
            optional,
            ..ImageRule::from_flag(text)
        };
        let transforms = Transforms {
            images: request.images.iter().map(image_rule).collect(),
            registries: self.pairs("--registry", &request.registries),
            labels: self.pairs("--label", &request.labels),
            annotations: self.pairs("--annotation", &request.annotations),
            pod_annotations: self.pairs("--pod-annotation", &request.pod_annotations),
            owner: request.owner.clone(),
            checksums: request.checksums.then_some(true),
            ..Transforms::default()
        };
        self.steps.include(
            &transforms,
            &Origin::default(),
            self.loader,
            self.diagnostics,
        );
        for added in &request.add {
            self.add_input(&added.name, added.sources.clone());
        }
        for document in self.documents(&request.patches) {
            self.include_patch(document, optional);
        }
        for document in self.documents(&request.sidecars) {
            self.include_sidecar(document, optional);
        }
    }

    /// The other steps run later, on the stream that these objects join.
    fn add_input(&mut self, name: &str, sources: Vec<Source>) {
        let rendering = AppRendering {
            overlays: self.overlays,
            further_steps: &|_, _, _| {},
            loader: self.loader,
            checks: Checks::LeftToCaller,
        };
        let desired = Desired::load(
            sources,
            FolderInputs::default(),
            &rendering,
            self.cluster,
            self.diagnostics,
        );
        let Ok(whole) = desired.and_then(|desired| desired.into_whole(self.diagnostics)) else {
            return;
        };
        let objects = whole.objects;
        if objects.is_empty() {
            self.diagnostics.push(Diagnostic::error(
                NOTHING_TO_ADD,
                format!("{name} holds no objects to add"),
            ));
        }
        self.steps.add(objects);
    }

    fn include_drop(&mut self, text: &str, optional: bool) {
        if text.trim_start().starts_with('{') {
            return self.include_drop_target(text, optional);
        }
        let (kind, name) = text.split_once('/').unwrap_or((text, ""));
        let picked = if kind.is_empty() || text.ends_with('/') {
            Err(format!("--drop takes KIND or KIND/NAME, not `{text}`"))
        } else {
            KindName::parse(text, Spelling::Regex)
        };
        match picked {
            Ok(picked) => {
                let shown = Target {
                    kind: kind.into(),
                    name: name.into(),
                    ..Target::default()
                };
                self.steps.include_drop(picked, shown, optional);
            }
            Err(cause) => self
                .diagnostics
                .push(Diagnostic::error(INVALID_TARGET, cause)),
        }
    }

    fn include_drop_target(&mut self, text: &str, optional: bool) {
        // The marker keeps the braces from being read as JSON.
        let source = Source::new("--drop", format!("---\n{text}"));
        for parsed in yaml::read(source, self.diagnostics).unwrap_or_default() {
            let written = Origin::new(parsed.document);
            if let Ok(target) = config::decode(&parsed.value, &written, self.diagnostics) {
                let transforms = Transforms {
                    drop: vec![DropRule { target, optional }],
                    ..Transforms::default()
                };
                self.steps.include(
                    &transforms,
                    &Origin::default(),
                    self.loader,
                    self.diagnostics,
                );
            }
        }
    }

    /// A document is a partial object, or a `target` with a `patch`.
    fn include_patch(&mut self, parsed: Parsed, optional: bool) {
        let value = parsed.value;
        let written = Origin::new(parsed.document);
        let is_rule =
            value.is_object() && value.get("kind").is_none() && value.get("apiVersion").is_none();
        if !is_rule {
            self.steps
                .include_partial_object(value, optional, &written, self.diagnostics);
        } else if let Ok(mut rule) = config::decode::<PatchRule>(&value, &written, self.diagnostics)
        {
            rule.optional |= optional;
            self.steps
                .include_patch(&rule, &written, self.loader, self.diagnostics);
        }
    }

    /// A document is one container, or a whole rule.
    fn include_sidecar(&mut self, parsed: Parsed, optional: bool) {
        let mut value = parsed.value;
        let mut written = Origin::new(parsed.document);
        if value.get("name").is_some() || value.get("image").is_some() {
            let list = if pods::is_native_sidecar(&value) {
                "initContainers"
            } else {
                "containers"
            };
            written = written.linking(FieldPath::of(list).index(0), FieldPath::root());
            value = json!({list: [value]});
        }
        if let Ok(mut rule) = config::decode::<SidecarRule>(&value, &written, self.diagnostics) {
            rule.optional |= optional;
            self.steps
                .include_sidecar(&rule, &written, self.diagnostics);
        }
    }

    fn pairs(&mut self, flag: &str, texts: &[String]) -> BTreeMap<String, String> {
        let mut pairs = BTreeMap::new();
        for text in texts {
            if let Some((key, value)) = text.split_once('=') {
                pairs.insert(key.to_owned(), value.to_owned());
            } else {
                let message = format!("{flag} takes two parts joined by `=`, not `{text}`");
                self.diagnostics
                    .push(Diagnostic::error(codes::INVALID_OPTION, message));
            }
        }
        pairs
    }

    fn documents(&mut self, sources: &[Source]) -> Vec<Parsed> {
        let mut documents = Vec::new();
        for source in sources {
            let Ok(found) = yaml::read(source.clone(), self.diagnostics) else {
                continue;
            };
            if found.is_empty() {
                let problem = Diagnostic::error(codes::UNUSABLE_STEP_FILE, "this file is empty");
                self.diagnostics.push(problem.in_file(source.name()));
            }
            documents.extend(found);
        }
        documents
    }
}
