#!/bin/sh
# Saves what dryrig needs to know of a cluster, for --live. It only gets and lists, in kubectl's current context.
# Usage: sh THIS_SCRIPT [FOLDER]. To use another context, set KUBECTL, as in KUBECTL='kubectl --context prod'.
# In what follows, a dash stands for the core group, for any version, or for all namespaces.
set -fu
umask 077

run_kubectl() {
  ${KUBECTL:-kubectl} "$@" </dev/null 2>"$work/error"
}

record() {
  echo "$*" >>"$work/dryrig-dump.txt" || exit 2
}

stop() {
  printf 'dump: %s\n' "$1" >&2
  exit 2
}

# begin FOLDER. The dump is made beside the folder, and takes its place only once it is whole.
begin() {
  case $1 in /*) folder=${1%/} ;; *) folder=./${1%/} ;; esac
  if [ -e "$folder" ] && [ ! -f "$folder/dryrig-dump.txt" ] && [ -n "$(ls -A "$folder")" ]; then
    stop "$1 is not a dump, and is left as it is"
  fi
  mkdir -p "$(dirname "$folder")" && work=$(mktemp -d "$folder.XXXXXX") || exit 2
  trap 'rm -rf "$work"' EXIT
  trap 'exit 2' HUP INT TERM
  mkdir -p "$work/objects" "$work/server/schemas" || exit 2
  run_kubectl get --raw /version >"$work/server/version" || stop "the server does not answer: $(tail -n 1 "$work/error")"
  record dryrigDump 1
  if [ -z "$usual_namespace" ]; then
    usual_namespace=$(run_kubectl config view --minify --output='jsonpath={.contexts[0].context.namespace}')
  fi
  case ${usual_namespace:=default} in *[!a-z0-9-]*) stop "the context's namespace is not a valid name" ;; esac
  record namespace "$usual_namespace"
  gaps=0
  : >"$work/asked"
  discover
  find_parameter_kinds
}

# Writes each kind that can be listed as: group, kind, plural, whether it has namespaces.
discover() {
  is_whole=true
  run_kubectl api-resources --verbs=list --no-headers >"$work/resources" || is_whole=false
  awk '{ group = "-"; if (split($(NF - 2), parts, "/") == 2) group = parts[1]; print group, $NF, $1, $(NF - 1) }' \
    "$work/resources" >"$work/kinds"
  [ -s "$work/kinds" ] || stop "the server does not say what it serves: $(tail -n 1 "$work/error")"
  awk '{ print "serves", $1, $2 }' "$work/kinds" >>"$work/dryrig-dump.txt"
  if $is_whole; then
    record serves-no-others
  fi
}

# save_schemas API_VERSION. A server before 1.24 has none, and dryrig needs none of such a server.
save_schemas() {
  case $1 in */*) path=apis/$1 ;; *) path=api/$1 ;; esac
  file=$work/server/schemas/$(echo "$1" | tr / _)
  run_kubectl get --raw "/openapi/v3/$path" >"$file" || rm -f "$file"
}

# list NAMESPACE lists the kind that save_kind is at, in the input's version if the server has that.
list() {
  file=objects/$plural.$group.$1.json
  if [ "$1" = - ]; then where=--all-namespaces; else where=--namespace=$1; fi
  for resource in $resources; do
    if run_kubectl get "$resource" "$where" --output=json --show-managed-fields >"$work/$file"; then
      record listed "$group" "$kind" "$1" "$file"
      return 0
    fi
  done
  rm -f "$work/$file"
  record failed "$group" "$kind" "$1"
  return 1
}

report_gap() {
  gaps=$((gaps + 1))
  printf 'dump: going on without %s: %s\n' "$1" "$(tail -n 1 "$work/error")" >&2
}

# fetch RESOURCE NAME saves one object, for someone who may get it but may not list its kind.
fetch() {
  file=objects/$1.named.$2.json
  if run_kubectl get "$1" "$2" --output=json --show-managed-fields >"$work/$file"; then
    record fetched "$file"
  else
    rm -f "$work/$file"
  fi
}

# save_kind GROUP KIND VERSION NAMESPACES
save_kind() {
  group=$1 kind=$2 version=$3 wanted=$4
  grep -qxF -- "$group $kind" "$work/asked" && return
  echo "$group $kind" >>"$work/asked"
  # shellcheck disable=SC2046 # The row is meant to be split into its words.
  set -- $(awk -v group="$group" -v kind="$kind" '$1 == group && $2 == kind { print $3, $4; exit }' "$work/kinds")
  [ $# -eq 2 ] || return
  plural=$1 has_namespaces=$2
  if [ "$group $kind" = "- Secret" ] && ! $takes_secrets; then
    record skipped - Secret -
    return
  fi
  case $group:$version in
    -:*) resources=$plural.v1. ;;
    *:-) resources=$plural.$group ;;
    *) resources="$plural.$version.$group $plural.$group" ;;
  esac

  if [ "$has_namespaces" = false ]; then
    list - && return
    report_gap "$plural"
    if [ "$plural" = namespaces ]; then
      for namespace in $namespaces; do fetch namespaces "$namespace"; done
    fi
    return
  fi
  # Node ports must differ from those of every other Service, and a policy may read its parameters in any namespace.
  if $takes_all || [ "$group $kind" = "- Service" ] || grep -qxF -- "$group $kind" "$work/parameters"; then
    list - && return
    if $takes_all; then report_gap "$plural in all namespaces"; fi
    wanted=$namespaces
  fi
  for namespace in $(echo "$wanted" | tr " " "\n" | sort -u); do
    list "$namespace" || report_gap "$plural in $namespace"
  done
}

# The kinds that admission policies read their parameters from.
find_parameter_kinds() {
  template='{range .items[*]}{.spec.paramKind.apiVersion} {.spec.paramKind.kind}{"\n"}{end}'
  run_kubectl get validatingadmissionpolicies.admissionregistration.k8s.io --output=jsonpath="$template" >"$work/parameters"
  sort -u "$work/parameters" >"$work/parameter-kinds"
  while read -r api_version parameter_kind; do
    case $api_version in */*) parameter_group=${api_version%/*} ;; *) parameter_group=- ;; esac
    [ -z "$parameter_kind" ] || echo "$parameter_group $parameter_kind"
  done <"$work/parameter-kinds" >"$work/parameters"
}

# Events and metrics are many, change by the second, and belong to nobody's manifests.
save_other_kinds() {
  record all-kinds
  while read -r other_group other_kind _; do
    case "$other_group $other_kind" in
      *" Event" | "- ComponentStatus" | *metrics.k8s.io\ *) ;;
      *) save_kind "$other_group" "$other_kind" - '' ;;
    esac
  done <"$work/kinds"
}

finish() {
  while read -r parameter_group parameter_kind; do
    save_kind "$parameter_group" "$parameter_kind" - ''
  done <"$work/parameters"
  if $takes_all; then save_other_kinds; fi
  grep -q '^listed ' "$work/dryrig-dump.txt" || stop "nothing could be listed"
  for scratch in error asked resources kinds parameters parameter-kinds; do rm -f "$work/$scratch"; done
  rm -rf "$folder" && mv "$work" "$folder" || exit 2
  printf 'dump: saved in %s; lists that were refused: %s\n' "$folder" "$gaps" >&2
}
