//! The functions of sprig and of Argo CD that ApplicationSets commonly use. Each takes and gives JSON data.

use std::sync::{Arc, LazyLock};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use gotmpl::{FuncMap, TemplateError, ValueFunc};
use regex::Regex;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::go_values::{as_go_writes, is_empty, printed, result_value, to_data};
use super::growth::{bounded, room_for};
use crate::gitops::values;
use crate::kube::go_json;
use crate::object::{Map, ValueExt};
use crate::{hex, yaml};

/// No template of an Application has a use for a longer repetition.
const MOST_REPEATS: usize = 10_000;

type Function = fn(&Arguments) -> Result<Value, String>;

const FUNCTIONS: &[(&str, Function)] = &[
    ("default", |given| {
        Ok(given.at(if is_empty(given.at(1)) { 0 } else { 1 }).clone())
    }),
    ("empty", |given| Ok(is_empty(given.at(0)).into())),
    ("coalesce", |given| {
        Ok(given
            .0
            .iter()
            .find(|value| !is_empty(value))
            .cloned()
            .unwrap_or_default())
    }),
    ("ternary", |given| {
        Ok(given.at(if given.at(2) == true { 0 } else { 1 }).clone())
    }),
    ("fail", |given| Err(given.text(0)?.to_owned())),
    ("upper", |given| Ok(given.text(0)?.to_uppercase().into())),
    ("lower", |given| Ok(given.text(0)?.to_lowercase().into())),
    ("trim", |given| Ok(given.text(0)?.trim().into())),
    ("trimAll", |given| {
        let signs = given.text(0)?;
        Ok(given
            .text(1)?
            .trim_matches(|sign| signs.contains(sign))
            .into())
    }),
    ("trimPrefix", |given| {
        Ok(given
            .text(1)?
            .strip_prefix(given.text(0)?)
            .unwrap_or(given.text(1)?)
            .into())
    }),
    ("trimSuffix", |given| {
        Ok(given
            .text(1)?
            .strip_suffix(given.text(0)?)
            .unwrap_or(given.text(1)?)
            .into())
    }),
    ("replace", |given| {
        room_for(
            given.text(2)?.matches(given.text(0)?).count(),
            given.text(1)?.len(),
        )?;
        Ok(given
            .text(2)?
            .replace(given.text(0)?, given.text(1)?)
            .into())
    }),
    ("contains", |given| {
        Ok(given.text(1)?.contains(given.text(0)?).into())
    }),
    ("hasPrefix", |given| {
        Ok(given.text(1)?.starts_with(given.text(0)?).into())
    }),
    ("hasSuffix", |given| {
        Ok(given.text(1)?.ends_with(given.text(0)?).into())
    }),
    ("nospace", |given| {
        Ok(given.text(0)?.split_whitespace().collect::<String>().into())
    }),
    ("repeat", |given| {
        room_for(given.count(0)?, given.text(1)?.len())?;
        Ok(given.text(1)?.repeat(given.count(0)?).into())
    }),
    ("indent", |given| Ok(indented(given)?.into())),
    ("nindent", |given| {
        Ok(format!("\n{}", indented(given)?).into())
    }),
    ("trunc", |given| {
        let (length, text) = (given.number(0), given.text(1)?);
        let kept = text.len().min(length.unsigned_abs() as usize);
        Ok(bytes_between(
            text,
            if length < 0 {
                text.len() - kept..text.len()
            } else {
                0..kept
            },
        ))
    }),
    ("substr", |given| {
        let text = given.text(2)?;
        let end = usize::try_from(given.number(1)).map_or(text.len(), |end| end.min(text.len()));
        Ok(bytes_between(
            text,
            (given.number(0).max(0) as usize).min(end)..end,
        ))
    }),
    ("toString", |given| Ok(printed(given.at(0)).into())),
    ("cat", |given| Ok(joined(&given.0, " ", str::to_owned))),
    ("quote", |given| {
        Ok(joined(&given.0, " ", |text| Value::from(text).to_string()))
    }),
    ("squote", |given| {
        Ok(joined(&given.0, " ", |text| format!("'{text}'")))
    }),
    ("join", |given| {
        room_for(given.list(1)?.len(), given.text(0)?.len())?;
        Ok(joined(given.list(1)?, given.text(0)?, str::to_owned))
    }),
    ("splitList", |given| {
        Ok(given.text(1)?.split(given.text(0)?).collect())
    }),
    ("split", |given| {
        let parts = given.text(1)?.split(given.text(0)?).enumerate();
        Ok(parts
            .map(|(index, part)| (format!("_{index}"), part))
            .collect())
    }),
    ("base", |given| {
        Ok(given
            .text(0)?
            .trim_end_matches('/')
            .rsplit('/')
            .next()
            .into())
    }),
    ("dir", |given| {
        Ok(given
            .text(0)?
            .rsplit_once('/')
            .map_or(".", |(folder, _)| folder)
            .into())
    }),
    ("regexMatch", |given| {
        Ok(given.regex(0)?.is_match(given.text(1)?).into())
    }),
    ("regexFind", |given| {
        Ok(given
            .regex(0)?
            .find(given.text(1)?)
            .map_or("", |found| found.as_str())
            .into())
    }),
    ("regexReplaceAll", |given| {
        let regex = given.regex(0)?;
        let text = given.text(1)?;
        let replacement = given.text(2)?;
        room_for(regex.find_iter(text).count(), replacement.len())?;
        room_for(replacement.matches('$').count(), text.len())?;
        Ok(regex.replace_all(text, replacement).into())
    }),
    ("b64enc", |given| Ok(STANDARD.encode(given.text(0)?).into())),
    ("b64dec", |given| {
        let bytes = STANDARD
            .decode(given.text(0)?)
            .map_err(|error| error.to_string())?;
        Ok(String::from_utf8_lossy(&bytes).into())
    }),
    ("sha256sum", |given| {
        Ok(hex::encode(&Sha256::digest(given.text(0)?)).into())
    }),
    ("list", |given| Ok(given.0.clone().into())),
    ("first", |given| {
        Ok(given.list(0)?.first().cloned().unwrap_or_default())
    }),
    ("last", |given| {
        Ok(given.list(0)?.last().cloned().unwrap_or_default())
    }),
    ("rest", |given| {
        Ok(given.list(0)?.iter().skip(1).cloned().collect())
    }),
    ("initial", |given| {
        Ok(given
            .list(0)?
            .split_last()
            .map_or(&[][..], |(_, start)| start)
            .into())
    }),
    ("has", |given| {
        Ok(given.at(1).items().contains(given.at(0)).into())
    }),
    ("append", |given| {
        Ok(given
            .list(0)?
            .iter()
            .chain([given.at(1)])
            .cloned()
            .collect())
    }),
    ("concat", |given| {
        Ok(given.0.iter().flat_map(Value::items).cloned().collect())
    }),
    ("dict", |given| {
        Ok(given
            .0
            .chunks(2)
            .map(|pair| (printed(&pair[0]), pair.get(1).cloned().unwrap_or(json!(""))))
            .collect())
    }),
    ("get", |given| {
        Ok(given
            .map(0)?
            .get(given.text(1)?)
            .cloned()
            .unwrap_or(json!("")))
    }),
    ("hasKey", |given| {
        Ok(given.map(0)?.contains_key(given.text(1)?).into())
    }),
    ("dig", |given| match given.0.as_slice() {
        [keys @ .., default, map] => Ok(keys
            .iter()
            .try_fold(map, |map, key| map.get(key.text()))
            .unwrap_or(default)
            .clone()),
        _ => Err("it needs keys, a default and a map".to_owned()),
    }),
    ("int", |given| Ok(given.number(0).into())),
    ("atoi", |given| Ok(given.number(0).into())),
    ("add", |given| {
        Ok((0..given.0.len())
            .fold(0, |sum: i64, index| sum.wrapping_add(given.number(index)))
            .into())
    }),
    ("sub", |given| {
        Ok(given.number(0).wrapping_sub(given.number(1)).into())
    }),
    ("mul", |given| {
        Ok((0..given.0.len())
            .fold(1, |product: i64, index| {
                product.wrapping_mul(given.number(index))
            })
            .into())
    }),
    ("div", |given| {
        Ok(given
            .number(0)
            .checked_div(given.number(1))
            .ok_or("it divides by zero")?
            .into())
    }),
    ("mod", |given| {
        Ok(given
            .number(0)
            .checked_rem(given.number(1))
            .ok_or("it divides by zero")?
            .into())
    }),
    ("toJson", |given| {
        Ok(go_json::encode(&as_go_writes(given.at(0))).into())
    }),
    ("toYaml", |given| {
        Ok(yaml::to_yaml(&as_go_writes(given.at(0)))
            .trim_end_matches('\n')
            .into())
    }),
    ("fromJson", |given| {
        Ok(serde_json::from_str(given.text(0)?).unwrap_or_default())
    }),
    ("fromYaml", |given| values::parse_map(given.text(0)?)),
    ("fromYamlArray", |given| values::parse(given.text(0)?)),
    ("normalize", |given| Ok(normalized(given.text(0)?).into())),
    ("slugify", slugify),
];

