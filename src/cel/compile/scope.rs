//! What a name means at one place in an expression.

use super::environment::Environment;
use super::error::CompileError;
use crate::cel::tree::{Form, Literal};
use crate::cel::types::Type;
use crate::diagnostic::closest;

const TYPE_NAMES: [&str; 13] = [
    "bool",
    "bytes",
    "double",
    "int",
    "list",
    "map",
    "null_type",
    "optional_type",
    "string",
    "type",
    "uint",
    "google.protobuf.Duration",
    "google.protobuf.Timestamp",
];

pub struct Scope<'e> {
    pub environment: &'e Environment,
    /// The variables of the loops around, from the outermost.
    pub locals: Vec<(String, Type)>,
    /// The places of the environment's variables that have been named.
    pub globals_read: Vec<usize>,
}

impl Scope<'_> {
    /// The form that takes a name's place, and its type.
    pub fn resolve(&mut self, name: &str) -> Option<(Form, Type)> {
        if let Some(place) = self.locals.iter().rposition(|(local, _)| local == name) {
            return Some((Form::Local(place), self.locals[place].1.clone()));
        }
        if let Some((place, _, Some(declared))) = self.environment.variables.get_full(name) {
            self.globals_read.push(place);
            return Some((Form::Global(place), declared.clone()));
        }
        let type_name = TYPE_NAMES.into_iter().find(|known| *known == name)?;
        Some((Form::Literal(Literal::Type(type_name)), Type::Meta))
    }

    /// Whether a name means something by itself, as opposed to only starting a longer one.
    pub fn knows(&self, name: &str) -> bool {
        self.names().any(|known| known == name)
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        let globals = self.environment.variables.iter();
        let available = globals.filter(|(_, declared)| declared.is_some());
        let locals = self.locals.iter().map(|(name, _)| name.as_str());
        locals.chain(available.map(|(name, _)| name.as_str()))
    }

    pub fn undeclared(&self, name: &str, offset: usize) -> CompileError {
        CompileError::at(
            offset,
            suggesting(format!("`{name}` is not declared"), name, self.names()),
        )
    }
}

/// A message about a name that is not known, with the nearest one that is.
pub fn suggesting<'k>(message: String, name: &str, known: impl Iterator<Item = &'k str>) -> String {
    match closest(name, known) {
        Some(near) => format!("{message}; did you mean `{near}`?"),
        None => message,
    }
}
