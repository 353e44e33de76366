//! kustomize's strategic merge. It walks the whole target, so it also changes parts that the patch never names.

use foldhash::HashSet;

use super::keyed_list::{self, Wanted};
use crate::diagnostic::Diagnostics;
use crate::kustomize::schema::{Definition, Schema};
use crate::kustomize::tree::{Node, Outcome, Shape};

const DIRECTIVE: &str = "$patch";

/// The patch's value for one field.
enum Side<'n> {
    Absent,
    Given(&'n mut Node),
    /// The target has nothing here, so the patch's value is merged with itself. That applies its directives and nulls.
    Itself,
}

/// Which value a field ends up with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Winner {
    Target,
    Patch,
    Neither,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Directive {
    Merge,
    Replace,
    Delete,
}

/// Merges a patch into an object. The object is changed only if the winner is `Target`.
pub fn merge(
    body: &mut Node,
    mut patch: Node,
    schema: &Schema,
    warnings: &mut Diagnostics,
) -> Outcome<Winner> {
    Merger { schema, warnings }.value(Some(body), Side::Given(&mut patch), None)
}

struct Merger<'m> {
    schema: &'m Schema,
    warnings: &'m mut Diagnostics,
}

impl<'m> Merger<'m> {
    fn value(
        &mut self,
        target: Option<&mut Node>,
        patch: Side<'_>,
        definition: Option<Definition<'m>>,
    ) -> Outcome<Winner> {
        // An object inside a custom resource is recognised by its own `apiVersion` and `kind`.
        let given = if let Side::Given(node) = &patch {
            Some(&**node)
        } else {
            None
        };
        let definition = definition
            .or_else(|| self.by_kind(target.as_deref()?))
            .or_else(|| self.by_kind(given?));
        match (target, patch) {
            (_, Side::Given(patch)) if patch.is_null() => Ok(Winner::Neither),
            (Some(target), Side::Given(patch)) if !target.is_null() => {
                self.both(target, patch, definition)
            }
            (_, Side::Given(patch)) => self.added(patch, definition),
            // `key: null` stays, but not `key:`.
            (Some(target), Side::Absent) if target.is_null() && !target.text().is_empty() => {
                Ok(Winner::Target)
            }
            (Some(target), Side::Itself) if merges(target, definition) => {
                match take_directive(target)? {
                    Directive::Delete => Ok(Winner::Neither),
                    _ => self
                        .children(target, Side::Itself, definition)
                        .map(|()| Winner::Target),
                }
            }
            (Some(target), side) if !target.is_null() => self
                .children(target, side, definition)
                .map(|()| Winner::Target),
            _ => Ok(Winner::Neither),
        }
    }

