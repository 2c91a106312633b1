#include "pipelines/reads.h"

#include <fmt/ranges.h>

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/words.h"

namespace carbon::pipelines {
namespace {

std::string protection_of(const catalog::State& state, ObjectId table) {
  std::set<std::string> parts;
  for (const access::Binding& each : state.policies_on(table))
    parts.insert(fmt::format("{} {} {}", each.policy->id.hex(), each.policy->edited_seq, each.tagged_field));
  // Only a tag that a policy follows is carried along.
  const catalog::LabelsPtr labels = state.labels(table);
  for (const access::PolicyPtr& policy :
       labels->columns.empty() ? std::vector<access::PolicyPtr>() : state.policies()) {
    for (const auto& [field, said] : labels->columns) {
      if (std::ranges::contains(said.tags, folded(policy->tag), folded))
        parts.insert(fmt::format("{} {}", policy->id.hex(), field));
    }
  }
  return parts.empty() ? "" : to_hex(crypto::sha256(fmt::format("{}", fmt::join(parts, "\n"))).substr(0, 16));
}

}  // namespace

Read Read::in(const catalog::State& state) const {
  Read now{.name = name, .kind = kind, .table = table, .restriction = restriction};
  if (kind == Kind::foreign) {
    now.protection = protection_of(state, table.id);
    return now;
  }
  const catalog::TablePtr found = table_at(state, name);
  now.table = found ? found->id : ObjectId();
  if (!found) return now;
  if (found->kind == catalog::Kind::view) {
    now.kind = Kind::view;
    now.form = found->version.hex();
    return now;
  }
  if (kind == Kind::view) now.kind = Kind::table;
  now.form = fmt::format("{} {} {}", found->id.hex(), found->uuid, found->facts.schema_id);
  now.snapshot = found->facts.snapshot_id;
  now.written_ms = found->facts.written_ms;
  now.protection = protection_of(state, found->id);
  // A policy reads it as it is, and not at a snapshot.
  if (kind == Kind::mapping) now.form += fmt::format(" {}", now.written_ms.value_or(0));
  return now;
}

catalog::Path name_in(const catalog::State& state, const catalog::Table& table) {
  catalog::Path name = state.path_of(table.parent);
  name.push_back(table.name);
  return name;
}

catalog::TablePtr table_at(const catalog::State& state, const catalog::Path& name) {
  const catalog::NamespacePtr space = state.space_at(std::span(name).first(name.size() - 1));
  return space ? state.table_named(space->id, name.back()) : nullptr;
}

catalog::TableName table_name(const catalog::Path& name) { return {{name.begin(), name.end() - 1}, name.back()}; }

}  // namespace carbon::pipelines
