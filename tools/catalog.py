#!/usr/bin/env python3
"""Regenerate src/schema/data/ from a real API server.

Usage: KUBEBUILDER_ASSETS=DIR tools/catalog.py [--check]

DIR holds kube-apiserver and etcd; both are started on loopback and removed afterwards. With --check nothing is
written, and the exit status says whether the committed files are what the server gives.

OpenAPI omits most defaults, and does not say which zero values Go drops. The audit log does: it records each request
after decoding and defaulting but before validation, so even an invalid probe shows what the server made of it.
"""
from __future__ import annotations

import contextlib
import http.client
import json
import os
import socket
import ssl
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Schema = dict[str, Any]
# Field names; ITEM and ENTRY step into a list and a map.
Route = tuple[str, ...]
ITEM, ENTRY = "[]", "{}"

DATA = Path(__file__).resolve().parent.parent / "src/schema/data"
TOKEN = "catalog"
KEPT_KEYS = {
    "type", "format", "enum", "x-kubernetes-list-type", "x-kubernetes-list-map-keys",
    "x-kubernetes-map-type", "x-kubernetes-patch-strategy", "x-kubernetes-patch-merge-key",
}
FREE_FORM: Schema = {"x-kubernetes-preserve-unknown-fields": True}
# Types with a JSON form of their own.
SPECIAL: dict[str, Schema] = {
    "Quantity": {"format": "quantity"},
    "IntOrString": {"x-kubernetes-int-or-string": True},
    "Time": {"type": "string", "format": "date-time"},
    "MicroTime": {"type": "string", "format": "date-time-micro"},
    # OpenAPI does not say so, but server-side apply knows this type by name and replaces it whole.
    "RawExtension": FREE_FORM | {"x-kubernetes-map-type": "atomic"},
    "FieldsV1": FREE_FORM,
    "JSON": FREE_FORM,
    "JSONSchemaPropsOrArray": FREE_FORM,
    "JSONSchemaPropsOrBool": FREE_FORM,
    "JSONSchemaPropsOrStringArray": FREE_FORM,
}
ZEROS: dict[str, Any] = {"string": "", "integer": 0, "number": 0, "boolean": False}
# Defaults that depend on other fields, which src/schema/defaults.rs derives instead.
CONDITIONAL = {
    ("core.v1.Container", "imagePullPolicy"), ("core.v1.EphemeralContainer", "imagePullPolicy"),
    ("core.v1.ImageVolumeSource", "pullPolicy"), ("core.v1.ServiceSpec", "internalTrafficPolicy"),
    ("resource.v1.ExactDeviceRequest", "count"), ("resource.v1.DeviceSubRequest", "count"),
    ("resource.v1.DeviceTaint", "timeAdded"), ("rbac.v1.Subject", "apiGroup"),
    ("apps.v1.StatefulSetUpdateStrategy", "type"),
}
ROOTS_PER_TYPE = 8


@dataclass(frozen=True)
class Kind:
    api_version: str
    name: str
    plural: str
    namespaced: bool
    has_status: bool
    type_name: str

    def collection(self) -> str:
        base = "apis" if "/" in self.api_version else "api"
        return f"/{base}/{self.api_version}{'/namespaces/default' * self.namespaced}/{self.plural}"


class Server:
    def __init__(self, port: int, folder: Path) -> None:
        context = ssl.create_default_context(cafile=folder / "apiserver.crt")
        self.connection = http.client.HTTPSConnection("127.0.0.1", port, context=context)
        self.audit_log = folder / "audit.log"

    def request(self, method: str, path: str, body: Any = None) -> tuple[http.client.HTTPResponse, bytes]:
        headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
        self.connection.request(method, path, None if body is None else json.dumps(body), headers)
        reply = self.connection.getresponse()
        return reply, reply.read()

    def get(self, path: str) -> Any:
        return json.loads(self.request("GET", path)[1])

    def decode(self, probes: list[tuple[Kind, Route, Schema]]) -> list[Any]:
        """What the server decodes each value to, when it is sent at a route of an otherwise empty object."""
        audit_ids: list[str | None] = []
        for kind, route, value in probes:
            body: Any = value
            for step in reversed(route):
                body = [body] if step == ITEM else {step: body}
            body = {**body, "apiVersion": kind.api_version, "kind": kind.name}
            audit_ids.append(self.request("POST", kind.collection() + "?dryRun=All", body)[0].getheader("Audit-Id"))
        time.sleep(1)
        events = map(json.loads, self.audit_log.read_text().splitlines())
        decoded = {event["auditID"]: event.get("requestObject") for event in events}
        results: list[Any] = []
        for audit_id, (_, route, _) in zip(audit_ids, probes):
            found = decoded.get(audit_id)
            for step in route:
                found = found and (found[0] if step == ITEM else found.get(step))
            results.append(found)
        return results


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])


