//! The configs of built-in plugins, under `generators`, `transformers` and `validators`. They get no default field specs.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::affix::Affix;
use super::images::{SetImage, SetImages};
use super::namespace::{SetNamespace, Subjects};
use super::pairs::AddPairs;
use super::replacements::Replacements;
use super::replicas::SetReplicas;
use super::step::{Context, Step};
use super::value_add::{AddValue, ValueTarget};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::kustomize::codes::INVALID_KUSTOMIZATION;
use crate::kustomize::config::{
    self, FieldSpecConfig, GeneratorConfig, GeneratorOptions, Image, Pairs, PatchConfig, Placed,
    Replacement, Replicas, Selector, Strictness, placed,
};
use crate::kustomize::generators::{Generated, GeneratedKind, generate};
use crate::kustomize::patch::Patch;
use crate::kustomize::resource::Resource;
use crate::kustomize::select::Target;
use crate::kustomize::specs::FieldSpec;
use crate::kustomize::tree::{self, Outcome, Place, Reading};
use crate::object::ValueExt;

/// The fields of all the simple transformers. Each reads only its own.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Fields {
    field_specs: Option<Vec<FieldSpecConfig>>,
    labels: Pairs,
    annotations: Pairs,
    prefix: String,
    suffix: String,
    image_tag: Image,
    replica: Replicas,
    replacements: Vec<Replacement>,
    unset_only: bool,
    set_role_binding_subjects: String,
    json_op: String,
    paths: Vec<String>,
    patches: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ValueFields {
    value: String,
    targets: Vec<ValueTargetConfig>,
    target_file_path: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ValueTargetConfig {
    selector: Selector,
    field_path: String,
    file_path_position: i64,
}

struct Config<'c> {
    resource: &'c Resource,
    data: Value,
    place: Place,
}

impl<'c> Config<'c> {
    fn of(resource: &'c Resource, warnings: &mut Diagnostics) -> Outcome<Self> {
        let place = Place::at(tree::origin_of_tree(resource.body.clone()));
        if resource.api_version() != "builtin" {
            let message = format!(
                "`{}` is a plugin that is not built into kustomize",
                resource.kind()
            );
            return Err(place.key("kind").needs_kustomize(message));
        }
        Ok(Self {
            resource,
            data: tree::to_value(&resource.body, Reading::ThroughText, warnings)?,
            place,
        })
    }

    fn decode<T: DeserializeOwned>(&self) -> Outcome<T> {
        config::decode(&self.data, &self.place, Strictness::Lenient)
    }

    fn unknown(&self, role: &str) -> Diagnostic {
        let message = format!(
            "kustomize has no built-in {role} `{}`",
            self.resource.kind()
        );
        self.place.key("kind").error(INVALID_KUSTOMIZATION, message)
    }
}

pub fn generator_of_plugin(
    resource: &Resource,
    context: Context<'_>,
    warnings: &mut Diagnostics,
) -> Outcome<Generated> {
    let plugin = Config::of(resource, warnings)?;
    let kind = match resource.kind() {
        "ConfigMapGenerator" => GeneratedKind::ConfigMap,
        "SecretGenerator" => GeneratedKind::Secret,
        "IAMPolicyGenerator" => return workload_identity(&plugin),
        "HelmChartInflationGenerator" => {
            return Err(plugin
                .place
                .key("kind")
                .needs_kustomize("this generator needs Helm"));
        }
        _ => return Err(plugin.unknown("generator")),
    };
    let mut config: GeneratorConfig = plugin.decode()?;
    // Only a kustomization's own generators still read this field.
    config.env.clear();
    if config.name.is_empty() {
        config.name = resource.name().to_owned();
    }
    if config.namespace.is_empty() {
        config.namespace = resource.namespace().to_owned();
    }
    let entry = Placed {
        value: &config,
        place: plugin.place,
    };
    let shared = Placed {
        value: &GeneratorOptions::default(),
        place: Place::default(),
    };
    generate(
        kind,
        &entry,
        &shared,
        context.folder,
        context.schema,
        warnings,
    )
}

/// A ServiceAccount that stands for one of Google Cloud's.
fn workload_identity(plugin: &Config<'_>) -> Outcome<Generated> {
    let text = |path: &str| plugin.data.at(path).text();
    if text("cloud") != "gke" {
        return Err(plugin
            .place
            .key("cloud")
            .error(INVALID_KUSTOMIZATION, "this must be `gke`"));
    }
    let account = format!(
        "{}@{}.iam.gserviceaccount.com",
        text("serviceAccount.name"),
        text("serviceAccount.projectId")
    );
    let mut metadata = json!({"name": text("kubernetesService.name"), "annotations": {"iam.gke.io/gcp-service-account": account}});
    if !text("kubernetesService.namespace").is_empty() {
        metadata["namespace"] = text("kubernetesService.namespace").into();
    }
    let body = json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata});
    Ok(Generated::plain(Resource::new(
        tree::from_value(&body, &plugin.place),
        &plugin.resource.schema,
    )))
}

