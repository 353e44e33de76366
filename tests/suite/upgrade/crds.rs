//! Each repair of a CRD, and each thing that no repair can mend.

use serde_json::{Value, json};

use super::{ExpectedNote, assert_noted, crd_with_schema, old_crd, schema_of, upgrade, yaml};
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

/// A repair gives notes, and never a warning.
#[track_caller]
fn assert_said(run: &Run, note: Option<ExpectedNote>) {
    assert_noted(run, note);
    assert!(!run.stderr.contains("warning"), "{run:?}");
}

struct Repaired {
    before: &'static str,
    after: &'static str,
    note: Option<ExpectedNote>,
}

const FIELDS: &[Repaired] = &[
    Repaired {
        before: "{type: object, properties: {metadata: {type: object}}}",
        after: "{type: object, KEEP, properties: {metadata: {type: object, KEEP}}}",
        note: None,
    },
    Repaired {
        before: "{properties: {a: {type: string}}}",
        after: "{ANY, properties: {a: {type: string}}}",
        note: None,
    },
    Repaired {
        before: "null",
        after: "{ANY}",
        note: None,
    },
    Repaired {
        before: "{type: string, format: date-time}",
        after: "{type: string, format: date-time, KEEP}",
        note: None,
    },
    Repaired {
        before: "{KEEP}",
        after: "{ANY}",
        note: None,
    },
    Repaired {
        before: "{type: array}",
        after: "{type: array, items: {ANY}}",
        note: None,
    },
    Repaired {
        before: "{type: object, additionalProperties: true}",
        after: "{type: object, KEEP}",
        note: None,
    },
    Repaired {
        before: "{type: object, additionalProperties: {}}",
        after: "{type: object, additionalProperties: {ANY}}",
        note: None,
    },
    Repaired {
        before: "{type: object, additionalProperties: false}",
        after: "{type: object, additionalProperties: false}",
        note: None,
    },
    Repaired {
        before: "{type: bool}",
        after: "{type: boolean}",
        note: Some(ExpectedNote {
            code: "schema-type-replaced",
            named: "f.type: `bool`",
        }),
    },
    Repaired {
        before: "{type: 'String, quoted'}",
        after: "{type: string}",
        note: Some(ExpectedNote {
            code: "schema-type-replaced",
            named: "`string`",
        }),
    },
    Repaired {
        before: "{type: thing}",
        after: "{ANY}",
        note: Some(ExpectedNote {
            code: "schema-type-replaced",
            named: "`thing`",
        }),
    },
    Repaired {
        before: "{type: string, pattern: '^(?!a)'}",
        after: "{type: string}",
        note: Some(ExpectedNote {
            code: "schema-pattern-removed",
            named: "f.pattern",
        }),
    },
    Repaired {
        before: r"{type: string, pattern: '(a)\1'}",
        after: "{type: string}",
        note: Some(ExpectedNote {
            code: "schema-pattern-removed",
            named: "f.pattern",
        }),
    },
    Repaired {
        before: r"{type: string, pattern: '^\Q(?=\E'}",
        after: r"{type: string, pattern: '^\Q(?=\E'}",
        note: None,
    },
    Repaired {
        before: "{type: string, const: a, $schema: b}",
        after: "{type: string}",
        note: Some(ExpectedNote {
            code: "unread-field-removed",
            named: "f.const",
        }),
    },
    Repaired {
        before: "{type: string, externalDocs: {url: a, link: b}}",
        after: "{type: string, externalDocs: {url: a}}",
        note: Some(ExpectedNote {
            code: "unread-field-removed",
            named: "externalDocs.link",
        }),
    },
    Repaired {
        before: "{type: string, format: int-or-string}",
        after: "{type: string, format: int-or-string}",
        note: None,
    },
    Repaired {
        before: "{x-int-or-string: true}",
        after: "{x-int-or-string: true}",
        note: None,
    },
    Repaired {
        before: "{oneOf: [{type: string}, {type: integer}]}",
        after: "{anyOf: [{type: integer}, {type: string}], x-int-or-string: true, nullable: true}",
        note: None,
    },
    Repaired {
        before: "{allOf: [{anyOf: [{type: integer}, {type: string}]}, {minimum: 1}]}",
        after: "{allOf: [{anyOf: [{type: integer}, {type: string}]}, {minimum: 1}], x-int-or-string: true, nullable: true}",
        note: None,
    },
    Repaired {
        before: "{type: string, anyOf: [{type: string, title: t, default: a, minLength: 1}]}",
        after: "{type: string, anyOf: [{minLength: 1}]}",
        note: None,
    },
    Repaired {
        before: "{oneOf: [{type: boolean}, {type: array}]}",
        after: "{ANY, oneOf: [{allOf: [{enum: [true, false]}]}, {allOf: [{not: {minItems: 1, maxItems: 0}}]}]}",
        note: None,
    },
    Repaired {
        before: "{oneOf: [{properties: {k: {type: boolean, enum: [true]}}}, {properties: {k: {type: string, pattern: a}}}]}",
        after: "{ANY, oneOf: [{properties: {k: {enum: [true], allOf: [{enum: [true, false]}]}}}, \
            {properties: {k: {pattern: a, allOf: [{not: {minLength: 1, maxLength: 0}}]}}, \
            allOf: [{anyOf: [{minProperties: 1, maxProperties: 0}, {not: {required: [k], properties: {k: {not: {}}}}}]}]}]}",
        note: None,
    },
    Repaired {
        before: "{anyOf: [{type: nothing}, {minimum: 1}]}",
        after: "{ANY, anyOf: [{allOf: [{not: {}}]}, {minimum: 1}]}",
        note: Some(ExpectedNote {
            code: "schema-type-replaced",
            named: "`nothing`",
        }),
    },
    Repaired {
        before: "{anyOf: [{minimum: 1}], oneOf: [{additionalProperties: false}, {required: [a]}]}",
        after: "{ANY, anyOf: [{minimum: 1}], allOf: [{anyOf: [{}, {required: [a]}]}]}",
        note: Some(ExpectedNote {
            code: "schema-junctor-loosened",
            named: "f.oneOf",
        }),
    },
    Repaired {
        before: "{not: {not: {properties: {metadata: {required: [a]}}}}}",
        after: "{ANY}",
        note: Some(ExpectedNote {
            code: "schema-junctor-loosened",
            named: "f.not:",
        }),
    },
    Repaired {
        before: "{not: {properties: {a: {type: string}}}}",
        after: "{ANY}",
        note: Some(ExpectedNote {
            code: "schema-junctor-loosened",
            named: "a.type",
        }),
    },
    Repaired {
        before: "{properties: {a: {type: string}}, not: {properties: {a: {type: string, enum: [b]}}}}",
        after: "{ANY, properties: {a: {type: string}}, not: {properties: {a: {enum: [b]}}}}",
        note: None,
    },
    Repaired {
        before: "{type: integer, default: 1}",
        after: "{type: integer, default: 1}",
        note: Some(ExpectedNote {
            code: "schema-default-acts",
            named: "f.default",
        }),
    },
    Repaired {
        before: "{type: integer, minimum: 2, default: 1}",
        after: "{type: integer, minimum: 2}",
        note: Some(ExpectedNote {
            code: "schema-default-removed",
            named: "f.default",
        }),
    },
    Repaired {
        before: "{type: array, x-list-type: set, items: {KEEP}}",
        after: "{type: array, x-list-type: set, items: {KEEP}}",
        note: None,
    },
    Repaired {
        before: "{type: array, x-list-type: map, x-list-map-keys: [k], items: {type: object, required: [k], properties: {k: {KEEP}}}}",
        after: "{type: array, x-list-type: map, x-list-map-keys: [k], items: {type: object, KEEP, required: [k], properties: {k: {KEEP}}}}",
        note: None,
    },
    Repaired {
        before: "{type: array, x-list-type: map, x-list-map-keys: [k], items: {type: object, properties: {k: {type: string}}}}",
        after: "{type: array, items: {type: object, KEEP, properties: {k: {type: string}}}}",
        note: Some(ExpectedNote {
            code: "schema-list-type-removed",
            named: "list-type",
        }),
    },
    Repaired {
        before: "{type: array, x-list-type: set, items: {type: object}}",
        after: "{type: array, items: {type: object, KEEP}}",
        note: Some(ExpectedNote {
            code: "schema-list-type-removed",
            named: "list-type",
        }),
    },
    Repaired {
        before: "{type: array, x-list-type: set, items: {type: string, nullable: true}}",
        after: "{type: array, items: {type: string, nullable: true}}",
        note: Some(ExpectedNote {
            code: "schema-list-type-removed",
            named: "list-type",
        }),
    },
];

