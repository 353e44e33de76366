//! Reads tokens into a tree, by the grammar in CEL's language definition.

use super::error::{CompileError, Compiled};
use super::macros;
use super::tokens::{Token, tokens};
use crate::cel::declared::is_reserved;
use crate::cel::tree::{Access, Element, Expr, Form, Index, Literal, Select};
use crate::limits;

/// The server's limit on the length of an expression.
const MOST_CHARACTERS: usize = 100_000;

/// The operators between two operands, from the loosest to the tightest.
const PRECEDENCE: [&[&str]; 5] = [
    &["||"],
    &["&&"],
    &["==", "!=", "<", "<=", ">", ">=", "in"],
    &["+", "-"],
    &["*", "/", "%"],
];

pub fn parse(source: &str) -> Compiled<Expr> {
    if source.chars().count() > MOST_CHARACTERS {
        return Err(CompileError::at(
            0,
            format!("it has more than {MOST_CHARACTERS} characters"),
        ));
    }
    let mut parser = Parser {
        tokens: tokens(source)?,
        nesting: 0,
    };
    let expr = parser.expression()?;
    match parser.peek() {
        Token::End => Ok(expr),
        _ => Err(parser.unexpected()),
    }
}

struct Parser<'s> {
    /// Those that are left, with the next one last.
    tokens: Vec<(Token<'s>, usize)>,
    nesting: usize,
}

fn too_deep(offset: usize) -> CompileError {
    CompileError::at(
        offset,
        format!("it is nested more than {} deep", limits::CEL_NESTING),
    )
}

/// A long chain such as `a + b + c` is as deep a tree as nested brackets are.
fn node(form: Form, offset: usize) -> Compiled<Expr> {
    let expr = Expr::new(form, offset);
    // The operands at the bottom do not count.
    if expr.height > limits::CEL_NESTING + 1 {
        return Err(too_deep(offset));
    }
    Ok(expr)
}

/// Taking tokens.
impl<'s> Parser<'s> {
    fn peek(&self) -> &Token<'s> {
        self.tokens.last().map_or(&Token::End, |(token, _)| token)
    }

    fn offset(&self) -> usize {
        self.tokens.last().map_or(0, |(_, offset)| *offset)
    }

    fn is_at(&self, sign: &str) -> bool {
        matches!(self.peek(), Token::Sign(next) if *next == sign)
    }

    fn take(&mut self, sign: &str) -> bool {
        let is_next = self.is_at(sign);
        if is_next {
            self.tokens.pop();
        }
        is_next
    }

    fn expect(&mut self, sign: &str) -> Compiled<()> {
        if self.take(sign) {
            return Ok(());
        }
        let mut error = self.unexpected();
        error.message += &format!(", where `{sign}` belongs");
        Err(error)
    }

    fn word(&mut self) -> Compiled<&'s str> {
        let Token::Word(word) = *self.peek() else {
            return Err(self.unexpected());
        };
        self.tokens.pop();
        Ok(word)
    }

    fn unexpected(&self) -> CompileError {
        let message = match self.peek() {
            Token::Word(text) | Token::Sign(text) => format!("unexpected `{text}`"),
            Token::Int(_) | Token::Literal(_) => "unexpected value".into(),
            Token::End => "unexpected end".into(),
        };
        CompileError::at(self.offset(), message)
    }
}

