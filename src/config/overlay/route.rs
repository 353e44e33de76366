//! Where in an App a value stands, in a form that rules can be written about.

pub const ENVIRONMENTS: &str = "spec.environments";

/// The maps whose keys are names of the user's choice, which must not be mistaken for settings.
const NAMED_BY_USER: [&str; 4] = [".services", ".files", ".configMaps", ".configMaps.*"];
const INLINE_OBJECTS: &str = "$.spec.resources";

/// The keys that lead to a value, such as `$.part.containers.env`.
///
/// The operator and every workload are `$.part`, a name of the user's choice is `*`, and an item has its list's route.
#[derive(Clone)]
pub struct Route(String);

impl Route {
    pub fn root() -> Self {
        Self("$".to_owned())
    }

    pub fn part() -> Self {
        Self("$.part".to_owned())
    }

    #[must_use]
    pub fn key(&self, key: &str) -> Self {
        match (self.0.as_str(), key) {
            ("$.spec", "operator" | "workload") | ("$.spec.workloads", _) => Self::part(),
            // An object of any kind may stand there, so its keys mean nothing to the rules.
            _ if self.0.starts_with(INLINE_OBJECTS) || self.ends_with_any(&NAMED_BY_USER) => {
                Self(format!("{}.*", self.0))
            }
            _ => Self(format!("{}.{key}", self.0)),
        }
    }

    pub fn ends_with_any(&self, endings: &[&str]) -> bool {
        endings.iter().any(|ending| self.0.ends_with(ending))
    }

    /// Whether this is a field of an object that is written in place under `resources`.
    pub fn is_in_inline_object(&self) -> bool {
        let rest = self.0.strip_prefix(INLINE_OBJECTS);
        rest.is_some_and(|rest| rest.starts_with('.'))
    }
}
