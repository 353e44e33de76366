//! All the field specs that a kustomization has: the built-in ones, its own and those of its bases.

use std::sync::{Arc, LazyLock};

use serde::Deserialize;

use super::order::{KINDS_FIRST, KINDS_LAST, rank};
use super::spec::{FieldSpec, KindPattern, add_all};
use crate::diagnostic::Diagnostics;
use crate::kustomize::config::{self, FieldSpecConfig, Strictness};
use crate::kustomize::tree::{Outcome, Place, Text};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    NamePrefix,
    NameSuffix,
    Namespace,
    CommonLabels,
    Labels,
    TemplateLabels,
    CommonAnnotations,
    VarReference,
    Images,
    Replicas,
}

/// Each with its key in a `configurations` file, in the order of the enum.
const PURPOSES: [&str; 10] = [
    "namePrefix",
    "nameSuffix",
    "namespace",
    "commonLabels",
    "labels",
    "templateLabels",
    "commonAnnotations",
    "varReference",
    "images",
    "replicas",
];

/// The built-in specs as they are listed, which is how they are added to others.
static LISTED: LazyLock<Specs> = LazyLock::new(Specs::read_built_in);
/// The same once they have been added to nothing, which is all that most kustomizations have.
static BUILT_IN: LazyLock<Arc<Specs>> = LazyLock::new(|| {
    let merged = Specs::default().merged(&LISTED);
    Arc::new(merged.expect("the built-in specs agree with one another"))
});

#[derive(Clone, Default)]
pub struct Specs {
    lists: [Vec<FieldSpec>; PURPOSES.len()],
    pub references: Vec<References>,
}

/// The fields that hold the names of objects of one kind.
#[derive(Clone)]
pub struct References {
    pub referent: KindPattern,
    pub fields: Vec<FieldSpec>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SpecFile {
    name_prefix: Vec<FieldSpecConfig>,
    name_suffix: Vec<FieldSpecConfig>,
    namespace: Vec<FieldSpecConfig>,
    common_labels: Vec<FieldSpecConfig>,
    labels: Vec<FieldSpecConfig>,
    template_labels: Vec<FieldSpecConfig>,
    common_annotations: Vec<FieldSpecConfig>,
    var_reference: Vec<FieldSpecConfig>,
    images: Vec<FieldSpecConfig>,
    replicas: Vec<FieldSpecConfig>,
    name_reference: Vec<ReferencesConfig>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ReferencesConfig {
    group: String,
    version: String,
    kind: String,
    field_specs: Vec<FieldSpecConfig>,
}

impl Specs {
    pub fn list(&self, purpose: Purpose) -> &[FieldSpec] {
        &self.lists[purpose as usize]
    }

    pub fn list_mut(&mut self, purpose: Purpose) -> &mut Vec<FieldSpec> {
        &mut self.lists[purpose as usize]
    }

    /// A file that `configurations` names.
    pub fn read(text: Text, warnings: &mut Diagnostics) -> Outcome<Self> {
        let (file, place): (SpecFile, Place) =
            config::read_config(text, Strictness::KnownFields, warnings)?;
        let lists = [
            file.name_prefix,
            file.name_suffix,
            file.namespace,
            file.common_labels,
            file.labels,
            file.template_labels,
            file.common_annotations,
            file.var_reference,
            file.images,
            file.replicas,
        ];
        let mut specs = Self::default();
        for (position, list) in lists.iter().enumerate() {
            specs.lists[position] = FieldSpec::listed(list, &place, PURPOSES[position]);
        }
        for entry in config::placed(&file.name_reference, &place, "nameReference") {
            let written = entry.value;
            specs.references.push(References {
                referent: KindPattern::owned(&written.group, &written.version, &written.kind),
                fields: FieldSpec::listed(&written.field_specs, &entry.place, "fieldSpecs"),
            });
        }
        Ok(specs.sorted())
    }

    fn read_built_in() -> Self {
        let mut specs = Self::default();
        let rows = include_str!("../data/field_specs.tsv").lines();
        for row in rows.filter(|row| !row.starts_with('#')) {
            let mut columns = row.split_ascii_whitespace();
            let [list, holder, path, creates, referent] =
                std::array::from_fn(|_| columns.next().unwrap_or_default());
            let spec = FieldSpec {
                holder: built_in_kind(holder),
                creates: creates == "create",
                ..FieldSpec::creating(path)
            };
            if let Some(position) = PURPOSES.iter().position(|purpose| *purpose == list) {
                specs.lists[position].push(spec);
                continue;
            }
            let referent = built_in_kind(referent);
            match specs.references.last_mut() {
                Some(last) if last.referent == referent => last.fields.push(spec),
                _ => specs.references.push(References {
                    referent,
                    fields: vec![spec],
                }),
            }
        }
        specs.sorted()
    }

    /// What a kustomization has once the built-in specs and its `own` files have joined those that it `held`.
    pub fn completed(held: Option<Arc<Self>>, own: &[Self]) -> Outcome<Arc<Self>> {
        if own.is_empty()
            && held
                .as_ref()
                .is_none_or(|held| Arc::ptr_eq(held, &BUILT_IN))
        {
            return Ok(Arc::clone(&BUILT_IN));
        }
        let mut files = Self::default();
        for file in own {
            files = files.merged(file)?;
        }
        let added = LISTED.clone().merged(&files)?;
        Ok(Arc::new(
            held.map(Arc::unwrap_or_clone)
                .unwrap_or_default()
                .merged(&added)?,
        ))
    }

    /// What a kustomization has once a base's specs have joined those that it `held`.
    pub fn joined(held: Option<Arc<Self>>, base: &Arc<Self>) -> Outcome<Arc<Self>> {
        let is_built_in = |specs: &Arc<Self>| Arc::ptr_eq(specs, &BUILT_IN);
        if is_built_in(base) && held.as_ref().is_none_or(is_built_in) {
            return Ok(Arc::clone(base));
        }
        Ok(Arc::new(
            held.map(Arc::unwrap_or_clone)
                .unwrap_or_default()
                .merged(base)?,
        ))
    }

    pub fn merged(mut self, other: &Self) -> Outcome<Self> {
        for (list, added) in self.lists.iter_mut().zip(&other.lists) {
            add_all(list, added)?;
        }
        for added in &other.references {
            match self
                .references
                .iter_mut()
                .find(|held| held.referent == added.referent)
            {
                Some(held) => add_all(&mut held.fields, &added.fields)?,
                None => self.references.push(added.clone()),
            }
        }
        Ok(self.sorted())
    }

    /// The order decides which of two overlapping specs a later merge keeps.
    fn sorted(mut self) -> Self {
        let key = |kind: &KindPattern| {
            (
                rank(&kind.kind, KINDS_FIRST, KINDS_LAST),
                kind.gvk().sort_text(),
            )
        };
        for list in &mut self.lists {
            list.sort_by_cached_key(|spec| key(&spec.holder));
        }
        self.references
            .sort_by_cached_key(|references| key(&references.referent));
        self
    }
}

/// `GROUP/VERSION/KIND`, or `*` for every kind.
fn built_in_kind(written: &'static str) -> KindPattern {
    if written == "*" {
        return KindPattern::default();
    }
    let mut parts = written.split('/');
    let [group, version, kind] = std::array::from_fn(|_| parts.next().unwrap_or_default().into());
    KindPattern {
        group,
        version,
        kind,
    }
}