pub fn all() -> FuncMap {
    static ALL: LazyLock<FuncMap> = LazyLock::new(|| {
        let entry = |&(name, function): &(&'static str, Function)| {
            let call: ValueFunc = Arc::new(move |arguments| {
                let result = function(&Arguments(arguments.iter().map(to_data).collect()));
                result
                    .and_then(bounded)
                    .map(|value| result_value(&value))
                    .map_err(|cause| TemplateError::Exec(format!("{name}: {cause}")))
            });
            (name.to_owned(), call)
        };
        FUNCTIONS.iter().map(entry).collect()
    });
    ALL.clone()
}

struct Arguments(Vec<Value>);

impl Arguments {
    fn at(&self, index: usize) -> &Value {
        self.0.get(index).unwrap_or(&Value::Null)
    }

    fn wrong(index: usize, wanted: &str) -> String {
        format!("argument {} must be {wanted}", index + 1)
    }

    fn text(&self, index: usize) -> Result<&str, String> {
        self.at(index)
            .as_str()
            .ok_or_else(|| Self::wrong(index, "a string"))
    }

    fn list(&self, index: usize) -> Result<&[Value], String> {
        self.at(index)
            .as_array()
            .map(Vec::as_slice)
            .ok_or_else(|| Self::wrong(index, "a list"))
    }

