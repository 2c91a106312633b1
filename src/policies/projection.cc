#include "policies/projection.h"

namespace carbon::policies {
namespace {

database::Value projection_text(const Projection& projection) {
  const catalog::Table& shown = *projection.shown;
  json::Array looked_up;
  for (const ObjectId table : projection.looked_up) looked_up.emplace_back(table.hex());
  return json::serialize(json::Object{{"id", projection.id.hex()},
                                      {"key", projection.key},
                                      {"table", shown.id.hex()},
                                      {"location", shown.location},
                                      {"metadata_file", shown.metadata_file},
                                      {"version", shown.version.hex()},
                                      {"rows", json::nullable(shown.facts.rows)},
                                      {"files", json::nullable(shown.facts.files)},
                                      {"bytes", json::nullable(shown.facts.bytes)},
                                      {"snapshot_id", json::nullable(shown.facts.snapshot_id)},
                                      {"built_ms", shown.facts.last_commit_ms},
                                      {"uuid", projection.basis.uuid},
                                      {"source_snapshot_id", json::nullable(projection.basis.snapshot_id)},
                                      {"written_ms", json::nullable(projection.basis.written_ms)},
                                      {"outline_digest", projection.basis.outline_digest},
                                      {"seq", projection.seq},
                                      {"stale_ms", json::nullable(projection.stale_ms)},
                                      {"shape", projection.shape},
                                      {"build_ms", projection.build_ms},
                                      {"deleted_rows", projection.deleted_rows},
                                      {"looked_up", looked_up},
                                      {"mappings", projection.mappings}});
}

void read_projection(Projection& projection, const database::Value& column) {
  const json::Value fields = json::parse_stored(column.text()).value();
  const auto text = [&](std::string_view key) { return std::string(fields.at(key).as_string()); };
  const auto number = [&](std::string_view key) {
    return fields.at(key).is_null() ? std::nullopt : std::optional(fields.at(key).as_int64());
  };
  const catalog::Table shown{.id = ObjectId::parse(text("table")).value(),
                             .location = text("location"),
                             .locations = {text("location")},
                             .metadata_file = text("metadata_file"),
                             .version = Uuid::parse(text("version")).value(),
                             .facts = {number("rows"), number("files"), number("bytes"), number("snapshot_id"),
                                       number("built_ms").value(), 0}};
  const catalog::Basis basis{text("uuid"), number("source_snapshot_id"), number("written_ms"),
                             number("outline_digest").value()};
  projection = {{projection.id, std::make_shared<const catalog::Table>(shown), basis},
                shown.id,
                text("key"),
                number("seq").value(),
                number("stale_ms"),
                text("shape"),
                number("build_ms").value()};
  if (!fields.as_object().contains("mappings")) return;
  projection.deleted_rows = number("deleted_rows").value();
  projection.mappings = text("mappings");
  for (const std::string& table : json::strings_in(fields.at("looked_up")))
    projection.looked_up.insert(ObjectId::parse(table).value());
}

}  // namespace

const catalog::ObjectKind<Projection>& projections() {
  static const catalog::ObjectKind<Projection> kind(
      {.name = "projection",
       .mapping = {"projections",
                   1,
                   {{"id", static_cast<ObjectId Projection::*>(&Projection::id)},
                    {"json", projection_text, read_projection}}},
       .parent = &Projection::table,
       .item_name = &Projection::key,
       .is_governed = false});
  return kind;
}

}  // namespace carbon::policies
