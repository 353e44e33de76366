//! `snapshot`: manifests against a stored, masked copy.

use crate::config;
use crate::config::overlay::{EnvironmentChoice, Overlays};
use crate::diagnostic::{Diagnostics, Failed};
use crate::object::{self, Object};
use crate::schema::Release;
use crate::snapshot::{Masking, Snapshot};
use crate::yaml::Source;

/// A snapshot is of text, so it has no cluster, and its Apps are not rendered. With an environment they are merged.
#[derive(Default)]
pub struct SnapshotRequest {
    pub objects: Vec<Object>,
    pub environment: Option<EnvironmentChoice>,
    /// What the objects' command printed when it was run again.
    pub second_run: Option<Vec<Source>>,
    pub stored: Option<Snapshot>,
    pub masking: Masking,
    pub release: Release,
}

impl SnapshotRequest {
    pub fn of(
        inputs: Vec<Source>,
        environment: Option<EnvironmentChoice>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Failed> {
        Ok(Self {
            objects: read(inputs, environment.clone(), diagnostics)?,
            environment,
            ..Self::default()
        })
    }
}

fn read(
    inputs: Vec<Source>,
    environment: Option<EnvironmentChoice>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Object>, Failed> {
    let mut objects = object::read_all(inputs, diagnostics)?;
    if environment.is_none() {
        return Ok(objects);
    }
    let overlays = Overlays::new(environment);
    for app in objects.iter_mut().filter(|object| config::is_app(object)) {
        *app = overlays.resolve(app.clone(), diagnostics)?;
    }
    overlays.finish(diagnostics)?;
    diagnostics.check()?;
    Ok(objects)
}

/// How the objects differ from the stored snapshot, if there is one.
#[cfg(feature = "cli")]
pub fn compare_snapshot(request: &SnapshotRequest) -> Option<crate::snapshot::SnapshotComparison> {
    let stored = request.stored.as_ref()?;
    Some(stored.compare(request.objects.clone(), &request.masking, &request.release))
}

pub fn take_snapshot(
    request: SnapshotRequest,
    diagnostics: &mut Diagnostics,
) -> Result<Snapshot, Failed> {
    let again = match request.second_run {
        Some(sources) => Some(read_second_run(sources, request.environment, diagnostics)?),
        None => None,
    };
    Snapshot::take(
        request.objects,
        again,
        request.stored.as_ref(),
        &request.masking,
        &request.release,
        diagnostics,
    )
}

/// The first run has given the warnings, so these messages count only if this run fails.
fn read_second_run(
    sources: Vec<Source>,
    environment: Option<EnvironmentChoice>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Object>, Failed> {
    let mut repeated = Diagnostics::default();
    let objects = read(sources, environment, &mut repeated);
    if objects.is_err() {
        diagnostics.extend(repeated);
    }
    objects
}