const ROOTS: &[Repaired] = &[
    Repaired {
        before: "{}",
        after: "{type: object, KEEP}",
        note: None,
    },
    Repaired {
        before: "{additionalProperties: true}",
        after: "{type: object, KEEP}",
        note: None,
    },
    Repaired {
        before: "{additionalProperties: {type: string}}",
        after: "{type: object, KEEP}",
        note: Some(ExpectedNote {
            code: "schema-rule-removed",
            named: "additionalProperties",
        }),
    },
    Repaired {
        before: "{properties: {kind: {default: Widget}, metadata: {description: d, required: [name], properties: {name: {maxLength: 3}, labels: {}}}}}",
        after: "{type: object, KEEP, properties: {kind: {type: string}, metadata: {type: object, properties: {name: {type: string, maxLength: 3}}}}}",
        note: Some(ExpectedNote {
            code: "schema-rule-removed",
            named: "metadata.required",
        }),
    },
    Repaired {
        before: "{anyOf: [{properties: {kind: {enum: [Widget]}, a: {items: {minimum: 1}}}}]}",
        after: "{type: object, KEEP, anyOf: [{properties: {kind: {enum: [Widget]}, a: {items: {minimum: 1}}}}], properties: {kind: {type: string}, a: {ANY, items: {ANY}}}}",
        note: None,
    },
    Repaired {
        before: "{properties: {m: {type: object, additionalProperties: {}}}, anyOf: [{properties: {m: {properties: {a: {minimum: 1}}}}}]}",
        after: "{type: object, KEEP, properties: {m: {type: object, additionalProperties: {ANY}}}, anyOf: [{properties: {m: {properties: {}}}}]}",
        note: Some(ExpectedNote {
            code: "schema-rule-removed",
            named: "m.properties.a",
        }),
    },
];

