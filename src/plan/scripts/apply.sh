[ -z "$force" ] || { say '--force is for undo.sh only' && exit 2; }
stale=''

# expect STEP OBJECT RESOURCE_VERSION: an empty version means that the object must not exist.
expect() {
  enter "$1"
  fetch "$step/checked.json"
  _found=$(ask metadata "$step/checked.json" resourceVersion)
  [ "$_found" = "$3" ] || { say "$2 has changed since the dump" && stale=yes; }
}

# expect_unused STEP OBJECT CLAIM [FLAG...]: the dump may have lacked pods. Each flag selects some that the plan ends.
expect_unused() {
  enter "$1"
  _object=$2
  _claim=$3
  shift 3
  _users=$(pods_mounting "$_claim")
  _ending=''
  for _flag; do
    _ending="$_ending$(pods_mounting "$_claim" "$_flag")"
  done
  for _pod in $_users; do
    case "$_ending " in *" $_pod "*) ;; *) say "$_object is still used by the pod $_pod" && stale=yes ;; esac
  done
}

# pods_mounting CLAIM [FLAG]: prints the name of each such pod, after a space.
pods_mounting() {
  _mounts=$(kube get pods "--namespace=$(cat "$step/namespace")" ${2:+"$2"} \
    -o 'jsonpath={range .items[*]}{.metadata.name} {.spec.volumes[*].persistentVolumeClaim.claimName}{"\n"}{end}') || return
  printf '%s\n' "$_mounts" | while read -r _name _claims; do
    case " $_claims " in *" $1 "*) printf ' %s' "$_name" ;; esac
  done
}

begin() {
  [ -z "$stale" ] || { say 'Nothing was changed. Take a new dump and plan again.' && exit 1; }
  trap '[ $? -eq 0 ] || say "Stopped. undo.sh restores what was changed so far."' EXIT
}

# start STEP MESSAGE: undo.sh touches only the steps that were started from this folder.
start() {
  enter "$1"
  say "$2"
  rm -rf -- "$seen"
  mkdir -- "$seen"
  [ ! -e "$step/checked.json" ] || mv -- "$step/checked.json" "$seen/before.json"
}

# hand_over: each write is made as dryrig-plan. This gives its fields to the deployer, as if that had written them,
# so that leaving one out of the manifest later removes it. No value changes.
hand_over() { retrying write_handover; }

write_handover() {
  ask handover "$seen/before.json" "$seen/now.json" >"$seen/handover.json" || return
  [ -s "$seen/handover.json" ] || return 0
  save "$seen/settled.json" patch json "$seen/handover.json"
}

# create: the apply is not forced, so it stops if someone else has just made the object with other values.
create() {
  save "$seen/written.json" kube apply --server-side --field-manager=dryrig-plan --show-managed-fields -o json -f - <"$step/object.json"
  hand_over
}

# create_only: for an object that server-side apply refuses, such as one with a repeated env name.
create_only() {
  save "$seen/written.json" kube create --field-manager=dryrig-plan --show-managed-fields -o json -f - <"$step/object.json"
  hand_over
}

# update PATCH_TYPE: one write makes the whole change.
update() {
  _change=$step/patch.json
  # The server records no manager for an update to an object that has none, unless the update itself names one.
  if [ -e "$step/first-patch.json" ] && ! ask is-tracked "$seen/before.json"; then _change=$step/first-patch.json; fi
  save "$seen/written.json" patch "$1" "$_change" --field-manager=dryrig-plan
  hand_over
}

# delete [FLAG...]: the steps before this one took time, so it looks at the object once more.
delete() {
  fetch "$seen/now.json"
  [ -s "$seen/now.json" ] || return 0
  if [ "$(ask metadata "$seen/now.json" uid)" != "$(ask metadata "$seen/before.json" uid)" ]; then
    say 'it has been recreated since the dump' && exit 1
  fi
  ask is-unedited "$seen/before.json" "$seen/now.json" || { say 'someone has just changed the fields above' && exit 1; }
  on delete "$@" >/dev/null
}
