//! Each repair of a CRD, and each thing that no repair can mend.

use serde_json::{Value, json};

use super::{crd_with_schema, old_crd, schema_of, upgrade, yaml};
use crate::support::Run;

/// YAML in which `KEEP`, `ANY` and `x-` stand for their long spellings.
fn short(text: &str) -> Value {
    let text = text
        .replace("ANY", "KEEP, nullable: true")
        .replace("KEEP", "x-preserve-unknown-fields: true");
    yaml(&text.replace("x-", "x-kubernetes-"))
}

fn with_spec(more: &str) -> Run {
    upgrade(old_crd("example.com", &short(more)).to_string())
}

fn with_root(schema: &str) -> Run {
    upgrade(crd_with_schema("example.com", &short(schema)).to_string())
}

fn with_field(schema: &str) -> Run {
    with_root(&format!("{{type: object, properties: {{f: {schema}}}}}"))
}

/// An empty `note` means that nothing may be said.
#[track_caller]
fn assert_said(run: &Run, note: &str) {
    let is_right = if note.is_empty() {
        run.stderr.is_empty()
    } else {
        run.stderr.contains(note)
    };
    assert!(
        is_right && !run.stderr.contains("warning"),
        "expected `{note}` in {run:?}"
    );
}

/// A field's schema before and after, and the note.
const FIELDS: &[(&str, &str, &str)] = &[
    (
        "{type: object, properties: {metadata: {type: object}}}",
        "{type: object, KEEP, properties: {metadata: {type: object, KEEP}}}",
        "",
    ),
    (
        "{properties: {a: {type: string}}}",
        "{ANY, properties: {a: {type: string}}}",
        "",
    ),
    ("null", "{ANY}", ""),
    (
        "{type: string, format: date-time}",
        "{type: string, format: date-time, KEEP}",
        "",
    ),
    ("{KEEP}", "{ANY}", ""),
    ("{type: array}", "{type: array, items: {ANY}}", ""),
    (
        "{type: object, additionalProperties: true}",
        "{type: object, KEEP}",
        "",
    ),
    (
        "{type: object, additionalProperties: {}}",
        "{type: object, additionalProperties: {ANY}}",
        "",
    ),
    (
        "{type: object, additionalProperties: false}",
        "{type: object, additionalProperties: false}",
        "",
    ),
    (
        "{type: bool}",
        "{type: boolean}",
        "f.type: `bool` is not a type",
    ),
    (
        "{type: 'String, quoted'}",
        "{type: string}",
        "it is now `string`",
    ),
    ("{type: thing}", "{ANY}", "any value is now accepted"),
    (
        "{type: string, pattern: '^(?!a)'}",
        "{type: string}",
        "f.pattern: removed",
    ),
    (
        r"{type: string, pattern: '(a)\1'}",
        "{type: string}",
        "f.pattern: removed",
    ),
    (
        r"{type: string, pattern: '^\Q(?=\E'}",
        r"{type: string, pattern: '^\Q(?=\E'}",
        "",
    ),
    (
        "{type: string, const: a, $schema: b}",
        "{type: string}",
        "f.const: removed",
    ),
    (
        "{type: string, externalDocs: {url: a, link: b}}",
        "{type: string, externalDocs: {url: a}}",
        "link: removed",
    ),
    (
        "{type: string, format: int-or-string}",
        "{type: string, format: int-or-string}",
        "",
    ),
    ("{x-int-or-string: true}", "{x-int-or-string: true}", ""),
    (
        "{oneOf: [{type: string}, {type: integer}]}",
        "{anyOf: [{type: integer}, {type: string}], x-int-or-string: true, nullable: true}",
        "",
    ),
    (
        "{allOf: [{anyOf: [{type: integer}, {type: string}]}, {minimum: 1}]}",
        "{allOf: [{anyOf: [{type: integer}, {type: string}]}, {minimum: 1}], x-int-or-string: true, nullable: true}",
        "",
    ),
    (
        "{type: string, anyOf: [{type: string, title: t, default: a, minLength: 1}]}",
        "{type: string, anyOf: [{minLength: 1}]}",
        "",
    ),
    (
        "{oneOf: [{type: boolean}, {type: array}]}",
        "{ANY, oneOf: [{allOf: [{enum: [true, false]}]}, {allOf: [{not: {minItems: 1, maxItems: 0}}]}]}",
        "",
    ),
    (
        "{anyOf: [{type: nothing}, {minimum: 1}]}",
        "{ANY, anyOf: [{allOf: [{not: {}}]}, {minimum: 1}]}",
        "`nothing` is not a type",
    ),
    (
        "{anyOf: [{minimum: 1}], oneOf: [{additionalProperties: false}, {required: [a]}]}",
        "{ANY, anyOf: [{minimum: 1}], allOf: [{anyOf: [{}, {required: [a]}]}]}",
        "f.oneOf: now `anyOf`",
    ),
    (
        "{not: {not: {properties: {metadata: {required: [a]}}}}}",
        "{ANY}",
        "f.not: removed",
    ),
    (
        "{not: {properties: {a: {type: string}}}}",
        "{ANY}",
        "a.type: v1 cannot refuse a null here",
    ),
    (
        "{properties: {a: {type: string}}, not: {properties: {a: {type: string, enum: [b]}}}}",
        "{ANY, properties: {a: {type: string}}, not: {properties: {a: {enum: [b]}}}}",
        "",
    ),
    (
        "{type: integer, default: 1}",
        "{type: integer, default: 1}",
        "f.default: this default now acts",
    ),
    (
        "{type: integer, minimum: 2, default: 1}",
        "{type: integer, minimum: 2}",
        "f.default: removed",
    ),
    (
        "{type: array, x-list-type: set, items: {KEEP}}",
        "{type: array, x-list-type: set, items: {KEEP}}",
        "",
    ),
    (
        "{type: array, x-list-type: map, x-list-map-keys: [k], items: {type: object, required: [k], properties: {k: {KEEP}}}}",
        "{type: array, x-list-type: map, x-list-map-keys: [k], items: {type: object, KEEP, required: [k], properties: {k: {KEEP}}}}",
        "",
    ),
    (
        "{type: array, x-list-type: map, x-list-map-keys: [k], items: {type: object, properties: {k: {type: string}}}}",
        "{type: array, items: {type: object, KEEP, properties: {k: {type: string}}}}",
        "an optional or nullable key; items may now repeat",
    ),
    (
        "{type: array, x-list-type: set, items: {type: object}}",
        "{type: array, items: {type: object, KEEP}}",
        "not atomic",
    ),
    (
        "{type: array, x-list-type: set, items: {type: string, nullable: true}}",
        "{type: array, items: {type: string, nullable: true}}",
        "nullable items",
    ),
];

