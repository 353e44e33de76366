//! One field spec, and the walk to the fields that it names.

use std::borrow::Cow;

use crate::kustomize::codes::INVALID_KUSTOMIZATION;
use crate::kustomize::config::FieldSpecConfig;
use crate::kustomize::resource::Gvk;
use crate::kustomize::tree::{self, Node, Outcome, Place, Shape, Tag};

/// The built-in specs are borrowed, so copying them allocates little.
pub type Word = Cow<'static, str>;

#[derive(Clone, Default, PartialEq, Eq)]
pub struct KindPattern {
    pub group: Word,
    pub version: Word,
    pub kind: Word,
}

#[derive(Clone)]
pub struct FieldSpec {
    pub holder: KindPattern,
    pub path: Word,
    pub creates: bool,
    /// It is nowhere for a built-in spec.
    pub place: Place,
}

/// What a transformer wants at the end of a path where nothing is.
#[derive(Clone, Copy)]
pub struct Creation<'p> {
    pub shape: Shape,
    /// The tag that a null in that place gets.
    pub tag: Tag,
    pub place: &'p Place,
}

impl KindPattern {
    pub fn owned(group: &str, version: &str, kind: &str) -> Self {
        Self {
            group: group.to_owned().into(),
            version: version.to_owned().into(),
            kind: kind.to_owned().into(),
        }
    }

    pub fn gvk(&self) -> Gvk<'_> {
        Gvk {
            group: &self.group,
            version: &self.version,
            kind: &self.kind,
        }
    }
}

impl FieldSpec {
    /// A field of every kind, which is made if it is missing.
    pub fn creating(path: &'static str) -> Self {
        Self {
            holder: KindPattern::default(),
            path: path.into(),
            creates: true,
            place: Place::default(),
        }
    }

    /// The specs of a list that is written under `key` of `holder`.
    pub fn listed(configs: &[FieldSpecConfig], holder: &Place, key: &str) -> Vec<Self> {
        let spec = |(index, config): (usize, &FieldSpecConfig)| Self {
            holder: KindPattern::owned(&config.group, &config.version, &config.kind),
            path: config.path.clone().into(),
            creates: config.create,
            place: holder.key(key).index(index),
        };
        configs.iter().enumerate().map(spec).collect()
    }

    /// Calls `visit` on each field of an object that the spec names, if the object is of its kind.
    pub fn visit(
        &self,
        body: &mut Node,
        creation: Option<Creation<'_>>,
        visit: &mut Visit<'_>,
    ) -> Outcome<()> {
        let gvk = Gvk::of(body.value_of("apiVersion"), body.value_of("kind"));
        if !gvk.fits(self.holder.gvk()) {
            return Ok(());
        }
        self.visit_any_kind(body, creation, visit)
    }

    pub fn visit_any_kind(
        &self,
        body: &mut Node,
        creation: Option<Creation<'_>>,
        visit: &mut Visit<'_>,
    ) -> Outcome<()> {
        let mut walk = Walk {
            spec: self,
            creation: creation.filter(|_| self.creates),
            visit,
        };
        if !self.path.contains('\\') {
            let path = self.path.strip_prefix('/').unwrap_or(&self.path);
            let keys: smallvec::SmallVec<[&str; 12]> = path.split('/').collect();
            return walk.along(body, &keys);
        }
        let keys = tree::split_path(&self.path, '/');
        walk.along(body, &keys.iter().map(String::as_str).collect::<Vec<_>>())
    }
}

pub type Visit<'v> = dyn FnMut(&mut Node) -> Outcome<()> + 'v;

struct Walk<'w, 'v> {
    spec: &'w FieldSpec,
    creation: Option<Creation<'w>>,
    visit: &'w mut Visit<'v>,
}

impl Walk<'_, '_> {
    fn along(&mut self, node: &mut Node, keys: &[&str]) -> Outcome<()> {
        let Some((first, rest)) = keys.split_first() else {
            return (self.visit)(node);
        };
        match node.shape() {
            Shape::Scalar if node.is_null() => Ok(()),
            Shape::Scalar => {
                let message = format!(
                    "kustomize looks for `{}` here, and needs a map or a list",
                    self.spec.path
                );
                Err(node.place.fails(message))
            }
            Shape::List => node
                .children_mut()
                .try_for_each(|item| self.along(item, keys)),
            Shape::Map => self.visit_field(node, first, rest),
        }
    }

    fn visit_field(&mut self, map: &mut Node, written: &str, rest: &[&str]) -> Outcome<()> {
        let list_key = written.strip_suffix("[]");
        let key = list_key.unwrap_or(written).trim();
        if matches!(key, "" | "*" | "-")
            || key.parse::<i64>().is_ok()
            || (key.starts_with('[') && key.ends_with(']'))
        {
            let message = format!(
                "`{written}` cannot stand in a field spec's path, which takes only the names of fields"
            );
            return Err(self.spec.place.error(INVALID_KUSTOMIZATION, message));
        }
        let creation = self.creation.filter(|_| list_key.is_none());
        let shape = match creation {
            Some(creation) if rest.is_empty() => Some(creation.shape),
            Some(_) => Some(Shape::Map),
            // A list is never made, but a null becomes one.
            None => list_key.map(|_| Shape::List),
        };
        let field = match (creation, shape) {
            (Some(creation), Some(shape)) => map.get_or_make(key, shape, creation.place)?,
            _ => map.get_mut(key),
        };
        let Some(field) = field else {
            return Ok(());
        };
        match (shape, creation) {
            _ if !field.is_null() => {}
            (Some(Shape::Scalar), Some(creation)) => {
                field.content = Node::scalar(field.text(), creation.tag, &field.place).content
            }
            (Some(shape), _) => field.content = Node::empty(shape, &field.place).content,
            (None, _) => {}
        }
        self.along(field, rest)
    }
}

/// Adds the specs that the list lacks. It has one already if it has that path for the same kinds, or for fewer.
pub fn add_all<'s>(
    list: &mut Vec<FieldSpec>,
    added: impl IntoIterator<Item = &'s FieldSpec>,
) -> Outcome<()> {
    for spec in added {
        let is_same = |listed: &&FieldSpec| {
            listed.path == spec.path && listed.holder.gvk().fits(spec.holder.gvk())
        };
        match list.iter().find(is_same) {
            None => list.push(spec.clone()),
            Some(listed) if listed.creates == spec.creates => {}
            Some(listed) => {
                let is_built_in = spec.place.locate(&[]).is_none();
                let place = if is_built_in {
                    &listed.place
                } else {
                    &spec.place
                };
                let message = format!(
                    "another field spec, perhaps a built-in one, has the path `{}` with another `create`",
                    spec.path
                );
                return Err(place.error(INVALID_KUSTOMIZATION, message));
            }
        }
    }
    Ok(())
}
