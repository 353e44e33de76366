# Works on managedFields as a set of claims.
#
# A claim is one manager's hold on one field: the entry's heading, a line break, and the field's route in fieldsV1.

function entries_of(object) {
  return metadata(object, "managedFields")
}

function manager_of(entry) {
  return text[field(entry, "manager")]
}

function is_about_status(entry) {
  return text[field(entry, "subresource")] == quoted("status")
}

# Whether a step's own writes make this manager's entry, directly or through kubectl or the server.
function is_ours(manager) {
  if (manager == PLAN_MANAGER || manager == deployer) return 1
  return manager == quoted("kubectl-last-applied") || manager == quoted("before-first-apply")
}

# What tells an entry from the others.
function heading_of(entry,    heading) {
  heading = manager_of(entry) "\t" text[field(entry, "operation")]
  return heading "\t" text[field(entry, "apiVersion")] "\t" text[field(entry, "subresource")]
}

function claim_heading(claim) {
  return substr(claim, 1, index(claim, "\n") - 1)
}

function claim_route(claim) {
  return substr(claim, index(claim, "\n") + 1)
}

function claim_manager(claim) {
  return substr(claim, 1, index(claim, "\t") - 1)
}

# Fills `claims` with the object's claims, each with the entry that it is from.
function collect_claims(object, claims,    entries, i, entry) {
  entries = entries_of(object)
  for (i = 1; i <= size[entries]; i++) {
    entry = item_at[entries, i]
    collect_below(field(entry, "fieldsV1"), heading_of(entry) "\n", entry, claims)
  }
}

# A field is held if its node is empty or has the key ".".
function collect_below(tree, prefix, entry, claims,    i, key) {
  for (i = 1; i <= size[tree]; i++) {
    key = key_at[tree, i]
    if (key == quoted(".")) claims[prefix] = entry
    else if (size[get(tree, key)] == 0) claims[prefix "\t" key] = entry
    else collect_below(get(tree, key), prefix "\t" key, entry, claims)
  }
}

function time_of(object, heading,    entries, i) {
  entries = entries_of(object)
  for (i = 1; i <= size[entries]; i++) {
    if (heading_of(item_at[entries, i]) == heading) return field(item_at[entries, i], "time")
  }
  return 0
}

# The entries that undo a step's effect on ownership, and keep everyone else's. The four revisions are from before
# the step, after it, before its values were taken back, and now.
function restored_entries(before, after, found, now,
                          old, new, standing, current, reverted, claim, kept) {
  collect_claims(before, old)
  collect_claims(after, new)
  collect_claims(found, standing)
  collect_claims(now, current)
  for (claim in current) {
    if (claim_manager(claim) == PLAN_MANAGER) reverted[claim_route(claim)] = 1
    else if (!(is_ours(claim_manager(claim)) && claim in new && !(claim in old))) kept[claim] = current[claim]
  }
  for (claim in old) {
    if (is_about_status(old[claim])) continue
    # What someone took after the step stays theirs, unless a forced undo has just written it.
    if (claim in new && !(claim in standing) && !(claim_route(claim) in reverted)) continue
    kept[claim] = old[claim]
  }
  return entries_from(kept, before, after, now)
}

function entries_from(claims, before, after, now,    entries, by_heading, claim, heading, time) {
  entries = new_node("list")
  for (claim in claims) {
    heading = claim_heading(claim)
    if (!(heading in by_heading)) {
      by_heading[heading] = empty_copy(claims[claim])
      append(entries, by_heading[heading])
      # An entry gets its earlier time back, unless its manager has written again since the step.
      time = time_of(now, heading)
      if (!time || same(time, time_of(after, heading))) time = time_of(before, heading)
      if (time) set(by_heading[heading], quoted("time"), time)
    }
    hold(field(by_heading[heading], "fieldsV1"), claim_route(claim))
  }
  # The server ignores an empty list, and takes one empty entry to mean none.
  if (size[entries] == 0) append(entries, new_node("map"))
  return entries
}

function empty_copy(entry,    copy, i) {
  copy = new_node("map")
  for (i = 1; i <= size[entry]; i++) set(copy, key_at[entry, i], get(entry, key_at[entry, i]))
  set(copy, quoted("fieldsV1"), new_node("map"))
  return copy
}

function hold(tree, route,    keys, count, i) {
  count = split(route, keys, "\t")
  for (i = 2; i <= count; i++) {
    if (!get(tree, keys[i])) set(tree, keys[i], new_node("map"))
    tree = get(tree, keys[i])
  }
  set(tree, quoted("."), new_node("map"))
}

# Names each other manager that holds a field in one revision and not in the next.
function note_lost_claims(object, next_revision,    held, left, claim, named, manager) {
  collect_claims(object, held)
  collect_claims(next_revision, left)
  for (claim in held) {
    manager = claim_manager(claim)
    if (claim in left || is_ours(manager) || manager in named) continue
    named[manager] = 1
    note_conflict(" the fields that " manager " has applied")
  }
}

# Names each other manager of the object, or with `appliers_only` each one that applies it.
function note_other_managers(object, appliers_only,    entries, i, entry) {
  entries = entries_of(object)
  for (i = 1; i <= size[entries]; i++) {
    entry = item_at[entries, i]
    if (is_ours(manager_of(entry)) || is_about_status(entry)) continue
    if (appliers_only && text[field(entry, "operation")] != quoted("Apply")) continue
    note_conflict(" the fields of " manager_of(entry))
  }
}

# The place of a manager's entry, from 1, or 0 if it has none.
function place_of(object, manager,    entries, i) {
  entries = entries_of(object)
  for (i = 1; i <= size[entries]; i++) {
    if (manager_of(item_at[entries, i]) == manager) return i
  }
  return 0
}
