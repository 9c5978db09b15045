# From the JSON Schema: each key's type, whether it is always there, and the values that it may have.

def kind:
  [.["$ref"] // empty | ltrimstr("#/$defs/")]
  + [.type // empty | [.] | flatten | sort | join(" or ")]
  + [.anyOf // empty | map(kind) | sort | join(" or ")]
  + [select(has("const")) | .const | tojson]
  + [select(has("enum")) | .enum | map(type) | unique | join(" or ")]
  | join(", ");

def facts($path):
  (.required // []) as $required
  | "\($path): \(kind)",
    (.enum[]? | "\($path) may be \(tojson)"),
    ($required[] | "\($path).\(.) is always there"),
    (.properties // {} | to_entries[] | .key as $key | .value | facts("\($path).\($key)")),
    (.items // empty | facts("\($path)[]")),
    (.additionalProperties | objects | facts("\($path).*")),
    (.allOf[]? | (.["if"].properties | map(.const) | join(",")) as $case | .["then"] | facts("\($path)(\($case))"));

(.anyOf[] | "profio writes \(kind)"),
(.["$defs"] | to_entries[] | .key as $name | .value | facts($name))
