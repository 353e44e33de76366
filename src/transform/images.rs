//! Replaces images by rules, and then lets the mirrors move them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::codes;
use super::image_search::{ImageCertainty, visit_images};
use super::mirrors::Mirrors;
use super::selection::OPTIONAL_HELP;
use super::spec::ImageRule;
use super::step::{Batch, Reach, Tally, TransformStep};
use super::target_search::MOST_GUESSES;
use crate::diagnostic::{Diagnostic, Diagnostics, closest_of_all};
use crate::kube::image::Image;
use crate::object::{Object, Origin};
use crate::path::FieldPath;
use crate::server::Cluster;

/// Istio replaces this word with its proxy's image when the pod is created.
const INJECTED_LATER: &str = "auto";

#[derive(Default)]
pub struct ImageRewriter {
    /// By their names as written. The last that matches wins.
    replacements: IndexMap<String, ImageReplacement>,
    /// It is made when the first image is looked up, by which time all rules and mirrors are known.
    index: OnceLock<ReplacementIndex>,
    mirrors: Mirrors,
}

struct ImageReplacement {
    rule: ImageRule,
    written: Origin,
}

/// The positions of the replacements, in order, by the full name of the image that each is for or that it leads to.
#[derive(Default)]
struct ReplacementIndex {
    by_name: HashMap<String, Vec<usize>>,
    by_result: HashMap<String, Vec<usize>>,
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
            object.edit(|object| {
                for change in self.changes(object, &mut tally.images) {
                    self.make_change(object, change, diagnostics);
                }
            });
        }
    }

    fn conclude(&self, tally: Tally, _: &'_ Cluster<'_>, diagnostics: &mut Diagnostics) {
        let seen: Vec<Image<'_>> = tally
            .images
            .iter()
            .filter_map(|text| Image::parse(text))
            .collect();
        let used: BTreeSet<usize> = seen
            .iter()
            .flat_map(|image| self.rules_using(*image))
            .collect();
        let all = self.replacements.values().enumerate();
        let unmatched = all.filter(|(position, replacement)| {
            !replacement.rule.optional && !used.contains(position)
        });
        for (earlier_faults, (_, replacement)) in unmatched.enumerate() {
            let guessed_among = if earlier_faults < MOST_GUESSES {
                seen.as_slice()
            } else {
                &[]
            };
            diagnostics.push(replacement.unmatched(guessed_among));
        }
        if self.are_mirrors_idle(&tally.images) {
            let registries: Vec<&str> = self.mirrors.registries().collect();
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
        self.index.take();
        self.replacements.shift_remove(&rule.name);
        self.replacements.insert(
            rule.name.clone(),
            ImageReplacement {
                rule: rule.clone(),
                written,
            },
        );
    }

    /// `written` is where `transforms` stands.
    pub fn include_mirrors(
        &mut self,
        registries: &BTreeMap<String, String>,
        written: &Origin,
        diagnostics: &mut Diagnostics,
    ) {
        self.index.take();
        self.mirrors.include(registries, written, diagnostics);
    }

    /// What an image becomes.
    pub fn rewritten(&self, text: &str) -> String {
        let Some(image) = Image::parse(text).filter(|_| text != INJECTED_LATER) else {
            return text.into();
        };
        let namesakes = self
            .index()
            .by_name
            .get(&image.full_name())
            .into_iter()
            .flatten();
        let mut rules = namesakes.map(|position| &self.replacements[*position].rule);
        match rules.rfind(|rule| rule.applies_to(image)) {
            Some(rule) => self.mirrors.followed(rule.replaced(image)),
            None => self.mirrors.followed(image),
        }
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
        !self.rules_using(image).is_empty()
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
        let is_mirrored = |name: &String| self.mirrors.hold(name);
        !self.mirrors.is_empty() && !final_names.is_empty() && !final_names.iter().any(is_mirrored)
    }

    fn index(&self) -> &ReplacementIndex {
        self.index.get_or_init(|| {
            let mut index = ReplacementIndex::default();
            for (position, ImageReplacement { rule, .. }) in self.replacements.values().enumerate()
            {
                let image = Image::split(&rule.name);
                let result = self.mirrors.followed(rule.replaced(image));
                index
                    .by_name
                    .entry(image.full_name())
                    .or_default()
                    .push(position);
                index
                    .by_result
                    .entry(Image::split(&result).full_name())
                    .or_default()
                    .push(position);
            }
            index
        })
    }

    /// The positions of the rules that are for this image. One that has made it counts, so that running twice is no error.
    fn rules_using(&self, image: Image<'_>) -> Vec<usize> {
        let index = self.index();
        let name = image.full_name();
        let related = [&index.by_name, &index.by_result]
            .into_iter()
            .filter_map(|rules| rules.get(&name));
        let uses_image = |position: &usize| {
            let rule = &self.replacements[*position].rule;
            rule.applies_to(image) || self.is_result_of(rule, image)
        };
        related.flatten().copied().filter(uses_image).collect()
    }

    fn is_result_of(&self, rule: &ImageRule, image: Image<'_>) -> bool {
        let name = Image::split(&rule.name).name;
        let result = self
            .mirrors
            .followed(rule.replaced(Image { name, ..image }));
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
        None => closest_of_all(wanted, seen.iter().map(|image| image.name)).map(str::to_owned),
    }
}
