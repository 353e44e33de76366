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
ITEM = "[]"
ENTRY = "{}"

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
# A type of older releases goes by its present name, so that its fields can be followed from release to release.
RENAMED = {"core.v1.Handler": "core.v1.LifecycleHandler"}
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
        namespace = "/namespaces/default" if self.namespaced else ""
        return f"/{base}/{self.api_version}{namespace}/{self.plural}"

    def row(self) -> str:
        scope = "Namespaced" if self.namespaced else "Cluster"
        status = "status" if self.has_status else "-"
        return "\t".join([self.api_version, self.name, self.plural, scope, status, self.type_name])


@dataclass(frozen=True)
class Site:
    """Where a type stands in one kind."""

    kind: Kind
    route: Route

    def object_with(self, value: Schema) -> Schema:
        """An otherwise empty object that holds the value here."""
        body: Any = value
        for step in reversed(self.route):
            body = [body] if step == ITEM else {step: body}
        return {**body, "apiVersion": self.kind.api_version, "kind": self.kind.name}

    def value_in(self, body: Any) -> Any:
        for step in self.route:
            if not body:
                break
            body = body[0] if step == ITEM else body.get(step)
        return body


@dataclass(frozen=True)
class Probe:
    """A value of one type, to be sent at one of that type's sites."""

    type_name: str
    site: Site
    value: Schema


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
        _, body = self.request("GET", path)
        return json.loads(body)

    def decode(self, probes: list[Probe]) -> list[Any]:
        """What the server decodes each probe's value to."""
        audit_ids: list[str | None] = []
        for probe in probes:
            path = probe.site.kind.collection() + "?dryRun=All"
            reply, _ = self.request("POST", path, probe.site.object_with(probe.value))
            audit_ids.append(reply.getheader("Audit-Id"))
        time.sleep(1)  # The log is written after the reply.
        events = map(json.loads, self.audit_log.read_text().splitlines())
        decoded = {event["auditID"]: event.get("requestObject") for event in events}
        return [probe.site.value_in(decoded.get(audit_id)) for probe, audit_id in zip(probes, audit_ids)]


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])


