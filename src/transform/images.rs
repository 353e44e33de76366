//! Replaces images, and moves them to mirrors.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::selection::OPTIONAL_HELP;
use super::spec::ImageRule;
use crate::diagnostic::{Code, Diagnostic, Diagnostics, closest};
use crate::kube::image::{self, Image};
use crate::object::{Object, Origin, ValueExt};
use crate::path::{FieldPath, Trail};
use crate::schema::lifecycle;
use crate::schema::pods::{self, CONTAINER_LISTS};

/// Istio replaces this word with its proxy's image when the pod is created.
const INJECTED_LATER: &str = "auto";

#[derive(Default)]
pub struct Rewriter {
    /// The last that matches wins.
    replacements: Vec<(ImageRule, Origin)>,
    /// From the start of a full name to what takes its place.
    mirrors: BTreeMap<String, String>,
}

/// How sure it is that some text is an image that a node pulls.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Certain,
    /// An argument, a variable or a custom resource's own field, whose meaning only its reader knows.
    Likely,
}

impl Rewriter {
    pub fn is_empty(&self) -> bool {
        self.replacements.is_empty() && self.mirrors.is_empty()
    }

    /// `written` is where `transforms` stands.
    pub fn include(
        &mut self,
        rules: &[ImageRule],
        registries: &BTreeMap<String, String>,
        written: &Origin,
        diagnostics: &mut Diagnostics,
    ) {
        for (index, rule) in rules.iter().enumerate() {
            let written = written.inside(&FieldPath::of("images").index(index));
            diagnostics.extend(
                fault_in(rule).map(|(field, cause)| {
                    written.error(Code::UNSORTED, &FieldPath::of(field), cause)
                }),
            );
            self.replacements
                .retain(|(earlier, _)| earlier.name != rule.name);
            self.replacements.push((rule.clone(), written));
        }
        for (from, to) in registries {
            let prefix = |text: &str| {
                image::full_prefix(text.trim_end_matches('/')).ok_or_else(|| {
                    let problem =
                        written.error(Code::UNSORTED, &FieldPath::of("registries").key(from), format!("`{text}` is not a registry"));
                    problem
                        .with_help("write a host with a dot or a port, then any path: `docker.io`, `mirror:5000/hub`")
                })
            };
            match prefix(from).and_then(|from| Ok((from, prefix(to)?))) {
                Ok((from, to)) => drop(self.mirrors.insert(from, to)),
                Err(problem) => diagnostics.push(problem),
            }
        }
    }

    /// What an image becomes.
    pub fn rewritten(&self, text: &str) -> String {
        let Some(image) = Image::parse(text).filter(|_| text != INJECTED_LATER) else {
            return text.into();
        };
        let rule = self
            .replacements
            .iter()
            .map(|(rule, _)| rule)
            .rfind(|rule| applies(rule, image));
        self.mirrored(rule.map_or(image, |rule| replaced(rule, image)))
    }

    /// Follows one mirror to the next, each at most once, taking the longest prefix first.
    fn mirrored(&self, image: Image<'_>) -> String {
        let (mut name, mut used) = (image.full_name(), BTreeSet::new());
        while let Some((from, to)) = self.mirrors.iter().rfind(|(from, _)| is_under(&name, from)) {
            let is_there_already = is_under(&name, to) && to.len() >= from.len();
            if is_there_already || !used.insert(from) {
                break;
            }
            name = format!("{to}{}", &name[from.len()..]);
        }
        if used.is_empty() {
            image.to_string()
        } else {
            Image {
                name: &name,
                ..image
            }
            .to_string()
        }
    }

