//! Functions of strings: the language's own, cel-go's extension, and Kubernetes' for regular expressions.
//!
//! Positions count characters, not bytes.

use std::borrow::Cow;

use super::arguments::Arguments;
use super::formatting;
use super::overload::{Feature, Table};
use super::price::Price;
use crate::cel::stop::Stop;
use crate::cel::value::{Outcome, Value};
use crate::kube::pattern::{Regex, go_regex_for};

/// The work of building a regular expression, in steps.
const STEPS_TO_BUILD_A_PATTERN: usize = 2_000;
/// A short pattern may still be large once it is built, as with a counted repetition.
const BUILT_BYTES_PER_STEP: usize = 8;

pub fn declare(table: &mut Table) {
    table.add_priced("string.contains(string) -> bool", Price::Contains, |call| {
        Ok(call.text(0)?.contains(call.text(1)?).into())
    });
    table.add_priced("string.startsWith(string) -> bool", Price::Affix, |call| {
        Ok(call.text(0)?.starts_with(call.text(1)?).into())
    });
    table.add_priced("string.endsWith(string) -> bool", Price::Affix, |call| {
        Ok(call.text(0)?.ends_with(call.text(1)?).into())
    });
    table.add_priced("string.matches(string) -> bool", Price::Match, matches);
    table.add("matches(string, string) -> bool", matches);
    table.add_priced("string.find(string) -> string", Price::Find, find);
    table.add_priced(
        "string.findAll(string) -> list<string>",
        Price::Find,
        find_all,
    );
    table.add_priced(
        "string.findAll(string, int) -> list<string>",
        Price::Find,
        find_all,
    );

    table.add("string.charAt(int) -> string", character_at);
    table.add_priced("string.indexOf(string) -> int", Price::Traverse, index_of);
    table.add_priced(
        "string.indexOf(string, int) -> int",
        Price::Traverse,
        index_of,
    );
    table.add_priced(
        "string.lastIndexOf(string) -> int",
        Price::Traverse,
        last_index_of,
    );
    table.add_priced(
        "string.lastIndexOf(string, int) -> int",
        Price::Traverse,
        last_index_of,
    );
    table.add_priced("string.lowerAscii() -> string", Price::Rewrite(1), |call| {
        Ok(Value::text(&call.text(0)?.to_ascii_lowercase()))
    });
    table.add_priced("string.upperAscii() -> string", Price::Rewrite(1), |call| {
        Ok(Value::text(&call.text(0)?.to_ascii_uppercase()))
    });
    table.add_priced("string.trim() -> string", Price::Rewrite(1), |call| {
        Ok(Value::text(call.text(0)?.trim()))
    });
    table.add_priced(
        "string.substring(int) -> string",
        Price::Rewrite(1),
        substring,
    );
    table.add_priced(
        "string.substring(int, int) -> string",
        Price::Rewrite(1),
        substring,
    );
    table.add_priced(
        "string.replace(string, string) -> string",
        Price::Replace,
        replace,
    );
    table.add_priced(
        "string.replace(string, string, int) -> string",
        Price::Replace,
        replace,
    );
    table.add_priced("string.split(string) -> list<string>", Price::Split, split);
    table.add_priced(
        "string.split(string, int) -> list<string>",
        Price::Split,
        split,
    );
    table.add_priced("list<string>.join() -> string", Price::Join, join);
    table.add_priced("list<string>.join(string) -> string", Price::Join, join);

    table.begin(Feature::new("`format` and `strings.quote`", 29));
    table.add_priced(
        "string.format(list<dyn>) -> string",
        Price::Scan(1),
        formatting::format,
    );
    table.add_priced(
        "strings::quote(string) -> string",
        Price::Rewrite(2),
        |call| Ok(Value::text(&formatting::quoted(call.text(0)?))),
    );
}

/// Runs the regular expression that is the second argument.
fn with_regex<'a>(
    call: &Arguments<'_, 'a>,
    search: impl FnOnce(&Regex, &str) -> Outcome<'a>,
) -> Outcome<'a> {
    let text = call.text(0)?;
    if let Some(regex) = call.pattern.and_then(|pattern| pattern.regex_for(text)) {
        if let Cow::Owned(built) = &regex {
            call.budget
                .work(built.memory_usage() / BUILT_BYTES_PER_STEP)?;
        }
        return search(&regex, text);
    }
    let source = call.text(1)?;
    call.budget
        .work(STEPS_TO_BUILD_A_PATTERN * (1 + source.len() / 64))?;
    let regex = go_regex_for(source, text)
        .ok_or_else(|| Stop::error("the pattern is no regular expression in Go's syntax"))?;
    call.budget
        .work(regex.memory_usage() / BUILT_BYTES_PER_STEP)?;
    search(&regex, text)
}

