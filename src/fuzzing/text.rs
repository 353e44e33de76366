//! The parsers of short texts. They are so quick that one target gives each input to all of them.

use super::{arguments, deployers, formats};

const PROPERTIES: &[fn(&str) -> bool] = &[
    arguments::dump_record,
    arguments::flag_value,
    deployers::argo_template,
    deployers::envsubst,
    deployers::helm_set,
    deployers::version_range,
    formats::duration,
    formats::go_regexp,
    formats::narrowed_regexp,
    formats::schedule,
    formats::string_format,
    formats::timestamp,
    formats::url,
];

/// Returns whether any of them took the text.
pub fn text(text: &str) -> bool {
    let mut has_parsed = false;
    for property in PROPERTIES {
        has_parsed |= property(text);
    }
    has_parsed
}
