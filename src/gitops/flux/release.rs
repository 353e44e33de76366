//! A HelmRelease: its chart, its name, and what Flux does with Helm's output.

use std::path::Path;

use foldhash::HashMap;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::repository::Reference;
use super::source::FluxSource;
use super::{common, release_values};
use crate::ecosystem::markers;
use crate::gitops::charts::{self, Chart};
use crate::gitops::edit::Edit;
use crate::gitops::memory_tree::{MemoryTree, Stored};
use crate::gitops::task::{Step, Task, filled};
use crate::gitops::values;
use crate::hex;
use crate::kustomize::Found;
use crate::object::{self, Object, Origin, ValueExt};
use crate::path::{FieldPath, clean};
use crate::sources::WantedChart;
use crate::yaml::{self, Source};

const LONGEST_RELEASE_NAME: usize = 53;

pub fn release(task: &mut Task<'_>) -> Step<Vec<Object>> {
    let spec = task.spec();
    common::place(task, "spec.driftDetection");
    let namespace = filled(&spec["targetNamespace"]).unwrap_or(task.namespace());
    task.findings.placement.namespace = Some(namespace.to_owned());
    task.findings.placement.creates_namespace = spec.at("install.createNamespace") == true;
    // Both are looked at even if one is not at hand, so that a change to the other is noticed.
    let (chart, values) = (chart_of(task), release_values::of_release(task));
    let mut call = chart?.into_call(&release_name(task.object), namespace, task);
    call.inline_values = Some(yaml::to_yaml(&values?));
    let install = &spec["install"];
    if install["crds"] != "Skip" && install["skipCRDs"] != true {
        call.arguments.push("--include-crds".to_owned());
    }
    if install["disableSchemaValidation"] == true {
        call.arguments.push("--skip-schema-validation".to_owned());
    }
    let mut output = charts::render(&call, task)?;
    output.from_crds.retain(Object::is_crd);
    if install["disableHooks"] == true && spec.at("upgrade.disableHooks") == true {
        output.templated.retain(|object| !markers::is_hook(object));
    }
    let skips_hooks = spec["postRenderStrategy"] == "nohooks";
    let mut untouched: Vec<Object> = output
        .templated
        .extract_if(.., |object| skips_hooks && markers::is_hook(object))
        .collect();
    for index in 0..spec["postRenderers"].items().len() {
        output.templated = post_render(
            output.templated,
            task,
            &FieldPath::of("spec.postRenderers")
                .index(index)
                .key("kustomize"),
        )?;
    }
    common::add_common_metadata(&mut output.templated, task);
    output.templated.append(&mut untouched);
    Ok(output.into_objects())
}

fn release_name(release: &Object) -> String {
    let spec = &release.body()["spec"];
    let name = match (
        filled(&spec["releaseName"]),
        filled(&spec["targetNamespace"]),
    ) {
        (Some(name), _) => name.to_owned(),
        (None, Some(namespace)) => format!("{namespace}-{}", release.name()),
        (None, None) => release.name().to_owned(),
    };
    if name.len() <= LONGEST_RELEASE_NAME {
        return name;
    }
    let start: String = name.chars().take(40).collect();
    format!("{start}-{}", &hex::encode(&Sha256::digest(&name))[..12])
}

fn chart_of(task: &mut Task<'_>) -> Step<Chart> {
    let spec = task.spec();
    if spec["chartRef"].is_null() {
        return chart_of_spec(
            spec.at("chart.spec"),
            task.namespace(),
            task,
            &FieldPath::of("spec.chart.spec"),
        );
    }
    let field = FieldPath::of("spec.chartRef");
    let reference = Reference::of(&spec["chartRef"], task.namespace());
    let Reference {
        kind,
        namespace,
        name,
    } = reference;
    let is_mapped = task
        .context
        .folder_of(&[name, &format!("{namespace}/{name}")], None)
        .is_some();
    match task.find(kind, namespace, name) {
        Some(chart) if kind == "HelmChart" => {
            chart_of_spec(&chart.body()["spec"], namespace, task, &field)
        }
        Some(repository) if kind == "OCIRepository" && !is_mapped => {
            let spec = &repository.body()["spec"];
            // A tag beside a digest says which version that is, and a pulled chart is named by its version.
            let pinned = filled(spec.at("ref.digest"))
                .map(|digest| filled(spec.at("ref.tag")).unwrap_or(digest));
            let version = pinned
                .or(filled(spec.at("ref.semver")))
                .or(filled(spec.at("ref.tag")));
            let wanted = WantedChart::at_oci_url(
                spec["url"].text(),
                version.filter(|tag| *tag != "latest").unwrap_or(""),
            );
            Chart::from_shelf(task, wanted, &field)
        }
        _ => {
            let source = FluxSource::open(task, reference, &field)?;
            Chart::from_folder(
                task,
                &chart_folder_of(&source),
                source.tree.as_ref(),
                &field,
            )
        }
    }
}

