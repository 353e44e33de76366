//! Kubernetes' library of URLs.

use std::rc::Rc;

use indexmap::IndexMap;

use super::arguments::Arguments;
use super::conversions::converted;
use super::overload::Table;
use super::price::Price;
use crate::cel::stop::Stop;
use crate::cel::value::{Outcome, Value};
use crate::kube::url::Url;

pub fn declare(table: &mut Table) {
    table.add("isURL(string) -> bool", |call| {
        Ok(Url::is_valid(call.text(0)?).into())
    });
    table.add_priced("url(string) -> URL", Price::Rewrite(1), |call| {
        converted(
            Url::parse(call.text(0)?).map(Rc::new).map(Value::Url),
            "URL",
        )
    });
    table.add("URL.getScheme() -> string", |call| {
        Ok(Value::text(&url(call)?.scheme))
    });
    table.add("URL.getHost() -> string", |call| {
        Ok(Value::text(&url(call)?.host))
    });
    table.add("URL.getHostname() -> string", |call| {
        Ok(Value::text(url(call)?.hostname()))
    });
    table.add("URL.getPort() -> string", |call| {
        Ok(Value::text(url(call)?.port()))
    });
    table.add("URL.getEscapedPath() -> string", |call| {
        Ok(Value::text(&url(call)?.escaped_path()))
    });
    table.add("URL.getQuery() -> map<string,list<string>>", query);
}

fn url<'c>(call: &Arguments<'c, '_>) -> Result<&'c Url, Stop> {
    let Value::Url(url) = call.value(0) else {
        return Err(Stop::no_overload());
    };
    call.budget.work(url.length())?;
    Ok(url)
}

fn query<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let mut by_key: IndexMap<String, Vec<Value<'a>>> = IndexMap::new();
    for (key, value) in url(call)?.query_pairs() {
        by_key.entry(key).or_default().push(Value::text(&value));
    }
    let mut entries = Vec::new();
    for (key, values) in by_key {
        entries.push((Value::text(&key), Value::list(values)?));
    }
    Value::map(entries)
}