    pub fn rewrite(&self, objects: &mut [Object], diagnostics: &mut Diagnostics) {
        if self.is_empty() {
            return;
        }
        let mut seen = BTreeSet::new();
        for object in objects {
            let mut changes = Vec::new();
            visit_images(object, &mut |old, place, trail| {
                let new = self.rewritten(old);
                if place == Place::Certain {
                    seen.insert(old.to_owned());
                }
                if new != old {
                    changes.push((trail.path(), place, new));
                }
            });
            for (path, place, new) in changes {
                if place == Place::Likely {
                    let warning = object.warning(
                        Code::UNSORTED,
                        &path,
                        "this looks like an image, and only containers' images change",
                    );
                    diagnostics.push(warning.with_help(format!("to use {new} here, add a patch")));
                } else if self.rewritten(&new) != new {
                    let message = format!(
                        "the image rules make this {new}, which they would then change again"
                    );
                    diagnostics.push(
                        object
                            .error(Code::UNSORTED, &path, message)
                            .with_help("make each rule lead to its final image"),
                    );
                } else if let Some(field) = path.get_mut(object.body_mut()) {
                    *field = new.into();
                }
            }
        }
        diagnostics.extend(
            self.replacements
                .iter()
                .filter_map(|(rule, written)| self.unmatched(rule, written, &seen)),
        );
        diagnostics.extend(self.idle_mirrors(&seen));
    }

    /// One list of mirrors serves many charts, so an unused one is no error, and only all being unused is remarked on.
    fn idle_mirrors(&self, seen: &BTreeSet<String>) -> Option<Diagnostic> {
        let results: Vec<String> = seen.iter().map(|text| self.rewritten(text)).collect();
        let mut names = results
            .iter()
            .filter_map(|text| Image::parse(text))
            .map(|image| image.full_name())
            .peekable();
        let is_idle = names.peek().is_some()
            && !names.any(|name| self.mirrors.values().any(|to| is_under(&name, to)));
        let registries = self
            .mirrors
            .keys()
            .map(String::as_str)
            .collect::<Vec<_>>()
            .join(" or ");
        (is_idle && !self.mirrors.is_empty()).then(|| {
            Diagnostic::warning(
                Code::UNSORTED,
                format!("no image is from {registries}, so none is mirrored"),
            )
        })
    }

    fn unmatched(
        &self,
        rule: &ImageRule,
        written: &Origin,
        seen: &BTreeSet<String>,
    ) -> Option<Diagnostic> {
        let images = || seen.iter().filter_map(|text| Image::parse(text));
        // An image that an earlier run replaced counts, so that running twice is no error.
        let is_result = |image: Image<'_>| {
            let result = self.mirrored(replaced(
                rule,
                Image {
                    name: Image::split(&rule.name).name,
                    ..image
                },
            ));
            let result = Image::split(&result);
            (result.full_name(), result.tag, result.digest)
                == (image.full_name(), image.tag, image.digest)
        };
        if rule.optional || images().any(|image| applies(rule, image) || is_result(image)) {
            return None;
        }
        let wanted = Image::split(&rule.name).name;
        let same_ending =
            images().find(|image| image.name.rsplit('/').next() == wanted.rsplit('/').next());
        let near = same_ending.map(|image| image.to_string());
        let near =
            near.or_else(|| closest(wanted, images().map(|image| image.name)).map(str::to_owned));
        let problem = written.error(
            Code::UNSORTED,
            &FieldPath::root(),
            format!("no container uses the image `{}`", rule.name),
        );
        Some(problem.with_help(near.map_or(OPTIONAL_HELP.into(), |near| {
            format!("the nearest is `{near}`")
        })))
    }
}

fn fault_in(rule: &ImageRule) -> Option<(&'static str, String)> {
    let check = |field, text: Option<&str>, is_valid: fn(&str) -> bool, what: &str| {
        text.filter(|text| !is_valid(text))
            .map(|text| (field, format!("`{text}` is not {what}")))
    };
    let changes_nothing =
        rule.new_name.is_none() && rule.new_tag.is_none() && rule.digest.is_none();
    check(
        "name",
        Some(&rule.name),
        |text| Image::parse(text).is_some(),
        "an image",
    )
    .or_else(|| {
        check(
            "newName",
            rule.new_name.as_deref(),
            image::is_name,
            "an image's name without tag or digest",
        )
    })
    .or_else(|| {
        check(
            "newTag",
            rule.new_tag.as_deref(),
            image::is_tag,
            "an image's tag",
        )
    })
    .or_else(|| {
        check(
            "digest",
            rule.digest.as_deref(),
            image::is_digest,
            "a digest: `sha256:` and 64 hex digits",
        )
    })
    .or_else(|| {
        changes_nothing.then(|| {
            (
                "",
                format!("the image `{}` needs a new name, tag or digest", rule.name),
            )
        })
    })
}

