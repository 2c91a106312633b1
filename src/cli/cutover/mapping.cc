#include "cli/cutover/mapping.h"

#include "access/privilege.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/cutover/csv.h"
#include "tenancy/coordinates.h"

namespace carbon::cli {
namespace {

/// The last three are only for people.
constexpr auto known_headings =
    std::to_array<std::string_view>({"source", "tenant", "id", "name", "grants", "kind", "location", "note"});
using Cells = std::map<std::string, std::string>;

Result<std::vector<std::string>> headings_in(const CsvRecord& record) {
  std::vector<std::string> headings;
  for (const std::string& cell : record.cells) {
    const std::string heading = to_lower(cell);
    if (!heading.empty() && !std::ranges::contains(known_headings, heading)) {
      return bad_request("unknown column \"{}\"{}", cell, did_you_mean(heading, known_headings));
    }
    if (!heading.empty() && std::ranges::contains(headings, heading))
      return bad_request("the column {} stands twice", heading);
    headings.push_back(heading);
  }
  for (const char* needed : {"source", "tenant"}) {
    if (!std::ranges::contains(headings, needed)) return bad_request("the column {} is missing", needed);
  }
  return headings;
}

Result<catalog::TableName> table_name_in(std::string_view cell) {
  CARBON_ASSIGN(Levels levels, parse_dotted(cell));
  if (levels.size() < 2) return bad_request("write a table as NAMESPACE.TABLE, not just {}", cell);
  const std::string leaf = levels.back();
  levels.pop_back();
  return catalog::TableName{levels, leaf};
}

Result<json::Array> grants_in(std::string_view cell) {
  json::Array grants;
  for (const std::string_view grant : split(cell, ';')) {
    if (trim(grant).empty()) continue;
    const std::size_t colon = grant.find(':');
    const std::size_t equals = grant.rfind('=');
    const std::string type = to_lower(trim(grant.substr(0, colon)));
    if (equals == std::string_view::npos || (type != "principal" && type != "group" && type != "role")) {
      return bad_request("write a grant as role:NAME=PRIVILEGE, or with group: or principal:, not {}", trim(grant));
    }
    const std::string_view privilege = trim(grant.substr(equals + 1));
    CARBON_TRY(access::parse_privilege(privilege));
    grants.emplace_back(
        json::Object{{type, trim(grant.substr(colon + 1, equals - colon - 1))}, {"privilege", privilege}});
  }
  return grants;
}

/// `taken` has the line of each source, name and id so far.
Result<MappingRow> row_in(std::span<const std::string> headings, const CsvRecord& record,
                          std::map<std::string, std::size_t>& taken) {
  Cells cells;
  for (std::size_t at = 0; at < record.cells.size(); ++at) {
    if (record.cells[at].empty()) continue;
    if (at >= headings.size() || headings[at].empty())
      return bad_request("\"{}\" stands in no column", record.cells[at]);
    cells[headings[at]] = record.cells[at];
  }
  MappingRow row{.tenant = to_lower(cells["tenant"])};
  if (row.tenant.empty()) return row;
  CARBON_ASSIGN(row.source, table_name_in(cells["source"]));
  CARBON_ASSIGN(const catalog::TableName name, cells["name"].empty() ? row.source : table_name_in(cells["name"]));
  CARBON_ASSIGN(row.request["grants"], grants_in(cells["grants"]));
  row.request.insert({{"source", row.source.to_json()}, {"as", name.to_json()}});
  std::vector<std::string> claims{"the source " + dotted(row.source),
                                  concat("the name ", dotted(name), " in ", row.tenant)};
  if (const std::string typed = to_lower(cells["id"]); !typed.empty()) {
    const std::optional<ObjectId> id = tenancy::parse_table_id(typed).or_else([&] { return ObjectId::parse(typed); });
    if (!id) return bad_request("an id is a UUID, or ds_ and 32 hex digits, not {}", cells["id"]);
    row.request["id"] = tenancy::table_id_text(*id);
    claims.push_back("the id " + tenancy::table_id_text(*id));
  }
  for (const std::string& claim : claims) {
    const auto [first, is_new] = taken.emplace(claim, record.line);
    if (!is_new) return bad_request("{} is on line {} too", claim, first->second);
  }
  return row;
}

/// In backticks where a spreadsheet would take it for a formula, or its spaces would be trimmed.
std::string name_cell(const catalog::TableName& name) {
  std::string plain = dotted(name);
  if (trim(plain) == plain && plain.find_first_of("=+-@") != 0) return plain;
  Levels levels = name.space;
  levels.push_back(name.leaf);
  for (std::string& level : levels) {
    level = dotted(Levels{level});
    if (!level.starts_with('`')) level = concat("`", level, "`");
  }
  return join(levels, ".");
}

}  // namespace

Result<std::vector<MappingRow>> read_mapping(const std::string& file) {
  CARBON_ASSIGN(const std::string text, read_text_file(file));
  CARBON_ASSIGN(const std::vector<CsvRecord> records, parse_csv(text, file));
  if (records.empty()) return bad_request("{} is empty; `carbon cutover plan --mapping` drafts one", file);
  const auto headings = headings_in(records.front());
  if (!headings) return bad_request("{}:{}: {}", file, records.front().line, headings.error().message);
  std::vector<MappingRow> rows;
  std::vector<std::string> mistakes;
  std::map<std::string, std::size_t> taken;
  for (const CsvRecord& record : std::span(records).subspan(1)) {
    Result<MappingRow> row = row_in(*headings, record, taken);
    const std::string place = fmt::format("{}:{}", file, record.line);
    if (!row) {
      mistakes.push_back(concat(place, ": ", printable(row.error().message)));
    } else if (!row->tenant.empty()) {
      rows.emplace_back(*std::move(row)).place = place;
    }
  }
  if (!mistakes.empty()) return bad_request("{}", join(mistakes, "\n"));
  if (rows.empty()) return bad_request("No row of {} names a tenant", file);
  return rows;
}

std::string draft_mapping(const Inventory& inventory) {
  std::string text = csv_line(std::vector<std::string>(known_headings.begin(), known_headings.end()));
  for (const Item& item : inventory.items) {
    const bool is_opaque = tenancy::parse_table_id(item.source.leaf).has_value();
    std::vector<std::string> notes = item.problems;
    if (!item.overlaps.empty()) notes.push_back("It overlaps " + join(item.overlaps, ", "));
    notes.append_range(item.losses);
    const std::string source = name_cell(item.source);
    text += csv_line(std::vector<std::string>{source, "", is_opaque ? item.source.leaf : "", is_opaque ? "" : source,
                                              "", item.kind, join(item.locations, " "), join(notes, ". ")});
  }
  return text;
}

}  // namespace carbon::cli
