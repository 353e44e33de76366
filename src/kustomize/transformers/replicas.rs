//! `replicas`.

use crate::kustomize::config::Replicas;
use crate::kustomize::resource::{Names, Resource};
use crate::kustomize::specs::{Creation, FieldSpec};
use crate::kustomize::tree::{Node, Outcome, Place, Shape, Tag};

pub struct SetReplicas {
    pub config: Replicas,
    pub specs: Vec<FieldSpec>,
    pub place: Place,
}

pub fn set_replicas(rules: &[SetReplicas], resources: &mut [Resource]) -> Outcome<()> {
    let mut names = Names::default();
    for rule in rules {
        rule.apply(names.positions_of(&rule.config.name, resources), resources)?;
    }
    Ok(())
}

impl SetReplicas {
    fn apply(&self, namesakes: &[usize], resources: &mut [Resource]) -> Outcome<()> {
        let count = Node::scalar(
            &self.config.count.to_string(),
            Tag::Int,
            &self.place.key("count"),
        );
        let creation = Creation {
            shape: Shape::Scalar,
            tag: Tag::Int,
            place: &self.place,
        };
        let mut has_match = false;
        for spec in &self.specs {
            for position in namesakes {
                let resource = &mut resources[*position];
                if !resource
                    .all_ids()
                    .any(|id| id.name == self.config.name && id.gvk.fits(spec.holder.gvk()))
                {
                    continue;
                }
                has_match = true;
                spec.visit(&mut resource.body, Some(creation), &mut |field| {
                    field.expect(Shape::Scalar)?;
                    field.overwrite(count.clone());
                    Ok(())
                })?;
            }
        }
        if has_match {
            return Ok(());
        }
        let kinds: Vec<&str> = self.specs.iter().map(|spec| &*spec.holder.kind).collect();
        let message = format!("no object with replicas is named `{}`", self.config.name);
        Err(self.place.key("name").fails(message).with_help(format!(
            "kustomize looks at these kinds: {}",
            kinds.join(", ")
        )))
    }
}
