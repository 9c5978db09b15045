# From clang's syntax tree. The order and types of a struct's fields fix its layout on every host.

# Versions of clang differ in these.
def spelled:
  .type.qualType | gsub("_Bool"; "bool") | gsub(" \\["; "[") | sub("union .*\\(.*"; "union");

def members($kind): [.inner[]? | select(.kind == $kind)];

def fields($name):
  (members("FieldDecl") | to_entries[] | "\($name) field \(.key): \(.value.name), \(.value | spelled)"),
  (members("RecordDecl")[] | fields("\($name) union"));

# A caller allocates these, steps through them, or finds fields behind them.
def has_fixed_size: .name | IN("profio_error", "profio_detail", "profio_details");

def constants:
  foreach members("EnumConstantDecl")[] as $constant ({value: -1};
    {name: $constant.name, value: (first($constant.inner[]? | .. | .value? // empty | tonumber) // .value + 1)})
  | "\(.name) = \(.value)";

.inner[]
| select(.name // "" | startswith("profio_"))
| if .kind == "FunctionDecl" then
    "function \(.name): \(spelled)"
  elif .kind == "EnumDecl" then
    "enum \(.name): \(constants)"
  else
    fields("struct \(.name)"),
    (select(has_fixed_size) | "struct \(.name) has \(members("FieldDecl") | length) fields")
  end
