//! `images`. It runs twice: over every list of containers at any depth, and then over its field specs.

use regex::Regex;

use crate::diagnostic::Diagnostics;
use crate::kustomize::agenda::Agenda;
use crate::kustomize::config::Image;
use crate::kustomize::resource::Resource;
use crate::kustomize::select::{after_name, compile, is_name};
use crate::kustomize::specs::{FieldSpec, Visit};
use crate::kustomize::tree::{Node, Outcome, Place, Shape};
use crate::select::clue::Clue;

/// Rules that run one after another, over the same fields.
pub struct SetImages {
    rules: Vec<SetImage>,
    specs: Vec<FieldSpec>,
}

impl SetImages {
    pub fn new(rules: Vec<SetImage>, specs: &[FieldSpec]) -> Self {
        Self {
            rules,
            specs: specs.to_vec(),
        }
    }

    /// `later` must have the same field specs.
    pub fn append(&mut self, later: Self) {
        self.rules.extend(later.rules);
    }

    pub fn apply(&self, resources: &mut [Resource], warnings: &mut Diagnostics) -> Outcome<()> {
        let mut agenda = Agenda::of(&self.rules, SetImage::clues);
        for (number, rule) in self.rules.iter().enumerate() {
            // The first rule meets every object, and so finds any that has a wrong shape, and what images each has.
            let due = match number {
                0 => Vec::from_iter(0..resources.len()),
                _ => agenda.take_due(number),
            };
            let mut is_suffixed_twice = false;
            for position in due {
                let found = self.apply_rule(rule, &mut resources[position])?;
                is_suffixed_twice |= found.is_suffixed_twice;
                if !found.images.is_empty() {
                    agenda.enter(position, number + 1, || found.images);
                }
            }
            if is_suffixed_twice && rule.config.new_tag.is_empty() && rule.config.digest.is_empty()
            {
                let place = rule.place.key("tagSuffix");
                warnings.push(place.quirk("kustomize adds this suffix twice", "use `newTag`"));
            }
        }
        Ok(())
    }

    fn apply_rule(&self, rule: &SetImage, resource: &mut Resource) -> Outcome<Found> {
        let mut found = Found::default();
        if resource.kind() == "CustomResourceDefinition" {
            return Ok(found);
        }
        let mut set = |field: &mut Node| {
            rule.set(field)?;
            found.images.extend([field.text(), "\n"]);
            Ok(())
        };
        visit_container_images(&mut resource.body, &mut set)?;
        for spec in &self.specs {
            spec.visit(&mut resource.body, None, &mut |field| {
                found.is_suffixed_twice |= rule.has_suffixed(field.text());
                set(field)
            })?;
        }
        Ok(found)
    }
}

/// What a rule has met in one object.
#[derive(Default)]
struct Found {
    /// As the rule has left them, each on a line.
    images: String,
    is_suffixed_twice: bool,
}

pub struct SetImage {
    config: Image,
    /// It is needed only if the name is more of a regular expression than most are.
    regex: Option<Regex>,
    place: Place,
}

impl SetImage {
    pub fn new(config: &Image, place: Place) -> Outcome<Self> {
        let mut regex = None;
        if !is_name(&config.name) {
            let pattern = format!(
                "^{}(:[a-zA-Z0-9_.{{}}-]*)?(@sha256:[a-zA-Z0-9_.{{}}-]*)?$",
                config.name
            );
            regex = Some(compile(&pattern, &place.key("name"))?);
        }
        Ok(Self {
            config: config.clone(),
            regex,
            place,
        })
    }

    fn clues(&self) -> Vec<Clue> {
        match &self.regex {
            Some(regex) => Clue::all_of_regex(regex.as_str()),
            None => Clue::all_between('.', &self.config.name),
        }
    }

    fn has_suffixed(&self, reference: &str) -> bool {
        let suffix = &self.config.tag_suffix;
        !suffix.is_empty() && reference.ends_with(suffix) && self.matches(reference)
    }

    fn matches(&self, reference: &str) -> bool {
        if let Some(regex) = &self.regex {
            return regex.is_match(reference);
        }
        let Some(rest) = after_name(&self.config.name, reference) else {
            return false;
        };
        let is_word = |text: &str| {
            text.bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"_.{}-".contains(&byte))
        };
        let (tag, digest) = rest.split_once("@sha256:").unwrap_or((rest, ""));
        (tag.is_empty() || tag.strip_prefix(':').is_some_and(is_word)) && is_word(digest)
    }

    fn set(&self, field: &mut Node) -> Outcome<()> {
        field.expect(Shape::Scalar)?;
        if !self.matches(field.text()) {
            return Ok(());
        }
        let config = &self.config;
        let old = Reference::of(field.text());
        let suffixed = format!("{}{}", old.tag, config.tag_suffix);
        let (tag, digest) = if !config.new_tag.is_empty() || !config.digest.is_empty() {
            (config.new_tag.as_str(), config.digest.as_str())
        } else if !config.tag_suffix.is_empty() {
            (suffixed.as_str(), "")
        } else {
            (old.tag, old.digest)
        };
        let mut new = if config.new_name.is_empty() {
            old.name
        } else {
            &config.new_name
        }
        .to_owned();
        if !tag.is_empty() {
            new = format!("{new}:{tag}");
        }
        if !digest.is_empty() {
            new = format!("{new}@{digest}");
        }
        field.overwrite(Node::untagged(&new, &self.place));
        Ok(())
    }
}

const CONTAINER_LISTS: [&str; 2] = ["containers", "initContainers"];

fn visit_container_images(node: &mut Node, visit: &mut Visit<'_>) -> Outcome<()> {
    // Looking first spares the many maps with no container from being copied.
    if !holds_containers(node) {
        return Ok(());
    }
    for child in node.children_mut() {
        visit_container_images(child, visit)?;
    }
    for key in CONTAINER_LISTS {
        let containers = node.get_mut(key).and_then(Node::items_mut);
        for container in containers.into_iter().flatten() {
            container.expect(Shape::Map)?;
            if let Some(image) = container.get_mut("image") {
                visit(image)?;
            }
        }
    }
    Ok(())
}

fn holds_containers(node: &Node) -> bool {
    CONTAINER_LISTS.iter().any(|key| node.get(key).is_some())
        || node.children().any(holds_containers)
}

struct Reference<'r> {
    name: &'r str,
    tag: &'r str,
    digest: &'r str,
}

impl<'r> Reference<'r> {
    /// A colon before the first slash is a port's.
    fn of(text: &'r str) -> Self {
        let host_end = text.find('/').unwrap_or(0);
        let cut = |text: &'r str, sign: char| match text[host_end..].find(sign) {
            Some(at) => (&text[..host_end + at], &text[host_end + at + 1..]),
            None => (text, ""),
        };
        let (tagged, digest) = cut(text, '@');
        let (name, tag) = cut(tagged, ':');
        Self { name, tag, digest }
    }
}
