#!/usr/bin/env python3
"""Regenerate what kustomize knows of Kubernetes, in src/kustomize/data/, from a real 1.21 API server.

Usage: KUBEBUILDER_ASSETS=DIR tools/kustomize_schema.py [--check]

kustomize 5.8.1 embeds that release's OpenAPI document. Of it, a build needs the lists that merge by key and the kinds
that have no namespace. DIR holds kube-apiserver-1.21 and etcd. With --check nothing is written.
"""
from __future__ import annotations

import json
import os
import sys
from pathlib import Path

from catalog import Schema, running_server

DATA = Path(__file__).resolve().parent.parent / "src/kustomize/data"
KINDS = "x-kubernetes-group-version-kind"
LIST_KEYS = ("x-kubernetes-patch-strategy", "x-kubernetes-patch-merge-key", "x-kubernetes-list-map-keys")
PREFIX = "#/definitions/"


def short_name(name: str) -> str:
    return ".".join(name.removeprefix(PREFIX).replace(".pkg.apis", "").split(".")[-3:])


def trimmed(field: Schema, kept: set[str]) -> Schema:
    """The parts of a field's schema that lead to a list which merges. `kept` are the definitions that do."""
    if "$ref" in field:
        return {"$ref": PREFIX + short_name(field["$ref"])} if field["$ref"].removeprefix(PREFIX) in kept else {}
    if "additionalProperties" in field:
        values = trimmed(field["additionalProperties"], kept)
        return {"additionalProperties": values} if values else {}
    if "merge" not in field.get(LIST_KEYS[0], "").split(",") or field.get("type") != "array":
        return {}
    result: Schema = {key: field[key] for key in LIST_KEYS if key in field}
    items = trimmed(field["items"], kept)
    return result | {"type": "array", "items": items} if items else result


def merging_fields(definition: Schema, kept: set[str]) -> Schema:
    fields = {key: trimmed(field, kept) for key, field in definition.get("properties", {}).items()}
    return {key: field for key, field in fields.items() if field}


def merge_keys(definitions: dict[str, Schema]) -> str:
    kept: set[str] = set()
    while (more := {name for name, definition in definitions.items() if merging_fields(definition, kept)}) != kept:
        kept = more
    lines: list[str] = []
    for name in sorted(kept):
        definition: Schema = {"properties": merging_fields(definitions[name], kept)}
        if KINDS in definitions[name]:
            definition[KINDS] = definitions[name][KINDS]
        lines.append(f'"{short_name(name)}":{json.dumps(definition, separators=(",", ":"), sort_keys=True)}')
    return '{"definitions":{\n' + ",\n".join(lines) + "\n}}\n"


def cluster_kinds(paths: dict[str, Schema]) -> str:
    is_namespaced: dict[tuple[str, str], bool] = {}
    for path, methods in paths.items():
        if kind := methods.get("get", {}).get(KINDS):
            key = kind["kind"], f"{kind['group']}/{kind['version']}".lstrip("/")
            is_namespaced[key] = is_namespaced.get(key, False) or "namespaces/{namespace}" in path
    versions: dict[str, list[str]] = {}
    for (name, api_version), has_namespace in sorted(is_namespaced.items()):
        if not has_namespace:
            versions.setdefault(name, []).append(api_version)
    return "".join(f"{name}\t{' '.join(listed)}\n" for name, listed in versions.items())


def main() -> None:
    only_checks = sys.argv[1:] == ["--check"]
    if (sys.argv[1:] and not only_checks) or "KUBEBUILDER_ASSETS" not in os.environ:
        sys.exit(__doc__)
    programs = Path(os.environ["KUBEBUILDER_ASSETS"]).resolve()
    with running_server(programs / "etcd", programs / "kube-apiserver-1.21") as server:
        document: Schema = server.get("/openapi/v2")
    files = {"merge_keys.json": merge_keys(document["definitions"]), "cluster_kinds.tsv": cluster_kinds(document["paths"])}
    for name, text in files.items():
        if not only_checks:
            (DATA / name).write_text(text)
        elif (DATA / name).read_text() != text:
            sys.exit(f"{DATA / name} is not what the server gives; run tools/kustomize_schema.py")


if __name__ == "__main__":
    main()
