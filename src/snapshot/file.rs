//! The stored form: a YAML stream whose first document gives the format's version and the masks.
//!
//! Users commit these files, so every later release must read version 1 as this one does.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Masking, Snapshot, identity};
use crate::config::{self, Place};
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed};
use crate::object::{self, Object, Origin};
use crate::render::lead_with;
use crate::yaml::{self, Parsed, Source};

const VERSION_KEY: &str = "dryrigSnapshot";
const VERSION: u64 = 1;

/// It has no `kind`, so that nothing applies a snapshot, with its markers, to a cluster.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Header {
    #[serde(rename = "dryrigSnapshot")]
    _version: u64,
    #[serde(default)]
    masks: Vec<String>,
    #[serde(default)]
    show_secrets: bool,
}

impl Snapshot {
    pub fn read(source: Source, diagnostics: &mut Diagnostics) -> Result<Self, Failed> {
        let name = source.name().to_owned();
        let mut documents = yaml::read(source, diagnostics)?.into_iter();
        let Some(header) = documents
            .next()
            .filter(|first| first.value.get(VERSION_KEY).is_some())
        else {
            let problem = Diagnostic::error(
                Code::UNSORTED,
                format!("this is not a snapshot, which starts with `{VERSION_KEY}`"),
            );
            return Err(diagnostics.fail(
                problem
                    .with_help("manifests go to standard input; to replace this file, delete it")
                    .in_file(name),
            ));
        };
        let masking = read_header(header, diagnostics)?;
        let objects: Result<Vec<Vec<Object>>, _> = documents.map(object::from_parsed).collect();
        let objects = objects.map_err(|problem| diagnostics.fail(problem))?;
        Ok(Self {
            masking,
            objects: objects.into_iter().flatten().collect(),
        })
    }

    pub fn to_text(&self) -> String {
        let mut header = json!({VERSION_KEY: VERSION});
        if !self.masking.masks.is_empty() {
            header["masks"] = self.masking.masks.iter().map(ToString::to_string).collect();
        }
        if self.masking.shows_secrets {
            header["showSecrets"] = true.into();
        }
        let documents: Vec<String> = [yaml::to_yaml(&header)]
            .into_iter()
            .chain(self.objects.iter().map(text_of))
            .collect();
        format!(
            "# Written by `dryrig snapshot --update`.\n{}",
            documents.join("---\n")
        )
    }
}

fn read_header(
    Parsed { document, value }: Parsed,
    diagnostics: &mut Diagnostics,
) -> Result<Masking, Failed> {
    let origin = Origin::new(document);
    let root = Place::root(&origin);
    if value[VERSION_KEY] != VERSION {
        let problem = root.at(VERSION_KEY).error(
            Code::UNSORTED,
            format!("this release reads only version {VERSION} of the format"),
        );
        return Err(diagnostics.fail(problem.with_help("use a newer dryrig")));
    }
    let header: Header = config::decode(&value, &origin, diagnostics)?;
    let masks = root.at("masks").each(&header.masks).map(|(text, place)| {
        text.parse()
            .map_err(|cause: String| place.error(Code::UNSORTED, cause))
    });
    let masks = masks
        .collect::<Result<_, _>>()
        .map_err(|problem| diagnostics.fail(problem))?;
    Ok(Masking {
        masks,
        shows_secrets: header.show_secrets,
    })
}

/// The same data gives the same file, so that version control shows only real changes.
pub fn put_in_order(objects: &mut [Object]) {
    objects.sort_by_cached_key(|object| {
        let identity = identity(object);
        (
            identity.kind,
            identity.group,
            identity.namespace,
            identity.name,
            text_of(object),
        )
    });
}

/// An object as YAML, with its type and metadata first and all other keys sorted.
pub fn text_of(object: &Object) -> String {
    let mut body = object.body().clone();
    body.sort_all_objects();
    lead_with(&mut body, &["apiVersion", "kind", "metadata"]);
    yaml::to_yaml(&body)
}
