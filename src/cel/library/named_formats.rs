//! Kubernetes' library of named formats, such as `format.dns1123Label()`.

use super::arguments::Arguments;
use super::overload::{Feature, Implementation, Table};
use super::price::Price;
use crate::cel::stop::Stop;
use crate::cel::value::{Outcome, Value};
use crate::kube::formats;
use crate::kube::syntax::{self, Verdict, require};
use crate::kube::url::Url;

/// Each function gives the format of its own name.
const FORMATS: [(&str, Implementation); 13] = [
    ("byte", |_| Ok(Value::Format("byte"))),
    ("date", |_| Ok(Value::Format("date"))),
    ("datetime", |_| Ok(Value::Format("datetime"))),
    ("dns1035Label", |_| Ok(Value::Format("dns1035Label"))),
    ("dns1035LabelPrefix", |_| {
        Ok(Value::Format("dns1035LabelPrefix"))
    }),
    ("dns1123Label", |_| Ok(Value::Format("dns1123Label"))),
    ("dns1123LabelPrefix", |_| {
        Ok(Value::Format("dns1123LabelPrefix"))
    }),
    ("dns1123Subdomain", |_| {
        Ok(Value::Format("dns1123Subdomain"))
    }),
    ("dns1123SubdomainPrefix", |_| {
        Ok(Value::Format("dns1123SubdomainPrefix"))
    }),
    ("labelValue", |_| Ok(Value::Format("labelValue"))),
    ("qualifiedName", |_| Ok(Value::Format("qualifiedName"))),
    ("uri", |_| Ok(Value::Format("uri"))),
    ("uuid", |_| Ok(Value::Format("uuid"))),
];

pub fn declare(table: &mut Table) {
    table.begin(Feature::new("named formats", 31));
    for (name, run) in FORMATS {
        table.add(&format!("format::{name}() -> Format"), run);
    }
    table.add("format::named(string) -> optional<Format>", |call| {
        let wanted = call.text(0)?;
        let found = FORMATS.iter().find(|(name, _)| *name == wanted);
        Value::optional(found.map(|(name, _)| Value::Format(name)))
    });
    table.add_priced(
        "Format.validate(string) -> optional<list<string>>",
        Price::Validate,
        validate,
    );
}

fn validate<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let Value::Format(name) = call.value(0) else {
        return Err(Stop::no_overload());
    };
    match verdict(name, call.text(1)?) {
        Ok(()) => Ok(Value::NONE),
        Err(rule) => Value::some(Value::list(vec![Value::text(rule)])?),
    }
}

fn verdict(format: &str, text: &str) -> Verdict {
    if let Some(whole_format) = format.strip_suffix("Prefix") {
        return syntax::as_prefix(text, |name| verdict(whole_format, name));
    }
    match format {
        "dns1035Label" => syntax::dns_1035_label(text),
        "dns1123Label" => syntax::dns_label(text),
        "dns1123Subdomain" => syntax::dns_subdomain(text),
        "labelValue" => syntax::label_value(text),
        "qualifiedName" => syntax::qualified_name(text),
        "uri" => require(Url::is_valid(text), "invalid URI for request"),
        "uuid" => require(formats::is_uuid(text), "does not match the UUID format"),
        "byte" => require(formats::is_one_line_of_base64(text), "invalid base64"),
        "date" => require(formats::is_date(text), "invalid date"),
        _ => require(
            formats::is_time(&text.to_ascii_uppercase()),
            "invalid datetime",
        ),
    }
}
