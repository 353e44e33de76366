# Takes a step's values back, and leaves those that others have written since.
#
# A route names a field by its keys, each after a tab, with * for any list item. It is how the step's rules file
# names fields. A label names a field for people.

function note_conflict(label) {
  conflicts++
  print "  " substr(label, 2) | "cat >&2"
}

# Removes the field at a route that has no list in it. With `tidies`, a map that is left empty goes too.
function remove_route(map, route, tidies,    rest, tab, key, inner) {
  rest = substr(route, 2)
  tab = index(rest, "\t")
  if (!tab) {
    set(map, rest, 0)
    return
  }
  key = substr(rest, 1, tab - 1)
  inner = get(map, key)
  if (kind[inner] != "map") return
  remove_route(inner, substr(rest, tab), tidies)
  if (tidies && is_empty(inner)) set(map, key, 0)
}

function remove_routes(object, routes, tidies,    route) {
  for (route in routes) remove_route(object, route, tidies)
}

# What a field becomes, given its values before the step, after it and now.
function revert(before, after, now, route, label,    merged) {
  if (same(before, after) || same(now, before)) return now
  if (same(now, after)) return before
  # Someone else has changed it too, so the two changes have to be told apart further down.
  if (can_look_inside("map", before, after, now, route)) {
    merged = revert_entries(before, after, now, all_keys(now, before, after), route, label)
    return is_empty(merged) && !(before && now) ? 0 : merged
  }
  if (route in list_keys && can_look_inside("list", before, after, now, route)) {
    return revert_items(before, after, now, route, label)
  }
  return settle_conflict(before, now, label)
}

function settle_conflict(before, now, label) {
  note_conflict(label)
  # kubectl's record describes the last apply, so a later one stands even when all else is forced back.
  if (label == ".metadata.annotations." unquoted(RECORD)) return now
  return forced ? before : now
}

# A list item that was added or removed counts as one value, since a part of it would have no name.
function can_look_inside(wanted_kind, before, after, now, route) {
  if (route ~ /\t[*]$/ && !(before && after && now)) return 0
  if (before && kind[before] != wanted_kind) return 0
  if (after && kind[after] != wanted_kind) return 0
  return !now || kind[now] == wanted_kind
}

# Reverts each entry of a map, or with `are_items` each item of a list that is held as a map.
function revert_entries(before, after, now, keys, route, label, are_items,    merged, i, key, inner_route, inner_label) {
  merged = new_node("map")
  for (i = 1; i <= size[keys]; i++) {
    key = key_at[keys, i]
    inner_route = route "\t" (are_items ? "*" : key)
    inner_label = are_items ? label "[" key "]" : label "." unquoted(key)
    set(merged, key, revert(get(before, key), get(after, key), get(now, key), inner_route, inner_label))
  }
  return merged
}

function revert_items(before, after, now, route, label,    old, new, current, order, merged, list, i) {
  old = by_identity(before, list_keys[route])
  new = by_identity(after, list_keys[route])
  current = by_identity(now, list_keys[route])
  if (!old || !new || !current) return settle_conflict(before, now, label)

  if (same_order(old, new)) {
    order = weave(current, old)
  } else {
    if (!same_order(new, current) && !same_order(old, current)) note_conflict(label)
    order = weave(old, current)
  }
  merged = revert_entries(old, new, current, all_keys(order, new), route, label, 1)
  list = new_node("list")
  for (i = 1; i <= size[merged]; i++) append(list, get(merged, key_at[merged, i]))
  return size[list] == 0 && !(before && now) ? 0 : list
}

# A list's items in a map, by the values of these keys, or by their own values if there are none.
# It gives 0 if they cannot be told apart.
function by_identity(list, keys,    names, count, map, i, k, item, identity) {
  count = split(keys, names, ",")
  map = new_node("map")
  for (i = 1; i <= size[list]; i++) {
    item = item_at[list, i]
    identity = count == 0 ? text[item] : ""
    for (k = 1; k <= count; k++) {
      identity = identity (k > 1 ? "," : "") names[k] "=" text[field(item, names[k])]
    }
    if (identity == "" || get(map, identity)) return 0
    set(map, identity, item)
  }
  return map
}

