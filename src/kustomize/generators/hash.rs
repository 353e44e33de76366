//! The suffix that makes a generated object's name change with its data.

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::diagnostic::Diagnostics;
use crate::hex;
use crate::kube::go_json;
use crate::kustomize::resource::Resource;
use crate::kustomize::tree::{self, Node, Outcome, Reading, Shape};

const SUFFIX_DIGITS: usize = 10;

pub fn add_hashes(resources: &mut [Resource]) -> Outcome<()> {
    for resource in resources
        .iter_mut()
        .filter(|resource| resource.history.needs_hash)
    {
        let suffix = suffix_of(&go_json::encode(&hashed_data(resource)?));
        resource.remember_id()?;
        let name = resource.metadata("name").cloned().unwrap_or_default();
        resource.set_metadata("name", &format!("{}-{suffix}", name.value()), &name.place)?;
    }
    Ok(())
}

/// Its keys are sorted. The name in it is always empty, and labels and annotations play no part.
fn hashed_data(resource: &Resource) -> Outcome<Value> {
    let body = &resource.body;
    let (always, if_map): (&[&str], &str) = match resource.kind() {
        "ConfigMap" => (&["data", "kind", "name"], "binaryData"),
        "Secret" => (&["data", "kind", "name", "type"], "stringData"),
        _ => {
            return Err(body
                .place
                .needs_kustomize("a patch gives this generated object another kind"));
        }
    };
    let mut hashed = serde_json::Map::new();
    for key in always {
        let field = body.get(key).filter(|_| *key != "name");
        hashed.insert((*key).to_owned(), field_data(field)?);
    }
    if let Some(map) = body
        .get(if_map)
        .filter(|field| field.shape() != Shape::Scalar)
    {
        hashed.insert(if_map.to_owned(), field_data(Some(map))?);
    }
    hashed.sort_keys();
    Ok(hashed.into())
}

fn field_data(field: Option<&Node>) -> Outcome<Value> {
    match field {
        Some(map) if map.shape() == Shape::Map => {
            tree::to_value(map, Reading::ThroughText, &mut Diagnostics::default())
        }
        Some(list) if list.shape() == Shape::List => Ok(Value::Null),
        other => Ok(other.map_or("", Node::text).into()),
    }
}

/// Some digits become letters, so that the suffix spells no word and is no number.
fn suffix_of(json: &str) -> String {
    let digits = hex::encode(&Sha256::digest(json));
    let letter = |digit: char| match digit {
        '0' => 'g',
        '1' => 'h',
        '3' => 'k',
        'a' => 'm',
        'e' => 't',
        other => other,
    };
    digits.chars().take(SUFFIX_DIGITS).map(letter).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_suffix_is_kustomizes() {
        assert_eq!(
            suffix_of(r#"{"data":{"a":"b"},"kind":"ConfigMap","name":""}"#),
            "4h2mbtbbt6"
        );
        assert_eq!(
            suffix_of(r#"{"data":{},"kind":"Secret","name":"","type":"Opaque"}"#),
            "46f8b28mk5"
        );
    }
}
