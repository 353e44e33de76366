//! `images`. It runs twice: over every list of containers at any depth, and then over its field specs.

use regex::Regex;

use crate::diagnostic::Diagnostics;
use crate::kustomize::config::Image;
use crate::kustomize::resource::Resource;
use crate::kustomize::select::{after_name, compile, is_name};
use crate::kustomize::specs::FieldSpec;
use crate::kustomize::tree::{Node, Outcome, Place, Shape};

pub struct SetImage {
    config: Image,
    /// It is needed only if the name is more of a regular expression than most are.
    regex: Option<Regex>,
    specs: Vec<FieldSpec>,
    place: Place,
}

impl SetImage {
    pub fn new(config: &Image, specs: &[FieldSpec], place: Place) -> Outcome<Self> {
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
            specs: specs.to_vec(),
            place,
        })
    }

    pub fn apply(&self, resources: &mut [Resource], warnings: &mut Diagnostics) -> Outcome<()> {
        let Image {
            new_tag,
            digest,
            tag_suffix,
            ..
        } = &self.config;
        let mut is_suffixed_twice = false;
        for resource in resources
            .iter_mut()
            .filter(|resource| resource.kind() != "CustomResourceDefinition")
        {
            self.set_in_containers(&mut resource.body)?;
            for spec in &self.specs {
                spec.visit(&mut resource.body, None, &mut |field| {
                    is_suffixed_twice |= !tag_suffix.is_empty()
                        && field.text().ends_with(tag_suffix)
                        && self.matches(field.text());
                    self.set(field)
                })?;
            }
        }
        if is_suffixed_twice && new_tag.is_empty() && digest.is_empty() {
            warnings.push(
                self.place
                    .key("tagSuffix")
                    .quirk("kustomize adds this suffix twice", "use `newTag`"),
            );
        }
        Ok(())
    }

    fn set_in_containers(&self, node: &mut Node) -> Outcome<()> {
        // Looking first spares the many maps with no container from being copied.
        if !holds_containers(node) {
            return Ok(());
        }
        for child in node.children_mut() {
            self.set_in_containers(child)?;
        }
        for key in CONTAINER_LISTS {
            for container in node
                .get_mut(key)
                .and_then(Node::items_mut)
                .into_iter()
                .flatten()
            {
                container.expect(Shape::Map)?;
                if let Some(image) = container.get_mut("image") {
                    self.set(image)?;
                }
            }
        }
        Ok(())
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