pub fn steps_of_plugin(
    resource: &Resource,
    context: Context<'_>,
    warnings: &mut Diagnostics,
) -> Outcome<Vec<Step>> {
    let plugin = Config::of(resource, warnings)?;
    let fields: Fields = plugin.decode()?;
    let place = &plugin.place;
    let specs = FieldSpec::listed(
        fields.field_specs.as_deref().unwrap_or_default(),
        place,
        "fieldSpecs",
    );
    let pairs = |pairs: &Pairs, key: &str| AddPairs {
        pairs: pairs.clone(),
        specs: specs.clone(),
        place: place.key(key),
    };
    let affix = |text: &str, key: &str| match fields.field_specs {
        None => Err(place.error(INVALID_KUSTOMIZATION, "this transformer needs `fieldSpecs`")),
        Some(_) => Ok(Affix {
            text: text.to_owned(),
            specs: specs.clone(),
            place: place.key(key),
        }),
    };
    let prefix = || affix(&fields.prefix, "prefix").map(Step::Prefix);
    let suffix = || affix(&fields.suffix, "suffix").map(Step::Suffix);
    let step = match resource.kind() {
        "PrefixSuffixTransformer" => return Ok(vec![prefix()?, suffix()?]),
        "PrefixTransformer" => prefix()?,
        "SuffixTransformer" => suffix()?,
        "LabelTransformer" => Step::Labels(pairs(&fields.labels, "labels")),
        "AnnotationsTransformer" => Step::Annotations(pairs(&fields.annotations, "annotations")),
        "NamespaceTransformer" => Step::Namespace(namespace(&plugin, &fields, &specs)?),
        "ImageTagTransformer" => {
            let rule = SetImage::new(&fields.image_tag, place.key("imageTag"))?;
            Step::Images(SetImages::new(vec![rule], &specs))
        }
        "ReplicaCountTransformer" => Step::Replicas(vec![SetReplicas {
            config: fields.replica.clone(),
            specs: specs.clone(),
            place: place.key("replica"),
        }]),
        "ReplacementTransformer" => Step::Replacements(Replacements::read(
            placed(&fields.replacements, place, "replacements"),
            context.folder,
            warnings,
        )?),
        "ValueAddTransformer" => Step::Value(value(&plugin, context, warnings)?),
        "HashTransformer" => Step::Hashes,
        _ => Step::Patches(patches(&plugin, &fields, context, warnings)?),
    };
    Ok(vec![step])
}

fn namespace(plugin: &Config<'_>, fields: &Fields, specs: &[FieldSpec]) -> Outcome<SetNamespace> {
    let subjects = match fields.set_role_binding_subjects.as_str() {
        "" | "defaultOnly" => Subjects::NamedDefault,
        "allServiceAccounts" => Subjects::ServiceAccounts,
        "none" => Subjects::None,
        _ => {
            let message = "this must be `defaultOnly`, `allServiceAccounts` or `none`";
            return Err(plugin
                .place
                .key("setRoleBindingSubjects")
                .error(INVALID_KUSTOMIZATION, message));
        }
    };
    Ok(SetNamespace {
        is_fallback: fields.unset_only,
        subjects,
        ..SetNamespace::new(
            plugin.resource.namespace(),
            specs,
            plugin.place.key("metadata").key("namespace"),
        )
    })
}

fn patches(
    plugin: &Config<'_>,
    fields: &Fields,
    context: Context<'_>,
    warnings: &mut Diagnostics,
) -> Outcome<Vec<Patch>> {
    let Context { folder, schema } = context;
    let place = plugin.place.clone();
    let mut config: PatchConfig = plugin.decode()?;
    match plugin.resource.kind() {
        "PatchTransformer" => Patch::either_form(
            &Placed {
                value: &config,
                place,
            },
            folder,
            schema,
            warnings,
        ),
        "PatchJson6902Transformer" => {
            config.patch = fields.json_op.clone();
            Patch::json(
                &Placed {
                    value: &config,
                    place,
                },
                "jsonOp",
                folder,
                warnings,
            )
        }
        "PatchStrategicMergeTransformer" => {
            let mut entries = placed(&fields.paths, &place, "paths");
            entries.push(Placed {
                value: &fields.patches,
                place: place.key("patches"),
            });
            Patch::strategic(&entries, &place, folder, schema, warnings)
        }
        _ => Err(plugin.unknown("transformer")),
    }
}

fn value(
    plugin: &Config<'_>,
    context: Context<'_>,
    warnings: &mut Diagnostics,
) -> Outcome<AddValue> {
    let fields: ValueFields = plugin.decode()?;
    let mut targets = value_targets(&fields, &plugin.place)?;
    if !fields.target_file_path.is_empty() {
        let text = context.folder.read_text(
            &fields.target_file_path,
            &plugin.place.key("targetFilePath"),
        )?;
        let (file, place) = config::read_config(text, Strictness::Lenient, warnings)?;
        targets.extend(value_targets(&file, &place)?);
    }
    if targets.is_empty() {
        return Err(plugin
            .place
            .error(INVALID_KUSTOMIZATION, "this transformer needs `targets`"));
    }
    let value = match fields.value.trim() {
        "" => context
            .folder
            .path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned(),
        value => value.to_owned(),
    };
    Ok(AddValue { value, targets })
}

fn value_targets(fields: &ValueFields, holder: &Place) -> Outcome<Vec<ValueTarget>> {
    let mut targets = Vec::new();
    for Placed {
        value: config,
        place,
    } in placed(&fields.targets, holder, "targets")
    {
        let position = usize::try_from(config.file_path_position).ok();
        let Some(position) = position.filter(|_| !config.field_path.is_empty()) else {
            return Err(place.error(
                INVALID_KUSTOMIZATION,
                "a target needs a `fieldPath`, and no negative `filePathPosition`",
            ));
        };
        targets.push(ValueTarget {
            objects: Target::new(&config.selector, &place.key("selector"))?,
            path: config.field_path.clone(),
            position,
            place,
        });
    }
    Ok(targets)
}
