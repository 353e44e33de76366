#!/usr/bin/env python3
"""Regenerate the tables in src/schema/data/ that say how other releases differ from the catalogue's.

Usage: tools/releases.py SERVERS API APIEXTENSIONS

SERVERS holds etcd/bin/etcd, and 1.N/bin/kube-apiserver for each release in WITH_SERVER; conda-forge has them all. API
and APIEXTENSIONS are clones of kubernetes/api and kubernetes/apiextensions-apiserver, from which the other releases
are read. For 1.37, check both out as they stood on 24 July 2026.
Run tools/catalog.py first.
"""
from __future__ import annotations

import itertools
import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import catalog
from catalog import DATA, Kind, Schema
from go_types import GoTypes

CATALOGUE = 34
WITH_SERVER = (21, 22, 23, 24, 25, 29, 30, 31, 32, 33)
# For each release with no server: its revision in both repositories, and the releases whose findings it inherits.
FROM_SOURCE: dict[int, tuple[str, tuple[int, ...]]] = {
    26: ("v0.26.0", (25, 29)),
    27: ("v0.27.0", (29, 26)),
    28: ("v0.28.0", (29, 27)),
    35: ("v0.35.0", (34,)),
    36: ("v0.36.0", (35,)),
    37: ("HEAD", (36,)),
}
DERIVED_ATTRIBUTES: Schema = {"type": "array", "items": {"$ref": "resource.v1.DeviceDerivedAttribute"}}
# What the published schemas of 1.37, as the crate k8s-openapi carries them, have beyond that revision.
LATE_FIELDS: dict[str, dict[str, Schema]] = {
    "core.v1.NodeSystemInfo": {"runningInUserNamespace": {"type": "boolean"}},
    "resource.v1.DeviceCounterConsumption": {"compatibilityGroups": {"type": "array", "items": {"type": "string"}}},
    "resource.v1.DeviceDerivedAttribute": {"expression": {"type": "string"}, "name": {"type": "string"}},
    "resource.v1.DeviceSubRequest": {"derivedAttributes": DERIVED_ATTRIBUTES},
    "resource.v1.ExactDeviceRequest": {"derivedAttributes": DERIVED_ATTRIBUTES},
}
# Stands for a type's own keywords in the column of fields.
OWN_KEYWORDS = "."
ABSENT = "-"


@dataclass
class Release:
    kinds: list[Kind]
    types: dict[str, Schema]


def read_catalogue() -> Release:
    kinds: list[Kind] = []
    for line in (DATA / "kinds.tsv").read_text().splitlines():
        api_version, name, plural, scope, status, type_name = line.split("\t")
        kinds.append(Kind(api_version, name, plural, scope == "Namespaced", status == "status", type_name))
    rows = (line.split("\t") for line in (DATA / "types.tsv").read_text().splitlines())
    return Release(kinds, {name: json.loads(schema) for name, schema in rows})


def ask_server(servers: Path, minor: int, base: Release) -> Release:
    """Old servers have only OpenAPI v2, so that is what all are asked for."""
    with catalog.running_server(servers / "etcd/bin/etcd", servers / f"1.{minor}/bin/kube-apiserver") as server:
        schemas = server.get("/openapi/v2")["definitions"]
        types = {catalog.short_name(name): catalog.trim(schema) for name, schema in schemas.items()}
        kinds = catalog.read_kinds("v1", server.get("/api/v1")["resources"], schemas)
        for group in server.get("/apis")["groups"]:
            for version in group["versions"]:
                api_version = version["groupVersion"]
                kinds += catalog.read_kinds(api_version, server.get(f"/apis/{api_version}")["resources"], schemas)
        sites = catalog.find_sites(kinds, types)
        catalog.learn_fills(server, types, sites)
        catalog.learn_zeros(server, types, sites)
    for name in sites:
        known_fields = base.types.get(name, {}).get("properties", {})
        for key, field in types[name].get("properties", {}).items():
            add_what_v2_lacks(field, known_fields.get(key, {}))
    return Release(kinds, {name: types[name] for name in sites})


def add_what_v2_lacks(field: Schema, known: Schema) -> None:
    """Takes defaults and enums from the catalogue. The values that an older release refuses belong to feature gates."""
    field.pop("enum", None)
    field |= {keyword: known[keyword] for keyword in ("default", "enum") if keyword in known}
    if known.get("x-fill") == {}:
        field["x-fill"] = {}
    if "items" in field:
        add_what_v2_lacks(field["items"], known.get("items", {}))


