#include "lineage/column_facet.h"

#include <algorithm>

#include "auth/context.h"
#include "base/text.h"
#include "lineage/carrying.h"
#include "tables/columns.h"

namespace carbon::lineage {
namespace {

constexpr std::size_t max_column_name_bytes = 512;

/// Nothing if the field has no part in the value, and otherwise whether that is a copy of it.
Result<std::optional<bool>> part_of(const json::Fields& input) {
  CARBON_ASSIGN(const json::Array* const transformations, input.value_or<const json::Array*>("transformations"));
  if (transformations == nullptr || transformations->empty()) return false;
  std::optional<bool> is_copy;
  for (const json::Value& each : *transformations) {
    CARBON_ASSIGN(const json::Fields fields, json::Fields::of(each, "a transformation"));
    CARBON_ASSIGN(const std::string type, fields.value_or<std::string>("type").transform(to_upper));
    CARBON_ASSIGN(const std::string subtype, fields.value_or<std::string>("subtype").transform(to_upper));
    if (type != "INDIRECT" || subtype == "CONDITIONAL" || subtype == "WINDOW")
      is_copy = is_copy.value_or(true) && subtype == "IDENTITY";
  }
  return is_copy;
}

Result<std::string> checked_name(std::string_view name) {
  if (!name.empty() && name.size() <= max_column_name_bytes) return printable(name);
  return bad_request("A column's name in columnLineage has from 1 to {} bytes", max_column_name_bytes);
}

/// Null for a dataset outside.
Result<std::unique_ptr<catalog::Columns>> columns_of(catalog::Change& change, const End& end) {
  if (!end.table()) return nullptr;
  CARBON_ASSIGN(catalog::Columns columns, catalog::Columns::in(change, *change.state().table(*end.table())));
  return std::make_unique<catalog::Columns>(std::move(columns));
}

/// As ColumnEnd has it; nothing if the table lacks it.
std::optional<std::string> stored_form(const catalog::Columns* columns, const std::string& name) {
  if (columns == nullptr) return name;
  const auto* found = columns->named(name).value_or(nullptr);
  return found != nullptr ? std::optional(std::to_string(found->field->id)) : std::nullopt;
}

}  // namespace

Result<void> read_column_facet(const json::Value& output, const std::string& node, const ResolveDataset& resolve,
                               ReportedColumns& reported) {
  const auto columns = output.try_at_pointer("/facets/columnLineage/fields");
  if (!columns || columns->is_null()) return {};
  if (!columns->is_object()) return bad_request("The fields of columnLineage must be an object");
  if (!columns->get_object().empty()) reported.described.insert(node);
  for (const auto& [name, column] : columns->get_object()) {
    CARBON_ASSIGN(const std::string target, checked_name(name));
    CARBON_ASSIGN(const json::Fields fields, json::Fields::of(column, "a field of columnLineage"));
    CARBON_ASSIGN(const json::Array* const inputs, fields.required<const json::Array*>("inputFields"));
    for (const json::Value& input : *inputs) {
      CARBON_ASSIGN(const json::Fields said, json::Fields::of(input, "an input field of columnLineage"));
      CARBON_ASSIGN(const std::string source, said.required<std::string>("field").and_then(checked_name));
      CARBON_ASSIGN(const std::optional<bool> is_copy, part_of(said));
      CARBON_ASSIGN(const std::optional<std::string> from, resolve(input));
      if (from && is_copy) reported.flows.insert({{node, target}, {*from, source}, *is_copy});
      if (reported.flows.size() > max_column_flows)
        return too_large("An event or a run can have at most {} pairs of columns", max_column_flows);
    }
  }
  return {};
}

Result<void> store_reported_columns(catalog::Change& change, const Flow& flow, const ReportedColumns& reported) {
  std::map<std::string, std::vector<const ColumnFlow*>> by_source;
  for (auto each = reported.flows.lower_bound({{flow.target.node}});
       each != reported.flows.end() && each->target.node == flow.target.node; ++each)
    by_source[each->source.node].push_back(&*each);
  CARBON_ASSIGN(const auto written, by_source.empty() ? nullptr : columns_of(change, flow.target));
  access::Derivation derivation;
  std::set<ObjectId> sources;
  for (const End& source : flow.sources) {
    bool is_opaque = !reported.described.contains(flow.target.node);
    CARBON_ASSIGN(const auto read, by_source.contains(source.node) ? columns_of(change, source) : nullptr);
    for (const ColumnFlow* each : by_source[source.node]) {
      const std::optional<std::string> to = stored_form(written.get(), each->target.column);
      const std::optional<std::string> from = stored_form(read.get(), each->source.column);
      is_opaque = is_opaque || !to || !from;
      if (!to || !from) continue;
      store_column_flow(change.draft(), {{flow.target.node, *to}, {source.node, *from}, each->is_copy}, flow.known_by,
                        flow.run);
      if (!read) continue;
      const access::Origin origin{*source.table(), static_cast<std::int32_t>(parse_integer(*from).value()),
                                  each->source.column, each->is_copy};
      derivation.columns.push_back({each->target.column, {origin}});
    }
    if (!source.table()) continue;
    derivation.sources.push_back({.table = *source.table(), .is_opaque = is_opaque});
    sources.insert(*source.table());
  }
  if (!flow.target.table()) return {};
  const catalog::TablePtr target = change.state().table(*flow.target.table());
  // A reporter's own policies say what the job saw only if the job ran as the reporter.
  if (target->facts.written_by != change.context().caller().name) sources.clear();
  return carry_protection(change, *target, derivation, sources);
}

}  // namespace carbon::lineage