    fn by_kind(&self, node: &Node) -> Option<Definition<'m>> {
        self.schema
            .of_kind(node.get("apiVersion")?.value(), node.get("kind")?.value())
    }

    fn added(&mut self, patch: &mut Node, definition: Option<Definition<'m>>) -> Outcome<Winner> {
        // Here an unknown directive is kept as data, and a list's is not looked for.
        if patch.shape() == Shape::Map
            && take_directive(patch).is_ok_and(|directive| directive == Directive::Delete)
        {
            return Ok(Winner::Neither);
        }
        self.children(patch, Side::Itself, definition)?;
        Ok(Winner::Patch)
    }

    fn both(
        &mut self,
        target: &mut Node,
        patch: &mut Node,
        definition: Option<Definition<'m>>,
    ) -> Outcome<Winner> {
        if patch.shape() != target.shape() {
            let message = format!(
                "kustomize cannot put {} over {}, which is at {}",
                patch.shape().name(),
                target.shape().name(),
                target.place.described()
            );
            return Err(patch.place.fails(message));
        }
        if target.is_empty() {
            target.style = patch.style;
        }
        if !merges(target, definition) {
            return Ok(Winner::Patch);
        }
        match take_directive(patch)? {
            Directive::Delete => Ok(Winner::Neither),
            Directive::Replace => self
                .children(patch, Side::Itself, definition)
                .map(|()| Winner::Patch),
            Directive::Merge => self
                .children(target, Side::Given(patch), definition)
                .map(|()| Winner::Target),
        }
    }

    fn children(
        &mut self,
        target: &mut Node,
        patch: Side<'_>,
        definition: Option<Definition<'m>>,
    ) -> Outcome<()> {
        match target.shape() {
            Shape::Map => self.fields(target, patch, definition),
            Shape::List => match definition.and_then(Definition::merge_keys) {
                Some(keys) if keys.is_empty() => self.items(target, patch, &[""], definition),
                Some(keys) => self.items(target, patch, &keys, definition),
                None => Ok(()),
            },
            Shape::Scalar => Ok(()),
        }
    }

    fn fields(
        &mut self,
        target: &mut Node,
        patch: Side<'_>,
        definition: Option<Definition<'m>>,
    ) -> Outcome<()> {
        let is_itself = matches!(patch, Side::Itself);
        let mut patch = if let Side::Given(node) = patch {
            Some(node)
        } else {
            None
        };
        let patch_keys: Vec<_> = patch
            .iter()
            .flat_map(|patch| patch.entries())
            .map(|entry| entry.key.clone())
            .collect();
        let mut new_keys: Vec<_> = patch_keys
            .into_iter()
            .filter(|key| target.get(&key.text).is_none())
            .collect();
        new_keys.sort_by(|one, other| one.text.cmp(&other.text));
        new_keys.dedup_by(|one, other| one.text == other.text);

        let Some(entries) = target.entries_mut() else {
            return Ok(());
        };
        for mut entry in std::mem::take(entries) {
            let field = definition.and_then(|definition| definition.field(&entry.key.text));
            let mut given = patch
                .as_deref_mut()
                .and_then(|patch| patch.get_mut(&entry.key.text));
            let side = match given.as_deref_mut() {
                Some(given) => Side::Given(given),
                None if is_itself => Side::Itself,
                None => Side::Absent,
            };
            match (self.value(Some(&mut entry.value), side, field)?, given) {
                (Winner::Neither, _) => continue,
                (Winner::Patch, Some(given)) => self.overwrite(&mut entry.value, given),
                _ => entry.value.quote_if_ambiguous(),
            }
            entries.push(entry);
        }
        for key in new_keys {
            let field = definition.and_then(|definition| definition.field(&key.text));
            if let Some(given) = patch
                .as_deref_mut()
                .and_then(|patch| patch.get_mut(&key.text))
                && self.value(None, Side::Given(given), field)? == Winner::Patch
            {
                target.push(key, given.clone());
            }
        }
        Ok(())
    }

    fn overwrite(&mut self, old: &mut Node, new: &Node) {
        if old.style.is_quoted()
            && new.shape() == Shape::Scalar
            && !new.is_string()
            && !new.style.is_quoted()
        {
            let message = format!(
                "kustomize makes this a string, because the value at {} is quoted",
                old.place.described()
            );
            self.warnings
                .push(new.place.quirk(message, "quote both values, or neither"));
        }
        old.overwrite(new.clone());
    }

    fn items(
        &mut self,
        target: &mut Node,
        patch: Side<'_>,
        keys: &[&str],
        list: Option<Definition<'m>>,
    ) -> Outcome<()> {
        let mut pool = target.items_mut().map(std::mem::take).unwrap_or_default();
        let mut in_target: Vec<usize> = (0..pool.len()).collect();
        let is_itself = matches!(patch, Side::Itself);
        if let Side::Given(patch) = &patch {
            pool.extend_from_slice(patch.items());
        }
        let in_patch: Vec<usize> = (in_target.len()..pool.len()).collect();
        let sets = keyed_list::key_values(
            in_patch.iter().chain(&in_target).map(|item| &pool[*item]),
            keys,
        );

        let mut merged = Vec::new();
        // These items are gone because the patch says so, or live on in the item that they were merged into.
        let mut accounted = Vec::new();
        let mut wanted = Wanted::default();
        for values in &sets {
            wanted = Wanted::narrowed(keys, values, &sets);
            let own = wanted.find(&in_target, &pool);
            let given = wanted.find(&in_patch, &pool);
            let winner = self.item(
                &mut pool,
                own,
                given,
                is_itself,
                list.and_then(Definition::items),
            )?;
            let kept = match winner {
                Winner::Target => own,
                Winner::Patch => given,
                Winner::Neither => None,
            };
            match kept.filter(|kept| !keyed_list::is_void(&pool[*kept])) {
                Some(kept) => {
                    accounted.extend(given.filter(|_| winner == Winner::Target));
                    wanted.set(&mut merged, Some(kept), &pool)?;
                }
                None => {
                    accounted.extend(own.into_iter().chain(given));
                    wanted.set(&mut in_target, None, &pool)?;
                }
            }
        }
        if !sets.is_empty() {
            keyed_list::add_target_items(&mut merged, &in_target, &wanted.keys, &pool)?;
        }
        if keys != [""] {
            accounted.extend(&merged);
            self.warn_of_lost(&pool, &accounted, keys);
        }
        if let Some(items) = target.items_mut() {
            *items = merged.iter().map(|item| pool[*item].clone()).collect();
        }
        Ok(())
    }

    /// `own` and `given` are the target's and the patch's item in the pool.
    fn item(
        &mut self,
        pool: &mut [Node],
        own: Option<usize>,
        given: Option<usize>,
        is_itself: bool,
        definition: Option<Definition<'m>>,
    ) -> Outcome<Winner> {
        // The patch's items come after all of the target's.
        let (before, from_given) = pool.split_at_mut(given.unwrap_or(pool.len()));
        let side = match from_given.first_mut() {
            Some(given) => Side::Given(given),
            None if is_itself => Side::Itself,
            None => Side::Absent,
        };
        self.value(own.map(|own| &mut before[own]), side, definition)
    }

    fn warn_of_lost(&mut self, pool: &[Node], accounted: &[usize], keys: &[&str]) {
        let accounted: HashSet<&usize> = accounted.iter().collect();
        for (position, item) in pool.iter().enumerate() {
            if !accounted.contains(&position)
                && !keyed_list::is_void(item)
                && !is_list_directive(item)
            {
                let help = format!(
                    "give each item of the list, in the object and in its patches, its own `{}`; to replace an item, delete it and add it in two patches",
                    keys.join("` and `")
                );
                self.warnings.push(item.place.quirk(
                    "kustomize loses this item when it merges a patch into the object",
                    help,
                ));
            }
        }
    }
}

