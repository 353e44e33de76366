# Each function first looks at what is there, so this can follow a partial apply, and can be run again.
# `attempt` switches off `set -e`, so each of them checks its own commands.
failed=''
has_waited=''

begin() {
  for _started in "$here"/steps/*/seen; do
    [ ! -e "$_started" ] || return 0
  done
  [ -n "$force" ] || { say 'apply.sh has changed nothing from this folder. If it ran from a copy, use --force.' && exit 0; }
}

# attempt STEP OBJECT FUNCTION [ARGUMENT...]: one failure does not keep the other objects from being restored.
attempt() {
  enter "$1"
  object=$2
  shift 2
  [ -e "$seen" ] || [ -n "$force" ] || return 0
  [ ! -e "$seen/undone" ] || return 0
  mkdir -p -- "$seen"
  if "$@"; then
    : >"$seen/undone"
  else
    say "could not restore $object"
    failed=yes
  fi
}

# again STEP OBJECT FUNCTION: a resource gets back the fields that only its CRD's old schema has, once that is restored.
again() {
  enter "$1"
  [ -e "$seen/undone" ] && [ ! -e "$seen/repeated" ] || return 0
  # The server takes a moment to start using a changed schema.
  [ -n "$has_waited" ] || sleep 2
  has_waited=yes
  rm -- "$seen/undone"
  attempt "$@"
  [ -n "$failed" ] || : >"$seen/repeated"
}

finish() { [ -z "$failed" ] || { say 'Some objects were not restored; see above.' && exit 1; }; }

# first_of FILE...: the first that has content. What apply.sh saw comes before what the plan expected.
first_of() {
  for _candidate; do
    [ ! -s "$_candidate" ] || break
  done
  printf '%s\n' "$_candidate"
}

uid_of() { ask metadata "$1" uid; }

refuse_edited() {
  say "Someone has changed the above in $object since the apply, so it stays as it is. --force overrides that."
  return 1
}

restore_values() {
  if [ "$(uid_of "$seen/now.json")" != "$(uid_of "$before")" ]; then
    say "$object has been deleted or recreated since the apply" && return 1
  fi
  written=$(first_of "$seen/written.json" "$step/after.json")
  ask values "$before" "$written" "$seen/now.json" "$force" >"$seen/values.json" || refuse_edited || return
  if [ ! -s "$seen/values.json" ]; then
    # An earlier run may have stopped between the values and their owners. Then what it found still counts.
    [ -e "$seen/found.json" ] || cp -- "$seen/now.json" "$seen/found.json"
    return
  fi
  [ -n "$force" ] || harms_nobody || return
  say "restoring $object"
  cp -- "$seen/now.json" "$seen/found.json" || return
  : >"$seen/reverted"
  patch json "$seen/values.json" --field-manager=dryrig-plan >/dev/null
}

# harms_nobody: looks for what the values alone do not show.
harms_nobody() {
  if [ -n "$loss" ]; then
    say "Undoing the step $loss, so $object stays as it is. --force overrides that." && return 1
  fi
  # Whoever has deployed since may want the very values that the plan set.
  if [ ! -e "$seen/reverted" ]; then
    ask was-not-deployed "$before" "$(first_of "$seen/settled.json" "$written")" "$seen/now.json" || refuse_edited || return
  fi
  if [ -e "$step/resources" ]; then
    save "$seen/resources.json" kube get --all-namespaces -o json -- "$(cat "$step/resources")" || return
    if ! ask has-no-added-field "$seen/resources.json"; then
      say "The old schema of $object would drop the above, so it stays as it is. --force overrides that." && return 1
    fi
  fi
  # The server may drop more than it is asked to, such as the node ports of a Service whose type changes.
  save "$seen/trial.json" patch json "$seen/values.json" --field-manager=dryrig-plan --dry-run=server || return
  ask keeps-the-rest "$before" "$written" "$seen/now.json" "$seen/trial.json" || refuse_edited
}

# restore_owners: `settled` names the revision that the step left behind.
restore_owners() {
  ask owners "$before" "$settled" "$seen/found.json" "$seen/now.json" >"$seen/owners.json" || return
  patch json "$seen/owners.json" >/dev/null
}

# unpatch [LOSS]: with a loss, going back would itself destroy something.
unpatch() {
  loss=${1:-}
  before=$(first_of "$seen/before.json" "$step/before.json")
  retrying restore_values || return
  [ -s "$seen/written.json" ] || [ -e "$seen/reverted" ] || return 0
  settled=$(first_of "$seen/settled.json" "$seen/written.json" "$seen/found.json")
  retrying restore_owners
}

# is_the_steps_own: whether the step made the object. If apply.sh could not note that, the object's managers tell.
is_the_steps_own() {
  if [ -s "$seen/written.json" ]; then
    [ "$(uid_of "$seen/written.json")" = "$(uid_of "$seen/now.json")" ]
  else
    ask has-plan-manager "$seen/now.json" || { [ -n "$force" ] && ask has-deployer "$seen/now.json"; }
  fi
}

# delete_if_unedited [FLAG...]
delete_if_unedited() {
  if [ -z "$force" ]; then
    _written=$(first_of "$seen/written.json" "$seen/now.json")
    ask is-ours-alone "$_written" || refuse_edited || return
    ask is-unedited "$_written" "$seen/now.json" || refuse_edited || return
    _settled=$(first_of "$seen/settled.json" "$seen/now.json")
    ask has-no-new-applier "$_settled" "$seen/now.json" || refuse_edited || return
  fi
  say "deleting $object"
  : >"$seen/deleted"
  on delete "$@" >/dev/null
}

# uncreate [CRD VERSION]: a resource cannot exist, or be asked for, if its version was never served.
uncreate() {
  if [ $# -gt 0 ]; then
    _served=$(kube get customresourcedefinitions --ignore-not-found \
      -o 'jsonpath={.spec.versions[?(@.served==true)].name}' -- "$1") || return
    case " $_served " in *" $2 "*) ;; *) return 0 ;; esac
  fi
  fetch "$seen/now.json" || return
  [ -s "$seen/now.json" ] || return 0
  is_the_steps_own || { say "leaving $object: someone else created it" && return 0; }
  delete_if_unedited --wait=false
}

# leave REASON
leave() { say "leaving $object if it was created: $1"; }

# is_the_old_one: whether the object that the step was to delete is still there.
is_the_old_one() { [ "$(uid_of "$seen/now.json")" = "$(uid_of "$before")" ]; }

old_one_stays() {
  [ -z "$(ask metadata "$seen/now.json" deletionTimestamp)" ] && return 0
  say "$object is still being deleted; run this again once it is gone"
  return 1
}

# was_recreated: whether an earlier run made the object again, and stopped before it had finished with it.
was_recreated() {
  if [ -e "$seen/recreating" ] && [ ! -s "$seen/recreated.json" ] && ask has-plan-manager "$seen/now.json"; then
    cp -- "$seen/now.json" "$seen/recreated.json"
  fi
  [ -s "$seen/recreated.json" ] && [ "$(uid_of "$seen/recreated.json")" = "$(uid_of "$seen/now.json")" ]
}

recreate() {
  if ! was_recreated; then
    say "recreating $object"
    : >"$seen/recreating"
    save "$seen/recreated.json" kube create --field-manager=dryrig-plan -o json -f - <"$step/recreate.json" || return
  fi
  # kubectl create would have rewritten the record of kubectl apply, so that comes back in a write of its own.
  if [ -e "$step/record.json" ]; then
    patch merge "$step/record.json" --field-manager=dryrig-plan >/dev/null || return
  fi
  settled=/dev/null
  retrying restore_owners || return
  [ ! -e "$step/is-crd" ] || established
}

undelete() {
  before=$(first_of "$seen/before.json" "$step/before.json")
  fetch "$seen/now.json" || return
  if is_the_old_one; then
    old_one_stays
  elif [ -s "$seen/now.json" ] && ! was_recreated; then
    say "leaving $object: someone else has created it again"
  else
    recreate
  fi
}

# report_lost: an operator's claims and volumes do not come back. Its StatefulSet makes new ones.
report_lost() {
  before=$(first_of "$seen/before.json" "$step/before.json")
  fetch "$seen/now.json" || return
  if is_the_old_one && [ -z "$(ask metadata "$seen/now.json" deletionTimestamp)" ]; then return 0; fi
  say "$object cannot be brought back; $before shows what it was"
}

# unreplace [LOSS]: with a loss, deleting the new object would destroy what has been stored in it since.
unreplace() {
  before=$(first_of "$seen/before.json" "$step/before.json")
  fetch "$seen/now.json" || return
  if is_the_old_one; then
    old_one_stays
    return
  fi
  if [ ! -s "$seen/now.json" ]; then
    if [ -s "$seen/written.json" ] && [ ! -e "$seen/deleted" ] && [ -z "$force" ]; then
      say "Someone has deleted $object since the apply. --force brings the old one back all the same." && return 1
    fi
  elif ! was_recreated; then
    is_the_steps_own || { say "someone else has created $object since" && return 1; }
    if [ $# -gt 0 ] && [ -z "$force" ]; then
      say "Deleting the new $object $1, so it stays. --force overrides that." && return 1
    fi
    delete_if_unedited --timeout=5m || return
  fi
  recreate
}
