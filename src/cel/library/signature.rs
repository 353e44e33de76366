//! Reads signatures as the libraries write them, such as `list<A>.indexOf(A) -> int`.

use crate::cel::types::Type;

const OPAQUE: [&str; 11] = [
    "Authorizer",
    "CIDR",
    "Decision",
    "Format",
    "GroupCheck",
    "IP",
    "PathCheck",
    "Quantity",
    "ResourceCheck",
    "Semver",
    "URL",
];

#[derive(Debug)]
pub struct Signature {
    pub name: String,
    /// Whether the first parameter stands before the name.
    pub is_method: bool,
    pub parameters: Vec<Type>,
    pub result: Type,
    /// How many of the letters `A` and `B` it uses.
    pub type_parameters: usize,
}

impl Signature {
    /// A function whose own name has a dot in it is written with `::`, as in `optional::of(A) -> optional<A>`.
    pub fn of(written: &str) -> Self {
        let (call, result) = written.split_once(") -> ").unwrap_or_default();
        let (head, listed) = call.split_once('(').unwrap_or_default();
        let (target, name) = match head.split_once('.') {
            Some((target, name)) => (Some(target), name),
            None => (None, head),
        };
        let others = listed.split(", ").filter(|parameter| !parameter.is_empty());
        let parameters: Vec<Type> = target.into_iter().chain(others).map(read_type).collect();
        let result = read_type(result);
        let counts = parameters.iter().chain([&result]).map(count_parameters);
        Self {
            name: name.replace("::", "."),
            is_method: target.is_some(),
            type_parameters: counts.max().unwrap_or(0),
            parameters,
            result,
        }
    }
}

fn read_type(written: &str) -> Type {
    let (name, inner) = written
        .strip_suffix('>')
        .and_then(|open| open.split_once('<'))
        .unwrap_or((written, ""));
    match name {
        "A" => Type::Parameter(0),
        "B" => Type::Parameter(1),
        "bool" => Type::Bool,
        "bytes" => Type::Bytes,
        "double" => Type::Double,
        "duration" => Type::Duration,
        "dyn" => Type::Dyn,
        "int" => Type::Int,
        "string" => Type::Text,
        "timestamp" => Type::Timestamp,
        "type" => Type::Meta,
        "uint" => Type::Uint,
        "list" => Type::list(read_type(inner)),
        "optional" => Type::optional(read_type(inner)),
        "map" => {
            let (key, value) = inner.split_once(',').unwrap_or_default();
            Type::map(read_type(key), read_type(value))
        }
        _ => {
            let opaque = OPAQUE.into_iter().find(|known| *known == name);
            debug_assert!(opaque.is_some(), "a signature names the type `{written}`");
            opaque.map_or(Type::Dyn, Type::Opaque)
        }
    }
}

fn count_parameters(generic: &Type) -> usize {
    match generic {
        Type::Parameter(number) => number + 1,
        _ => generic.parts().map(count_parameters).max().unwrap_or(0),
    }
}