@contextlib.contextmanager
def running_server(programs: Path) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
        folder, (client, peer, port) = Path(name), (free_port() for _ in range(3))
        (folder / "tokens.csv").write_text(f"{TOKEN},catalog,catalog,system:masters\n")
        rules = [{"level": "Request", "users": ["catalog"], "omitStages": ["RequestReceived"]}]
        (folder / "audit.json").write_text(json.dumps({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": rules}))
        subprocess.run(["openssl", "genrsa", "-out", folder / "sa.key", "2048"], check=True, capture_output=True)
        etcd = f"http://127.0.0.1:{client}"
        for program, flags in {
            "etcd": f"--data-dir=etcd --listen-client-urls={etcd} --advertise-client-urls={etcd} "
                    f"--listen-peer-urls=http://127.0.0.1:{peer}",
            "kube-apiserver": f"--etcd-servers={etcd} --cert-dir=. --bind-address=127.0.0.1 --secure-port={port} "
                              "--advertise-address=127.0.0.1 --endpoint-reconciler-type=none "
                              "--service-cluster-ip-range=10.96.0.0/16 --token-auth-file=tokens.csv "
                              "--service-account-issuer=https://127.0.0.1 --service-account-key-file=sa.key "
                              "--service-account-signing-key-file=sa.key --audit-policy-file=audit.json "
                              "--audit-log-path=audit.log --disable-admission-plugins=ServiceAccount",
        }.items():
            process = subprocess.Popen([programs / program, *flags.split()], cwd=folder, stderr=subprocess.DEVNULL)
            stack.callback(process.wait)
            stack.callback(process.kill)
        for _ in range(600):
            with contextlib.suppress(OSError):
                server = Server(port, folder)
                if server.request("GET", "/readyz")[0].status == 200:
                    break
            time.sleep(0.2)
        else:
            sys.exit("the API server did not start")
        yield server


def short_name(reference: str) -> str:
    """`core.v1.Pod` for `io.k8s.api.core.v1.Pod`."""
    return ".".join(reference.split(".")[-3:])


def trim(schema: Schema) -> Schema:
    """Keeps what dryrig reads. A field's own keywords stay beside its `$ref`, since they beat those of the type."""
    trimmed = {key: value for key, value in schema.items() if key in KEPT_KEYS}
    if reference := schema.get("allOf", [schema])[0].get("$ref"):
        trimmed |= SPECIAL.get(reference.rpartition(".")[2]) or {"$ref": short_name(reference)}
    if "default" in schema and schema["default"] != {}:
        trimmed["default"] = schema["default"]
    for key in ("items", "additionalProperties"):
        if key in schema:
            trimmed[key] = trim(schema[key])
            trimmed[key].pop("default", None)
    if "properties" in schema:
        trimmed["properties"] = {name: trim(field) for name, field in schema["properties"].items()}
        for name, field in schema["properties"].items():
            if field.get("default") == {} and "$ref" in trimmed["properties"][name]:
                trimmed["properties"][name]["x-fill"] = {}  # a Go struct, which is always written
    return trimmed


def read_api(server: Server) -> tuple[list[Kind], dict[str, Schema]]:
    kinds: list[Kind] = []
    types: dict[str, Schema] = {}
    for path in sorted(server.get("/openapi/v3")["paths"]):
        if path != "api/v1" and not (path.startswith("apis/") and path.count("/") == 2):
            continue
        api_version = path.partition("/")[2]
        schemas = server.get(f"/openapi/v3/{path}")["components"]["schemas"]
        types |= {short_name(name): trim(schema) for name, schema in schemas.items()}
        type_of = {gvk["kind"]: short_name(name) for name, schema in schemas.items()
                   for gvk in schema.get("x-kubernetes-group-version-kind", [])
                   if f"{gvk['group']}/{gvk['version']}".lstrip("/") == api_version}
        resources = {resource["name"]: resource for resource in server.get(f"/{path}")["resources"]}
        kinds += [Kind(api_version, resource["kind"], plural, resource["namespaced"], f"{plural}/status" in resources,
                       type_of[resource["kind"]]) for plural, resource in sorted(resources.items()) if "/" not in plural]
    return kinds, types


def find_routes(kinds: list[Kind], types: dict[str, Schema]) -> dict[str, list[tuple[Kind, Route]]]:
    """For each type, its shortest route in each kind that holds it."""
    routes: dict[str, list[tuple[Kind, Route]]] = {}
    for kind in kinds:
        queue: deque[tuple[Schema, Route]] = deque([({"$ref": kind.type_name}, ())])
        seen: set[str] = set()
        while queue:
            schema, route = queue.popleft()
            if (name := schema.get("$ref")) and name not in seen:
                seen.add(name)
                routes.setdefault(name, []).append((kind, route))
                queue.extend((field, (*route, key)) for key, field in types[name].get("properties", {}).items())
            queue.extend((schema[key], (*route, step))
                         for key, step in (("items", ITEM), ("additionalProperties", ENTRY)) if key in schema)
    return routes


def learn_fills(server: Server, types: dict[str, Schema], routes: dict[str, list[tuple[Kind, Route]]]) -> None:
    """Marks the scalars that the server fills in alike, in whichever kind their type stands."""
    probes = [(name, kind, route) for name, places in routes.items() for kind, route in places[:ROOTS_PER_TYPE]]
    answers: dict[str, list[Schema]] = {}
    for (name, _, _), decoded in zip(probes, server.decode([(kind, route, {}) for _, kind, route in probes])):
        if isinstance(decoded, dict):
            answers.setdefault(name, []).append(decoded)
    for name, (first, *others) in answers.items():
        for key, value in first.items():
            is_envelope = key in ("apiVersion", "kind") and any(not route for _, route in routes[name])
            if (isinstance(value, (str, int)) and all(other.get(key) == value for other in others)
                    and (name, key) not in CONDITIONAL and not is_envelope and name != "meta.v1.ObjectMeta"):
                types[name]["properties"][key]["x-fill"] = value


def learn_zeros(server: Server, types: dict[str, Schema], routes: dict[str, list[tuple[Kind, Route]]]) -> None:
    """Marks the scalars whose zero value means the same as leaving them out."""
    fields = [(name, key, ZEROS[field["type"]]) for name in routes
              for key, field in types[name].get("properties", {}).items() if field.get("type") in ZEROS]
    decoded = server.decode([(*routes[name][0], {key: zero}) for name, key, zero in fields])
    for (name, key, zero), answer in zip(fields, decoded):
        if isinstance(answer, dict) and answer.get(key) != zero:
            types[name]["properties"][key]["x-drops-zero"] = True


def main() -> None:
    if sys.argv[1:] not in ([], ["--check"]) or "KUBEBUILDER_ASSETS" not in os.environ:
        sys.exit(__doc__)
    with running_server(Path(os.environ["KUBEBUILDER_ASSETS"]).resolve()) as server:
        kinds, types = read_api(server)
        routes = find_routes(kinds, types)
        learn_fills(server, types, routes)
        learn_zeros(server, types, routes)
    files = {
        "kinds.tsv": "".join(
            f"{kind.api_version}\t{kind.name}\t{kind.plural}\t{'Namespaced' if kind.namespaced else 'Cluster'}\t"
            f"{'status' if kind.has_status else '-'}\t{kind.type_name}\n" for kind in kinds),
        "types.tsv": "".join(f"{name}\t{json.dumps(types[name], separators=(',', ':'))}\n" for name in sorted(routes)),
    }
    for name, text in files.items():
        if not sys.argv[1:]:
            (DATA / name).write_text(text)
        elif (DATA / name).read_text() != text:
            sys.exit(f"{DATA / name} is not what the server gives; run tools/catalog.py")


if __name__ == "__main__":
    main()
