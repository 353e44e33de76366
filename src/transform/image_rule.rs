//! What one image rule means: how it is written, which images it is for, and what it makes of them.

use super::codes;
use super::spec::ImageRule;
use crate::diagnostic::Diagnostic;
use crate::kube::image::{self, Image};
use crate::object::Origin;
use crate::path::FieldPath;

impl ImageRule {
    /// Reads kustomize's command-line forms: `NAME=NEW[:TAG][@DIGEST]`, `NAME:TAG` and `NAME@DIGEST`.
    pub fn from_flag(text: &str) -> Self {
        if let Some((name, new)) = text.split_once('=') {
            return Self::replacing(name, Image::split(new));
        }
        let image = Image::split(text);
        Self::replacing(image.name, Image { name: "", ..image })
    }

    /// An empty new name, or `*`, keeps the old one.
    fn replacing(name: &str, new: Image<'_>) -> Self {
        let new_name = match new.name {
            "" | "*" => None,
            new_name => Some(new_name.into()),
        };
        Self {
            name: name.into(),
            new_name,
            new_tag: new.tag.map(Into::into),
            digest: new.digest.map(Into::into),
            optional: false,
        }
    }

    /// Fails with the first fault of the rule, which stands at `written`.
    pub(super) fn check(&self, written: &Origin) -> Result<(), Diagnostic> {
        let refuse = |field: &str, message: String| {
            Err(written.error(codes::INVALID_IMAGE_RULE, &FieldPath::of(field), message))
        };
        if Image::parse(&self.name).is_none() {
            return refuse("name", format!("`{}` is not an image", self.name));
        }
        if let Some(name) = &self.new_name
            && !image::is_name(name)
        {
            return refuse(
                "newName",
                format!("`{name}` is not an image's name without tag or digest"),
            );
        }
        if let Some(tag) = &self.new_tag
            && !image::is_tag(tag)
        {
            return refuse("newTag", format!("`{tag}` is not an image's tag"));
        }
        if let Some(digest) = &self.digest
            && !image::is_digest(digest)
        {
            return refuse(
                "digest",
                format!("`{digest}` is not a digest: `sha256:` and 64 hex digits"),
            );
        }
        if self.new_name.is_none() && self.new_tag.is_none() && self.digest.is_none() {
            return refuse(
                "",
                format!("the image `{}` needs a new name, tag or digest", self.name),
            );
        }
        Ok(())
    }

    pub(super) fn applies_to(&self, image: Image<'_>) -> bool {
        let wanted = Image::split(&self.name);
        let has_tag = wanted
            .tag
            .is_none_or(|tag| image.tag.unwrap_or("latest") == tag);
        let has_digest = wanted
            .digest
            .is_none_or(|digest| image.digest == Some(digest));
        has_tag && has_digest && wanted.full_name() == image.full_name()
    }

    /// A new tag drops the old digest, which would otherwise decide what is pulled.
    pub(super) fn replaced<'t>(&'t self, image: Image<'t>) -> Image<'t> {
        let name = self.new_name.as_deref().unwrap_or(image.name);
        match (self.new_tag.as_deref(), self.digest.as_deref()) {
            (None, None) => Image { name, ..image },
            (tag, digest) => Image { name, tag, digest },
        }
    }
}
