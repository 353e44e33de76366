# Each function first looks at what is there, so this can follow a partial apply, and can be run again.
failed=''

begin() {
  for _mark in "$steps"/*/started; do
    [ ! -e "$_mark" ] || return 0
  done
  [ -n "$force" ] || { say 'apply.sh has changed nothing from this folder. If it ran from a copy, use --force.' && exit 0; }
}

# attempt OBJECT FUNCTION STEP [ARGUMENT...]: one failure does not keep the other objects from being restored.
attempt() {
  object=$1
  shift
  [ -e "$steps/$2/started" ] || [ -n "$force" ] || return 0
  "$@" || { say "could not restore $object" && failed=yes; }
}

# is_ours STEP UID: whether the step made this object. If it was stopped before it could note that, its manager tells.
is_ours() {
  if [ -s "$steps/$1/started" ]; then
    [ "$(cat "$steps/$1/started")" = "$2" ]
  else
    get "$1" '{range .metadata.managedFields[*]}{.manager}{"\n"}{end}' | grep -Fqx -e "$manager"
  fi
}

finish() { [ -z "$failed" ] || { say 'Some objects were not restored; see above.' && exit 1; }; }

# restore_owners STEP
restore_owners() { [ ! -e "$steps/$1/owners.json" ] || patch "$1" merge owners.json; }

# uncreate STEP [CRD_STEP VERSION]: a resource cannot exist, or be asked for, if its version was never served.
uncreate() {
  if [ $# -gt 1 ]; then
    _found=$(get "$2" '{.spec.versions[?(@.served==true)].name}') || return
    case " $_found " in *" $3 "*) ;; *) return 0 ;; esac
  fi
  _found=$(get "$1" '{.metadata.uid}') || return
  [ -n "$_found" ] || return 0
  if is_ours "$1" "$_found"; then
    say "deleting $object" && on "$1" delete --wait=false >/dev/null
  else
    say "leaving $object: someone else created it"
  fi
}

# unpatch STEP RESOURCE_VERSION
unpatch() {
  _found=$(get "$1" '{.metadata.resourceVersion}') || return
  [ "$_found" != "$2" ] || return 0
  if patch "$1" json unchanged.json --dry-run=server 2>/dev/null; then return 0; fi
  say "restoring $object"
  if [ -n "$force" ]; then
    patch "$1" merge undo-force.json --field-manager=dryrig-plan || return
  elif ! patch "$1" json undo.json --field-manager=dryrig-plan; then
    say 'If someone has changed these fields since the apply, --force overwrites that too.' && return 1
  fi
  restore_owners "$1"
}

# recreate STEP UID [replaced]
recreate() {
  _found=$(get "$1" '{.metadata.uid}{.metadata.deletionTimestamp}') || return
  case $_found in
    "$2") return 0 ;;
    "$2"*) say "$object is still being deleted; run this again once it is gone" && return 1 ;;
    '') ;;
    *)
      [ $# -gt 2 ] || return 0
      # A replaced object that already has its earlier values was restored by an earlier run.
      if patch "$1" json unchanged.json --dry-run=server 2>/dev/null; then return 0; fi
      is_ours "$1" "$_found" || { say "someone else has created $object since" && return 1; }
      on "$1" delete --timeout=5m >/dev/null || return
      ;;
  esac
  say "recreating $object"
  kube create --field-manager=dryrig-plan -f - <"$steps/$1/before.json" >/dev/null || return
  # kubectl create overwrites the record of kubectl apply.
  [ ! -e "$steps/$1/record.json" ] || patch "$1" merge record.json || return
  restore_owners "$1"
}