def write_server_files(folder: Path) -> None:
    (folder / "tokens.csv").write_text(f"{TOKEN},catalog,catalog,system:masters\n")
    rules = [{"level": "Request", "users": ["catalog"], "omitStages": ["RequestReceived"]}]
    (folder / "audit.json").write_text(json.dumps({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": rules}))
    subprocess.run(["openssl", "genrsa", "-out", folder / "sa.key", "2048"], check=True, capture_output=True)


def await_ready(port: int, folder: Path) -> Server:
    for _ in range(600):
        with contextlib.suppress(OSError):
            server = Server(port, folder)
            reply, _ = server.request("GET", "/readyz")
            if reply.status == 200:
                return server
        time.sleep(0.2)
    sys.exit("the API server did not start")


@contextlib.contextmanager
def running_server(etcd_program: Path, server: Path) -> Iterator[Server]:
    port = free_port()
    etcd = f"http://127.0.0.1:{free_port()}"
    flags_by_program = {
        etcd_program: f"--data-dir=etcd --listen-client-urls={etcd} --advertise-client-urls={etcd} "
                      f"--listen-peer-urls=http://127.0.0.1:{free_port()}",
        server: f"--etcd-servers={etcd} --cert-dir=. --bind-address=127.0.0.1 --secure-port={port} "
                "--advertise-address=127.0.0.1 --endpoint-reconciler-type=none "
                "--service-cluster-ip-range=10.96.0.0/16 --token-auth-file=tokens.csv "
                "--service-account-issuer=https://127.0.0.1 --service-account-key-file=sa.key "
                "--service-account-signing-key-file=sa.key --audit-policy-file=audit.json "
                "--audit-log-path=audit.log --disable-admission-plugins=ServiceAccount",
    }
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
        folder = Path(name)
        write_server_files(folder)
        for program, flags in flags_by_program.items():
            process = subprocess.Popen([program, *flags.split()], cwd=folder, stderr=subprocess.DEVNULL)
            stack.callback(process.wait)
            stack.callback(process.kill)
        yield await_ready(port, folder)


def short_name(reference: str) -> str:
    """`core.v1.Pod` for `io.k8s.api.core.v1.Pod`."""
    name = ".".join(reference.split(".")[-3:])
    return RENAMED.get(name, name)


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
                trimmed["properties"][name]["x-fill"] = {}  # Go always writes a struct.
    return trimmed


def read_kinds(api_version: str, resources: list[Schema], schemas: dict[str, Schema]) -> list[Kind]:
    type_of: dict[str, str] = {}
    for name, schema in schemas.items():
        for served in schema.get("x-kubernetes-group-version-kind", []):
            if f"{served['group']}/{served['version']}".lstrip("/") == api_version:
                type_of[served["kind"]] = short_name(name)
    by_plural = {resource["name"]: resource for resource in resources}
    kinds: list[Kind] = []
    for plural, resource in sorted(by_plural.items()):
        if "/" in plural:
            continue  # This is a subresource.
        kinds.append(Kind(
            api_version=api_version,
            name=resource["kind"],
            plural=plural,
            namespaced=resource["namespaced"],
            has_status=f"{plural}/status" in by_plural,
            type_name=type_of[resource["kind"]],
        ))
    return kinds


def read_api(server: Server) -> tuple[list[Kind], dict[str, Schema]]:
    kinds: list[Kind] = []
    types: dict[str, Schema] = {}
    for path in sorted(server.get("/openapi/v3")["paths"]):
        is_group_version = path == "api/v1" or (path.startswith("apis/") and path.count("/") == 2)
        if not is_group_version:
            continue
        _, _, api_version = path.partition("/")
        schemas = server.get(f"/openapi/v3/{path}")["components"]["schemas"]
        types |= {short_name(name): trim(schema) for name, schema in schemas.items()}
        kinds += read_kinds(api_version, server.get(f"/{path}")["resources"], schemas)
    return kinds, types


def find_sites(kinds: list[Kind], types: dict[str, Schema]) -> dict[str, list[Site]]:
    """For each type, the site nearest the root in each kind that holds it."""
    sites: dict[str, list[Site]] = {}
    for kind in kinds:
        queue: deque[tuple[Schema, Route]] = deque([({"$ref": kind.type_name}, ())])
        seen: set[str] = set()
        while queue:
            schema, route = queue.popleft()
            name = schema.get("$ref")
            if name and name not in seen:
                seen.add(name)
                sites.setdefault(name, []).append(Site(kind, route))
                for key, field in types[name].get("properties", {}).items():
                    queue.append((field, (*route, key)))
            if "items" in schema:
                queue.append((schema["items"], (*route, ITEM)))
            if "additionalProperties" in schema:
                queue.append((schema["additionalProperties"], (*route, ENTRY)))
    return sites


def learn_fills(server: Server, types: dict[str, Schema], sites: dict[str, list[Site]]) -> None:
    """Marks the scalars that the server fills in alike, in whichever kind their type stands."""
    probes = [Probe(name, site, {}) for name in sites for site in sites[name][:ROOTS_PER_TYPE]]
    answers: dict[str, list[Schema]] = {}
    for probe, decoded in zip(probes, server.decode(probes)):
        if isinstance(decoded, dict) and probe.type_name != "meta.v1.ObjectMeta":
            answers.setdefault(probe.type_name, []).append(decoded)
    for name, (first, *others) in answers.items():
        is_resource = any(not site.route for site in sites[name])
        for key, value in first.items():
            is_envelope = is_resource and key in ("apiVersion", "kind")
            if is_envelope or (name, key) in CONDITIONAL:
                continue
            if isinstance(value, (str, int)) and all(other.get(key) == value for other in others):
                types[name]["properties"][key]["x-fill"] = value


def learn_zeros(server: Server, types: dict[str, Schema], sites: dict[str, list[Site]]) -> None:
    """Marks the scalars whose zero value means the same as leaving them out."""
    probes: list[Probe] = []
    for name in sites:
        for key, field in types[name].get("properties", {}).items():
            if field.get("type") in ZEROS:
                probes.append(Probe(name, sites[name][0], {key: ZEROS[field["type"]]}))
    for probe, decoded in zip(probes, server.decode(probes)):
        [(key, zero)] = probe.value.items()
        if isinstance(decoded, dict) and decoded.get(key) != zero:
            types[probe.type_name]["properties"][key]["x-drops-zero"] = True


def main() -> None:
    only_checks = sys.argv[1:] == ["--check"]
    if (sys.argv[1:] and not only_checks) or "KUBEBUILDER_ASSETS" not in os.environ:
        sys.exit(__doc__)
    programs = Path(os.environ["KUBEBUILDER_ASSETS"]).resolve()
    with running_server(programs / "etcd", programs / "kube-apiserver") as server:
        kinds, types = read_api(server)
        sites = find_sites(kinds, types)
        learn_fills(server, types, sites)
        learn_zeros(server, types, sites)
    files = {
        "kinds.tsv": "".join(f"{kind.row()}\n" for kind in kinds),
        "types.tsv": "".join(f"{name}\t{json.dumps(types[name], separators=(',', ':'))}\n" for name in sorted(sites)),
    }
    for name, text in files.items():
        if not only_checks:
            (DATA / name).write_text(text)
        elif (DATA / name).read_text() != text:
            sys.exit(f"{DATA / name} is not what the server gives; run tools/catalog.py")


if __name__ == "__main__":
    main()