fn applies(rule: &ImageRule, image: Image<'_>) -> bool {
    let wanted = Image::split(&rule.name);
    wanted
        .tag
        .is_none_or(|tag| image.tag.unwrap_or("latest") == tag)
        && wanted
            .digest
            .is_none_or(|digest| image.digest == Some(digest))
        && wanted.full_name() == image.full_name()
}

/// A new tag drops the old digest, which would otherwise decide what is pulled.
fn replaced<'t>(rule: &'t ImageRule, image: Image<'t>) -> Image<'t> {
    let name = rule.new_name.as_deref().unwrap_or(image.name);
    match (rule.new_tag.as_deref(), rule.digest.as_deref()) {
        (None, None) => Image { name, ..image },
        (tag, digest) => Image { name, tag, digest },
    }
}

fn is_under(name: &str, prefix: &str) -> bool {
    name.strip_prefix(prefix)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

type Visitor<'v> = dyn FnMut(&str, Place, &Trail<'_>) + 'v;

/// Custom resources are searched too, since many embed Kubernetes' containers.
fn visit_images(object: &Object, visit: &mut Visitor<'_>) {
    if pods::workload(object).is_some() || !lifecycle::is_builtin_group(object.group()) {
        let fields = object
            .body()
            .entries()
            .filter(|(key, _)| !matches!(key.as_str(), "metadata" | "status"));
        fields.for_each(|(key, value)| search(value, &Trail::Root.key(key), visit));
    }
}

fn search(value: &Value, trail: &Trail<'_>, visit: &mut Visitor<'_>) {
    match value {
        Value::Object(map) => map
            .iter()
            .for_each(|(key, value)| search(value, &trail.key(key), visit)),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .for_each(|(at, item)| search(item, &trail.index(at), visit)),
        Value::String(text) => match trail {
            Trail::Key(Trail::Index(Trail::Key(_, list), _), "image")
                if CONTAINER_LISTS.contains(list) =>
            {
                visit(text, Place::Certain, trail);
            }
            Trail::Key(
                Trail::Key(Trail::Index(Trail::Key(_, "volumes"), _), "image"),
                "reference",
            ) => {
                visit(text, Place::Certain, trail);
            }
            Trail::Key(_, "image") => visit(text, Place::Likely, trail),
            Trail::Index(Trail::Key(_, "args" | "command"), _)
            | Trail::Key(Trail::Index(Trail::Key(_, "env"), _), "value") => {
                let word = text.rsplit('=').next().unwrap_or_default();
                if Image::parse(word)
                    .is_some_and(|it| it.names_its_registry() && it.tag.or(it.digest).is_some())
                {
                    visit(word, Place::Likely, trail);
                }
            }
            _ => {}
        },
        _ => {}
    }
}

impl ImageRule {
    /// From kustomize's command-line forms: `NAME=NEW[:TAG][@DIGEST]`, `NAME:TAG` and `NAME@DIGEST`.
    pub fn from_flag(text: &str) -> Self {
        let (name, new) = match text.split_once('=') {
            Some((name, new)) => (name, Image::split(new)),
            None => (
                Image::split(text).name,
                Image {
                    name: "",
                    ..Image::split(text)
                },
            ),
        };
        Self {
            name: name.into(),
            new_name: (!matches!(new.name, "" | "*")).then(|| new.name.into()),
            new_tag: new.tag.map(Into::into),
            digest: new.digest.map(Into::into),
            optional: false,
        }
    }
}
