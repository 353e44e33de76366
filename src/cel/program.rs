//! An expression that is ready to run.

use super::budget::Budget;
use super::compile::{self, Checked, CompileError, Environment};
use super::declared::Declared;
use super::estimate;
use super::run::{self, Globals};
use super::stop::Stop;
use super::tree::Expr;
use super::types::Type;
use super::value::{Outcome, Value};
use crate::kube::KubeVersion;

/// The server does not use a message that is longer than this.
const MESSAGE_BYTES: usize = 5 * 1024;

/// How much of an expression a message quotes.
const QUOTED_CHARACTERS: usize = 200;

/// An expression on one line, and not too long for a message.
pub fn excerpt(source: &str) -> String {
    let line = source.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(QUOTED_CHARACTERS) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line,
    }
}

#[derive(Debug)]
pub struct Program {
    tree: Expr,
    checked: Checked,
}

impl Program {
    /// It may use every library. [`Self::as_new_in`] says whether a release would take it.
    pub fn compile(source: &str, environment: &Environment) -> Result<Self, CompileError> {
        let mut tree = compile::parse(source)?;
        let checked = compile::check(&mut tree, environment)?;
        Ok(Self { tree, checked })
    }

    /// As [`Self::compile`], where the result must have just one of these types. Even `dyn` will not do.
    pub fn compile_as(
        source: &str,
        environment: &Environment,
        results: &[Type],
    ) -> Result<Self, CompileError> {
        let program = Self::compile(source, environment)?;
        if results.contains(program.result_type()) {
            return Ok(program);
        }
        let wanted: Vec<String> = results.iter().map(Type::to_string).collect();
        let message = format!(
            "its type must be {}, and is {}",
            wanted.join(" or "),
            program.result_type()
        );
        Err(CompileError::at(0, message))
    }

    pub fn result_type(&self) -> &Type {
        &self.checked.result
    }

    /// Whether it names the variable at this place of its environment.
    pub fn reads(&self, place: usize) -> bool {
        self.checked.globals_read.contains(&place)
    }

    /// The program, or why a release refuses it as a new expression. That may use only what the release before had, so
    /// that a cluster can be rolled back.
    pub fn as_new_in<'p>(
        compiled: &'p Result<Self, CompileError>,
        source: &str,
        release: KubeVersion,
    ) -> Result<&'p Self, String> {
        let program = compiled
            .as_ref()
            .map_err(|error| format!("does not compile: {}", error.describe(source)))?;
        let feature = program.checked.newest;
        let first = feature.since.next();
        if release < first {
            return Err(format!(
                "uses {}, which a new expression may do only from Kubernetes {first}",
                feature.name
            ));
        }
        Ok(program)
    }

    /// The most that one run can cost, where `root` declares every variable.
    pub fn worst_cost(&self, root: &Declared) -> u64 {
        estimate::worst_cost(&self.tree, root)
    }

    pub fn run<'a>(&'a self, globals: Globals<'_, 'a>, budget: &Budget) -> Outcome<'a> {
        run::evaluate(&self.tree, globals, budget)
    }

    /// Whether it gives `true`.
    pub fn holds<'a>(&'a self, globals: Globals<'_, 'a>, budget: &Budget) -> Result<bool, Stop> {
        Ok(matches!(self.run(globals, budget)?, Value::Bool(true)))
    }

    /// The text that it gives, if that is one line and not too long, as a message must be.
    pub fn message<'a>(&'a self, globals: Globals<'_, 'a>, budget: &Budget) -> Option<String> {
        let Ok(Value::Text(text)) = self.run(globals, budget) else {
            return None;
        };
        let text = text.trim();
        let is_usable = !text.is_empty() && text.len() <= MESSAGE_BYTES && !text.contains('\n');
        is_usable.then(|| text.to_owned())
    }
}
