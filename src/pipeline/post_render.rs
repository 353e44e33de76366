//! `post-render`: a stream of manifests through the steps.

use serde_json::Value;

use super::apps::AppRendering;
use super::codes;
use super::render::empty_result;
use super::request::{Request, WhenEmpty};
use super::steps::StepBuilder;
use super::target::ClusterInputs;
use crate::config::overlay::Overlays;
use crate::config::{self, StepSettings};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::kube::{KubeVersion, syntax};
use crate::object::{self, Loader, Object, Origin, ValueExt};
use crate::path::FieldPath;
use crate::render::Checks;
use crate::server::Cluster;
use crate::transform::stream::{self, EmptyInput, TransformedStream};
use crate::transform::{Transforms, krm};
use crate::yaml::{self, Parsed, Source};

pub struct PostRendered {
    /// It has at least one object, unless the input had none and that was accepted.
    pub stream: TransformedStream,
    /// Whether the input was a KRM function's ResourceList, which has to be answered with one.
    #[cfg(feature = "cli")]
    pub is_krm_call: bool,
    #[cfg(feature = "cli")]
    pub namespace: Option<String>,
}

/// A stream is parsed before the steps are known only if it may bring its own config.
enum StreamInput {
    Unread(Vec<Source>),
    Objects(Vec<Object>),
    KrmCall(krm::Call),
}

/// One config's steps, and where they stand.
struct StepConfig {
    namespace: Option<String>,
    kube_version: Option<KubeVersion>,
    transforms: Transforms,
    written: Origin,
}

pub fn post_render(
    request: Request,
    loader: &dyn Loader,
    diagnostics: &mut Diagnostics,
) -> Result<PostRendered, Failed> {
    let target = ClusterInputs::read(request.target, request.policy, diagnostics)?;
    let mut input = read_input(request.inputs, diagnostics)?;
    let overlays = Overlays::new(request.environment);
    let mut configs = Vec::new();
    let mut function_app = None;
    if let StreamInput::KrmCall(call) = &mut input
        && let Some(config) = call.config.take()
    {
        if config.is("dryrig", "App") {
            function_app = Some(config);
        } else {
            configs.push(read_settings(
                config.body(),
                config.origin(),
                &overlays,
                diagnostics,
            )?);
        }
    }
    if let Some(source) = &request.steps.config {
        configs.push(read_config_file(source, &overlays, diagnostics)?);
    }
    if let Some(source) = &request.steps.transforms {
        configs.extend(read_bare_transforms(source, diagnostics)?);
    }

    // The request wins over the configs, and a later config over an earlier one.
    let requested = target.cluster();
    let configured_namespace = configs
        .iter()
        .rev()
        .find_map(|config| config.namespace.clone());
    let configured_version = configs.iter().rev().find_map(|config| config.kube_version);
    let namespace = requested.namespace().or(configured_namespace.as_deref());
    let version = requested.known_version().or(configured_version);
    let cluster = requested.in_namespace(namespace).at_version(version);

    let app_objects = match function_app {
        Some(app) => render_function_app(app, &overlays, &cluster, loader, diagnostics)?,
        None => Vec::new(),
    };
    let mut builder = StepBuilder::new(&overlays, &cluster, loader, diagnostics);
    for config in configs {
        builder.include_config(config.transforms, &config.written);
    }
    builder.add(app_objects);
    builder.include_flags(&request.steps);
    let steps = builder.finish();
    overlays.finish(diagnostics)?;

    #[cfg(feature = "cli")]
    let is_krm_call = matches!(input, StreamInput::KrmCall(_));
    let when_empty = if request.when_empty == WhenEmpty::Refuse {
        EmptyInput::RunSteps
    } else {
        EmptyInput::SkipSteps
    };
    let stream = match input {
        StreamInput::Unread(sources) => {
            stream::transform(sources, &steps, &cluster, when_empty, diagnostics)?
        }
        StreamInput::Objects(objects) | StreamInput::KrmCall(krm::Call { items: objects, .. }) => {
            stream::transform_objects(objects, &steps, &cluster, when_empty, diagnostics)?
        }
    };
    target.check_schemas(diagnostics)?;
    if stream.has_run_empty() {
        return Err(diagnostics.fail(empty_result()));
    }
    Ok(PostRendered {
        stream,
        #[cfg(feature = "cli")]
        is_krm_call,
        #[cfg(feature = "cli")]
        namespace: namespace.map(str::to_owned),
    })
}