    fn map(&self, index: usize) -> Result<&Map, String> {
        self.at(index)
            .as_object()
            .ok_or_else(|| Self::wrong(index, "a map"))
    }

    fn regex(&self, index: usize) -> Result<Regex, String> {
        Regex::new(self.text(index)?).map_err(|_| Self::wrong(index, "a regular expression"))
    }

    /// As in sprig, what is no number counts as zero.
    fn number(&self, index: usize) -> i64 {
        let value = self.at(index);
        let of_float = value.as_f64().map(|number| number as i64);
        value
            .as_i64()
            .or(of_float)
            .or(value.text().parse().ok())
            .unwrap_or(0)
    }

    fn count(&self, index: usize) -> Result<usize, String> {
        let count = usize::try_from(self.number(index))
            .ok()
            .filter(|count| *count <= MOST_REPEATS);
        count.ok_or_else(|| Self::wrong(index, "a small count"))
    }
}

fn joined(values: &[Value], separator: &str, wrap: fn(&str) -> String) -> Value {
    let present = values.iter().filter(|value| !value.is_null());
    present
        .map(|value| wrap(&printed(value)))
        .collect::<Vec<_>>()
        .join(separator)
        .into()
}

fn indented(given: &Arguments) -> Result<String, String> {
    room_for(given.text(1)?.lines().count(), given.count(0)?)?;
    let pad = " ".repeat(given.count(0)?);
    Ok(format!(
        "{pad}{}",
        given.text(1)?.replace('\n', &format!("\n{pad}"))
    ))
}

fn bytes_between(text: &str, range: std::ops::Range<usize>) -> Value {
    String::from_utf8_lossy(&text.as_bytes()[range]).into()
}

/// A text as the name of an object.
pub fn normalized(text: &str) -> String {
    let allowed = |sign: char| {
        if matches!(sign, 'a'..='z' | '0'..='9' | '.') {
            sign
        } else {
            '-'
        }
    };
    let name: String = text.to_lowercase().chars().map(allowed).take(253).collect();
    name.trim_matches(['-', '.']).to_owned()
}

/// `slugify [LENGTH] [CUTS_BETWEEN_WORDS] TEXT`, for ASCII.
fn slugify(given: &Arguments) -> Result<Value, String> {
    let last = given.0.len().saturating_sub(1);
    let length = if last >= 1 { given.count(0)? } else { 50 };
    let cuts_between_words = last < 2 || given.at(1) == true;
    let text = normalized(given.text(last)?);
    let mut slug = text
        .split(['-', '.'])
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-");
    if slug.len() > length {
        let end = slug[..=length].rfind('-').filter(|_| cuts_between_words);
        slug.truncate(end.unwrap_or(length));
    }
    Ok(slug.trim_end_matches('-').into())
}
