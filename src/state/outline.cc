#include "state/outline.h"

#include "base/crypto.h"
#include "iceberg/schema_json.h"

namespace carbon::catalog {

std::string outline_text(const iceberg::Schema& schema, const Properties& properties) {
  const auto comment = properties.find("comment");
  iceberg::JsonWriter out;
  out.begin_object();
  out.field("schema", schema);
  out.field("comment", comment != properties.end() ? comment->second : "");
  out.end_object();
  return std::move(out).take();
}

Result<Outline> parse_outline(std::string_view text) {
  CARBON_ASSIGN(const json::Value fields, json::parse_stored(text));
  CARBON_ASSIGN(iceberg::Schema schema, iceberg::parse_schema(fields.at("schema")));
  return Outline{std::move(schema), std::string(fields.at("comment").as_string())};
}

std::int64_t outline_digest(std::string_view text) {
  std::int64_t digest = 0;
  for (const char byte : crypto::sha256(text).substr(0, 7)) digest = (digest * 256) + static_cast<std::uint8_t>(byte);
  return digest;
}

database::Statement store_outline(TenantId tenant, const Table& table, std::string text) {
  return {"INSERT INTO outlines (tenant_id, table_id, seq, json) VALUES ($1, $2, $3, $4)",
          {tenant, table.id, table.facts.outline_seq, std::move(text)}};
}

database::Statement select_outline(TenantId tenant, const Table& table) {
  return {"SELECT json FROM outlines WHERE tenant_id = $1 AND table_id = $2 AND seq = $3",
          {tenant, table.id, table.facts.outline_seq}};
}

Failure outline_is_missing(const Table& table) {
  return unprocessable("The columns of {} are not on record; run `carbon facts rebuild`", table.name);
}

Result<Outline> read_outline(database::Database& database, TenantId tenant, const Table& table) {
  CARBON_ASSIGN(const database::Rows rows, database.read(select_outline(tenant, table)));
  if (rows.empty()) return outline_is_missing(table);
  return parse_outline(rows[0][0].text());
}

}  // namespace carbon::catalog
