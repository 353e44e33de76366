//! The namespaces that a bundle's operator watches.

use super::codes::{UNSUPPORTED_WATCH, WATCH_WORD_IN_LIST};
use super::csv::Csv;
use crate::config::{self, ConfigPlace, OneOrMany};
use crate::diagnostic::Diagnostic;
use crate::kube::syntax;

pub const ALL_NAMESPACES: &str = "AllNamespaces";
const OWN_NAMESPACE: &str = "OwnNamespace";
const SINGLE_NAMESPACE: &str = "SingleNamespace";
const MULTI_NAMESPACE: &str = "MultiNamespace";

/// An install mode, and what a user asks for to get it.
struct ModeRequest {
    mode: &'static str,
    request: &'static str,
}

const REQUESTS: [ModeRequest; 4] = [
    ModeRequest {
        mode: ALL_NAMESPACES,
        request: "`all`",
    },
    ModeRequest {
        mode: OWN_NAMESPACE,
        request: "`own`",
    },
    ModeRequest {
        mode: SINGLE_NAMESPACE,
        request: "one other namespace",
    },
    ModeRequest {
        mode: MULTI_NAMESPACE,
        request: "several namespaces",
    },
];

pub enum Watched {
    All,
    /// They are sorted and distinct, and there is at least one.
    Only(Vec<String>),
}

impl Watched {
    /// What the `watch` key at `place` asks for, for an operator that is installed in `own`.
    pub fn asked(
        watch: &OneOrMany<String>,
        own: &str,
        place: &ConfigPlace<'_>,
    ) -> Result<Self, Diagnostic> {
        match watch {
            OneOrMany::One(word) if word == "all" => return Ok(Self::All),
            OneOrMany::One(word) if word == "own" => return Ok(Self::Only(vec![own.to_owned()])),
            _ => {}
        }
        let invalid = |place: &ConfigPlace<'_>, cause: &str| {
            let problem = place.error(config::codes::INVALID_VALUE, cause);
            problem.with_help("give `all`, `own`, or a list of namespaces")
        };
        let mut names = Vec::new();
        for (name, place) in watch.placed(place) {
            syntax::dns_label(name).map_err(|rule| invalid(&place, rule))?;
            names.push(name.clone());
        }
        if names.is_empty() {
            return Err(invalid(place, "the list is empty"));
        }
        names.sort();
        names.dedup();
        Ok(Self::Only(names))
    }

    /// A warning if one of the listed names is a word that means something else when it stands alone.
    pub fn word_in_list(&self, own: &str, place: &ConfigPlace<'_>) -> Option<Diagnostic> {
        let Self::Only(names) = self else {
            return None;
        };
        let is_word = |name: &&String| matches!(name.as_str(), "all" | "own") && *name != own;
        let word = names.iter().find(is_word)?;
        let message = format!("in a list, `{word}` is the name of one namespace");
        let warning = place.warning(WATCH_WORD_IN_LIST, message);
        Some(warning.with_help(format!("did you mean `{word}` alone, with no list?")))
    }

    pub fn by_default(csv: &Csv, own: &str) -> Self {
        if csv.supports(ALL_NAMESPACES) {
            Self::All
        } else {
            Self::Only(vec![own.to_owned()])
        }
    }

    /// Fails unless the ClusterServiceVersion at `root` supports this.
    pub fn check(&self, csv: &Csv, own: &str, root: &ConfigPlace<'_>) -> Result<(), Diagnostic> {
        let needed = self.needed_modes(own);
        let Some(missing) = needed.iter().find(|mode| !csv.supports(mode)) else {
            return Ok(());
        };
        let wanted = match self {
            Self::All => "all namespaces".to_owned(),
            Self::Only(names) => names.join(", "),
        };
        let message =
            format!("watching {wanted} needs {missing}, which the bundle does not support");
        let problem = root
            .at("spec.installModes")
            .error(UNSUPPORTED_WATCH, message);
        let supported = REQUESTS.iter().filter(|row| csv.supports(row.mode));
        let requests: Vec<&str> = supported.map(|row| row.request).collect();
        if requests.is_empty() {
            return Err(
                problem.with_help("it supports no mode at all, so OLM would not install it either")
            );
        }
        let choices = requests.join(" or ");
        Err(problem.with_help(format!("it can watch {choices}; choose with `--watch`")))
    }

    fn needed_modes(&self, own: &str) -> &'static [&'static str] {
        let Self::Only(names) = self else {
            return &[ALL_NAMESPACES];
        };
        let has_own = names.iter().any(|name| name == own);
        match (names.len(), has_own) {
            (1, true) => &[OWN_NAMESPACE],
            (1, false) => &[SINGLE_NAMESPACE],
            (_, true) => &[MULTI_NAMESPACE, OWN_NAMESPACE],
            (_, false) => &[MULTI_NAMESPACE],
        }
    }

    /// The value of `olm.targetNamespaces`, from which the operator learns what to watch.
    pub fn annotation(&self) -> String {
        match self {
            Self::All => String::new(),
            Self::Only(names) => names.join(","),
        }
    }
}