def read_source(source: GoTypes, minor: int, neighbours: list[Release]) -> Release:
    """The source says which fields there are. What a server has shown of a field is worth more than its declaration."""
    kinds = {(kind.api_version, kind.name): kind for kind in source.stable_kinds()}
    for neighbour in neighbours:
        for kind in neighbour.kinds:
            if source.serves(kind, minor):
                kinds[kind.api_version, kind.name] = kind
    types: dict[str, Schema] = {}
    wanted = [kind.type_name for kind in kinds.values()]
    while wanted:
        name = wanted.pop()
        if name in types:
            continue
        known = [neighbour.types[name] for neighbour in neighbours if name in neighbour.types]
        declared = source.struct(name)
        if declared is None and not known:
            sys.exit(f"no source declares {name}")
        types[name] = known[0] if declared is None else with_findings(declared, known)
        wanted += references(types[name])
    return Release(list(kinds.values()), types)


def with_findings(declared: Schema, known: list[Schema]) -> Schema:
    fields: dict[str, Schema] = {}
    for key, field in declared["properties"].items():
        namesakes = [schema["properties"][key] for schema in known if key in schema.get("properties", {})]
        alike = [other for other in namesakes if list(references(other)) == list(references(field))]
        fields[key] = dict(alike[0]) if alike else field
        if "enum" in fields[key] and "enum" in field:
            fields[key]["enum"] = sorted({*fields[key]["enum"], *field["enum"]})
    return (known[0] if known else declared) | {"properties": fields}


def references(schema: Schema) -> Iterator[str]:
    if "$ref" in schema:
        yield schema["$ref"]
    children = [schema[key] for key in ("items", "additionalProperties") if key in schema]
    for child in [*children, *schema.get("properties", {}).values()]:
        yield from references(child)


def meaning(schema: Schema | None) -> Any:
    """A field with its implied list type spelt out, since older releases leave most list types unsaid."""
    if schema is None or schema.get("type") != "array":
        return schema and {key: value for key, value in schema.items() if key != "x-kubernetes-list-type"}
    implied: Schema = {"x-kubernetes-list-type": "atomic"}
    if "merge" in schema.get("x-kubernetes-patch-strategy", ""):
        key = schema.get("x-kubernetes-patch-merge-key")
        implied = {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": [key]} if key else {
            "x-kubernetes-list-type": "set",
        }
    return schema if "x-kubernetes-list-type" in schema else schema | implied


def parts(schema: Schema | None) -> dict[str, Schema]:
    if schema is None:
        return {}
    own = {key: value for key, value in schema.items() if key != "properties"}
    return {OWN_KEYWORDS: own} | schema.get("properties", {})


def runs(by_release: dict[int, str]) -> Iterator[tuple[str, str]]:
    """Joins releases that follow one another and have the same text."""
    indexed = enumerate(sorted(by_release.items()))
    for (_, text), run in itertools.groupby(indexed, lambda entry: (entry[1][0] - entry[0], entry[1][1])):
        minors = [minor for _, (minor, _) in run]
        yield f"{minors[0]}-{minors[-1]}", text


def type_rows(base: Release, releases: dict[int, Release]) -> Iterator[str]:
    differences: dict[tuple[str, str], dict[int, str]] = {}
    for minor, release in releases.items():
        for name, schema in release.types.items():
            own, usual = parts(schema), parts(base.types.get(name))
            for key in own.keys() | usual.keys():
                if meaning(own.get(key)) != meaning(usual.get(key)):
                    text = json.dumps(meaning(own[key]), separators=(",", ":"), sort_keys=True) if key in own else ABSENT
                    differences.setdefault((name, key), {})[minor] = text
    for (name, key), by_release in sorted(differences.items()):
        for span, text in runs(by_release):
            yield f"{name}\t{key}\t{span}\t{text}\n"


def kind_rows(base: Release, releases: dict[int, Release]) -> Iterator[str]:
    """The kinds that the catalogue lacks. src/schema/lifecycle.rs says which of the catalogue's a release lacks."""
    usual = {(kind.api_version, kind.name) for kind in base.kinds}
    others: dict[tuple[str, str], dict[int, str]] = {}
    for minor, release in releases.items():
        for kind in release.kinds:
            if (kind.api_version, kind.name) not in usual:
                others.setdefault((kind.api_version, kind.name), {})[minor] = kind.row()
    for _, by_release in sorted(others.items()):
        for span, row in runs(by_release):
            yield f"{span}\t{row}\n"


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    servers, api, apiextensions = (Path(argument).resolve() for argument in sys.argv[1:])
    base = read_catalogue()
    releases = {minor: ask_server(servers, minor, base) for minor in WITH_SERVER} | {CATALOGUE: base}
    for minor, (revision, neighbours) in FROM_SOURCE.items():
        source = GoTypes([(api, revision), (apiextensions, revision)])
        releases[minor] = read_source(source, minor, [releases[neighbour] for neighbour in neighbours])
    for name, fields in LATE_FIELDS.items():
        releases[37].types.setdefault(name, {"type": "object", "properties": {}})["properties"].update(fields)
    (DATA / "other_kinds.tsv").write_text("".join(kind_rows(base, releases)))
    (DATA / "other_types.tsv").write_text("".join(type_rows(base, releases)))


if __name__ == "__main__":
    main()
