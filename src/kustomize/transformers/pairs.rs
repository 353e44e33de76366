//! `labels`, `commonLabels` and `commonAnnotations`.

use crate::diagnostic::Diagnostics;
use crate::kustomize::config::Pairs;
use crate::kustomize::resource::Resource;
use crate::kustomize::specs::{Creation, FieldSpec};
use crate::kustomize::tree::{Node, Outcome, Place, Shape, Tag, Twin};

pub struct AddPairs {
    pub pairs: Pairs,
    pub specs: Vec<FieldSpec>,
    /// Where the pairs are written.
    pub place: Place,
}

impl AddPairs {
    pub fn apply(&self, resources: &mut [Resource], warnings: &mut Diagnostics) -> Outcome<()> {
        for (key, text) in &self.pairs {
            let value = Node::scalar(text, Tag::Str, &self.place.key(key));
            for resource in resources.iter_mut() {
                self.add(key, &value, resource, warnings)?;
            }
        }
        Ok(())
    }

    fn add(
        &self,
        key: &str,
        value: &Node,
        resource: &mut Resource,
        warnings: &mut Diagnostics,
    ) -> Outcome<()> {
        let gvk = resource.gvk();
        let specs: Vec<&FieldSpec> = self
            .specs
            .iter()
            .filter(|spec| gvk.fits(spec.holder.gvk()))
            .collect();
        let twin = if specs.len() > 1 {
            resource.new_twin()
        } else {
            Twin::default()
        };
        let creation = Creation {
            shape: Shape::Map,
            tag: Tag::Untagged,
            place: &self.place,
        };
        let mut has_overwritten = false;
        for spec in specs {
            spec.visit_any_kind(&mut resource.body, Some(creation), &mut |map| {
                has_overwritten |= map.get(key).is_some();
                map.set(
                    key,
                    Node {
                        twin,
                        ..value.clone()
                    },
                )
            })?;
        }
        if has_overwritten {
            resource.settle(&value.place, warnings);
        }
        Ok(())
    }
}