/// The grammar's rules.
impl Parser<'_> {
    fn expression(&mut self) -> Compiled<Expr> {
        self.nesting += 1;
        if self.nesting > limits::CEL_NESTING {
            return Err(too_deep(self.offset()));
        }
        let mut expr = self.operation(0)?;
        if self.is_at("?") {
            expr = self.conditional(expr)?;
        }
        self.nesting -= 1;
        Ok(expr)
    }

    fn conditional(&mut self, condition: Expr) -> Compiled<Expr> {
        let offset = self.offset();
        self.expect("?")?;
        let if_true = self.operation(0)?;
        self.expect(":")?;
        let if_false = self.expression()?;
        node(
            Form::Conditional(Box::new([condition, if_true, if_false])),
            offset,
        )
    }

    /// The next operator and its level, unless it is looser than this level.
    fn operator_from(&self, loosest: usize) -> Option<(&'static str, usize)> {
        let Token::Sign(sign) = *self.peek() else {
            return None;
        };
        let level = PRECEDENCE.iter().position(|signs| signs.contains(&sign))?;
        (level >= loosest).then_some((sign, level))
    }

    fn operation(&mut self, loosest: usize) -> Compiled<Expr> {
        let mut left = self.unary()?;
        while let Some((sign, level)) = self.operator_from(loosest) {
            left = self.continued(left, sign, level)?;
        }
        Ok(left)
    }

    /// An operand with the operator that follows it. All the terms of `&&` or `||` go into one node.
    fn continued(&mut self, left: Expr, sign: &str, level: usize) -> Compiled<Expr> {
        let offset = self.offset();
        let is_logic = matches!(sign, "&&" | "||");
        let mut terms = vec![left];
        while (is_logic || terms.len() < 2) && self.take(sign) {
            terms.push(self.operation(level + 1)?);
        }
        if is_logic {
            node(
                Form::Logic {
                    decisive: sign == "||",
                    terms,
                },
                offset,
            )
        } else {
            node(Form::call(sign, false, terms), offset)
        }
    }

    fn unary(&mut self) -> Compiled<Expr> {
        let offset = self.offset();
        let sign = if self.is_at("!") { "!" } else { "-" };
        let mut count: usize = 0;
        let is_literal = self.is_at_negative_number();
        while !is_literal && self.take(sign) {
            count += 1;
        }
        let mut operand = self.primary()?;
        while self.is_at(".") || self.is_at("[") {
            operand = self.suffixed(operand)?;
        }
        if count.is_multiple_of(2) {
            return Ok(operand);
        }
        node(Form::call(sign, false, vec![operand]), offset)
    }

    fn is_at_negative_number(&self) -> bool {
        matches!(
            self.tokens[..],
            [
                ..,
                (Token::Int(_) | Token::Literal(Literal::Double(_)), _),
                (Token::Sign("-"), _)
            ]
        )
    }

    /// An operand with one index, field or method after it.
    fn suffixed(&mut self, operand: Expr) -> Compiled<Expr> {
        if self.take("[") {
            return self.indexed(operand);
        }
        self.expect(".")?;
        let access = if self.take("?") {
            Access::Optional
        } else {
            Access::Plain
        };
        let offset = self.offset();
        let field = self.word()?;
        if access == Access::Plain && self.take("(") {
            let arguments = self.arguments()?;
            return node(macros::method(operand, field, arguments)?, offset);
        }
        node(
            Form::Select(Box::new(Select {
                operand,
                field: field.into(),
                access,
            })),
            offset,
        )
    }

    fn indexed(&mut self, operand: Expr) -> Compiled<Expr> {
        let is_optional = self.take("?");
        let offset = self.offset();
        let key = self.expression()?;
        self.expect("]")?;
        node(
            Form::Index(Box::new(Index {
                operand,
                key,
                is_optional,
            })),
            offset,
        )
    }

    fn primary(&mut self) -> Compiled<Expr> {
        let offset = self.offset();
        if self.take("(") {
            let inner = self.expression()?;
            self.expect(")")?;
            return Ok(inner);
        }
        let form = match self.peek() {
            Token::Sign("[") => self.list(),
            Token::Sign("{") => self.map(),
            Token::Sign(".") | Token::Word(_) => self.name_or_call(),
            _ => self.literal(),
        };
        node(form?, offset)
    }

    fn literal(&mut self) -> Compiled<Form> {
        let unexpected = self.unexpected();
        let is_negative = self.is_at_negative_number() && self.take("-");
        let literal = match self.tokens.pop() {
            Some((Token::Int(magnitude), offset)) => {
                let magnitude = i128::from(magnitude);
                let signed = if is_negative { -magnitude } else { magnitude };
                let out_of_range = |_| CompileError::at(offset, "this number is out of range");
                Literal::Int(signed.try_into().map_err(out_of_range)?)
            }
            Some((Token::Literal(Literal::Double(double)), _)) if is_negative => {
                Literal::Double(-double)
            }
            Some((Token::Literal(literal), _)) => literal,
            _ => return Err(unexpected),
        };
        Ok(Form::Literal(literal))
    }

    fn name_or_call(&mut self) -> Compiled<Form> {
        self.take(".");
        let offset = self.offset();
        let name = self.word()?;
        if is_reserved(name) {
            return Err(CompileError::at(
                offset,
                format!("`{name}` is a reserved word"),
            ));
        }
        if self.take("(") {
            return macros::function(name, self.arguments()?);
        }
        Ok(Form::Name(name.into()))
    }

    /// What follows the opening bracket of a call. Unlike a list, it may not end in a comma.
    fn arguments(&mut self) -> Compiled<Vec<Expr>> {
        let mut arguments = Vec::new();
        if !self.is_at(")") {
            arguments.push(self.expression()?);
            while self.take(",") {
                arguments.push(self.expression()?);
            }
        }
        self.expect(")")?;
        Ok(arguments)
    }

    fn list(&mut self) -> Compiled<Form> {
        self.expect("[")?;
        let mut items = Vec::new();
        while self.has_another(items.is_empty(), "]")? {
            let is_optional = self.take("?");
            items.push(Element {
                value: self.expression()?,
                is_optional,
            });
        }
        Ok(Form::List(items))
    }

    fn map(&mut self) -> Compiled<Form> {
        self.expect("{")?;
        let mut entries = Vec::new();
        while self.has_another(entries.is_empty(), "}")? {
            let is_optional = self.take("?");
            let key = self.expression()?;
            self.expect(":")?;
            entries.push((
                key,
                Element {
                    value: self.expression()?,
                    is_optional,
                },
            ));
        }
        Ok(Form::Map(entries))
    }

    /// Takes the comma before the next element of a list or a map, or else its closing bracket.
    fn has_another(&mut self, is_first: bool, closing: &str) -> Compiled<bool> {
        let follows_comma = self.take(",");
        if follows_comma != is_first && !self.is_at(closing) {
            return Ok(true);
        }
        self.expect(closing)?;
        Ok(false)
    }
}
