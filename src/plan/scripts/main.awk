# Answers the scripts' questions about saved revisions of one object. It is run as: RULES QUESTION ARGUMENT...
# It exits 1 for "no" or a conflict, and 2 for a fault.

BEGIN {
  PLAN_MANAGER = quoted("dryrig-plan")
  RECORD = quoted("kubectl.kubernetes.io/last-applied-configuration")
  read_rules(ARGV[1])
  question = ARGV[2]
  if (question == "metadata") print unquoted(text[metadata(read_json(ARGV[3]), ARGV[4])])
  else if (question == "is-tracked") exit !entries_of(read_json(ARGV[3]))
  else if (question == "has-our-manager") exit !has_our_manager(read_json(ARGV[3]))
  else if (question == "is-ours-alone") note_other_managers(read_json(ARGV[3]), 0)
  else if (question == "has-no-other-applier") note_other_managers(read_json(ARGV[3]), 1)
  else if (question == "is-unedited") note_edits(read_json(ARGV[3]), read_json(ARGV[4]))
  else if (question == "keeps-claims") note_lost_claims(read_json(ARGV[3]), read_json(ARGV[4]))
  else if (question == "disown") print_disown(read_json(ARGV[3]))
  else if (question == "values") print_values(ARGV[3], ARGV[4], ARGV[5], ARGV[6], ARGV[7])
  else if (question == "owners") print_owners(ARGV[3], ARGV[4], ARGV[5], ARGV[6])
  else fail("unknown question: " question)
  exit (conflicts > 0 && !forced)
}

# Each line is a word, a tab and the rest. A `list` line has the names of the list's keys before its route.
function read_rules(file,    line, word, rest, tab) {
  while ((getline line < file) > 0) {
    word = substr(line, 1, index(line, "\t") - 1)
    rest = substr(line, length(word) + 2)
    tab = index(rest, "\t")
    if (word == "deployer") deployer = rest
    else if (word == "server") server_routes["\t" rest] = 1
    else if (word == "controller") controller_routes["\t" rest] = 1
    else if (word == "list") list_keys[substr(rest, tab)] = substr(rest, 1, tab - 1)
  }
  close(file)
  if (deployer == "") fail("cannot read " file)
}

function has_our_manager(object) {
  return place_of(object, deployer) || place_of(object, PLAN_MANAGER)
}

function note_edits(earlier, later) {
  remove_routes(earlier, server_routes, 1)
  remove_routes(earlier, controller_routes, 1)
  remove_routes(later, server_routes, 1)
  remove_routes(later, controller_routes, 1)
  note_differences(earlier, later, "")
}

# Prints the patch that drops the plan's own entry from managedFields, or nothing if there is none.
function print_disown(object,    place, pointer) {
  place = place_of(object, PLAN_MANAGER)
  if (!place) return
  pointer = "/metadata/managedFields/" (place - 1)
  printf "[{\"op\":\"test\",\"path\":\"%s/manager\",\"value\":%s}", pointer, PLAN_MANAGER
  patch_field(pointer, 0)
  end_patch()
}

# Prints the patch that takes a step's values back, or nothing if none of them is there.
function print_values(before_file, written_file, settled_file, now_file, force,
                      before, after, now, record, revision, reverted) {
  forced = force != ""
  before = read_json(before_file)
  after = read_json(written_file)
  now = read_json(now_file)
  revision = read_json(now_file)
  if (!before || !after || !now) fail("a saved revision of the object is missing")
  # The server rewrites kubectl's record when kubectl is the one that takes the fields over.
  record = get(metadata(read_json(settled_file), "annotations"), RECORD)
  if (metadata(after, "annotations") && record) set(metadata(after, "annotations"), RECORD, record)

  remove_routes(before, server_routes, 0)
  remove_routes(after, server_routes, 0)
  remove_routes(now, server_routes, 0)
  reverted = revert(before, after, now, "", "")
  if (same(reverted, now)) return
  begin_patch(revision)
  patch_differences(now, reverted, "")
  end_patch()
}

# Prints the patch that gives the step's fields back to their earlier managers.
function print_owners(before_file, settled_file, found_file, now_file,    now, entries) {
  now = read_json(now_file)
  entries = restored_entries(read_json(before_file), read_json(settled_file), read_json(found_file), now)
  begin_patch(now)
  patch_field("/metadata/managedFields", entries)
  end_patch()
}
