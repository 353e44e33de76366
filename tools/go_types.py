"""Reads the schemas of a release from the Go types that its published OpenAPI is generated from."""
from __future__ import annotations

import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from catalog import SPECIAL, Kind, Schema

SCALARS: dict[str, Schema] = {
    "string": {"type": "string"},
    "bool": {"type": "boolean"},
    "int32": {"type": "integer", "format": "int32"},
    "int64": {"type": "integer", "format": "int64"},
    "float64": {"type": "number", "format": "double"},
    "[]byte": {"type": "string", "format": "byte"},
    "UID": {"type": "string"},
    "NodeName": {"type": "string"},
    "ConditionStatus": {"type": "string"},
    "StatusReason": {"type": "string"},
}
# The structs of kubernetes/apimachinery that only the releases with no server refer to.
SHARED_STRUCTS: dict[str, Schema] = {
    "meta.v1.GroupResource": {"type": "object", "properties": {"group": SCALARS["string"], "resource": SCALARS["string"]}},
}
IMPORT = re.compile(r'^\s*(?:import )?(\w+)?\s*"k8s\.io/.*/(\w+)/(v\d\w*)"$', re.MULTILINE)
DECLARATION = re.compile(r"^type (\w+) (?:= )?(\S+)")
MEMBER = re.compile(r'^\t(?:(\w+) +)?([^/\s]+) +`(.*)`')
MARKER = re.compile(r"^\s*// ?\+([\w:-]+)(?:=(.*))?")
CONSTANT = re.compile(r'^\t?(?:const )?\w+ +(\w+) += "([^"]*)"')

Markers = dict[str, list[str]]


@dataclass
class Member:
    go_type: str
    tags: dict[str, str]
    markers: Markers

    def json_name(self) -> str:
        """Empty for a struct that is embedded."""
        return self.tags.get("json", "").split(",")[0]


@dataclass
class Declaration:
    """A named type: a struct with members, or another name for `underlying`."""

    package: str
    imports: dict[str, str]
    underlying: str
    markers: Markers
    members: list[Member] = field(default_factory=list)
    constants: list[str] = field(default_factory=list)


def git(repository: Path, *arguments: str) -> str:
    return subprocess.run(["git", "-C", repository, *arguments], check=True, capture_output=True, text=True).stdout


def read_file(text: str, package: str, declarations: dict[str, Declaration]) -> None:
    imports = {alias or version: f"{group}.{version}" for alias, group, version in IMPORT.findall(text)}
    markers: Markers = {}
    struct: Declaration | None = None
    constants: list[tuple[str, str]] = []
    for line in text.splitlines():
        if marker := MARKER.match(line):
            markers.setdefault(marker[1], []).append(marker[2] or "")
        elif declared := DECLARATION.match(line):
            declaration = Declaration(package, imports, declared[2], markers)
            declarations[f"{package}.{declared[1]}"] = declaration
            struct = declaration if line.endswith("struct {") else None
            markers = {}
        elif struct and (member := MEMBER.match(line)):
            tags = dict(re.findall(r'(\w+):"([^"]*)"', member[3]))
            struct.members.append(Member(member[2], tags, markers))
            markers = {}
        elif line in ("}", ")"):
            struct = None
            markers = {}
        elif constant := CONSTANT.match(line):
            constants.append((f"{package}.{constant[1]}", constant[2]))
    for name, value in constants:
        if name in declarations:
            declarations[name].constants.append(value)


