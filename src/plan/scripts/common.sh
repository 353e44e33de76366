# Written by dryrig plan. The files beside this script hold Secret values: keep the folder private.
set -eu
umask 077
here=$(dirname -- "$0")
context=''
force=''
while [ $# -gt 0 ]; do
  case $1 in
    --context) context=${2:?--context needs a name} && shift ;;
    --context=?*) context=${1#*=} ;;
    --force) force=yes ;;
    *) printf 'usage: %s [--context NAME] [--force]\n' "$0" >&2 && exit 2 ;;
  esac
  shift
done

kube() { kubectl ${context:+"--context=$context"} "$@"; }
say() { printf '%s\n' "$*" >&2; }

command -v awk >/dev/null || { say 'This script needs awk.' && exit 2; }

# enter STEP: the functions below work on this step. `seen` holds what the server said while the scripts ran.
enter() {
  step=$here/steps/$1
  seen=$step/seen
}

# on VERB [FLAG...]: runs kubectl on the step's object.
on() {
  _verb=$1
  shift
  kube "$_verb" "--namespace=$(cat "$step/namespace")" "$@" -- "$(cat "$step/name")"
}

# save FILE COMMAND...: the file gets all that the command prints, or stays as it was.
save() {
  _file=$1
  shift
  "$@" >"$_file.part" && mv -- "$_file.part" "$_file"
}

# fetch FILE: saves the step's object. The file is empty if there is none.
fetch() { save "$1" on get --ignore-not-found --show-managed-fields -o json; }

# patch TYPE FILE [FLAG...]: prints the patched object.
patch() {
  _type=$1
  _patch=$2
  shift 2
  on patch "--type=$_type" "--patch-file=$_patch" --show-managed-fields -o json "$@"
}

# ask QUESTION ARGUMENT...: reads saved objects; lib/main.awk lists the questions.
ask() {
  LC_ALL=C awk -f "$here/lib/json.awk" -f "$here/lib/values.awk" -f "$here/lib/owners.awk" -f "$here/lib/main.awk" \
    -- "$step/rules" "$@"
}

# retrying FUNCTION: runs it on the latest revision, and again if it failed because that one was replaced meanwhile.
retrying() {
  fetch "$seen/now.json" || return
  for _try in 1 2 3 4 5; do
    _revision=$(ask metadata "$seen/now.json" resourceVersion)
    if "$1"; then return 0; fi
    fetch "$seen/now.json" || return
    [ "$(ask metadata "$seen/now.json" resourceVersion)" != "$_revision" ] || return 1
  done
  return 1
}

# established: waits until a CRD's resources are served.
established() {
  _tries=0
  until [ "$(on get -o 'jsonpath={.status.conditions[?(@.type=="Established")].status}' 2>/dev/null)" = True ]; do
    _tries=$((_tries + 1))
    [ "$_tries" -le 60 ] || { say 'the CRD was not established within a minute' && return 1; }
    sleep 1
  done
}
