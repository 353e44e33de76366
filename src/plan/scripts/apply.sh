[ -z "$force" ] || { say '--force is for undo.sh only' && exit 2; }
stale=''

# expect STEP OBJECT RESOURCE_VERSION: an empty version means that the object must not exist.
expect() {
  _found=$(get "$1" '{.metadata.resourceVersion}')
  [ "$_found" = "$3" ] || { say "$2 has changed since the dump" && stale=yes; }
}

begin() {
  [ -z "$stale" ] || { say 'Nothing was changed. Take a new dump and plan again.' && exit 1; }
  trap '[ $? -eq 0 ] || say "Stopped. undo.sh restores what was changed so far."' EXIT
}

# start STEP MESSAGE: undo.sh touches only the steps that were started from this folder.
start() { say "$2"; : >"$steps/$1/started"; }

# record STEP: notes which object this step made.
record() { get "$1" '{.metadata.uid}' >"$steps/$1/started"; }

# own STEP: applies the manifest's fields server-side. It is not forced, so it stops if someone else has set one.
own() { kube apply --server-side "--field-manager=$manager" -f - <"$steps/$1/object.json" >/dev/null; }

create() { own "$1"; record "$1"; }

# The next two are for objects that server-side apply refuses, such as one with a repeated env name.
create_only() { kube create "--field-manager=$manager" -f - <"$steps/$1/object.json" >/dev/null; record "$1"; }
patch_only() { patch "$1" merge patch.json "--field-manager=$manager"; }

# update STEP: one write makes the whole change. The rest only hands its fields to the deployer, so that they can
# be removed again by leaving them out of the manifest.
update() {
  patch "$1" merge patch.json --field-manager=dryrig-plan
  own "$1"
  _managers=$(get "$1" '{range .metadata.managedFields[*]}{.manager}{"\n"}{end}')
  _line=$(printf '%s\n' "$_managers" | sed -n '/^dryrig-plan$/{=;q;}')
  [ -n "$_line" ] || return 0
  _entry=/metadata/managedFields/$((_line - 1))
  on "$1" patch --type=json >/dev/null \
    -p "[{\"op\":\"test\",\"path\":\"$_entry/manager\",\"value\":\"dryrig-plan\"},{\"op\":\"remove\",\"path\":\"$_entry\"}]"
}

# delete STEP UID [FLAG...]
delete() {
  _step=$1 _uid=$2
  shift 2
  _found=$(get "$_step" '{.metadata.uid}')
  [ -n "$_found" ] || return 0
  [ "$_found" = "$_uid" ] || { say 'it has been recreated since the dump' && exit 1; }
  on "$_step" delete "$@" >/dev/null
}
