[ -z "$force" ] || { say '--force is for undo.sh only' && exit 2; }
stale=''

# expect STEP OBJECT RESOURCE_VERSION: an empty version means that the object must not exist.
expect() {
  enter "$1"
  fetch "$step/checked.json"
  _found=$(ask metadata "$step/checked.json" resourceVersion)
  [ "$_found" = "$3" ] || { say "$2 has changed since the dump" && stale=yes; }
}

begin() {
  [ -z "$stale" ] || { say 'Nothing was changed. Take a new dump and plan again.' && exit 1; }
  trap '[ $? -eq 0 ] || say "Stopped. undo.sh restores what was changed so far."' EXIT
}

# start STEP MESSAGE MANAGER: undo.sh touches only the steps that were started from this folder.
start() {
  enter "$1"
  say "$2"
  manager=$3
  rm -rf -- "$seen"
  mkdir -- "$seen"
  [ ! -e "$step/checked.json" ] || mv -- "$step/checked.json" "$seen/before.json"
}

# apply_as MANAGER FILE [FLAG...]: it is not forced, so it stops if someone else has set one of the fields.
apply_as() {
  _manager=$1
  _object=$2
  shift 2
  kube apply --server-side "--field-manager=$_manager" --show-managed-fields -o json "$@" -f - <"$step/$_object"
}

# disown_fields FILE: drops the plan's own manager from the object, of which the file is the latest revision.
disown_fields() {
  _latest=$1
  for _try in 1 2 3 4 5; do
    ask disown "$_latest" >"$seen/disown.json"
    [ -s "$seen/disown.json" ] || return 0
    if patch json "$seen/disown.json" >/dev/null; then return 0; fi
    # A controller's write has moved the entry.
    _latest=$seen/now.json
    fetch "$_latest"
  done
  return 1
}

create() { save "$seen/written.json" apply_as "$manager" object.json; }

# create_carrying: the deployer must not own what the old object hands down, or its next apply would remove that.
create_carrying() {
  save "$seen/written.json" apply_as dryrig-plan object.json
  save "$seen/settled.json" apply_as "$manager" manifest.json
  disown_fields "$seen/settled.json"
}

# The next two are for objects that server-side apply refuses, such as one with a repeated env name.
create_only() {
  save "$seen/written.json" kube create "--field-manager=$manager" --show-managed-fields -o json -f - <"$step/object.json"
}

patch_only() {
  save "$seen/written.json" patch merge "$step/patch.json" "--field-manager=$manager"
}

# update: one write makes the whole change. The rest only hands its fields to the deployer, so that they can be
# removed again by leaving them out of the manifest.
update() {
  save "$seen/written.json" patch merge "$step/patch.json" --field-manager=dryrig-plan
  # If the server tracks no managers for this object, kubectl would take every field for the deployer's.
  ask is-tracked "$seen/written.json" || return 0
  save "$seen/trial.json" apply_as "$manager" manifest.json --dry-run=server
  if ! ask is-unedited "$seen/written.json" "$seen/trial.json"; then
    say "The change is made. Handing it to $manager would also change the fields above, so dryrig-plan keeps it."
    return 0
  fi
  # kubectl gives an applier all the fields of whoever last wrote its record, and then removes those that are not sent.
  disown_fields "$seen/written.json"
  save "$seen/settled.json" apply_as "$manager" manifest.json
  disown_fields "$seen/settled.json"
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
