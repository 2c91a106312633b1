#include "tables/past_names.h"

#include "base/dotted.h"
#include "base/text.h"

namespace carbon::catalog {
namespace {

constexpr std::size_t entries_searched_for_a_name = 50;

std::optional<ObjectId> object_in(std::string_view id) {
  return id.starts_with("ds_") || id.starts_with("ns_") ? ObjectId::parse(id.substr(3)) : std::nullopt;
}

Path path_in(const json::Object& detail) {
  if (const json::Value* document = detail.if_contains("document"); document != nullptr && document->is_string())
    return {std::string(document->get_string())};
  const json::Value* space = detail.if_contains("namespace");
  if (space == nullptr || !space->is_array()) return {};
  Path path = json::strings_in(*space);
  if (const json::Value* name = detail.if_contains("name"); name != nullptr && name->is_string())
    path.emplace_back(name->get_string());
  return path;
}

}  // namespace

std::optional<std::string> name_in(const json::Object& detail) {
  const Path path = path_in(detail);
  return path.empty() ? std::nullopt : std::optional(path_text(path));
}

Result<std::set<std::string>> ids_ever_named(const View& view, std::string_view name) {
  const Path wanted = parse_dotted(name).value_or(Path{std::string(name)});
  std::set<std::string> ids;
  if (const ForeignPtr foreign = view.nearest_foreign(wanted);
      foreign && view.state().coordinate_of(foreign->id) == wanted)
    ids.insert(foreign->target().id_text().value());
  // The index of entries that are no commits is used only by a query that repeats its condition.
  const database::Statement select{
      "SELECT object_id, detail FROM ledger WHERE tenant_id = $1 AND type <> 'table.committed' AND type IN"
      " ('table.created', 'table.registered', 'table.linked', 'table.renamed', 'table.undropped', 'table.dropped',"
      " 'view.created', 'view.registered', 'view.linked', 'view.renamed', 'view.undropped', 'view.dropped',"
      " 'namespace.created', 'document.created', 'document.renamed', 'document.undropped')",
      {view.context().tenant().id}};
  CARBON_ASSIGN(const database::Rows rows, view.context().catalog().database.read(select));
  for (const database::Row& row : rows) {
    CARBON_ASSIGN(const json::Value detail, json::parse_stored(row[1].text()));
    const Path path = path_in(detail.as_object());
    if (std::ranges::equal(path, wanted, equal_ignoring_case) || equal_ignoring_case(path_text(path), name))
      ids.insert(row[0].text());
  }
  return ids;
}

Result<std::optional<AuditNames::Name>> AuditNames::of(const std::string& id) {
  const std::optional<ObjectId> object = object_in(id);
  if (!object) return std::nullopt;
  const State& state = view_.state();
  if (const TablePtr table = state.table(*object); table && table->stage <= Stage::trashed)
    return Name{view_.name_of(*table).text(), kind_names[table->kind]};
  if (state.space(*object)) return Name{path_text(state.path_of(*object)), "namespace"};
  if (state.foreign(*object)) return Name{path_text(state.coordinate_of(*object)), "foreign"};
  if (const RegisteredPtr other = state.registered(*object); other && !other->is_dropped)
    return Name{other->name, other->kind->name};
  if (const auto known = gone_.find(id); known != gone_.end()) return known->second;
  CARBON_ASSIGN(const std::vector<ledger::Entry> entries,
                ledger::read_entries(view_.context().catalog().database, view_.context().tenant().id,
                                     {.limit = entries_searched_for_a_name, .object_id = id, .newest_first = true}));
  std::optional<Name>& name = gone_[id];
  for (const ledger::Entry& entry : entries) {
    if (const std::optional<std::string> text = name_in(entry.detail); text && !name) name = Name{*text};
  }
  return name;
}

}  // namespace carbon::catalog