function same_order(one, other) {
  return shared_keys(one, other) == shared_keys(other, one)
}

function shared_keys(map, other,    i, joined) {
  joined = ""
  for (i = 1; i <= size[map]; i++) {
    if (get(other, key_at[map, i])) joined = joined "\t" key_at[map, i]
  }
  return joined
}

# The keys of `leading` in their order, with each further key of `other` after the one that it follows there.
function weave(leading, other,    woven, i, key, anchor, followers) {
  anchor = ""
  for (i = 1; i <= size[other]; i++) {
    key = key_at[other, i]
    if (get(leading, key)) {
      anchor = key
      continue
    }
    if (!(anchor in followers)) followers[anchor] = new_node("map")
    set(followers[anchor], key, other)
  }
  woven = new_node("map")
  if ("" in followers) add_keys(woven, followers[""])
  for (i = 1; i <= size[leading]; i++) {
    key = key_at[leading, i]
    set(woven, key, woven)
    if (key in followers) add_keys(woven, followers[key])
  }
  return woven
}

# Prints the operations that turn one value into another.
function patch_differences(from, to, pointer,    keys, i, key, token) {
  if (same(from, to)) return
  if (kind[from] != "map" || kind[to] != "map") {
    patch_field(pointer, to)
    return
  }
  keys = all_keys(from, to)
  for (i = 1; i <= size[keys]; i++) {
    key = key_at[keys, i]
    token = unquoted(key)
    gsub(/~/, "~0", token)
    gsub(/\//, "~1", token)
    patch_differences(get(from, key), get(to, key), pointer "/" token)
  }
}

# Names each field in which two values differ.
function note_differences(one, other, label,    keys, i, key) {
  if (same(one, other)) return
  if (kind[one] != "map" || kind[other] != "map") {
    note_conflict(label)
    return
  }
  keys = all_keys(one, other)
  for (i = 1; i <= size[keys]; i++) {
    key = key_at[keys, i]
    note_differences(get(one, key), get(other, key), label "." unquoted(key))
  }
}

# Names each value that `wanted` has kept from the current object, whose nodes start at `first_current`, and that
# `result` does not have.
function note_dropped(wanted, result, first_current, label,    i, key) {
  if (kind[wanted] == "scalar") {
    if (wanted >= first_current && text[wanted] != "null" && !same(wanted, result)) note_conflict(label)
  } else if (kind[wanted] == "map") {
    for (i = 1; i <= size[wanted]; i++) {
      key = key_at[wanted, i]
      note_dropped(get(wanted, key), get(result, key), first_current, label "." unquoted(key))
    }
  } else if (kind[wanted] == "list" && size[result] <= size[wanted]) {
    # A longer list has had items added by admission, which may have moved the others.
    for (i = 1; i <= size[wanted]; i++) {
      note_dropped(item_at[wanted, i], item_at[result, i] + 0, first_current, label "[" (i - 1) "]")
    }
  }
}

# Whether there is a value other than `usual` at a route, in which * stands for any item or entry.
function has_value_at(value, route, usual,    rest, tab, key, i) {
  if (!value) return 0
  if (route == "") return kind[value] != "scalar" || text[value] != usual
  rest = substr(route, 2)
  tab = index(rest, "\t")
  key = tab ? substr(rest, 1, tab - 1) : rest
  rest = tab ? substr(rest, tab) : ""
  if (key != "*") return has_value_at(get(value, key), rest, usual)
  for (i = 1; i <= size[value]; i++) {
    if (has_value_at(kind[value] == "list" ? item_at[value, i] : get(value, key_at[value, i]), rest, usual)) return 1
  }
  return 0
}