fn read_input(sources: Vec<Source>, diagnostics: &mut Diagnostics) -> Result<StreamInput, Failed> {
    if !sources.iter().any(krm::may_hold_resource_list) {
        return Ok(StreamInput::Unread(sources));
    }
    let mut documents: Vec<Parsed> = Vec::new();
    for source in sources {
        documents.extend(yaml::read(source, diagnostics).unwrap_or_default());
    }
    diagnostics.check()?;
    let is_alone = documents.len() == 1;
    let mut objects = Vec::new();
    for parsed in documents {
        if !krm::is_resource_list(&parsed.value) {
            match object::from_parsed(parsed) {
                Ok(found) => objects.extend(found),
                Err(problem) => diagnostics.push(problem),
            }
        } else if is_alone {
            return match krm::read(parsed) {
                Ok(call) => Ok(StreamInput::KrmCall(call)),
                Err(problem) => Err(diagnostics.fail(problem)),
            };
        } else {
            let written = Origin::new(parsed.document);
            let message = "a ResourceList must be the only input";
            diagnostics.push(written.error(
                codes::MISUSED_RESOURCE_LIST,
                &FieldPath::of("kind"),
                message,
            ));
        }
    }
    diagnostics.check()?;
    Ok(StreamInput::Objects(objects))
}

fn render_function_app(
    mut app: Object,
    overlays: &Overlays,
    cluster: &Cluster<'_>,
    loader: &dyn Loader,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Object>, Failed> {
    // kustomize needs these to run the function, and an App has no use for them.
    app.body_mut().take_at("metadata.annotations");
    let rendering = AppRendering {
        overlays,
        further_steps: &|_, _, _| {},
        loader,
        checks: Checks::Validate,
    };
    let rendered = rendering.render(vec![app], cluster, diagnostics)?;
    Ok(rendered.objects)
}

fn read_config_file(
    source: &Source,
    overlays: &Overlays,
    diagnostics: &mut Diagnostics,
) -> Result<StepConfig, Failed> {
    let documents = yaml::read(source.clone(), diagnostics)?;
    let [parsed] = documents.as_slice() else {
        let message = format!(
            "a config is one YAML document, and this file has {}",
            documents.len()
        );
        let problem = Diagnostic::error(codes::UNUSABLE_STEP_FILE, message);
        return Err(diagnostics.fail(problem.in_file(source.name())));
    };
    read_settings(
        &parsed.value,
        &Origin::new(parsed.document.clone()),
        overlays,
        diagnostics,
    )
}

fn read_settings(
    value: &Value,
    written: &Origin,
    overlays: &Overlays,
    diagnostics: &mut Diagnostics,
) -> Result<StepConfig, Failed> {
    let (settings, written) = StepSettings::read(value, written, overlays, diagnostics)?;
    let invalid = |key: &str, cause: String| {
        written.error(config::codes::INVALID_VALUE, &FieldPath::of(key), cause)
    };
    if let Some(Err(rule)) = settings.namespace.as_deref().map(syntax::dns_label) {
        return Err(diagnostics.fail(invalid("namespace", format!("a namespace {rule}"))));
    }
    let kube_version = match settings.kube_version.as_deref().map(str::parse).transpose() {
        Ok(version) => version,
        Err(cause) => return Err(diagnostics.fail(invalid("kubeVersion", cause))),
    };
    Ok(StepConfig {
        namespace: settings.namespace,
        kube_version,
        transforms: settings.transforms,
        written: written.inside(&FieldPath::of("transforms")),
    })
}

fn read_bare_transforms(
    source: &Source,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<StepConfig>, Failed> {
    let mut configs = Vec::new();
    for parsed in yaml::read(source.clone(), diagnostics)? {
        let written = Origin::new(parsed.document);
        let transforms = config::decode(&parsed.value, &written, diagnostics)?;
        configs.push(StepConfig {
            namespace: None,
            kube_version: None,
            transforms,
            written,
        });
    }
    Ok(configs)
}
