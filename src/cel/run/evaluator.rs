//! Walks a tree, and charges each step what the server would.

use smallvec::SmallVec;

use super::access;
use super::gathering::{Entries, Terms, truth};
use crate::cel::budget::Budget;
use crate::cel::equality::sort_by_key;
use crate::cel::library::{Arguments, Overload, Price};
use crate::cel::stop::Stop;
use crate::cel::tree::{Access, Call, Element, Expr, Form, Index, Loop, LoopKind, Select};
use crate::cel::types::Type;
use crate::cel::value::{Outcome, Text, Value};

/// The value of each variable of the environment, by its place there.
pub type Globals<'g, 'a> = &'g dyn Fn(usize) -> Outcome<'a>;

const LIST_COST: u64 = 10;
const MAP_COST: u64 = 30;

pub fn evaluate<'a>(expr: &'a Expr, globals: Globals<'_, 'a>, budget: &Budget) -> Outcome<'a> {
    let mut evaluator = Evaluator {
        globals,
        budget,
        locals: Vec::new(),
        spent: 0,
    };
    evaluator.value(expr)
}

struct Evaluator<'e, 'a> {
    globals: Globals<'e, 'a>,
    budget: &'e Budget,
    /// An item that cannot be read is an error only to an expression that reads it.
    locals: Vec<Outcome<'a>>,
    spent: u64,
}

