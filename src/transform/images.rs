//! Replaces images, and moves them to mirrors.

use std::collections::{BTreeMap, BTreeSet};

use super::codes;
use super::image_search::{ImageCertainty, visit_images};
use super::selection::OPTIONAL_HELP;
use super::spec::ImageRule;
use super::step::{Batch, Reach, Tally, TransformStep};
use crate::diagnostic::{Diagnostic, Diagnostics, closest};
use crate::kube::image::{self, Image};
use crate::object::{Object, Origin};
use crate::path::FieldPath;
use crate::server::Cluster;

/// Istio replaces this word with its proxy's image when the pod is created.
const INJECTED_LATER: &str = "auto";
const REGISTRY_HELP: &str =
    "write a host with a dot or a port, then any path: `docker.io`, `mirror:5000/hub`";

#[derive(Default)]
pub struct ImageRewriter {
    /// The last that matches wins.
    replacements: Vec<ImageReplacement>,
    /// Each key is the start of a full name, and its value takes its place.
    mirrors: BTreeMap<String, String>,
}

struct ImageReplacement {
    rule: ImageRule,
    written: Origin,
}

struct ImageChange {
    path: FieldPath,
    certainty: ImageCertainty,
    new: String,
}

impl TransformStep for &ImageRewriter {
    fn reach(&self) -> Reach {
        Reach::OneObject
    }

    fn apply(&self, batch: &mut Batch<'_>, tally: &mut Tally, diagnostics: &mut Diagnostics) {
        for object in batch.objects.iter_mut() {
            for change in self.changes(object, &mut tally.images) {
                self.make_change(object, change, diagnostics);
            }
        }
    }

    fn conclude(&self, tally: Tally, _: &'_ Cluster<'_>, diagnostics: &mut Diagnostics) {
        let seen: Vec<Image<'_>> = tally
            .images
            .iter()
            .filter_map(|text| Image::parse(text))
            .collect();
        for replacement in &self.replacements {
            if !replacement.rule.optional && !self.is_used(&replacement.rule, &seen) {
                diagnostics.push(replacement.unmatched(&seen));
            }
        }
        if self.are_mirrors_idle(&tally.images) {
            let registries: Vec<&str> = self.mirrors.keys().map(String::as_str).collect();
            let message = format!(
                "no image is from {}, so none is mirrored",
                registries.join(" or ")
            );
            diagnostics.push(Diagnostic::warning(codes::UNUSED_MIRRORS, message));
        }
    }
}

impl ImageRewriter {
    pub fn is_empty(&self) -> bool {
        self.replacements.is_empty() && self.mirrors.is_empty()
    }

    /// The rule takes the place of an earlier one for the same name.
    pub fn include_rule(
        &mut self,
        rule: &ImageRule,
        written: Origin,
        diagnostics: &mut Diagnostics,
    ) {
        if let Err(problem) = rule.check(&written) {
            diagnostics.push(problem);
        }
        self.replacements
            .retain(|earlier| earlier.rule.name != rule.name);
        self.replacements.push(ImageReplacement {
            rule: rule.clone(),
            written,
        });
    }

    /// `written` is where `transforms` stands.
    pub fn include_mirrors(
        &mut self,
        registries: &BTreeMap<String, String>,
        written: &Origin,
        diagnostics: &mut Diagnostics,
    ) {
        for (from, to) in registries {
            let path = FieldPath::of("registries").key(from);
            let from = registry_prefix(from, written, &path);
            let to = registry_prefix(to, written, &path);
            match (from, to) {
                (Ok(from), Ok(to)) => {
                    self.mirrors.insert(from, to);
                }
                (Err(problem), _) | (_, Err(problem)) => diagnostics.push(problem),
            }
        }
    }

    /// What an image becomes.
    pub fn rewritten(&self, text: &str) -> String {
        let Some(image) = Image::parse(text).filter(|_| text != INJECTED_LATER) else {
            return text.into();
        };
        let mut rules = self
            .replacements
            .iter()
            .map(|replacement| &replacement.rule);
        match rules.rfind(|rule| rule.applies_to(image)) {
            Some(rule) => self.mirrored(rule.replaced(image)),
            None => self.mirrored(image),
        }
    }

    /// Follows one mirror to the next, each at most once, taking the longest prefix first.
    fn mirrored(&self, image: Image<'_>) -> String {
        let mut name = image.full_name();
        let mut used = BTreeSet::new();
        while let Some((from, to)) = self.mirrors.iter().rfind(|(from, _)| is_under(&name, from)) {
            let is_there_already = is_under(&name, to) && to.len() >= from.len();
            if is_there_already || used.contains(from) {
                break;
            }
            used.insert(from);
            name = format!("{to}{}", &name[from.len()..]);
        }
        let name = if used.is_empty() { image.name } else { &name };
        Image { name, ..image }.to_string()
    }

