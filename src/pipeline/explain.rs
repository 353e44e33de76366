//! Every code by its name, for `explain`, `--allow` and `--deny`.

use super::codes;
use crate::diagnostic::{Code, Diagnostic, Policy};

const LIBRARY_CODES: &[&[Code]] = &[
    crate::config::codes::ALL,
    crate::diagnostic::codes::ALL,
    crate::drift::codes::ALL,
    #[cfg(feature = "cli")]
    crate::kustomize::codes::ALL,
    #[cfg(feature = "cli")]
    crate::gitops::codes::ALL,
    #[cfg(feature = "cli")]
    crate::sources::codes::ALL,
    crate::object::codes::ALL,
    #[cfg(feature = "cli")]
    super::gather::codes::ALL,
    crate::plan::codes::ALL,
    crate::render::bundle::codes::ALL,
    crate::render::codes::ALL,
    crate::render::crossings::ALL,
    crate::render::juju::codes::ALL,
    crate::render::webhooks::codes::ALL,
    crate::schema::codes::ALL,
    crate::select::codes::ALL,
    crate::server::codes::ALL,
    crate::server::admission_codes::ALL,
    crate::server::rule_codes::ALL,
    crate::snapshot::codes::ALL,
    crate::transform::codes::ALL,
    crate::upgrade::codes::ALL,
    crate::validate::codes::ALL,
    crate::yaml::codes::ALL,
    codes::ALL,
];

pub struct CodeBook {
    /// Sorted by name.
    pub codes: Vec<Code>,
}

impl CodeBook {
    /// The library's codes, and those of the program around it.
    pub fn with(further: &[Code]) -> Self {
        let mut codes = LIBRARY_CODES.concat();
        codes.extend(further);
        codes.sort_by_key(|code| code.name);
        Self { codes }
    }

    pub fn find(&self, name: &str) -> Result<Code, Diagnostic> {
        if let Some(code) = self.codes.iter().find(|code| code.name == name) {
            return Ok(*code);
        }
        let problem = Diagnostic::error(
            codes::UNKNOWN_CODE,
            format!("no problem has the code `{name}`"),
        );
        let names = self.codes.iter().map(|code| code.name);
        Err(problem
            .with_help("`dryrig explain` lists the codes")
            .suggesting(name, names))
    }

    pub fn policy(&self, allowed: &[String], denied: &[String]) -> Result<Policy, Diagnostic> {
        if let Some(name) = allowed.iter().find(|name| denied.contains(name)) {
            return Err(Diagnostic::error(
                codes::INVALID_OPTION,
                format!("`{name}` is both allowed and denied"),
            ));
        }
        Ok(Policy {
            allowed: self.find_all(allowed)?,
            denied: self.find_all(denied)?,
        })
    }

    fn find_all(&self, names: &[String]) -> Result<Vec<Code>, Diagnostic> {
        names.iter().map(|name| self.find(name)).collect()
    }
}
