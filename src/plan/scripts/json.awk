# Reads and writes the JSON that kubectl prints, which has one key or item on each line.
#
# A value is a numbered node, and 0 stands for a value that is absent. Keys and scalars keep their JSON spelling,
# quotes included, so nothing is ever decoded or respelt. Parameters after a wide gap are local variables.

function fail(message) {
  print message | "cat >&2"
  exit 2
}

function quoted(word) {
  return "\"" word "\""
}

function unquoted(token) {
  return substr(token, 2, length(token) - 2)
}

function new_node(its_kind, its_text) {
  nodes++
  kind[nodes] = its_kind
  text[nodes] = its_text ""
  size[nodes] = 0
  return nodes
}

function append(list, value) {
  size[list]++
  item_at[list, size[list]] = value
}

# A removed key keeps its place and holds 0.
function set(map, key, value) {
  if (!((map, key) in value_of)) {
    if (!value) return
    size[map]++
    key_at[map, size[map]] = key
  }
  value_of[map, key] = value
}

function get(map, key) {
  return ((map, key) in value_of) ? value_of[map, key] : 0
}

function field(map, name) {
  return get(map, quoted(name))
}

function metadata(object, name) {
  return field(field(object, "metadata"), name)
}

function is_empty(map,    i) {
  for (i = 1; i <= size[map]; i++) {
    if (get(map, key_at[map, i])) return 0
  }
  return 1
}

# A map that has each key of two or three others. Only its keys mean anything.
function all_keys(first, second, third,    keys) {
  keys = new_node("map")
  add_keys(keys, first)
  add_keys(keys, second)
  add_keys(keys, third + 0)
  return keys
}

function add_keys(keys, map,    i) {
  for (i = 1; i <= size[map]; i++) set(keys, key_at[map, i], keys)
}

function same(one, other,    i, key) {
  if (one == other) return 1
  if (!one || !other || kind[one] != kind[other]) return 0
  if (kind[one] == "scalar") return text[one] == text[other]
  if (kind[one] == "list") {
    if (size[one] != size[other]) return 0
    for (i = 1; i <= size[one]; i++) {
      if (!same(item_at[one, i], item_at[other, i])) return 0
    }
    return 1
  }
  for (i = 1; i <= size[one]; i++) {
    key = key_at[one, i]
    if (!same(get(one, key), get(other, key))) return 0
  }
  for (i = 1; i <= size[other]; i++) {
    key = key_at[other, i]
    if (get(other, key) && !get(one, key)) return 0
  }
  return 1
}

# A file that is missing or empty gives 0.
function read_json(file,    line, root, depth, open, key, value) {
  root = 0
  depth = 0
  while ((getline line < file) > 0) {
    sub(/^ +/, "", line)
    sub(/,$/, "", line)
    if (line == "}" || line == "]") {
      depth--
      continue
    }
    if (depth > 0 && kind[open[depth]] == "map") {
      if (!match(line, /^"([^"\\]|\\.)*": /)) fail(file " is not JSON as kubectl prints it")
      key = substr(line, 1, RLENGTH - 2)
      line = substr(line, RLENGTH + 1)
    }
    if (line == "{" || line == "{}") value = new_node("map")
    else if (line == "[" || line == "[]") value = new_node("list")
    else value = new_node("scalar", line)

    if (depth == 0) root = value
    else if (kind[open[depth]] == "map") set(open[depth], key, value)
    else append(open[depth], value)
    if (line == "{" || line == "[") open[++depth] = value
  }
  close(file)
  if (depth != 0 || (root && kind[root] != "map")) fail(file " is not a whole JSON object")
  return root
}

function write_json(value,    i, key, separator) {
  if (kind[value] == "scalar") {
    printf "%s", text[value]
  } else if (kind[value] == "list") {
    printf "["
    for (i = 1; i <= size[value]; i++) {
      if (i > 1) printf ","
      write_json(item_at[value, i])
    }
    printf "]"
  } else {
    printf "{"
    for (i = 1; i <= size[value]; i++) {
      key = key_at[value, i]
      if (!get(value, key)) continue
      printf "%s%s:", separator, key
      write_json(get(value, key))
      separator = ","
    }
    printf "}"
  }
}

# Opens a JSON patch that the server refuses once the object has moved on from this revision.
function begin_patch(object) {
  printf "[{\"op\":\"replace\",\"path\":\"/metadata/resourceVersion\",\"value\":%s}", text[metadata(object, "resourceVersion")]
}

# Adds the operation that sets a field, or that removes it if the value is 0.
function patch_field(pointer, value) {
  if (!value) {
    printf ",\n{\"op\":\"remove\",\"path\":\"%s\"}", pointer
    return
  }
  printf ",\n{\"op\":\"add\",\"path\":\"%s\",\"value\":", pointer
  write_json(value)
  printf "}"
}

function end_patch() {
  print "]"
}
