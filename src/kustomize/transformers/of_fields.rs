//! The steps that a kustomization's own fields ask for, in kustomize's order.

use super::affix::Affix;
use super::images::{SetImage, SetImages};
use super::namespace::SetNamespace;
use super::pairs::AddPairs;
use super::replacements::Replacements;
use super::replicas::SetReplicas;
use super::step::{Context, NamedStep, Step};
use crate::diagnostic::Diagnostics;
use crate::kustomize::config::{Kustomization, Labels, Pairs, Placed, placed};
use crate::kustomize::patch::Patch;
use crate::kustomize::specs::{FieldSpec, Purpose, Specs, add_all};
use crate::kustomize::tree::{Outcome, Place};

pub fn steps_of_fields(
    file: Placed<&Kustomization>,
    specs: &Specs,
    context: Context<'_>,
    warnings: &mut Diagnostics,
) -> Outcome<Vec<NamedStep>> {
    let mut reader = StepReader {
        file: file.value,
        place: file.place,
        specs,
        context,
        warnings,
        steps: Vec::new(),
    };
    reader.patches()?;
    reader.names();
    reader.labels_and_annotations()?;
    reader.last_changes()?;
    Ok(reader.steps)
}

struct StepReader<'r> {
    file: &'r Kustomization,
    place: Place,
    specs: &'r Specs,
    context: Context<'r>,
    warnings: &'r mut Diagnostics,
    steps: Vec<NamedStep>,
}

impl StepReader<'_> {
    fn add(&mut self, plugin: &'static str, step: Step) {
        self.steps.push(NamedStep { plugin, step });
    }

    fn patches(&mut self) -> Outcome<()> {
        let Context { folder, schema } = self.context;
        if !self.file.patches_strategic_merge.is_empty() {
            let key = "patchesStrategicMerge";
            let entries = placed(&self.file.patches_strategic_merge, &self.place, key);
            let patches = Patch::strategic(
                &entries,
                &self.place.key(key),
                folder,
                schema,
                self.warnings,
            )?;
            self.add("PatchStrategicMergeTransformer", Step::Patches(patches));
        }
        for entry in placed(&self.file.patches, &self.place, "patches") {
            let patches = Patch::either_form(&entry, folder, schema, self.warnings)?;
            self.add("PatchTransformer", Step::Patches(patches));
        }
        Ok(())
    }

    fn names(&mut self) {
        let file = self.file;
        if !file.namespace.is_empty() {
            let step = SetNamespace::new(
                &file.namespace,
                self.specs.list(Purpose::Namespace),
                self.place.key("namespace"),
            );
            self.add("NamespaceTransformer", Step::Namespace(step));
        }
        if !file.name_prefix.is_empty() {
            self.add(
                "PrefixTransformer",
                Step::Prefix(self.affix(&file.name_prefix, "namePrefix", Purpose::NamePrefix)),
            );
        }
        if !file.name_suffix.is_empty() {
            self.add(
                "SuffixTransformer",
                Step::Suffix(self.affix(&file.name_suffix, "nameSuffix", Purpose::NameSuffix)),
            );
        }
    }

    fn affix(&self, text: &str, key: &str, purpose: Purpose) -> Affix {
        Affix {
            text: text.to_owned(),
            specs: self.specs.list(purpose).to_vec(),
            place: self.place.key(key),
        }
    }

    fn labels_and_annotations(&mut self) -> Outcome<()> {
        let file = self.file;
        for entry in placed(&file.labels, &self.place, "labels") {
            self.add("LabelTransformer", Step::Labels(self.labels(&entry)?));
        }
        // After `labels`, this step runs even with nothing to add, and `buildMetadata` shows that.
        if !file.labels.is_empty() || !file.common_labels.is_empty() {
            let pairs = self.pairs(&file.common_labels, "commonLabels", Purpose::CommonLabels);
            self.add("LabelTransformer", Step::Labels(pairs));
        }
        if !file.common_annotations.is_empty() {
            let pairs = self.pairs(
                &file.common_annotations,
                "commonAnnotations",
                Purpose::CommonAnnotations,
            );
            self.add("AnnotationsTransformer", Step::Annotations(pairs));
        }
        Ok(())
    }

    fn labels(&self, entry: &Placed<&Labels>) -> Outcome<AddPairs> {
        let labels = entry.value;
        let mut specs = FieldSpec::listed(&labels.fields, &entry.place, "fields");
        add_all(&mut specs, self.specs.list(Purpose::Labels))?;
        if labels.include_selectors {
            add_all(&mut specs, self.specs.list(Purpose::CommonLabels))?;
        } else {
            if labels.include_templates {
                add_all(&mut specs, self.specs.list(Purpose::TemplateLabels))?;
            }
            add_all(&mut specs, [&FieldSpec::creating("metadata/labels")])?;
        }
        Ok(AddPairs {
            pairs: labels.pairs.clone(),
            specs,
            place: entry.place.key("pairs"),
        })
    }

    fn pairs(&self, pairs: &Pairs, key: &str, purpose: Purpose) -> AddPairs {
        AddPairs {
            pairs: pairs.clone(),
            specs: self.specs.list(purpose).to_vec(),
            place: self.place.key(key),
        }
    }

    fn last_changes(&mut self) -> Outcome<()> {
        let file = self.file;
        let folder = self.context.folder;
        for entry in placed(&file.patches_json6902, &self.place, "patchesJson6902") {
            let patches = Patch::json(&entry, "patch", folder, self.warnings)?;
            self.add("PatchJson6902Transformer", Step::Patches(patches));
        }
        for entry in placed(&file.replicas, &self.place, "replicas") {
            let step = SetReplicas {
                config: entry.value.clone(),
                specs: self.specs.list(Purpose::Replicas).to_vec(),
                place: entry.place,
            };
            self.add("ReplicaCountTransformer", Step::Replicas(vec![step]));
        }
        let mut images = placed(&file.images, &self.place, "images");
        images.extend(placed(&file.image_tags, &self.place, "imageTags"));
        for entry in images {
            let rule = SetImage::new(entry.value, entry.place)?;
            let step = SetImages::new(vec![rule], self.specs.list(Purpose::Images));
            self.add("ImageTagTransformer", Step::Images(step));
        }
        if !file.replacements.is_empty() {
            let step = Replacements::read(
                placed(&file.replacements, &self.place, "replacements"),
                folder,
                self.warnings,
            )?;
            self.add("ReplacementTransformer", Step::Replacements(step));
        }
        Ok(())
    }
}
