//! Gives each node of a tree its type, and refuses what the server's checker refuses.

use super::environment::Environment;
use super::error::{CompileError, Compiled};
use super::inference::{Inference, most_general};
use super::scope::{Scope, suggesting};
use super::{constants, overloads};
use crate::cel::declared::{Layout, escaped, is_reserved};
use crate::cel::library::{self, Feature};
use crate::cel::tree::{Access, Call, Element, Expr, Form, Index, Literal, Loop, LoopKind, Select};
use crate::cel::types::Type;
use crate::kube::KubeVersion;

/// What checking has learnt of a whole expression.
#[derive(Debug)]
pub struct Checked {
    pub result: Type,
    pub globals_read: Vec<usize>,
    /// The latest of the features that it uses.
    pub newest: Feature,
}

pub fn check(expr: &mut Expr, environment: &Environment) -> Compiled<Checked> {
    let mut checker = Checker {
        scope: Scope {
            environment,
            locals: Vec::new(),
            globals_read: Vec::new(),
        },
        inference: Inference::default(),
        newest: Feature::CORE,
        allows_mixed_literals: false,
    };
    let result = checker.check(expr)?;
    Ok(Checked {
        result: checker.inference.settled(&result),
        globals_read: checker.scope.globals_read,
        newest: checker.newest,
    })
}

struct Checker<'e> {
    scope: Scope<'e>,
    inference: Inference,
    newest: Feature,
    /// The values of `format` may be of several types.
    allows_mixed_literals: bool,
}