/// Whether a value is merged part by part, rather than replaced.
fn merges(node: &Node, definition: Option<Definition<'_>>) -> bool {
    match node.shape() {
        Shape::Map => true,
        Shape::List => definition.and_then(Definition::merge_keys).is_some(),
        Shape::Scalar => false,
    }
}

fn is_list_directive(item: &Node) -> bool {
    item.entries().len() == 1 && item.get(DIRECTIVE).is_some()
}

/// Removes a map's `$patch` key, or a list's item that has only that key.
fn take_directive(patch: &mut Node) -> Outcome<Directive> {
    let holder = match patch
        .items()
        .iter()
        .find(|item| item.get(DIRECTIVE).is_some())
    {
        Some(item) if is_list_directive(item) => item,
        _ => &*patch,
    };
    let Some(written) = holder.get(DIRECTIVE).cloned() else {
        return Ok(Directive::Merge);
    };
    let directive = match written.text() {
        "merge" => Directive::Merge,
        "replace" => Directive::Replace,
        "delete" => Directive::Delete,
        _ => {
            return Err(written
                .place
                .fails("`$patch` must be `merge`, `replace` or `delete`"));
        }
    };
    patch.remove(DIRECTIVE);
    if let Some(items) = patch.items_mut() {
        items.retain(|item| {
            !keyed_list::is_void(item) && item.value_of(DIRECTIVE) != written.text()
        });
    }
    Ok(directive)
}