    /// What the rules would change in this object. The images that they can reach are added to `seen`.
    fn changes(&self, object: &Object, seen: &mut BTreeSet<String>) -> Vec<ImageChange> {
        let mut changes = Vec::new();
        visit_images(object, &mut |old, certainty, trail| {
            let certainty = match certainty {
                ImageCertainty::IfNamed if self.is_named(old) => ImageCertainty::Certain,
                other => other,
            };
            if certainty == ImageCertainty::Certain {
                seen.insert(old.to_owned());
            }
            let new = self.rewritten(old);
            if new != old {
                let path = trail.path();
                changes.push(ImageChange {
                    path,
                    certainty,
                    new,
                });
            }
        });
        changes
    }

    /// Whether a rule names this text as an image, be it the old one or the new.
    fn is_named(&self, text: &str) -> bool {
        let Some(image) = Image::parse(text) else {
            return false;
        };
        let mut replacements = self.replacements.iter();
        replacements.any(|replacement| self.is_used(&replacement.rule, &[image]))
    }

    fn make_change(&self, object: &mut Object, change: ImageChange, diagnostics: &mut Diagnostics) {
        let ImageChange {
            path,
            certainty,
            new,
        } = change;
        if certainty != ImageCertainty::Certain {
            let message = "this may be an image, but only its reader knows, so it stays as it is";
            let warning = object.warning(codes::IMAGE_NOT_REWRITTEN, &path, message);
            diagnostics.push(warning.with_help(format!("to use {new} here, add a patch")));
        } else if self.rewritten(&new) != new {
            let message =
                format!("the image rules make this {new}, which they would then change again");
            let problem = object.error(codes::CHAINED_IMAGE_RULES, &path, message);
            diagnostics.push(problem.with_help("make each rule lead to its final image"));
        } else if let Some(field) = path.get_mut(object.body_mut()) {
            *field = new.into();
        }
    }

    /// One list of mirrors serves many charts, so an unused one is no error, and only all being unused is remarked on.
    fn are_mirrors_idle(&self, seen: &BTreeSet<String>) -> bool {
        let final_names: Vec<String> = seen
            .iter()
            .filter_map(|text| Some(Image::parse(&self.rewritten(text))?.full_name()))
            .collect();
        let is_mirrored = |name: &String| self.mirrors.values().any(|to| is_under(name, to));
        !self.mirrors.is_empty() && !final_names.is_empty() && !final_names.iter().any(is_mirrored)
    }

    /// An image that an earlier run replaced counts, so that running twice is no error.
    fn is_used(&self, rule: &ImageRule, seen: &[Image<'_>]) -> bool {
        seen.iter()
            .any(|image| rule.applies_to(*image) || self.is_result_of(rule, *image))
    }

    fn is_result_of(&self, rule: &ImageRule, image: Image<'_>) -> bool {
        let name = Image::split(&rule.name).name;
        let result = self.mirrored(rule.replaced(Image { name, ..image }));
        let result = Image::split(&result);
        result.full_name() == image.full_name()
            && result.tag == image.tag
            && result.digest == image.digest
    }
}

impl ImageReplacement {
    fn unmatched(&self, seen: &[Image<'_>]) -> Diagnostic {
        let help = match nearest(Image::split(&self.rule.name).name, seen) {
            Some(near) => format!("the nearest is `{near}`"),
            None => OPTIONAL_HELP.into(),
        };
        let message = format!("no container uses the image `{}`", self.rule.name);
        let problem = self
            .written
            .error(codes::UNMATCHED_RULE, &FieldPath::root(), message);
        problem.with_help(help)
    }
}

/// An image whose name ends as the wanted one does, or else a name that is spelt nearly like it.
fn nearest(wanted: &str, seen: &[Image<'_>]) -> Option<String> {
    let ending = wanted.rsplit('/').next();
    match seen
        .iter()
        .find(|image| image.name.rsplit('/').next() == ending)
    {
        Some(image) => Some(image.to_string()),
        None => closest(wanted, seen.iter().map(|image| image.name)).map(str::to_owned),
    }
}

fn registry_prefix(text: &str, written: &Origin, path: &FieldPath) -> Result<String, Diagnostic> {
    image::full_prefix(text.trim_end_matches('/')).ok_or_else(|| {
        let message = format!("`{text}` is not a registry");
        written
            .error(codes::INVALID_IMAGE_RULE, path, message)
            .with_help(REGISTRY_HELP)
    })
}

fn is_under(name: &str, prefix: &str) -> bool {
    name.strip_prefix(prefix)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
