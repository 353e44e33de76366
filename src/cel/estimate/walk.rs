//! Adds up the bounds of a tree's nodes.

use super::bound::{Bound, EntrySizes, Place};
use super::calls::BoundCall;
use crate::cel::declared::{Declared, Layout};
use crate::cel::tree::{Access, Call, Element, Expr, Form, Index, Literal, Loop, LoopKind, Select};
use crate::cel::types::Type;

/// The most that one run can cost, where `root` declares `self` and `oldSelf`.
pub fn worst_cost(expr: &Expr, root: &Declared) -> u64 {
    Estimator {
        root,
        locals: Vec::new(),
    }
    .bound(expr)
    .cost
}

struct Estimator<'d> {
    root: &'d Declared,
    locals: Vec<Bound<'d>>,
}

fn total(bounds: &[Bound<'_>]) -> u64 {
    bounds
        .iter()
        .map(|bound| bound.cost)
        .fold(0, u64::saturating_add)
}

fn largest(bounds: &[Bound<'_>]) -> u64 {
    bounds.iter().map(Bound::most).max().unwrap_or(0)
}

impl<'d> Estimator<'d> {
    fn bound(&mut self, expr: &Expr) -> Bound<'d> {
        let mut bound = match &expr.form {
            // A type's name is a name like `self`, and every name is taken for the root.
            Form::Global(_) | Form::Name(_) | Form::Literal(Literal::Type(_)) => Bound {
                place: Place::At(self.root),
                ..Bound::costing(1)
            },
            Form::Literal(literal) => Bound::sized(0, literal.value().size() as u64),
            Form::Local(place) => self.local(*place, expr),
            Form::Select(select) => self.select(select),
            Form::Index(index) => self.index(index),
            Form::Call(call) => self.call(call),
            Form::List(items) => self.list(items),
            Form::Map(entries) => self.map(entries),
            Form::Logic { terms, .. } => Bound::costing(total(&self.bounds(terms))),
            Form::Conditional(parts) => self.conditional(parts),
            Form::Loop(each) => self.each(each),
        };
        let of_type = expr.static_type.is_scalar().then_some(1);
        bound.size = bound.size.or(bound.place.size()).or(of_type);
        bound
    }

    fn bounds<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<Bound<'d>> {
        let mut bounds = Vec::new();
        for expr in exprs {
            bounds.push(self.bound(expr));
        }
        bounds
    }

    /// What the loop knows of its variable's size counts only where neither the schema nor the type says anything.
    fn local(&self, place: usize, expr: &Expr) -> Bound<'d> {
        let local = self.locals[place];
        let is_known_otherwise = local.place.size().is_some() || expr.static_type.is_scalar();
        Bound {
            cost: 1,
            size: local.size.filter(|_| !is_known_otherwise),
            ..local
        }
    }

    fn select(&mut self, select: &Select) -> Bound<'d> {
        let operand = self.bound(&select.operand);
        let unplaced = Bound::costing(operand.cost);
        match select.access {
            Access::Test => unplaced,
            Access::Optional => unplaced.plus(1),
            Access::Plain => {
                let is_priced =
                    matches!(select.operand.static_type, Type::Map(..) | Type::Object(_));
                let place = operand.place.below(self.root, |holder| {
                    Some(Place::At(holder.field_as_escaped(&select.field)?))
                });
                Bound {
                    place,
                    ..unplaced.plus(is_priced.into())
                }
            }
        }
    }

    fn index(&mut self, index: &Index) -> Bound<'d> {
        let operand = self.bound(&index.operand);
        let unplaced = Bound::costing(operand.cost)
            .plus(self.bound(&index.key).cost)
            .plus(1);
        if index.is_optional || matches!(index.operand.static_type, Type::Optional(_)) {
            return unplaced;
        }
        Bound {
            size: operand.entries.map(|entries| entries.value),
            place: operand.place.element(self.root),
            ..unplaced
        }
    }

    fn call(&mut self, call: &Call) -> Bound<'d> {
        let arguments = self.bounds(&call.arguments);
        let bound_call = BoundCall {
            call,
            arguments: &arguments,
            root: self.root,
        };
        bound_call.own_bound().plus(total(&arguments))
    }

    fn list(&mut self, items: &[Element]) -> Bound<'d> {
        let bounds = self.bounds(items.iter().map(|item| &item.value));
        let entries = Some(EntrySizes {
            key: 1,
            value: largest(&bounds),
        });
        Bound {
            entries,
            ..Bound::sized(total(&bounds), items.len() as u64).plus(10)
        }
    }

    fn map(&mut self, written: &[(Expr, Element)]) -> Bound<'d> {
        let keys = self.bounds(written.iter().map(|(key, _)| key));
        let values = self.bounds(written.iter().map(|(_, entry)| &entry.value));
        let entries = Some(EntrySizes {
            key: largest(&keys),
            value: largest(&values),
        });
        Bound {
            entries,
            ..Bound::sized(total(&keys), written.len() as u64)
                .plus(total(&values))
                .plus(30)
        }
    }

    fn conditional(&mut self, [condition, if_true, if_false]: &[Expr; 3]) -> Bound<'d> {
        let one = self.bound(if_true);
        let other = self.bound(if_false);
        let chosen = Bound::sized(one.cost.max(other.cost), largest(&[one, other]));
        Bound {
            entries: one.entries_with(&other),
            ..chosen.plus(self.bound(condition).cost)
        }
    }

    fn each(&mut self, each: &Loop) -> Bound<'d> {
        let range = self.bound(&each.range);
        let outer = self.locals.len();
        self.locals.extend(self.loop_variables(each, &range));
        let condition_cost = total(&self.bounds(&each.condition));
        let body = self.bound(&each.body);
        let first_variable = self.locals[outer];
        self.locals.truncate(outer);

        let count = range.most();
        let turn = body
            .plus(condition_cost)
            .plus(each.kind.cost_of_turn())
            .cost;
        let all_turns = Bound::costing(count.saturating_mul(turn)).plus(range.cost);
        let list_of = |value: u64| Bound {
            size: Some(count),
            entries: Some(EntrySizes { key: 1, value }),
            ..all_turns.plus(11)
        };
        let item_size = first_variable
            .place
            .size()
            .or(first_variable.size)
            .unwrap_or(u64::MAX);
        match each.kind {
            LoopKind::All | LoopKind::Exists => all_turns.plus(1),
            LoopKind::ExistsOne => all_turns.plus(2),
            LoopKind::Filter => list_of(item_size),
            LoopKind::Map => list_of(body.most()),
            LoopKind::SortBy => {
                list_of(item_size).plus(count.saturating_mul(count).saturating_mul(2))
            }
            LoopKind::TransformMap | LoopKind::TransformMapEntry => Bound {
                size: Some(count),
                ..all_turns.plus(31)
            },
            // The macro names its target twice.
            LoopKind::OptMap | LoopKind::OptFlatMap => {
                Bound::costing(turn).plus(range.cost).plus(range.cost)
            }
        }
    }

    fn loop_variables(&self, each: &Loop, range: &Bound<'d>) -> Vec<Bound<'d>> {
        if matches!(each.kind, LoopKind::OptMap | LoopKind::OptFlatMap) {
            return vec![Bound::default()];
        }
        let key = Bound {
            size: range.entries.map(|entries| entries.key),
            place: range.place.below(self.root, |holder| {
                matches!(holder.layout, Layout::Map(_)).then_some(Place::Key)
            }),
            ..Bound::default()
        };
        let value = Bound {
            size: range.entries.map(|entries| entries.value),
            place: range.place.element(self.root),
            ..Bound::default()
        };
        match each.range.static_type {
            _ if each.variables.len() == 2 => vec![key, value],
            Type::List(_) => vec![value],
            _ => vec![key],
        }
    }
}