/// The upgraded CRD of every row above.
pub fn every_repair() -> Vec<Value> {
    let fields = FIELDS.iter().map(|row| with_field(row.before));
    let roots = ROOTS.iter().map(|row| with_root(row.before));
    fields.chain(roots).map(|run| run.json()).collect()
}

#[test]
fn fields_are_repaired() {
    for row in FIELDS {
        let run = with_field(row.before).exits(0);
        assert_eq!(
            schema_of(&run.json())["properties"]["f"],
            short(row.after),
            "{}",
            row.before
        );
        assert_said(&run, row.note);
    }
}

#[test]
fn roots_are_repaired() {
    for row in ROOTS {
        let run = with_root(row.before).exits(0);
        assert_eq!(*schema_of(&run.json()), short(row.after), "{}", row.before);
        assert_said(&run, row.note);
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
    let note = ExpectedNote {
        code: "schema-default-removed",
        named: "a.default",
    };
    assert_said(&run, Some(note));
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
    let note = ExpectedNote {
        code: "unread-field-removed",
        named: "spec.additionalPrinterColumns[0].width",
    };
    assert_said(&run, Some(note));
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
    let note = ExpectedNote {
        code: "placeholder-ca-bundle",
        named: "caBundle",
    };
    assert_said(&run, Some(note));
}

#[test]
fn only_kubernetes_own_groups_need_approval_and_status_is_dropped() {
    struct Approval<'a> {
        group: &'a str,
        written: Option<&'a str>,
        expected: Option<&'a str>,
    }
    let cases = [
        Approval {
            group: "a.k8s.io",
            written: None,
            expected: Some("unapproved, converted from v1beta1"),
        },
        Approval {
            group: "kubernetes.io",
            written: Some("soon"),
            expected: Some("unapproved, soon"),
        },
        Approval {
            group: "a.k8s.io",
            written: Some("https://example.com/1"),
            expected: Some("https://example.com/1"),
        },
        Approval {
            group: "a.x-k8s.io",
            written: None,
            expected: None,
        },
    ];
    for Approval {
        group,
        written,
        expected,
    } in cases
    {
        let mut crd = old_crd(group, &json!({}));
        crd["status"] = json!({"storedVersions": []});
        if let Some(written) = written {
            crd["metadata"]["annotations"] = json!({"api-approved.kubernetes.io": written});
        }
        let new = upgrade(crd.to_string()).json();
        assert_eq!(
            new["metadata"]["annotations"]["api-approved.kubernetes.io"].as_str(),
            expected
        );
        assert_eq!(new.get("status"), None);
    }
}

struct BadCrd<'a> {
    yaml: &'a str,
    /// The end of the path that the error names.
    path: &'a str,
}

