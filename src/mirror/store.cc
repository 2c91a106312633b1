#include "mirror/store.h"

#include <ranges>

#include "base/crypto.h"
#include "base/encoding.h"
#include "connections/schema.h"

namespace carbon::mirror {
namespace {

using catalog::ForeignKind;
using database::Rows;
using database::Statement;

constexpr EnumNames<Side, 3> side_names{{"base", "origin", "former"}};

std::string text_of(const Entry& entry) {
  return json::serialize(json::Object{{"presence", presence_names[entry.presence]},
                                      {"is_view", entry.is_view},
                                      {"identity", entry.identity},
                                      {"is_replaced", entry.is_replaced},
                                      {"has_details", entry.has_details},
                                      {"comment", entry.comment},
                                      {"base_comment", entry.base_comment},
                                      {"changes", entry.changes},
                                      {"accepted_labels", entry.accepted_labels},
                                      {"has_lineage", entry.has_lineage},
                                      {"fault", entry.fault}});
}

std::optional<Entry> entry_in(const Rows& rows) {
  if (rows.empty()) return std::nullopt;
  const json::Value stored = json::parse_stored(rows[0][0].text()).value();
  const auto text = [&](std::string_view key) { return std::string(stored.at(key).as_string()); };
  const auto flag = [&](std::string_view key) { return stored.at(key).as_bool(); };
  return Entry{presence_names.parse(text("presence")).value(),
               flag("is_view"),
               text("identity"),
               flag("is_replaced"),
               flag("has_details"),
               text("comment"),
               text("base_comment"),
               stored.at("changes").as_array(),
               text("accepted_labels"),
               flag("has_lineage"),
               text("fault")};
}

Statement select_table(TenantId tenant, ObjectId id) {
  return {"SELECT json FROM mirror_tables WHERE tenant_id = $1 AND id = $2", {tenant, id}};
}

Statement select_columns(TenantId tenant, ObjectId table, Side side) {
  return {
      "SELECT name, origin_type, type, nullable, comment FROM mirror_columns"
      " WHERE tenant_id = $1 AND table_id = $2 AND side = $3 ORDER BY place",
      {tenant, table, side_names[side]}};
}

Column column_in(const database::Row& row) {
  return {row[0].text(), row[1].text(), row[2].text(), row[3].boolean(), row[4].text()};
}

std::string list_text(const std::vector<std::string>& names) { return json::serialize(json::to_array(names)); }
std::vector<std::string> list_in(const database::Value& value) {
  return json::strings_in(json::parse_stored(value.text()).value());
}

catalog::Outline outline_of(const std::optional<Entry>& entry, const Rows& columns) {
  catalog::Outline outline{.comment = entry ? entry->comment : ""};
  for (const Column& column : columns | std::views::transform(column_in)) {
    outline.schema.fields.push_back(
        {.id = column.field_id(), .name = column.name, .type = {iceberg::TypeKind::string}, .doc = column.comment});
  }
  return outline;
}

}  // namespace

std::int32_t Column::field_id() const { return connections::field_id_of(name); }

Result<std::vector<std::optional<Entry>>> read_entries(database::Transaction& transaction, TenantId tenant,
                                                       std::span<const catalog::ForeignPtr> objects) {
  std::vector<Statement> selects;
  for (const catalog::ForeignPtr& object : objects) {
    selects.push_back(select_table(tenant, object->id));
    if (object->kind == ForeignKind::schema)
      selects.back().sql = "SELECT json FROM mirror_schemas WHERE tenant_id = $1 AND id = $2";
  }
  CARBON_ASSIGN(const std::vector<Rows> found, transaction.run_all(selects));
  return found | std::views::transform(entry_in) | std::ranges::to<std::vector>();
}

Result<Details> read_details(database::Transaction& transaction, TenantId tenant, ObjectId table, Side side) {
  const std::array selects{select_columns(tenant, table, side),
                           Statement{"SELECT name, kind, columns, target, target_columns FROM mirror_keys"
                                     " WHERE tenant_id = $1 AND table_id = $2 AND side = $3 ORDER BY place",
                                     {tenant, table, side_names[side]}}};
  CARBON_ASSIGN(const std::vector<Rows> found, transaction.run_all(selects));
  Details details{found[0] | std::views::transform(column_in) | std::ranges::to<std::vector>()};
  for (const database::Row& row : found[1])
    details.keys.push_back({row[0].text(), row[1].text(), list_in(row[2]), list_in(row[3]), list_in(row[4])});
  return details;
}

catalog::ForeignOutlines outlines_in(database::Database& database) {
  return [&database](TenantId tenant, std::span<const ObjectId> tables) -> Result<std::vector<catalog::Outline>> {
    std::vector<Statement> selects;
    for (const ObjectId id : tables)
      selects.append_range(std::array{select_table(tenant, id), select_columns(tenant, id, Side::origin)});
    CARBON_ASSIGN(const auto transaction, database.begin(database::Mode::read));
    CARBON_ASSIGN(const std::vector<Rows> found, transaction->run_all(selects));
    std::vector<catalog::Outline> outlines;
    for (const auto pair : found | std::views::chunk(2)) outlines.push_back(outline_of(entry_in(pair[0]), pair[1]));
    return outlines;
  };
}

void store(catalog::Draft& draft, const catalog::Foreign& object, const Entry& entry) {
  draft.write({object.kind == ForeignKind::schema ? "INSERT INTO mirror_schemas (tenant_id, id, json) VALUES ($1, $2, "
                                                    "$3) ON CONFLICT (tenant_id, id) DO UPDATE SET json = $3"
                                                  : "INSERT INTO mirror_tables (tenant_id, id, json) VALUES ($1, $2, "
                                                    "$3) ON CONFLICT (tenant_id, id) DO UPDATE SET json = $3",
               {draft.tenant(), object.id, text_of(entry)}});
}

void store(catalog::Draft& draft, ObjectId table, Side side, const Details& details) {
  const database::Row key{draft.tenant(), table, side_names[side]};
  draft.write({"DELETE FROM mirror_columns WHERE tenant_id = $1 AND table_id = $2 AND side = $3", key});
  draft.write({"DELETE FROM mirror_keys WHERE tenant_id = $1 AND table_id = $2 AND side = $3", key});
  for (const auto& [place, column] : std::views::enumerate(details.columns)) {
    draft.write(
        {"INSERT INTO mirror_columns (tenant_id, table_id, side, place, name, origin_type, type, nullable, comment)"
         " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
         {key[0], key[1], key[2], place, column.name, column.origin_type, column.type, column.is_nullable,
          column.comment}});
  }
  for (const auto& [place, each] : std::views::enumerate(details.keys)) {
    draft.write(
        {"INSERT INTO mirror_keys (tenant_id, table_id, side, place, name, kind, columns, target, target_columns)"
         " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
         {key[0], key[1], key[2], place, each.name, each.kind, list_text(each.columns), list_text(each.target),
          list_text(each.target_columns)}});
  }
}

}  // namespace carbon::mirror
