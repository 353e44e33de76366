//! Renders proposed keys, to see whether they give the objects that they are meant to.

use serde_json::Value;

use super::folder::ConfigFolder;
use super::frame::Frame;
use super::round_trip::{Mismatch, first_mismatch};
use crate::config::overlay::Overlays;
use crate::diagnostic::{Diagnostics, Failed, Severity};
use crate::object::{Map, Object, Origin};
use crate::render::{self, Checks, Rendered};
use crate::server::Cluster;

#[derive(Clone, Copy)]
pub struct Trial<'t> {
    pub frame: &'t Frame<'t>,
    /// It has no namespace, which would win over the App's.
    pub cluster: &'t Cluster<'t>,
}

impl Trial<'_> {
    /// Says why not, unless an App with only these keys renders exactly the wanted objects.
    pub fn of_keys(
        &self,
        keys: Map,
        files: &ConfigFolder,
        wanted: &[&Object],
    ) -> Result<(), String> {
        self.of_app(self.frame.around(keys), files, wanted)
    }

    pub fn of_app(
        &self,
        app: Value,
        files: &ConfigFolder,
        wanted: &[&Object],
    ) -> Result<(), String> {
        let mut problems = Diagnostics::default();
        let outcome = self.render(app, files, &mut problems);
        let rendered = outcome.map_err(|Failed| refusal(problems))?;
        match first_mismatch(wanted.iter().copied(), &rendered.objects, self.cluster) {
            None => Ok(()),
            Some(Mismatch::Changed(_, field)) => Err(format!("keys would change {field}")),
            Some(Mismatch::Missing(_)) => Err("keys would give it another name".to_owned()),
            Some(Mismatch::Extra(other)) => Err(format!("keys would add {other}")),
        }
    }

    /// The input has been validated, so whatever equals it needs no check of its own.
    fn render(
        &self,
        app: Value,
        files: &ConfigFolder,
        problems: &mut Diagnostics,
    ) -> Result<Rendered, Failed> {
        let app = Overlays::default().resolve(Object::new(app, Origin::default()), problems)?;
        render::render(
            &[app],
            self.cluster,
            files,
            |_, _, _| {},
            Checks::LeftToCaller,
            problems,
        )
    }
}

/// Only the code and the place are told, since the message was made without knowing which values are secret.
fn refusal(problems: Diagnostics) -> String {
    let mut problems = problems.into_iter();
    match problems.find(|problem| problem.severity() == Severity::Error) {
        Some(error) => format!("keys cannot hold it ({} at {})", error.code(), error.path()),
        None => "keys cannot hold it".to_owned(),
    }
}
