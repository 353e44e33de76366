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

function operation_of(entry) {
  return text[field(entry, "operation")]
}

# The entry of whoever deploys the object, or 0. Of several that might, the one with the most fields counts.
function deployer_entry(object,    entries, i, entry, best, most, count) {
  entries = entries_of(object)
  best = 0
  for (i = 1; i <= size[entries]; i++) {
    entry = item_at[entries, i]
    if (!may_be_deployer(entry)) continue
    count = count_nodes(field(entry, "fieldsV1"))
    if (!best || count > most) {
      best = entry
      most = count
    }
  }
  return best
}

# In the rules, a name that ends in * is a prefix.
function may_be_deployer(entry,    candidate, own) {
  if (field(entry, "subresource")) return 0
  own = operation_of(entry) "\t" manager_of(entry)
  for (candidate in candidates) {
    if (candidate == own) return 1
    if (candidate ~ /[*]"$/ && index(own, substr(candidate, 1, length(candidate) - 2)) == 1) return 1
  }
  return 0
}

function count_nodes(tree,    i, count) {
  count = 1
  for (i = 1; i <= size[tree]; i++) count += count_nodes(get(tree, key_at[tree, i]))
  return count
}

# The name of the manager that a step hands its fields to.
function deployer_of(before,    entry) {
  entry = deployer_entry(before)
  return entry ? manager_of(entry) : usual_deployer
}

# What tells an entry from the others.
function heading_of(entry,    heading) {
  heading = manager_of(entry) "\t" operation_of(entry)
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

# The entries in which the plan's claims are the deployer's, but for what a replaced object has only handed down.
function handed_over_entries(before, now,    plan, heir, earlier, current, claim, route, claims) {
  plan = item_at[entries_of(now), place_of(now, PLAN_MANAGER)]
  heir = empty_copy(plan)
  earlier = deployer_entry(before)
  set(heir, quoted("manager"), new_node("scalar", deployer_of(before)))
  set(heir, quoted("operation"), new_node("scalar", earlier ? operation_of(earlier) : usual_operation))
  # A manager has only one entry for its applies, whichever API version they were in.
  if (earlier && operation_of(heir) == quoted("Apply")) set(heir, quoted("apiVersion"), field(earlier, "apiVersion"))

  collect_claims(now, current)
  for (claim in current) {
    if (claim_manager(claim) != PLAN_MANAGER) {
      claims[claim] = claim_heading(claim) == heading_of(heir) ? heir : current[claim]
      continue
    }
    route = claim_route(claim)
    if (is_handed_down(route)) continue
    if (operation_of(heir) == quoted("Apply")) route = as_applied(route)
    if (route != "") claims[heading_of(heir) "\n" route] = heir
  }
  return entries_from(claims, 0, 0, 0)
}

# The route by which an applier would hold a field, or "" if it would not. One that sends a Secret's `stringData` must
# hold nothing in `data`, or its next apply would remove the keys that others have sent as `stringData` too.
function as_applied(route,    data, key) {
  data = "\t" quoted("f:data")
  if (route == data) return ""
  if (index(route, data "\t") != 1) return route
  key = substr(route, length(data) + 2)
  return (key in text_keys) ? "\t" quoted("f:stringData") "\t" key : route
}

function is_handed_down(route,    carried) {
  for (carried in carried_routes) {
    if (index(route "\t", carried "\t") == 1) return 1
  }
  return 0
}

# The entries that undo a step's effect on ownership, and keep everyone else's. The four revisions are from before
# the step, after it, before its values were taken back, and now.
function restored_entries(before, after, found, now,
                          old, new, standing, current, reverted, claim, kept, deployer) {
  deployer = deployer_of(before)
  collect_claims(before, old)
  collect_claims(after, new)
  collect_claims(found, standing)
  collect_claims(now, current)
  for (claim in current) {
    if (claim_manager(claim) == PLAN_MANAGER) reverted[claim_route(claim)] = 1
    else if (!(claim_manager(claim) == deployer && claim in new && !(claim in old))) kept[claim] = current[claim]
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

# Names each manager, other than the step's own, that holds a field in one revision and not in the next.
function note_lost_claims(object, next_revision, deployer,    held, left, claim, named, manager) {
  collect_claims(object, held)
  collect_claims(next_revision, left)
  for (claim in held) {
    manager = claim_manager(claim)
    if (claim in left || manager == PLAN_MANAGER || manager == deployer || manager in named) continue
    named[manager] = 1
    note_conflict(" the fields that " manager " has applied")
  }
}

# Notes a deployment since the step: kubectl's record is another, or the deployer has written again.
function note_deployment(before, settled, now,    deployer, earlier, current, claim, heading) {
  if (!same(get(metadata(settled, "annotations"), RECORD), get(metadata(now, "annotations"), RECORD))) {
    note_conflict(" the manifest that kubectl applied last")
    return
  }
  # If apply.sh could not save the handover, the deployer may have the plan's claims without having written.
  if (place_of(settled, PLAN_MANAGER)) return
  deployer = deployer_of(before)
  collect_claims(settled, earlier)
  collect_claims(now, current)
  for (claim in current) {
    if (claim_manager(claim) != deployer || field(current[claim], "subresource")) continue
    heading = claim_heading(claim)
    if (!(claim in earlier) || !same(time_of(now, heading), time_of(settled, heading))) {
      note_conflict(" the manifest that " deployer " deployed last")
      return
    }
  }
}

# Names each manager of the object but the plan's own.
function note_other_managers(object,    entries, i, entry) {
  entries = entries_of(object)
  for (i = 1; i <= size[entries]; i++) {
    entry = item_at[entries, i]
    if (manager_of(entry) != PLAN_MANAGER && !is_about_status(entry)) note_conflict(" the fields of " manager_of(entry))
  }
}

# Names each manager that has started to apply the object between two revisions.
function note_new_appliers(earlier, later,    entries, i, entry) {
  entries = entries_of(later)
  for (i = 1; i <= size[entries]; i++) {
    entry = item_at[entries, i]
    if (operation_of(entry) != quoted("Apply") || is_about_status(entry)) continue
    if (!place_of(earlier, manager_of(entry))) note_conflict(" the fields of " manager_of(entry))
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
