# Written by dryrig plan. The files beside this script hold Secret values: keep the folder private.
set -eu
umask 077
steps=$(dirname -- "$0")/steps
context='' force=''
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

# on STEP VERB [FLAG...]: runs kubectl on the step's object.
on() {
  _folder=$steps/$1 _verb=$2
  shift 2
  kube "$_verb" "--namespace=$(cat "$_folder/namespace")" "$@" -- "$(cat "$_folder/name")"
}

# get STEP JSONPATH: prints nothing if the step's object does not exist.
get() { on "$1" get --ignore-not-found --show-managed-fields -o "jsonpath=$2"; }

# patch STEP TYPE FILE [FLAG...]
patch() {
  _step=$1 _type=$2 _file=$3
  shift 3
  on "$_step" patch "--type=$_type" "--patch-file=$steps/$_step/$_file" "$@" >/dev/null
}

# established STEP: waits until a CRD's resources are served.
established() {
  _tries=0
  until [ "$(get "$1" '{.status.conditions[?(@.type=="Established")].status}' 2>/dev/null)" = True ]; do
    _tries=$((_tries + 1))
    [ "$_tries" -le 60 ] || { say 'the CRD was not established within a minute' && return 1; }
    sleep 1
  done
}
