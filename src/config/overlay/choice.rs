//! The environment that a run asks for, which every App that the run reads must agree to.

use std::cell::{Cell, RefCell};

use super::resolve;
use super::route::ENVIRONMENTS;
use crate::config::bundle::WatchChoice;
use crate::config::codes;
use crate::config::read::ConfigPlace;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, Severity, closest};
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;

#[derive(Clone)]
pub struct EnvironmentChoice {
    pub name: String,
    pub without_apps: WithoutApps,
}

/// What it means when a run that was given an environment reads no App.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WithoutApps {
    /// The name was given to this very command, so whoever gave it is mistaken about the input.
    #[cfg(feature = "cli")]
    Refuse,
    /// The name is shared by several commands, and an earlier one may have rendered the input.
    Note,
    /// The name has been passed on to the command that made the input.
    #[cfg(feature = "cli")]
    Accept,
}

/// Resolves the Apps of one run, wherever they come from. The default chooses no environment.
#[derive(Default)]
pub struct Overlays {
    choice: Option<EnvironmentChoice>,
    has_found_choice: Cell<bool>,
    /// A message for each App that has no environments, whose severity depends on the other Apps.
    without_environments: RefCell<Vec<Diagnostic>>,
    watch: Option<WatchChoice>,
    has_found_bundle: Cell<bool>,
}

impl Overlays {
    pub fn new(choice: Option<EnvironmentChoice>) -> Self {
        Self {
            choice,
            ..Self::default()
        }
    }

    /// Also overrides what the Apps' bundles watch, unless `watch` is `None`.
    #[must_use]
    pub fn watching(self, watch: Option<WatchChoice>) -> Self {
        Self { watch, ..self }
    }

    /// The App with its environment and its defaults merged in. It fails only if the App lacks the chosen environment;
    /// after other errors there is still a config, in which more can be found.
    pub fn resolve(
        &self,
        mut app: Object,
        diagnostics: &mut Diagnostics,
    ) -> Result<Object, Failed> {
        let name = self.choice.as_ref().map(|choice| choice.name.as_str());
        if let Some(name) = name {
            self.look_up(name, &app, diagnostics)?;
        }
        if resolve::has_layers(&app) {
            app = resolve::resolve(&app, name, diagnostics);
        }
        if let Some(watch) = &self.watch
            && watch.write_into(&mut app)
        {
            self.has_found_bundle.set(true);
        }
        Ok(app)
    }

    fn look_up(
        &self,
        name: &str,
        app: &Object,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Failed> {
        let environments = app.body().at(ENVIRONMENTS);
        if environments.get(name).is_some() {
            self.has_found_choice.set(true);
            return Ok(());
        }
        if !environments.is_zero() {
            return Err(diagnostics.fail(unknown_environment(name, app)));
        }
        let message = format!("this App has no `environments`, so it is the same in `{name}`");
        let warning = ConfigPlace::root(app.origin())
            .at("spec")
            .warning(codes::NO_ENVIRONMENTS, message);
        let help = format!("if that is meant, give it `environments: {{{name}: {{}}}}`");
        self.without_environments
            .borrow_mut()
            .push(warning.with_help(help));
        Ok(())
    }

    /// Fails unless the choice has had an effect, or need not have one. It comes after the last App of the run.
    pub fn finish(&self, diagnostics: &mut Diagnostics) -> Result<(), Failed> {
        if self.watch.is_some() && !self.has_found_bundle.get() {
            let message = "`--watch` has no effect, since no bundle was read";
            return Err(diagnostics.fail(Diagnostic::error(codes::WATCH_WITHOUT_BUNDLE, message)));
        }
        let Some(choice) = &self.choice else {
            return Ok(());
        };
        let warnings = self.without_environments.take();
        if self.has_found_choice.get() {
            diagnostics.extend(warnings);
            return Ok(());
        }
        // The App that has the environment may be one that could not be read.
        diagnostics.check()?;
        let name = &choice.name;
        if let Some(location) = warnings.first().and_then(Diagnostic::location) {
            let message = format!("there is no environment `{name}`: no App has `environments`");
            let problem = Diagnostic::error(codes::UNKNOWN_ENVIRONMENT, message);
            return Err(diagnostics.fail(problem.at(location.clone())));
        }
        let message = format!("the environment `{name}` has no effect, since no App was read");
        let note = Diagnostic::new(codes::UNUSED_ENVIRONMENT, Severity::Note, message);
        match choice.without_apps {
            #[cfg(feature = "cli")]
            WithoutApps::Refuse => {
                let problem = note.with_severity(Severity::Error);
                let help =
                    "name the App itself, or give the environment to the command that renders it";
                return Err(diagnostics.fail(problem.with_help(help)));
            }
            WithoutApps::Note => diagnostics.push(note),
            #[cfg(feature = "cli")]
            WithoutApps::Accept => {}
        }
        Ok(())
    }
}

fn unknown_environment(name: &str, app: &Object) -> Diagnostic {
    let environments = app.body().at(ENVIRONMENTS);
    let known: Vec<&str> = environments.entries().map(|(key, _)| &**key).collect();
    let help = match closest(name, known.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None if known.is_empty() => "`environments` is a map from names to changes".to_owned(),
        None => format!("it has `{}`", known.join("`, `")),
    };
    let message = format!("there is no environment `{name}`");
    let key = FieldPath::of(ENVIRONMENTS);
    let problem = app
        .origin()
        .error(codes::UNKNOWN_ENVIRONMENT, &key, message);
    problem.with_help(help)
}