impl<'a> Evaluator<'_, 'a> {
    fn charge(&mut self, cost: u64) -> Result<(), Stop> {
        self.budget.charge(&mut self.spent, cost)
    }

    fn value(&mut self, expr: &'a Expr) -> Outcome<'a> {
        self.budget.descend()?;
        let outcome = match &expr.form {
            Form::Literal(literal) => Ok(literal.value()),
            Form::Name(name) => Err(Stop::error(format!("`{name}` is not declared"))),
            Form::Global(place) => self.charge(1).and_then(|()| (self.globals)(*place)),
            Form::Local(place) => self.charge(1).and_then(|()| self.locals[*place].clone()),
            Form::Select(select) => self.select(select),
            Form::Index(index) => self.index(index),
            Form::Call(call) => self.call(call),
            Form::List(items) => self.list(items, expr),
            Form::Map(entries) => self.map(entries, expr),
            Form::Logic { decisive, terms } => self.logic(*decisive, terms),
            Form::Conditional(parts) => self.conditional(parts),
            Form::Loop(each) => self.each(each),
        };
        self.budget.ascend();
        outcome
    }

    fn select(&mut self, select: &'a Select) -> Outcome<'a> {
        let holder = self.value(&select.operand)?;
        if select.access != Access::Test {
            self.charge(1)?;
        }
        access::read(
            &holder,
            &Value::Text(Text::Borrowed(&select.field)),
            select.access,
            self.budget,
        )
    }

    fn index(&mut self, index: &'a Index) -> Outcome<'a> {
        let holder = self.value(&index.operand)?;
        let key = self.value(&index.key)?;
        self.charge(1)?;
        let access = if index.is_optional {
            Access::Optional
        } else {
            Access::Plain
        };
        access::read(&holder, &key, access, self.budget)
    }

    fn call(&mut self, call: &'a Call) -> Outcome<'a> {
        if matches!(call.function.as_str(), "or" | "orValue") {
            return self.with_fallback(call);
        }
        let mut values: SmallVec<[Value<'a>; 2]> = SmallVec::new();
        for argument in &call.arguments {
            values.push(self.value(argument)?);
        }
        self.apply(call, &values)
    }

    fn apply(&mut self, call: &Call, values: &[Value<'a>]) -> Outcome<'a> {
        let mut overloads = call.overloads.iter();
        let overload = overloads
            .find(|overload| accepts(overload, values))
            .ok_or_else(Stop::no_overload)?;
        for value in values {
            self.budget.work_on_bytes(value.text_length())?;
        }
        if matches!(overload.price, Price::Traverse | Price::Join) {
            self.budget.work(values[0].size())?;
        }
        // The server turns a list of literals into a set beforehand.
        let is_free = overload.price == Price::InList && call.arguments[1].is_constant();
        if !is_free {
            self.charge(overload.price.of_call(values))?;
        }
        (overload.run)(&Arguments {
            values,
            budget: self.budget,
            pattern: call.pattern.as_ref(),
        })
    }

    fn with_fallback(&mut self, call: &'a Call) -> Outcome<'a> {
        match self.value(&call.arguments[0])? {
            Value::Optional(None) => self.value(&call.arguments[1]),
            Value::Optional(Some(inner)) if call.function == "orValue" => Ok(inner.content.clone()),
            present => Ok(present),
        }
    }

    fn element(&mut self, element: &'a Element) -> Result<Option<Value<'a>>, Stop> {
        let value = self.value(&element.value)?;
        if element.is_optional {
            value.content()
        } else {
            Ok(Some(value))
        }
    }

    fn list(&mut self, elements: &'a [Element], whole: &Expr) -> Outcome<'a> {
        if !whole.is_constant() {
            self.charge(LIST_COST)?;
        }
        let mut items = Vec::with_capacity(elements.len());
        for element in elements {
            items.extend(self.element(element)?);
        }
        Value::list(items)
    }

    fn map(&mut self, written: &'a [(Expr, Element)], whole: &Expr) -> Outcome<'a> {
        if !whole.is_constant() {
            self.charge(MAP_COST)?;
        }
        let mut entries = Entries::default();
        for (key, element) in written {
            let key = self.value(key)?;
            if let Some(value) = self.element(element)? {
                entries.insert(key, value, self.budget)?;
            }
        }
        entries.into_map()
    }

    fn logic(&mut self, decisive: bool, written: &'a [Expr]) -> Outcome<'a> {
        let mut terms = Terms::settled_by(decisive);
        for term in written {
            if terms.is_settled_by(self.value(term))? {
                return Ok(decisive.into());
            }
        }
        terms.unsettled()
    }

    fn conditional(&mut self, [condition, if_true, if_false]: &'a [Expr; 3]) -> Outcome<'a> {
        let chosen = if truth(self.value(condition))? {
            if_true
        } else {
            if_false
        };
        self.value(chosen)
    }
}

/// One turn of a loop.
struct Turn<'a> {
    /// What a single variable is bound to: an item of a list, or a key of a map.
    single: Outcome<'a>,
    /// What two are bound to: an index or a key, and then its value.
    pair: [Outcome<'a>; 2],
}

/// The macros that bind variables.
impl<'a> Evaluator<'_, 'a> {
    fn each(&mut self, each: &'a Loop) -> Outcome<'a> {
        let range = self.value(&each.range)?;
        self.charge(1)?;
        match each.kind {
            LoopKind::All => self.quantify(each, &range, false),
            LoopKind::Exists => self.quantify(each, &range, true),
            LoopKind::OptMap | LoopKind::OptFlatMap => self.map_optional(each, &range),
            _ => self.transform(each, &range),
        }
    }

    /// The value of an expression with the loop's variables bound.
    fn in_turn(&mut self, each: &Loop, turn: &Turn<'a>, expr: &'a Expr) -> Outcome<'a> {
        let outer = self.locals.len();
        match each.variables.len() {
            1 => self.locals.push(turn.single.clone()),
            _ => self.locals.extend_from_slice(&turn.pair),
        }
        let outcome = self.value(expr);
        self.locals.truncate(outer);
        outcome
    }

    fn quantify(&mut self, each: &'a Loop, range: &Value<'a>, decisive: bool) -> Outcome<'a> {
        let mut terms = Terms::settled_by(decisive);
        for turn in turns(range)? {
            self.charge(each.kind.cost_of_turn())?;
            if terms.is_settled_by(self.in_turn(each, &turn, &each.body))? {
                return Ok(decisive.into());
            }
        }
        terms.unsettled()
    }

    fn map_optional(&mut self, each: &'a Loop, optional: &Value<'a>) -> Outcome<'a> {
        let Some(content) = optional.content()? else {
            return Ok(Value::NONE);
        };
        self.locals.push(Ok(content));
        let mapped = self.value(&each.body);
        self.locals.pop();
        match each.kind {
            LoopKind::OptMap => Value::some(mapped?),
            _ => mapped,
        }
    }

    /// Runs the loops that look at every item, and in which any error is the result.
    fn transform(&mut self, each: &'a Loop, range: &Value<'a>) -> Outcome<'a> {
        let mut taken = Vec::new();
        for turn in turns(range)? {
            if let Some(condition) = &each.condition
                && !truth(self.in_turn(each, &turn, condition))?
            {
                continue;
            }
            let result = self.in_turn(each, &turn, &each.body)?;
            let is_test = matches!(each.kind, LoopKind::Filter | LoopKind::ExistsOne);
            if is_test && !truth(Ok(result.clone()))? {
                continue;
            }
            self.charge(each.kind.cost_of_turn())?;
            taken.push((turn, result));
        }
        gather(each.kind, taken, self.budget)
    }
}

fn accepts(overload: &Overload, values: &[Value<'_>]) -> bool {
    let parameters = &overload.signature.parameters;
    values
        .iter()
        .zip(parameters)
        .all(|(value, wanted)| match (value, wanted) {
            // Overloads for lists of several types are told apart by the first item.
            (Value::List(list), Type::List(item)) => list
                .items()
                .flatten()
                .next()
                .is_none_or(|first| first.fits(item)),
            _ => value.fits(wanted),
        })
}

fn turns<'r, 'a>(range: &'r Value<'a>) -> Result<Box<dyn Iterator<Item = Turn<'a>> + 'r>, Stop> {
    match range {
        Value::List(list) => Ok(Box::new(list.items().enumerate().map(|(index, item)| {
            Turn {
                single: item.clone(),
                pair: [Ok(Value::count(index)), item],
            }
        }))),
        Value::Map(map) => Ok(Box::new(map.entries().map(|(key, value)| Turn {
            single: Ok(key.clone()),
            pair: [Ok(key), value],
        }))),
        other => Err(Stop::error(format!(
            "a loop needs a list or a map, and got a value of type {}",
            other.type_name()
        ))),
    }
}

/// The result of a loop, from the turns that it has taken and what its body gave in each.
fn gather<'a>(kind: LoopKind, taken: Vec<(Turn<'a>, Value<'a>)>, budget: &Budget) -> Outcome<'a> {
    let count = taken.len();
    let mut items = Vec::new();
    let mut keyed = Vec::new();
    let mut entries = Entries::default();
    for (
        Turn {
            single,
            pair: [key, _],
        },
        result,
    ) in taken
    {
        match kind {
            LoopKind::Filter => items.push(single?),
            LoopKind::SortBy => keyed.push((result, single?)),
            LoopKind::TransformMap => _ = entries.insert(key?, result, budget)?,
            LoopKind::TransformMapEntry => entries.extend(&result, budget)?,
            _ => items.push(result),
        }
    }
    match kind {
        LoopKind::ExistsOne => Ok((count == 1).into()),
        LoopKind::SortBy => sort_by_key(keyed),
        LoopKind::TransformMap | LoopKind::TransformMapEntry => entries.into_map(),
        _ => Value::list(items),
    }
}
