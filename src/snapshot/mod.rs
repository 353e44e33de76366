//! A stream of manifests, stored with its secret and unstable values masked, to compare later streams with.

mod file;
mod markers;
mod mask;
mod pairing;
mod secrets;

use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed};
use crate::drift::{self, Change};
use crate::object::{Identity, Object};
use crate::path::FieldPath;
use crate::schema::{Catalog, Shape};
pub use mask::Mask;
use secrets::SecretMarkers;

/// What a snapshot hides, beside the values that vary.
#[derive(Clone, Default)]
pub struct Masking {
    pub masks: Vec<Mask>,
    pub shows_secrets: bool,
}

impl Masking {
    /// With the masks of `stored` first, each once.
    #[must_use]
    fn including(&self, stored: &Self) -> Self {
        let added = self
            .masks
            .iter()
            .filter(|mask| !stored.masks.contains(mask));
        Self {
            masks: stored.masks.iter().chain(added).cloned().collect(),
            shows_secrets: self.shows_secrets,
        }
    }
}

pub struct Snapshot {
    masking: Masking,
    objects: Vec<Object>,
}

pub enum Difference {
    Added(Identity),
    Removed(Identity),
    Changed(Identity, Vec<Change>),
}

pub struct Comparison {
    pub differences: Vec<Difference>,
    pub unchanged: usize,
}

impl Snapshot {
    /// A snapshot of `objects`, in which whatever differs in `again`, a second run of their command, is masked. With no
    /// second run, what varied for `previous` stays masked. The masks of `previous` stay in any case.
    pub fn take(
        mut objects: Vec<Object>,
        again: Option<Vec<Object>>,
        previous: Option<&Self>,
        masking: &Masking,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Failed> {
        let kept = previous.map_or_else(
            || masking.clone(),
            |previous| masking.including(&previous.masking),
        );
        if !kept.shows_secrets {
            SecretMarkers::default().hide_in(&mut objects);
        }
        for mask in mask::apply(&kept, &mut objects) {
            let message = format!("the mask `{mask}` matches nothing");
            diagnostics.push(if masking.masks.contains(mask) {
                Diagnostic::error(Code::UNSORTED, message)
            } else {
                Diagnostic::warning(Code::UNSORTED, message)
                    .with_help("remove it from the top of the snapshot")
            });
        }
        match (again, previous) {
            (Some(mut again), _) => {
                if !kept.shows_secrets {
                    SecretMarkers::default().hide_in(&mut again);
                }
                mask::apply(&kept, &mut again);
                mask_variation(&mut objects, &again, diagnostics);
            }
            (None, Some(previous)) => drop(pairing::with_stored(&previous.objects, &mut objects)),
            (None, None) => {}
        }
        diagnostics.check()?;
        file::put_in_order(&mut objects);
        Ok(Self {
            masking: kept,
            objects,
        })
    }

    /// How `objects` differ from the stored ones. `masking` adds masks, and says whether Secrets' changes may be shown.
    pub fn compare(&self, mut objects: Vec<Object>, masking: &Masking) -> Comparison {
        let both = Masking {
            shows_secrets: self.masking.shows_secrets,
            ..masking.including(&self.masking)
        };
        let mut stored = self.objects.clone();
        if !both.shows_secrets {
            let markers = SecretMarkers::keeping_keys_of(&self.objects);
            markers.hide_in(&mut stored);
            markers.hide_in(&mut objects);
        }
        mask::apply(&both, &mut stored);
        mask::apply(&both, &mut objects);
        let places = pairing::with_stored(&stored, &mut objects);
        let mut is_new = vec![true; objects.len()];
        let mut comparison = Comparison {
            differences: Vec::new(),
            unchanged: 0,
        };
        for (old, place) in stored.iter().zip(places) {
            let Some(place) = place else {
                comparison
                    .differences
                    .push(Difference::Removed(identity(old)));
                continue;
            };
            is_new[place] = false;
            let mut changes = drift::compare_values(old.body(), objects[place].body(), shape(old));
            if self.masking.shows_secrets && !masking.shows_secrets {
                for change in &mut changes {
                    SecretMarkers::default().hide_in_change(change, old, &objects[place]);
                }
            }
            if changes.is_empty() {
                comparison.unchanged += 1;
            } else {
                comparison
                    .differences
                    .push(Difference::Changed(identity(old), changes));
            }
        }
        let mut added: Vec<Identity> = objects
            .iter()
            .zip(is_new)
            .filter(|it| it.1)
            .map(|it| identity(it.0))
            .collect();
        added.sort();
        comparison
            .differences
            .extend(added.into_iter().map(Difference::Added));
        comparison
    }

    pub fn object_count(&self) -> usize {
        self.objects.len()
    }

    /// How many values are masked, wholly or in part, because they vary.
    pub fn varying_count(&self) -> usize {
        self.objects
            .iter()
            .map(|object| mask::count_varying(object.body()))
            .sum()
    }
}

fn mask_variation(objects: &mut [Object], again: &[Object], diagnostics: &mut Diagnostics) {
    let unstable = |object: &Object, what: &str| {
        object.error(
            Code::UNSORTED,
            &FieldPath::root(),
            format!("{what} between two runs of the command, which no mask can cover"),
        )
    };
    let places = pairing::of_two_runs(objects, again);
    let mut is_unpaired = vec![true; again.len()];
    for (object, place) in objects.iter_mut().zip(places) {
        let Some(place) = place else {
            diagnostics.push(unstable(object, "this object comes and goes"));
            continue;
        };
        is_unpaired[place] = false;
        if mask::variation(object, &again[place]).is_err() {
            diagnostics.push(unstable(object, "its top-level or metadata keys differ"));
        }
    }
    let extra = again
        .iter()
        .zip(is_unpaired)
        .filter(|(_, is_unpaired)| *is_unpaired);
    diagnostics.extend(extra.map(|(object, _)| unstable(object, "this object comes and goes")));
}

/// The namespace counts as written: a snapshot is of text, whatever a cluster would make of it.
fn identity(object: &Object) -> Identity {
    Identity {
        namespace: object.namespace().map(str::to_owned),
        ..Catalog::default().identity(object, None)
    }
}

/// Tells how list items are named. Those of custom resources go by `name` or by position.
fn shape(object: &Object) -> &'static Shape {
    static BUILT_IN: std::sync::LazyLock<Catalog<'static>> =
        std::sync::LazyLock::new(Catalog::default);
    BUILT_IN
        .resource(object.api_version(), object.kind())
        .map_or(&Shape::Any, |resource| resource.shape)
}
