//! `namespace`.

use crate::kustomize::resource::Resource;
use crate::kustomize::specs::{Creation, FieldSpec};
use crate::kustomize::tree::{Node, Outcome, Place, Shape, Tag};

pub struct SetNamespace {
    pub name: String,
    pub specs: Vec<FieldSpec>,
    /// Whether a namespace that is set stays.
    pub is_fallback: bool,
    pub subjects: Subjects,
    pub place: Place,
}

/// The subjects of a binding that get the namespace.
#[derive(Clone, Copy)]
pub enum Subjects {
    NamedDefault,
    ServiceAccounts,
    None,
}

impl SetNamespace {
    /// As the kustomization's field has it.
    pub fn new(name: &str, specs: &[FieldSpec], place: Place) -> Self {
        Self {
            name: name.to_owned(),
            specs: specs.to_vec(),
            is_fallback: false,
            subjects: Subjects::NamedDefault,
            place,
        }
    }

    pub fn apply(&self, resources: &mut [Resource]) -> Outcome<()> {
        if self.name.is_empty() {
            return Ok(());
        }
        for resource in resources.iter_mut() {
            resource.remember_id()?;
            self.set_in(resource)?;
        }
        Resource::require_distinct(resources, |_| self.place.clone())
    }

    pub fn set_in(&self, resource: &mut Resource) -> Outcome<()> {
        let creation = Some(Creation {
            shape: Shape::Scalar,
            tag: Tag::Str,
            place: &self.place,
        });
        let mut set = |field: &mut Node| self.set(field);
        if !resource.id().is_cluster_scoped() {
            FieldSpec::creating("metadata/namespace").visit_any_kind(
                &mut resource.body,
                creation,
                &mut set,
            )?;
        }
        let is_core = resource.api_version() == "v1";
        let holds_subjects = is_binding(resource.kind());
        if holds_subjects && let Some(subjects) = resource.body.get_mut("subjects") {
            self.set_in_subjects(subjects)?;
        }
        for spec in &self.specs {
            let is_passed_over = match &*spec.path {
                "metadata/namespace" => true,
                // A Namespace is renamed, but not another group's kind of that name.
                "metadata/name" => !is_core,
                "subjects/namespace" => holds_subjects && is_binding(&spec.holder.kind),
                _ => false,
            };
            if !is_passed_over {
                spec.visit(&mut resource.body, creation, &mut set)?;
            }
        }
        Ok(())
    }

    fn set_in_subjects(&self, subjects: &mut Node) -> Outcome<()> {
        let (key, wanted) = match self.subjects {
            Subjects::NamedDefault => ("name", "default"),
            Subjects::ServiceAccounts => ("kind", "ServiceAccount"),
            Subjects::None => return Ok(()),
        };
        subjects.expect(Shape::List)?;
        for subject in subjects.children_mut() {
            subject.expect(Shape::Map)?;
            if subject.value_of(key) == wanted
                && let Some(field) = subject.get_or_make("namespace", Shape::Scalar, &self.place)?
            {
                self.set(field)?;
            }
        }
        Ok(())
    }

    fn set(&self, field: &mut Node) -> Outcome<()> {
        field.expect(Shape::Scalar)?;
        if !self.is_fallback || field.value().is_empty() {
            field.overwrite(Node::string(&self.name, &self.place));
        }
        Ok(())
    }
}

fn is_binding(kind: &str) -> bool {
    matches!(kind, "RoleBinding" | "ClusterRoleBinding")
}
