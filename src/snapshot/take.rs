//! A snapshot, and how one is taken.

use super::codes::{UNMATCHED_MASK, UNSTABLE_OBJECT};
use super::mask::{Mask, Masking};
use super::secrets::SecretMarkers;
use super::{order, pairing, variation};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::object::Object;
use crate::path::FieldPath;
use crate::schema::Release;

pub struct Snapshot {
    pub(super) masking: Masking,
    pub(super) objects: Vec<Object>,
}

impl Snapshot {
    /// A snapshot of `objects`, in which whatever differs in `again`, a second run of their command, is masked. With no
    /// second run, what varied for `previous` stays masked. The masks of `previous` stay in any case.
    pub fn take(
        mut objects: Vec<Object>,
        again: Option<Vec<Object>>,
        previous: Option<&Self>,
        masking: &Masking,
        release: &Release,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Failed> {
        let kept = match previous {
            Some(previous) => masking.including(&previous.masking),
            None => masking.clone(),
        };
        let secrets = SecretMarkers::default();
        for mask in kept.apply(&mut objects, &secrets) {
            diagnostics.push(unmatched(mask, masking));
        }
        if let Some(mut again) = again {
            kept.apply(&mut again, &secrets);
            mask_variation(&mut objects, &again, diagnostics);
        } else if let Some(previous) = previous {
            let counterparts = pairing::with_stored(&previous.objects, &objects, release);
            variation::imitate_all(&mut objects, &previous.objects, &counterparts, release);
        }
        diagnostics.check()?;
        order::sort(&mut objects);
        Ok(Self {
            masking: kept,
            objects,
        })
    }

    #[cfg(feature = "cli")]
    pub fn object_count(&self) -> usize {
        self.objects.len()
    }

    /// How many values are masked, wholly or in part, because they vary.
    #[cfg(feature = "cli")]
    pub fn varying_count(&self) -> usize {
        self.objects
            .iter()
            .map(Object::body)
            .map(variation::count_varying)
            .sum()
    }
}

/// A mask that was given just now is a mistake, while a stored one may merely be outdated.
fn unmatched(mask: &Mask, given: &Masking) -> Diagnostic {
    let message = format!("the mask `{mask}` matches nothing");
    if given.masks.contains(mask) {
        Diagnostic::error(UNMATCHED_MASK, message)
    } else {
        Diagnostic::warning(UNMATCHED_MASK, message)
            .with_help("remove it from the top of the snapshot")
    }
}

fn mask_variation(objects: &mut [Object], again: &[Object], diagnostics: &mut Diagnostics) {
    const COMES_AND_GOES: &str = "this object comes and goes";
    let counterparts = pairing::of_two_runs(objects, again);
    for (object, counterpart) in objects.iter_mut().zip(&counterparts) {
        let Some(position) = counterpart else {
            diagnostics.push(unstable(object, COMES_AND_GOES));
            continue;
        };
        if variation::mask_differences(object, &again[*position]).is_err() {
            diagnostics.push(unstable(object, "its top-level or metadata keys differ"));
        }
    }
    for object in pairing::unpaired(again, &counterparts) {
        diagnostics.push(unstable(object, COMES_AND_GOES));
    }
}

fn unstable(object: &Object, what: &str) -> Diagnostic {
    let message = format!("{what} between two runs of the command, which no mask can cover");
    object.error(UNSTABLE_OBJECT, &FieldPath::root(), message)
}
