//! Renders the Apps among a command's inputs.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::config::overlay::Overlays;
use crate::diagnostic::{Diagnostics, Failed};
use crate::object::{self, Loader, Object};
use crate::path::clean;
use crate::render::{self, Checks, Rendered};
use crate::server::Cluster;
use crate::yaml::Source;

pub type FurtherSteps<'s> = dyn Fn(&mut Vec<Object>, &Cluster<'_>, &mut Diagnostics) + 's;

/// How Apps are rendered.
pub struct AppRendering<'r> {
    pub overlays: &'r Overlays,
    /// These run on what the Apps render to.
    pub further_steps: &'r FurtherSteps<'r>,
    pub loader: &'r dyn Loader,
    pub checks: Checks,
}

impl AppRendering<'_> {
    /// Apps that are rendered together may hold the CRDs of one another's resources.
    pub fn render(
        &self,
        apps: Vec<Object>,
        cluster: &Cluster<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Rendered, Failed> {
        let mut problems = Diagnostics::default();
        let mut resolved = Vec::new();
        for app in apps {
            resolved.push(self.overlays.resolve(app, &mut problems));
        }
        for problem in problems {
            diagnostics.push(render::with_key_advice(problem, cluster.release()));
        }
        let apps: Vec<Object> = resolved.into_iter().collect::<Result<_, Failed>>()?;
        render::render(
            &apps,
            cluster,
            self.loader,
            self.further_steps,
            self.checks,
            diagnostics,
        )
    }

    /// Each config that renders, with its name. One that fails is tried again with the CRDs of the others.
    pub fn render_each(
        &self,
        configs: Vec<Source>,
        cluster: &Cluster<'_>,
        messages: &mut Diagnostics,
    ) -> Vec<(String, Rendered)> {
        let attempt = |config: &Source, cluster: &Cluster<'_>| {
            let mut own = Diagnostics::default();
            let apps = object::read_all([config.clone()], &mut own);
            let rendered = apps.and_then(|apps| self.render(apps, cluster, &mut own));
            (own.check().and(rendered), own)
        };
        let mut attempts: Vec<_> = configs
            .iter()
            .map(|config| attempt(config, cluster))
            .collect();
        let rendered = attempts
            .iter()
            .flat_map(|(rendered, _)| rendered)
            .flat_map(|rendered| &rendered.objects);
        let crds: Vec<Object> = rendered.filter(|object| object.is_crd()).cloned().collect();
        for (config, earlier) in configs.iter().zip(&mut attempts) {
            if earlier.0.is_err() && !crds.is_empty() {
                *earlier = attempt(config, &cluster.with_crds_of(&crds));
            }
        }
        let mut units = Vec::new();
        for (config, (rendered, own)) in configs.iter().zip(attempts) {
            messages.extend(own);
            units.extend(rendered.map(|content| (config.name().to_owned(), content)));
        }
        units
    }
}

/// A loader that notes the files which it has given.
pub struct Noting<'l> {
    loader: &'l dyn Loader,
    loaded: RefCell<HashSet<PathBuf>>,
}

impl<'l> Noting<'l> {
    pub fn of(loader: &'l dyn Loader) -> Self {
        Self {
            loader,
            loaded: RefCell::default(),
        }
    }

    pub fn has_loaded(&self, name: &str) -> bool {
        self.loaded.borrow().contains(&clean(Path::new(name)))
    }
}

impl Loader for Noting<'_> {
    fn load(&self, from: &str, path: &str) -> Result<Vec<Source>, String> {
        let sources = self.loader.load(from, path)?;
        let paths = sources.iter().map(|source| clean(Path::new(source.name())));
        self.loaded.borrow_mut().extend(paths);
        Ok(sources)
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.loader.variable(name)
    }

    fn has_file(&self, from: &str, path: &str) -> bool {
        self.loader.has_file(from, path)
    }
}