fn matches<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    with_regex(call, |regex, text| Ok(regex.is_match(text).into()))
}

fn find<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    with_regex(call, |regex, text| {
        Ok(Value::text(
            regex.find(text).map_or("", |found| &text[found.range()]),
        ))
    })
}

/// A count that is absent or negative sets no limit.
fn limit(call: &Arguments<'_, '_>, place: usize) -> Result<usize, Stop> {
    let count = call
        .optional_int(place)?
        .and_then(|count| usize::try_from(count).ok());
    Ok(count.unwrap_or(usize::MAX))
}

fn list_of_texts<'a, 't>(
    call: &Arguments<'_, 'a>,
    texts: impl Iterator<Item = &'t str>,
) -> Outcome<'a> {
    let mut items = Vec::new();
    for text in texts {
        call.budget.work_on_copies(2)?;
        items.push(Value::text(text));
    }
    Value::list(items)
}

fn find_all<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let most = limit(call, 2)?;
    with_regex(call, |regex, text| {
        list_of_texts(
            call,
            regex
                .find_iter(text)
                .take(most)
                .map(|found| &text[found.range()]),
        )
    })
}

/// The byte at which a character starts. The position just after the last one is in range.
fn byte_offset(text: &str, position: i64) -> Result<usize, Stop> {
    let mut offsets = text
        .char_indices()
        .map(|(offset, _)| offset)
        .chain([text.len()]);
    let offset = usize::try_from(position)
        .ok()
        .and_then(|position| offsets.nth(position));
    offset.ok_or_else(|| Stop::error(format!("index out of range: {position}")))
}

fn character_at<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let text = call.text(0)?;
    let rest = &text[byte_offset(text, call.int(1)?)?..];
    let length = rest.chars().next().map_or(0, char::len_utf8);
    Ok(Value::text(&rest[..length]))
}

fn substring<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let text = call.text(0)?;
    let start = byte_offset(text, call.int(1)?)?;
    let end = match call.optional_int(2)? {
        Some(position) => byte_offset(text, position)?,
        None => text.len(),
    };
    let part = text
        .get(start..end)
        .ok_or_else(|| Stop::error("a substring ends before it starts"))?;
    Ok(Value::text(part))
}

fn position_value<'a>(text: &str, offset: Option<usize>) -> Value<'a> {
    offset.map_or(Value::Int(-1), |offset| {
        Value::count(text[..offset].chars().count())
    })
}

/// Where a search starts. `None` if that is at the end or beyond it, where nothing is found.
fn search_start(text: &str, position: i64) -> Result<Option<usize>, Stop> {
    match byte_offset(text, position) {
        Err(error) if position < 0 => Err(error),
        found => Ok(found.ok().filter(|offset| *offset < text.len())),
    }
}

fn index_of<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let text = call.text(0)?;
    let sought = call.text(1)?;
    let position = call.optional_int(2)?.unwrap_or(0);
    if sought.is_empty() {
        return Ok(Value::Int(position));
    }
    let found =
        search_start(text, position)?.and_then(|start| Some(start + text[start..].find(sought)?));
    Ok(position_value(text, found))
}

fn last_index_of<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let text = call.text(0)?;
    let sought = call.text(1)?;
    let Some(position) = call.optional_int(2)? else {
        return Ok(position_value(text, text.rfind(sought)));
    };
    if sought.is_empty() {
        return Ok(Value::Int(position));
    }
    let last_start = search_start(text, position)?;
    let found = last_start
        .and_then(|start| text[..text.floor_char_boundary(start + sought.len())].rfind(sought));
    Ok(position_value(text, found))
}

fn replace<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let text = call.text(0)?;
    let old = call.text(1)?;
    let new = call.text(2)?;
    let count = text.matches(old).take(limit(call, 3)?).count();
    call.budget.work_on_bytes(count.saturating_mul(new.len()))?;
    Ok(Value::text(&text.replacen(old, new, count)))
}

fn split<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let text = call.text(0)?;
    let separator = call.text(1)?;
    let most = limit(call, 2)?;
    if !separator.is_empty() {
        return list_of_texts(call, text.splitn(most, separator));
    }
    // Go splits between the characters, and makes no empty part at either end.
    let parts = text.splitn(most.saturating_add(1), "").skip(1);
    list_of_texts(call, parts.filter(|part| !part.is_empty()))
}

fn join<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let separator = if call.values.len() > 1 {
        call.text(1)?
    } else {
        ""
    };
    let mut joined = String::new();
    for (index, item) in call.list(0)?.items().enumerate() {
        let Value::Text(text) = item? else {
            return Err(Stop::error("only strings can be joined"));
        };
        call.budget.work_on_bytes(separator.len() + text.len())?;
        if index > 0 {
            joined += separator;
        }
        joined += &text;
    }
    Ok(Value::text(&joined))
}