const ROOTS: &[(&str, &str, &str)] = &[
    ("{}", "{type: object, KEEP}", ""),
    ("{additionalProperties: true}", "{type: object, KEEP}", ""),
    (
        "{additionalProperties: {type: string}}",
        "{type: object, KEEP}",
        "additionalProperties: removed",
    ),
    (
        "{properties: {kind: {default: Widget}, metadata: {description: d, required: [name], properties: {name: {maxLength: 3}, labels: {}}}}}",
        "{type: object, KEEP, properties: {kind: {type: string}, metadata: {type: object, properties: {name: {type: string, maxLength: 3}}}}}",
        "metadata.required: removed",
    ),
    (
        "{anyOf: [{properties: {kind: {enum: [Widget]}, a: {items: {minimum: 1}}}}]}",
        "{type: object, KEEP, anyOf: [{properties: {kind: {enum: [Widget]}, a: {items: {minimum: 1}}}}], properties: {kind: {type: string}, a: {ANY, items: {ANY}}}}",
        "",
    ),
    (
        "{properties: {m: {type: object, additionalProperties: {}}}, anyOf: [{properties: {m: {properties: {a: {minimum: 1}}}}}]}",
        "{type: object, KEEP, properties: {m: {type: object, additionalProperties: {ANY}}}, anyOf: [{properties: {m: {properties: {}}}}]}",
        "a rule for one key of a map",
    ),
];

/// The upgraded CRD of every row above.
pub fn every_repair() -> Vec<Value> {
    FIELDS
        .iter()
        .map(|row| with_field(row.0))
        .chain(ROOTS.iter().map(|row| with_root(row.0)))
        .map(|run| run.json())
        .collect()
}

#[test]
fn schemas_are_repaired() {
    let fields = FIELDS
        .iter()
        .map(|row| (with_field(row.0), "/properties/f", row));
    for (run, pointer, (before, after, note)) in
        fields.chain(ROOTS.iter().map(|row| (with_root(row.0), "", row)))
    {
        let run = run.exits(0);
        assert_eq!(
            schema_of(&run.json()).pointer(pointer),
            Some(&short(after)),
            "{before}"
        );
        assert_said(&run, note);
    }
}

#[test]
fn a_schema_that_already_pruned_is_left_alone_but_for_a_default_with_unknown_fields() {
    let schema = |default| {
        format!("{{type: object, properties: {{a: {{type: object{default}}}, b: {{KEEP}}}}}}")
    };
    let old = schema(", default: {c: 1}");
    let run = with_spec(&format!(
        "{{preserveUnknownFields: false, validation: {{openAPIV3Schema: {old}}}}}"
    ))
    .exits(0);
    assert_eq!(*schema_of(&run.json()), short(&schema("")));
    assert_said(&run, "a.default: removed");
}

#[test]
fn a_version_that_is_not_served_needed_no_schema_even_with_pruning() {
    let run = with_spec(
        "{preserveUnknownFields: false, versions: [{name: v1, served: false, storage: true}]}",
    )
    .exits(0);
    assert_eq!(*schema_of(&run.json()), short("{type: object, KEEP}"));
}