class GoTypes:
    """The types of some repositories at one revision of each."""

    def __init__(self, revisions: list[tuple[Path, str]]) -> None:
        self.declarations: dict[str, Declaration] = {}
        self.groups: dict[str, str] = {}
        for repository, revision in revisions:
            for path in git(repository, "ls-tree", "-r", "--name-only", revision).splitlines():
                found = re.fullmatch(r"(?:pkg/apis/)?(\w+)/(v\d\w*)/(types(?:_jsonschema)?|register)\.go", path)
                if not found:
                    continue
                text = git(repository, "show", f"{revision}:{path}")
                package = f"{found[1]}.{found[2]}"
                if group := re.search(r'GroupName = "(.*)"', text):
                    self.groups[package] = group[1]
                if found[3] != "register":
                    read_file(text, package, self.declarations)

    def stable_kinds(self) -> list[Kind]:
        """The kinds of the versions that are neither alpha nor beta, which a server serves by default."""
        kinds: list[Kind] = []
        for type_name, declaration in self.declarations.items():
            _, version, name = type_name.split(".")
            is_resource = "genclient" in declaration.markers and "genclient:noVerbs" not in declaration.markers
            if not is_resource or not re.fullmatch(r"v\d+", version):
                continue
            kinds.append(Kind(
                api_version=f"{self.groups[declaration.package]}/{version}".lstrip("/"),
                name=name,
                plural=re.sub(r"ys$", "ies", re.sub(r"ss$", "ses", name.lower() + "s")),
                namespaced="genclient:nonNamespaced" not in declaration.markers,
                has_status=any(member.json_name() == "status" for member in declaration.members),
                type_name=type_name,
            ))
        return kinds

    def serves(self, kind: Kind, minor: int) -> bool:
        """Unless its markers say otherwise, a beta version is deprecated after three releases and gone after six."""
        declaration = self.declarations.get(kind.type_name)
        if declaration is None:
            return kind.api_version == "apiregistration.k8s.io/v1"
        if "beta" not in kind.api_version:
            return True
        for step, releases_left in (("removed", 0), ("deprecated", 3), ("introduced", 6)):
            for release in declaration.markers.get(f"k8s:prerelease-lifecycle-gen:{step}", []):
                return minor < int(release.partition(".")[2]) + releases_left
        return True

    def struct(self, name: str) -> Schema | None:
        """`None` for a type of another repository."""
        declaration = self.declarations.get(name)
        if declaration is None:
            return SHARED_STRUCTS.get(name)
        schema: Schema = {"type": "object"}
        if declaration.markers.get("structType") == ["atomic"]:
            schema["x-kubernetes-map-type"] = "atomic"
        schema["properties"] = dict(sorted(self.fields(declaration).items()))
        return schema

    def fields(self, declaration: Declaration) -> dict[str, Schema]:
        fields: dict[str, Schema] = {}
        for member in declaration.members:
            if member.go_type.endswith(".TypeMeta"):
                fields |= {key: {"type": "string", "x-drops-zero": True} for key in ("apiVersion", "kind")}
            elif not member.json_name():
                fields |= self.fields(self.declarations[self.qualified(member.go_type, declaration)])
            elif member.json_name() != "-":
                fields[member.json_name()] = self.member(member, declaration)
        return fields

    def member(self, member: Member, holder: Declaration) -> Schema:
        schema = self.schema(member.go_type, holder)
        keywords = {
            "x-kubernetes-list-type": member.markers.get("listType", [None])[0],
            "x-kubernetes-list-map-keys": member.markers.get("listMapKey"),
            "x-kubernetes-map-type": member.markers.get("mapType", [None])[0],
            "x-kubernetes-patch-strategy": member.tags.get("patchStrategy"),
            "x-kubernetes-patch-merge-key": member.tags.get("patchMergeKey"),
        }
        schema |= {keyword: value for keyword, value in keywords.items() if value}
        if member.go_type.startswith("*"):
            return schema
        if "$ref" in schema and "omitzero" not in member.tags["json"]:
            schema["x-fill"] = {}  # Go always writes a struct.
        elif schema.get("type") in ("string", "integer", "boolean") and "omitempty" in member.tags["json"]:
            schema["x-drops-zero"] = True
        return schema

    def qualified(self, go_type: str, holder: Declaration) -> str:
        alias, _, name = go_type.lstrip("*").rpartition(".")
        return f"{holder.imports.get(alias, alias) if alias else holder.package}.{name}"

    def schema(self, go_type: str, holder: Declaration) -> Schema:
        go_type = go_type.lstrip("*")
        name = self.qualified(go_type, holder)
        simple_name = go_type.rpartition(".")[2]
        if go_type in SCALARS:
            return dict(SCALARS[go_type])
        if go_type.startswith("[]"):
            return {"type": "array", "items": self.schema(go_type.removeprefix("[]"), holder)}
        if go_type.startswith("map["):
            return {"type": "object", "additionalProperties": self.schema(go_type.partition("]")[2], holder)}
        if simple_name in SPECIAL:
            return dict(SPECIAL[simple_name])
        declaration = self.declarations.get(name)
        if declaration is None:
            return dict(SCALARS.get(simple_name, {"$ref": name}))
        if declaration.underlying.startswith("struct"):
            return {"$ref": name}
        schema = self.schema(declaration.underlying, declaration)
        if "enum" in declaration.markers and declaration.constants:
            schema["enum"] = sorted(set(declaration.constants))
        return schema