/// An artifact holds a chart at its root, or in its one folder.
fn chart_folder_of(source: &FluxSource<'_>) -> std::path::PathBuf {
    let entries = source
        .tree
        .list(&source.root, &source.root)
        .unwrap_or_default();
    match entries.as_slice() {
        [only] if matches!(only.found, Ok(Found::Folder(_))) => only.path.clone(),
        _ => source.root.clone(),
    }
}

/// `spec` is that of a HelmChart in `namespace`, or the template of one.
fn chart_of_spec(
    spec: &Value,
    namespace: &str,
    task: &mut Task<'_>,
    field: &FieldPath,
) -> Step<Chart> {
    let reference = Reference::of(&spec["sourceRef"], namespace);
    let Some(name) = filled(&spec["chart"]) else {
        return Err(task.fails(
            field,
            "a release needs either `chartRef` or `chart.spec.chart`",
        ));
    };
    let mut source = None;
    let mut chart = if reference.kind == "HelmRepository" {
        let repository = task.find(reference.kind, reference.namespace, reference.name);
        let url = repository.and_then(|repository| repository.body().at("spec.url").as_str());
        Chart::from_shelf(
            task,
            WantedChart::in_repository(name, spec["version"].text(), url),
            field,
        )?
    } else {
        let source = source.insert(FluxSource::open(task, reference, field)?);
        let folder = source.folder(name, task, field)?;
        Chart::from_folder(task, &folder, source.tree.as_ref(), field)?
    };
    if spec["valuesFiles"].is_zero() {
        return Ok(chart);
    }
    let content = chart.content(task)?;
    let mut defaults = json!({});
    for path in spec["valuesFiles"].items().iter().map(Value::text) {
        let bytes = match &source {
            None => content.get(&clean(Path::new(path))).cloned(),
            Some(source) => match source.find(path)? {
                Found::File(file) => Some(source.tree.read(&file)?.into_bytes()),
                _ => None,
            },
        };
        let more = match bytes {
            None if spec["ignoreMissingValuesFiles"] == true => continue,
            None => Err("it does not exist".to_owned()),
            Some(bytes) => values::parse_map(bytes),
        };
        let more = more.map_err(|cause| {
            task.fails(
                field,
                format!("the values file `{path}` cannot be read: {cause}"),
            )
        })?;
        values::merge(&mut defaults, &more);
    }
    content.insert("values.yaml".into(), yaml::to_yaml(&defaults).into_bytes());
    Ok(chart)
}

/// One build of kustomize over Helm's output. Messages about the result still point at the templates.
fn post_render(objects: Vec<Object>, task: &mut Task<'_>, field: &FieldPath) -> Step<Vec<Object>> {
    const FILE: &str = "rendered.yaml";
    let mut tree = MemoryTree::new("helm", task.context.tree);
    let name = format!("{} (rendered)", task.object.subject());
    tree.files.insert(
        tree.root.join(FILE),
        Stored::Made(Source::new(name, object::to_yaml_stream(&objects))),
    );
    let mut edit = Edit::of_new_file(
        &tree.root,
        &tree,
        vec![FILE.to_owned()],
        &task.origin_of(field),
    );
    edit.append_all("patches", task, &field.key("patches"));
    edit.append_all("images", task, &field.key("images"));
    let origins: HashMap<String, &Origin> = objects
        .iter()
        .map(|object| (object.subject().to_string(), object.origin()))
        .collect();
    let traced = |built: Object| match origins.get(&built.subject().to_string()) {
        Some(origin) => Object::new(built.into_body(), (*origin).clone()),
        None => built,
    };
    Ok(edit.build(task, field)?.into_iter().map(traced).collect())
}