#[test]
fn shared_settings_move_into_every_version() {
    let run = with_spec(
        "{versions: [{name: v1, served: true, storage: true}, {name: v0, served: false, storage: false}],
          subresources: {status: {}}, additionalPrinterColumns: [{name: A, type: string, JSONPath: .a, width: 3}]}",
    );
    let rest = "schema: {openAPIV3Schema: {type: object, KEEP}}, subresources: {status: {}},
                additionalPrinterColumns: [{name: A, type: string, jsonPath: .a}]";
    let expected = format!(
        "{{group: example.com, names: {{kind: Widget, plural: widgets}}, scope: Namespaced, preserveUnknownFields: false,
           versions: [{{name: v1, served: true, storage: true, {rest}}}, {{name: v0, served: false, storage: false, {rest}}}]}}"
    );
    assert_eq!(run.json()["spec"], short(&expected));
    assert_said(&run, "spec.additionalPrinterColumns[0].width: removed");
}

#[test]
fn a_conversion_webhook_keeps_its_review_version() {
    let run = with_spec(
        "{conversion: {strategy: Webhook, webhookClientConfig: {url: 'https://a', caBundle: Cg==}}}",
    );
    let webhook = yaml(
        "{clientConfig: {url: 'https://a', caBundle: Cg==}, conversionReviewVersions: [v1beta1]}",
    );
    assert_eq!(
        run.json()["spec"]["conversion"],
        json!({"strategy": "Webhook", "webhook": webhook})
    );
    assert_said(&run, "caBundle: this is no certificate");
}

#[test]
fn only_kubernetes_own_groups_need_approval_and_status_is_dropped() {
    for (group, written, expected) in [
        ("a.k8s.io", None, Some("unapproved, converted from v1beta1")),
        ("kubernetes.io", Some("soon"), Some("unapproved, soon")),
        (
            "a.k8s.io",
            Some("https://example.com/1"),
            Some("https://example.com/1"),
        ),
        ("a.x-k8s.io", None, None),
    ] {
        let mut crd = old_crd(group, &json!({}));
        crd["status"] = json!({"storedVersions": []});
        written.into_iter().for_each(|it| {
            crd["metadata"]["annotations"] = json!({"api-approved.kubernetes.io": it})
        });
        let new = upgrade(crd.to_string()).json();
        assert_eq!(
            new["metadata"]["annotations"]["api-approved.kubernetes.io"].as_str(),
            expected
        );
        assert_eq!(new.get("status"), None);
    }
}

#[test]
fn what_no_release_accepts_is_an_error_with_its_path() {
    let map_list = |keys, key| {
        format!(
            "{{type: array, x-list-type: map, x-list-map-keys: {keys}, items: {{type: object, required: [k], properties: {{k: {key}}}}}}}"
        )
    };
    for (schema, phrase) in [
        ("{$ref: '#/a'}", "f.$ref"),
        (
            "{anyOf: [{patternProperties: {a: {}}}]}",
            "f.anyOf[0].patternProperties",
        ),
        ("{definitions: {a: {}}}", "f.definitions"),
        ("{dependencies: {a: [b]}}", "f.dependencies"),
        ("{additionalItems: false}", "f.additionalItems"),
        ("{id: a}", "f.id"),
        ("{items: [{}]}", "f.items"),
        ("{uniqueItems: true}", "f.uniqueItems"),
        ("{type: 'null'}", "nullable: true"),
        (
            "{type: [string, integer]}",
            "expected a string, found a list",
        ),
        ("{required: true}", "expected a list of strings"),
        (
            "{type: object, x-preserve-unknown-fields: false}",
            "leave the keyword out",
        ),
        (
            "{properties: {a: {}}, additionalProperties: false}",
            "beside `properties`",
        ),
        (
            "{type: object, KEEP, properties: {a: {}}}",
            "f.properties.a: this field has no type",
        ),
        ("{type: string, x-list-type: set}", "without `type: array`"),
        (
            "{type: string, x-map-type: atomic}",
            "without `type: object`",
        ),
        (
            "{type: object, x-embedded-resource: true}",
            "can hold no field",
        ),
        (&map_list("[]", "{type: string}"), "without keys"),
        (&map_list("[j]", "{type: string}"), "do not declare"),
        (&map_list("[k, k]", "{type: string}"), "a repeated key"),
        (&map_list("[k]", "{type: object}"), "not a scalar"),
    ] {
        with_field(schema).refuses(&["<stdin>:1", "widgets.example.com", phrase]);
    }
    for (spec, phrase) in [
        (
            "{validation: {openAPIV3Schema: {type: array}}}",
            "refused every one",
        ),
        (
            "{validation: {openAPIV3Schema: {nullable: true}}}",
            "openAPIV3Schema.nullable",
        ),
        (
            "{validation: {openAPIV3Schema: {oneOf: [{}]}}, subresources: {status: {}}}",
            "status subresource",
        ),
        (
            "{validation: {openAPIV3Schema: {}}, preserveUnknownFields: false}",
            "lacks the type",
        ),
        ("{preserveUnknownFields: false}", "needs a schema"),
        ("{versions: [{name: v2}]}", "the first of `versions`"),
        (
            "{versions: [{name: v1, subresources: {status: {}}}], subresources: {status: {}}}",
            "together with",
        ),
        ("{version: null}", "a CRD needs `version`"),
    ] {
        with_spec(spec).refuses(&[phrase]);
    }
}
