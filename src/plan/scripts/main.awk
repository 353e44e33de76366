# Answers the scripts' questions about saved revisions of one object. It is run as: RULES QUESTION ARGUMENT...
# It exits 1 for "no" or a conflict, and 2 for a fault.

BEGIN {
  PLAN_MANAGER = quoted("dryrig-plan")
  RECORD = quoted("kubectl.kubernetes.io/last-applied-configuration")
  read_rules(ARGV[1])
  question = ARGV[2]
  if (question == "metadata") print unquoted(text[metadata(read_json(ARGV[3]), ARGV[4])])
  else if (question == "is-tracked") exit !entries_of(read_json(ARGV[3]))
  else if (question == "has-plan-manager") exit !place_of(read_json(ARGV[3]), PLAN_MANAGER)
  else if (question == "has-deployer") exit !deployer_entry(read_json(ARGV[3]))
  else if (question == "is-ours-alone") note_other_managers(read_json(ARGV[3]))
  else if (question == "has-no-new-applier") note_new_appliers(read_json(ARGV[3]), read_json(ARGV[4]))
  else if (question == "has-no-added-field") note_added_fields(read_json(ARGV[3]))
  else if (question == "is-unedited") note_edits(read_json(ARGV[3]), read_json(ARGV[4]))
  else if (question == "was-not-deployed") note_deployment(read_json(ARGV[3]), read_json(ARGV[4]), read_json(ARGV[5]))
  else if (question == "keeps-the-rest") note_side_effects(ARGV[3], ARGV[4], ARGV[5], ARGV[6])
  else if (question == "handover") print_handover(read_json(ARGV[3]), read_json(ARGV[4]))
  else if (question == "values") print_values(ARGV[3], ARGV[4], ARGV[5], ARGV[6])
  else if (question == "owners") print_owners(ARGV[3], ARGV[4], ARGV[5], ARGV[6])
  else fail("unknown question: " question)
  exit (conflicts > 0 && !forced)
}

# Each line is a word, a tab and the rest. In `deployer`, `list` and `added` lines, the rest has two parts.
function read_rules(file,    line, word, rest, first, second) {
  while ((getline line < file) > 0) {
    word = substr(line, 1, index(line, "\t") - 1)
    rest = substr(line, length(word) + 2)
    first = substr(rest, 1, index(rest, "\t") - 1)
    second = substr(rest, length(first) + 2)
    if (word == "candidate") candidates[rest] = 1
    else if (word == "text") text_keys[rest] = 1
    else if (word == "server") server_routes["\t" rest] = 1
    else if (word == "controller") controller_routes["\t" rest] = 1
    else if (word == "carried") carried_routes["\t" rest] = 1
    else if (word == "list") list_keys["\t" second] = first
    else if (word == "added") added_defaults["\t" second] = first
    else if (word == "deployer") {
      usual_operation = first
      usual_deployer = second
    }
  }
  close(file)
  if (usual_deployer == "") fail("cannot read " file)
}

# Names each resource in a list that has a value in a field which the step has added to its CRD.
function note_added_fields(list,    items, i, item, route, label) {
  items = field(list, "items")
  for (i = 1; i <= size[items]; i++) {
    item = item_at[items, i]
    for (route in added_defaults) {
      if (!has_value_at(item, route, added_defaults[route])) continue
      label = route
      gsub(/"/, "", label)
      gsub(/\t/, ".", label)
      note_conflict(label " of " text[metadata(item, "name")])
    }
  }
}

function note_edits(earlier, later) {
  remove_routes(earlier, server_routes, 1)
  remove_routes(earlier, controller_routes, 1)
  remove_routes(later, server_routes, 1)
  remove_routes(later, controller_routes, 1)
  note_differences(earlier, later, "")
}

# Prints the patch that gives the plan's fields to the deployer, or nothing if the plan holds none.
function print_handover(before, now) {
  if (!place_of(now, PLAN_MANAGER)) return
  begin_patch(now)
  patch_field("/metadata/managedFields", handed_over_entries(before, now))
  end_patch()
}

function read_content(file,    object) {
  object = read_json(file)
  if (!object) fail(file " is missing")
  remove_routes(object, server_routes, 0)
  return object
}

# Prints the patch that takes a step's values back, or nothing if none of them is there.
function print_values(before_file, written_file, now_file, force,    now, reverted) {
  forced = force != ""
  now = read_content(now_file)
  reverted = revert(read_content(before_file), read_content(written_file), now, "", "")
  if (same(reverted, now)) return
  begin_patch(read_json(now_file))
  patch_differences(now, reverted, "")
  end_patch()
}

# Names what the server's trial of that patch has taken away beside the step's own values.
function note_side_effects(before_file, written_file, now_file, trial_file,    before, after, first_current, reverted) {
  before = read_content(before_file)
  after = read_content(written_file)
  first_current = nodes + 1
  reverted = revert(before, after, read_content(now_file), "", "")
  note_dropped(reverted, read_content(trial_file), first_current, "")
  note_lost_claims(read_json(now_file), read_json(trial_file), deployer_of(read_json(before_file)))
}

# Prints the patch that gives the step's fields back to their earlier managers.
function print_owners(before_file, settled_file, found_file, now_file,    now, entries) {
  now = read_json(now_file)
  entries = restored_entries(read_json(before_file), read_json(settled_file), read_json(found_file), now)
  begin_patch(now)
  patch_field("/metadata/managedFields", entries)
  end_patch()
}
