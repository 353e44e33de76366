//! `namePrefix` and `nameSuffix`.

use crate::kustomize::resource::{Gvk, Resource};
use crate::kustomize::specs::{Creation, FieldSpec};
use crate::kustomize::tree::{Node, Outcome, Place, Shape, Tag};

pub struct Affix {
    pub text: String,
    pub specs: Vec<FieldSpec>,
    pub place: Place,
}

#[derive(Clone, Copy)]
enum End {
    Front,
    Back,
}

impl Affix {
    pub fn prepend(&self, resources: &mut [Resource]) -> Outcome<()> {
        resources
            .iter_mut()
            .try_for_each(|resource| self.add(resource, End::Front))
    }

    pub fn append(&self, resources: &mut [Resource]) -> Outcome<()> {
        resources
            .iter_mut()
            .try_for_each(|resource| self.add(resource, End::Back))
    }

    fn add(&self, resource: &mut Resource, end: End) -> Outcome<()> {
        if keeps_its_name(resource.original_id().gvk) {
            return Ok(());
        }
        let creation = Creation {
            shape: Shape::Scalar,
            tag: Tag::Str,
            place: &self.place,
        };
        for spec in &self.specs {
            if !resource.original_id().gvk.fits(spec.holder.gvk()) {
                continue;
            }
            if spec.path == "metadata/name" && !self.text.is_empty() {
                match end {
                    End::Front => resource.history.prefixes.push(self.text.clone()),
                    End::Back => resource.history.suffixes.push(self.text.clone()),
                }
                resource.remember_id()?;
            }
            spec.visit(&mut resource.body, Some(creation), &mut |field| {
                field.expect(Shape::Scalar)?;
                let name = match end {
                    End::Front => format!("{}{}", self.text, field.text()),
                    End::Back => format!("{}{}", field.text(), self.text),
                };
                // Most of a name is the object's own, so messages about it point there unless the fault may be here.
                let is_harmless = self
                    .text
                    .chars()
                    .all(|sign| matches!(sign, 'a'..='z' | '0'..='9' | '-'));
                let place = if is_harmless {
                    &field.place
                } else {
                    &self.place
                };
                field.overwrite(Node::untagged(&name, place));
                Ok(())
            })?;
        }
        Ok(())
    }
}

fn keeps_its_name(gvk: Gvk<'_>) -> bool {
    matches!(gvk.kind, "CustomResourceDefinition" | "Namespace")
        || (gvk.kind, gvk.group) == ("APIService", "apiregistration.k8s.io")
}
