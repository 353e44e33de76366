//! Works out the types that are left open, such as that of `[]`. The rules are those of cel-go's checker.

use crate::cel::types::Type;

/// A type with more parts than this counts as `dyn`. Each of a row of loops can double the parts of the one before.
const MOST_PARTS: usize = 256;

/// What each type parameter has turned out to be.
#[derive(Default)]
pub struct Inference {
    bindings: Vec<Option<Type>>,
    /// What the current attempt has replaced, so that it can be undone.
    replaced: Vec<(usize, Option<Type>)>,
}

impl Inference {
    pub fn fresh(&mut self) -> Type {
        self.bindings.push(None);
        Type::Parameter(self.bindings.len() - 1)
    }

    /// Whether each pair of types can be one type. Parameters are bound only if all can.
    pub fn unify<'t>(&mut self, pairs: impl IntoIterator<Item = (&'t Type, &'t Type)>) -> bool {
        self.replaced.clear();
        let all_fit = pairs.into_iter().all(|(one, other)| self.fits(one, other));
        if !all_fit {
            while let Some((parameter, earlier)) = self.replaced.pop() {
                self.bindings[parameter] = earlier;
            }
        }
        all_fit
    }

    fn fits(&mut self, one: &Type, other: &Type) -> bool {
        match (one, other) {
            (value, Type::Parameter(parameter)) | (Type::Parameter(parameter), value) => {
                self.bind(*parameter, value)
            }
            (Type::Dyn, _) | (_, Type::Dyn) => true,
            (Type::Null, value) | (value, Type::Null) => is_nullable(value),
            _ => {
                one.is_same_kind(other)
                    && one
                        .parts()
                        .zip(other.parts())
                        .all(|(own, others)| self.fits(own, others))
            }
        }
    }

    fn bind(&mut self, parameter: usize, value: &Type) -> bool {
        let value = self.resolved(value);
        let bound = self.resolved(&Type::Parameter(parameter));
        let binding = match &bound {
            _ if bound == value => return true,
            Type::Parameter(open) if mentions(&value, *open) => return false,
            Type::Parameter(open) => {
                self.set(*open, value);
                return true;
            }
            _ if self.fits(&value, &bound) => {
                most_general(self.resolved(&value), self.resolved(&bound))
            }
            _ => return false,
        };
        self.set(parameter, binding);
        true
    }

    fn set(&mut self, parameter: usize, value: Type) {
        let earlier = self.bindings[parameter].replace(value);
        self.replaced.push((parameter, earlier));
    }

    /// A type with all that is known filled in.
    pub fn resolved(&self, open: &Type) -> Type {
        let mut allowance = MOST_PARTS;
        self.resolved_within(open, &mut allowance)
            .unwrap_or(Type::Dyn)
    }

    fn resolved_within(&self, open: &Type, allowance: &mut usize) -> Option<Type> {
        *allowance = allowance.checked_sub(1)?;
        Some(match open {
            Type::Parameter(parameter) => match &self.bindings[*parameter] {
                Some(bound) => self.resolved_within(bound, allowance)?,
                None => open.clone(),
            },
            Type::List(item) => Type::list(self.resolved_within(item, allowance)?),
            Type::Optional(inner) => Type::optional(self.resolved_within(inner, allowance)?),
            Type::Map(key, value) => Type::map(
                self.resolved_within(key, allowance)?,
                self.resolved_within(value, allowance)?,
            ),
            _ => open.clone(),
        })
    }

    /// As [`Self::resolved`], with `dyn` for all that is still open.
    pub fn settled(&self, open: &Type) -> Type {
        without_parameters(&self.resolved(open))
    }
}

fn without_parameters(open: &Type) -> Type {
    match open {
        Type::Parameter(_) => Type::Dyn,
        _ => open.with_parts(without_parameters),
    }
}

fn mentions(within: &Type, parameter: usize) -> bool {
    *within == Type::Parameter(parameter) || within.parts().any(|part| mentions(part, parameter))
}

fn is_nullable(value: &Type) -> bool {
    matches!(
        value,
        Type::Null
            | Type::Duration
            | Type::Timestamp
            | Type::Optional(_)
            | Type::Object(_)
            | Type::Opaque(_)
    )
}

/// Of two types that fit one another, the one that says less.
pub fn most_general(one: Type, other: Type) -> Type {
    if says_no_more(&one, &other) {
        one
    } else {
        other
    }
}

fn says_no_more(one: &Type, other: &Type) -> bool {
    match one {
        Type::Dyn | Type::Parameter(_) => true,
        _ => {
            one.is_same_kind(other)
                && one
                    .parts()
                    .zip(other.parts())
                    .all(|(own, others)| says_no_more(own, others))
        }
    }
}