impl Checker<'_> {
    fn check(&mut self, expr: &mut Expr) -> Compiled<Type> {
        let offset = expr.offset;
        let found = match self.resolve_name(expr)? {
            Some(named) => Ok(named),
            None => match &mut expr.form {
                Form::Literal(literal) => Ok(literal.static_type()),
                Form::Name(_) | Form::Global(_) | Form::Local(_) => Ok(Type::Dyn),
                Form::Select(select) => self.select(select, offset),
                Form::Index(index) => self.index(index, offset),
                Form::Call(call) => self.call(call, offset),
                Form::List(items) => self.list(items),
                Form::Map(entries) => self.map(entries),
                Form::Logic { terms, .. } => self.logic(terms),
                Form::Conditional(parts) => self.conditional(parts, offset),
                Form::Loop(each) => self.each(each),
            },
        };
        expr.static_type = self.inference.resolved(&found?);
        Ok(expr.static_type.clone())
    }

    fn uses(&mut self, feature: Feature) {
        if feature.since > self.newest.since {
            self.newest = feature;
        }
    }

    fn require(&mut self, expr: &Expr, wanted: &Type) -> Compiled<()> {
        if self.inference.unify([(&expr.static_type, wanted)]) {
            return Ok(());
        }
        let message = format!("expected {wanted}, found {}", expr.static_type);
        Err(CompileError::at(expr.offset, message))
    }

    fn condition(&mut self, expr: &mut Expr) -> Compiled<()> {
        self.check(expr)?;
        self.require(expr, &Type::Bool)
    }

    /// Replaces a name, with or without dots in it, by what it means. `None` if the node is not a name.
    fn resolve_name(&mut self, expr: &mut Expr) -> Compiled<Option<Type>> {
        let (name, access) = match &expr.form {
            Form::Name(name) => (name.clone(), Access::Plain),
            Form::Select(select) => match select.operand.dotted_name() {
                Some(operand) => (format!("{operand}.{}", select.field), select.access),
                None => return Ok(None),
            },
            _ => return Ok(None),
        };
        let Some((form, declared)) = self.scope.resolve(&name) else {
            let (first, _) = name.split_once('.').unwrap_or((&name, ""));
            let is_short = name.split('.').count() <= 2;
            if is_short && !self.scope.knows(first) {
                return Err(self.scope.undeclared(&name, expr.offset));
            }
            return Ok(None);
        };
        let (form, result) = match access {
            Access::Plain => (form, declared),
            Access::Test => (Form::Literal(Literal::Bool(true)), Type::Bool),
            Access::Optional => {
                let mut value = Expr::new(form, expr.offset);
                value.static_type = declared;
                let mut call = Call::new("optional.of", false, vec![value]);
                let result = overloads::resolve(&mut call, expr.offset, &mut self.inference)?;
                (Form::Call(Box::new(call)), result)
            }
        };
        expr.form = form;
        Ok(Some(result))
    }

    fn select(&mut self, select: &mut Select, offset: usize) -> Compiled<Type> {
        let operand = self.check(&mut select.operand)?;
        let (holder, is_in_optional) = unwrapped(&operand);
        let field = self.field_type(holder, &select.field, offset)?;
        if select.access == Access::Optional {
            self.uses(Feature::OPTIONALS);
        }
        Ok(match select.access {
            Access::Test => Type::Bool,
            Access::Plain if !is_in_optional => field,
            Access::Plain | Access::Optional => Type::optional(field),
        })
    }

    fn field_type(&mut self, holder: &Type, field: &str, offset: usize) -> Compiled<Type> {
        let declared = match holder {
            Type::Dyn | Type::Parameter(_) => return Ok(Type::Dyn),
            Type::Map(_, value) => return Ok(Type::clone(value)),
            Type::Object(declared) => declared,
            _ => {
                return Err(CompileError::at(
                    offset,
                    format!("a value of type {holder} has no fields, such as `{field}`"),
                ));
            }
        };
        if is_reserved(field) && declared.is_from_schema() {
            self.uses(Feature {
                name: "a reserved word as a field's name",
                since: KubeVersion::v1(31),
            });
        }
        if let Some(found) = declared.field(field) {
            return Ok(Type::of(found));
        }
        let mut message = format!("there is no field `{field}`");
        if let Layout::Object(fields) = &declared.layout {
            let written: Vec<String> = fields.keys().map(|name| escaped(name)).collect();
            message = suggesting(message, field, written.iter().map(String::as_str));
        }
        Err(CompileError::at(offset, message))
    }

    fn index(&mut self, index: &mut Index, offset: usize) -> Compiled<Type> {
        let operand = self.check(&mut index.operand)?;
        self.check(&mut index.key)?;
        let (holder, is_in_optional) = unwrapped(&operand);
        let element = match holder {
            Type::Dyn | Type::Parameter(_) => Type::Dyn,
            Type::List(item) => self
                .require(&index.key, &Type::Int)
                .map(|()| Type::clone(item))?,
            Type::Map(key, value) => self.require(&index.key, key).map(|()| Type::clone(value))?,
            _ => {
                return Err(CompileError::at(
                    offset,
                    format!("a value of type {holder} cannot be indexed"),
                ));
            }
        };
        if index.is_optional {
            self.uses(Feature::OPTIONALS);
        }
        Ok(if index.is_optional || is_in_optional {
            Type::optional(element)
        } else {
            element
        })
    }

    fn call(&mut self, call: &mut Call, offset: usize) -> Compiled<Type> {
        join_qualified_name(call);
        let allowed_before = self.allows_mixed_literals;
        self.allows_mixed_literals |= call.function == "format";
        for argument in &mut call.arguments {
            self.check(argument)?;
        }
        self.allows_mixed_literals = allowed_before;
        self.choose_overloads(call, offset)
    }

    fn choose_overloads(&mut self, call: &mut Call, offset: usize) -> Compiled<Type> {
        let result = overloads::resolve(call, offset, &mut self.inference)?;
        let features = call.overloads.iter().map(|overload| overload.feature);
        self.uses(
            features
                .min_by_key(|feature| feature.since)
                .unwrap_or(Feature::CORE),
        );
        constants::check(call, &self.scope.environment.patterns)?;
        Ok(result)
    }

    fn logic(&mut self, terms: &mut [Expr]) -> Compiled<Type> {
        for term in terms {
            self.condition(term)?;
        }
        Ok(Type::Bool)
    }

    fn conditional(&mut self, parts: &mut [Expr; 3], offset: usize) -> Compiled<Type> {
        let [condition, if_true, if_false] = parts;
        self.condition(condition)?;
        let one = self.check(if_true)?;
        let other = self.check(if_false)?;
        if !self.inference.unify([(&other, &one)]) {
            let message =
                format!("the two results of `?:` have different types, {one} and {other}");
            return Err(CompileError::at(offset, message));
        }
        Ok(most_general(
            self.inference.resolved(&other),
            self.inference.resolved(&one),
        ))
    }

    fn list(&mut self, items: &mut [Element]) -> Compiled<Type> {
        let mut shared = None;
        for item in items {
            let own = self.element(item)?;
            shared = Some(self.joined(shared, own, item.value.offset)?);
        }
        Ok(Type::list(shared.unwrap_or_else(|| self.inference.fresh())))
    }

    fn map(&mut self, entries: &mut [(Expr, Element)]) -> Compiled<Type> {
        let mut keys = None;
        let mut values = None;
        for (key, entry) in entries {
            let own_key = self.check(key)?;
            keys = Some(self.joined(keys, own_key, key.offset)?);
            let own_value = self.element(entry)?;
            values = Some(self.joined(values, own_value, entry.value.offset)?);
        }
        let keys = keys.unwrap_or_else(|| self.inference.fresh());
        Ok(Type::map(
            keys,
            values.unwrap_or_else(|| self.inference.fresh()),
        ))
    }

    fn element(&mut self, element: &mut Element) -> Compiled<Type> {
        let written = self.check(&mut element.value)?;
        if !element.is_optional {
            return Ok(written);
        }
        self.content_of_optional(&element.value)
    }

    fn content_of_optional(&mut self, optional: &Expr) -> Compiled<Type> {
        self.uses(Feature::OPTIONALS);
        let content = self.inference.fresh();
        self.require(optional, &Type::optional(content.clone()))?;
        Ok(self.inference.resolved(&content))
    }

    /// The type of a literal's elements with one more. Even `dyn` differs from every other type here.
    fn joined(&mut self, shared: Option<Type>, next: Type, offset: usize) -> Compiled<Type> {
        let Some(shared) = shared else {
            return Ok(next);
        };
        let fits = self.inference.unify([(&shared, &next)]);
        if fits && self.inference.settled(&shared) == self.inference.settled(&next) {
            return Ok(shared);
        }
        if self.allows_mixed_literals {
            return Ok(Type::Dyn);
        }
        let message = format!(
            "a literal cannot mix the types {shared} and {next}; wrap each element in `dyn()`"
        );
        Err(CompileError::at(offset, message))
    }

    fn each(&mut self, each: &mut Loop) -> Compiled<Type> {
        self.check(&mut each.range)?;
        let bound = self.loop_variable_types(each)?;
        let outer = self.scope.locals.len();
        self.scope
            .locals
            .extend(each.variables.iter().cloned().zip(bound.clone()));
        if let Some(condition) = &mut each.condition {
            self.condition(condition)?;
        }
        self.check(&mut each.body)?;
        self.scope.locals.truncate(outer);
        self.loop_result(each, bound[0].clone())
    }

    fn loop_variable_types(&mut self, each: &Loop) -> Compiled<Vec<Type>> {
        if matches!(each.kind, LoopKind::OptMap | LoopKind::OptFlatMap) {
            return Ok(vec![self.content_of_optional(&each.range)?]);
        }
        let takes_two = each.variables.len() == 2;
        if takes_two {
            self.uses(Feature {
                name: "a loop with two variables",
                since: KubeVersion::v1(32),
            });
        }
        match &each.range.static_type {
            Type::Dyn | Type::Parameter(_) => Ok(vec![Type::Dyn, Type::Dyn]),
            Type::List(item) if takes_two => Ok(vec![Type::Int, Type::clone(item)]),
            Type::List(item) => Ok(vec![Type::clone(item)]),
            Type::Map(key, value) => Ok(vec![Type::clone(key), Type::clone(value)]),
            other => {
                let message = format!("a loop needs a list or a map, and this is of type {other}");
                Err(CompileError::at(each.range.offset, message))
            }
        }
    }

    fn loop_result(&mut self, each: &Loop, first_variable: Type) -> Compiled<Type> {
        let body = each.body.static_type.clone();
        let (wanted_body, result) = match each.kind {
            LoopKind::All | LoopKind::Exists | LoopKind::ExistsOne => (Type::Bool, Type::Bool),
            LoopKind::Filter => (Type::Bool, Type::list(first_variable)),
            LoopKind::Map => (Type::Dyn, Type::list(body)),
            LoopKind::TransformMap => (Type::Dyn, Type::map(first_variable, body)),
            LoopKind::TransformMapEntry => {
                let entries = Type::map(self.inference.fresh(), self.inference.fresh());
                (entries.clone(), entries)
            }
            LoopKind::SortBy => {
                self.uses(Feature::LIST_EXTENSIONS);
                (Type::Dyn, Type::list(first_variable))
            }
            LoopKind::OptMap => (Type::Dyn, Type::optional(body)),
            LoopKind::OptFlatMap => (Type::optional(self.inference.fresh()), body),
        };
        self.require(&each.body, &wanted_body)?;
        Ok(result)
    }
}

/// What an optional holds, or any other type itself, and whether it was an optional.
fn unwrapped(outer: &Type) -> (&Type, bool) {
    match outer {
        Type::Optional(inner) => (inner, true),
        _ => (outer, false),
    }
}

/// `optional.of(x)` reads as a method of `optional`, and is a function with a dot in its name.
fn join_qualified_name(call: &mut Call) {
    if call.is_method
        && let Form::Name(prefix) = &call.arguments[0].form
    {
        let qualified = format!("{prefix}.{}", call.function);
        if !library::overloads_of(&qualified).is_empty() {
            call.function = qualified;
            call.is_method = false;
            call.arguments.remove(0);
        }
    }
}