#[test]
fn a_field_that_no_release_accepts_is_an_error_with_its_path() {
    let map_list = |keys, key| {
        format!(
            "{{type: array, x-list-type: map, x-list-map-keys: {keys}, items: {{type: object, required: [k], properties: {{k: {key}}}}}}}"
        )
    };
    let cases = [
        BadCrd {
            yaml: "{$ref: '#/a'}",
            path: "f.$ref",
        },
        BadCrd {
            yaml: "{anyOf: [{patternProperties: {a: {}}}]}",
            path: "f.anyOf[0].patternProperties",
        },
        BadCrd {
            yaml: "{definitions: {a: {}}}",
            path: "f.definitions",
        },
        BadCrd {
            yaml: "{dependencies: {a: [b]}}",
            path: "f.dependencies",
        },
        BadCrd {
            yaml: "{additionalItems: false}",
            path: "f.additionalItems",
        },
        BadCrd {
            yaml: "{id: a}",
            path: "f.id",
        },
        BadCrd {
            yaml: "{items: [{}]}",
            path: "f.items",
        },
        BadCrd {
            yaml: "{uniqueItems: true}",
            path: "f.uniqueItems",
        },
        BadCrd {
            yaml: "{type: 'null'}",
            path: "f.type",
        },
        BadCrd {
            yaml: "{type: [string, integer]}",
            path: "f.type",
        },
        BadCrd {
            yaml: "{required: true}",
            path: "f.required",
        },
        BadCrd {
            yaml: "{type: object, x-preserve-unknown-fields: false}",
            path: "f.x-kubernetes-preserve-unknown-fields",
        },
        BadCrd {
            yaml: "{properties: {a: {}}, additionalProperties: false}",
            path: "f.additionalProperties",
        },
        BadCrd {
            yaml: "{type: object, KEEP, properties: {a: {}}}",
            path: "f.properties.a:",
        },
        BadCrd {
            yaml: "{type: string, x-list-type: set}",
            path: "f.x-kubernetes-list-type",
        },
        BadCrd {
            yaml: "{type: string, x-map-type: atomic}",
            path: "f.x-kubernetes-map-type",
        },
        BadCrd {
            yaml: "{type: object, x-embedded-resource: true}",
            path: "f.x-kubernetes-embedded-resource",
        },
        BadCrd {
            yaml: &map_list("[]", "{type: string}"),
            path: "f.x-kubernetes-list-type",
        },
        BadCrd {
            yaml: &map_list("[j]", "{type: string}"),
            path: "f.x-kubernetes-list-map-keys",
        },
        BadCrd {
            yaml: &map_list("[k, k]", "{type: string}"),
            path: "f.x-kubernetes-list-map-keys",
        },
        BadCrd {
            yaml: &map_list("[k]", "{type: object}"),
            path: "f.x-kubernetes-list-map-keys",
        },
    ];
    for BadCrd { yaml, path } in cases {
        with_field(yaml).refuses_with(
            "unconvertible-crd",
            &["<stdin>:1", "widgets.example.com", path],
        );
    }
}

#[test]
fn a_spec_that_no_release_accepts_is_an_error_with_its_path() {
    let cases = [
        BadCrd {
            yaml: "{validation: {openAPIV3Schema: {type: array}}}",
            path: "openAPIV3Schema.type",
        },
        BadCrd {
            yaml: "{validation: {openAPIV3Schema: {nullable: true}}}",
            path: "openAPIV3Schema.nullable",
        },
        BadCrd {
            yaml: "{validation: {openAPIV3Schema: {oneOf: [{}]}}, subresources: {status: {}}}",
            path: "openAPIV3Schema.oneOf",
        },
        BadCrd {
            yaml: "{validation: {openAPIV3Schema: {}}, preserveUnknownFields: false}",
            path: "openAPIV3Schema:",
        },
        BadCrd {
            yaml: "{preserveUnknownFields: false}",
            path: "spec.versions[0]:",
        },
        BadCrd {
            yaml: "{versions: [{name: v2}]}",
            path: "spec.version:",
        },
        BadCrd {
            yaml: "{versions: [{name: v1, subresources: {status: {}}}], subresources: {status: {}}}",
            path: "spec.versions[0].subresources",
        },
        BadCrd {
            yaml: "{version: null}",
            path: "spec.versions:",
        },
    ];
    for BadCrd { yaml, path } in cases {
        with_spec(yaml).refuses_with("unconvertible-crd", &[path]);
    }
}
