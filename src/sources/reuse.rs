//! Keeps what has been built, so that a unit whose files are the same in two revisions is built once.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use foldhash::HashMap;

use super::surroundings::{HelmCall, Printed, Programs};
use crate::fingerprint::{Fingerprint, Fingerprinter};
use crate::kustomize::{Built, Forest};

#[derive(Default)]
pub struct Reuse {
    builds: Mutex<HashMap<Fingerprint, Built>>,
    releases: Mutex<HashMap<Fingerprint, Arc<OnceLock<Printed>>>>,
}

impl Reuse {
    /// As [`Forest::build`]. `name_of` gives a root a name that it has in each revision, so that its messages stay its own.
    pub fn build(
        &self,
        forest: &Forest<'_>,
        roots: &[PathBuf],
        name_of: &dyn Fn(&Path) -> String,
        on_built: &(dyn Fn() + Sync),
    ) -> Vec<Built> {
        let keys: Vec<Option<Fingerprint>> = roots
            .iter()
            .map(|root| forest.fingerprint(root, &name_of(root)))
            .collect();
        let kept: Vec<Option<Built>> = keys
            .iter()
            .map(|key| locked(&self.builds).get(key.as_ref()?).cloned())
            .collect();
        let unbuilt = roots.iter().zip(&kept).filter(|(_, kept)| kept.is_none());
        let unbuilt: Vec<PathBuf> = unbuilt.map(|(root, _)| root.clone()).collect();
        let mut fresh = forest.build(&unbuilt, on_built).into_iter();
        let mut results = Vec::with_capacity(roots.len());
        for (key, kept) in keys.into_iter().zip(kept) {
            if let Some(built) = kept {
                on_built();
                results.push(built);
                continue;
            }
            let built = fresh.next().expect("each root gives one result");
            if let Some(key) = key.filter(|_| built.objects.is_ok()) {
                locked(&self.builds).insert(key, built.clone());
            }
            results.push(built);
        }
        results
    }

    /// `inputs` covers the chart and the files of values. One run also gives both revisions the same random values.
    pub fn helm_template(
        &self,
        call: &HelmCall,
        mut inputs: Fingerprinter,
        programs: &dyn Programs,
    ) -> Printed {
        inputs.add(&call.release);
        inputs.add(call.inline_values.as_deref().unwrap_or_default());
        for argument in &call.arguments {
            inputs.add(argument);
        }
        let run = Arc::clone(locked(&self.releases).entry(inputs.finish()).or_default());
        run.get_or_init(|| programs.helm_template(call)).clone()
    }
}

fn locked<T>(map: &Mutex<T>) -> MutexGuard<'_, T> {
    map.lock().unwrap_or_else(PoisonError::into_inner)
}
