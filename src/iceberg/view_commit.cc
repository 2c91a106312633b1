#include "iceberg/view_commit.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "iceberg/numbered_list.h"
#include "iceberg/schema_json.h"
#include "iceberg/syntax.h"
#include "iceberg/view_version_json.h"

namespace carbon::iceberg {
namespace {

constexpr std::string_view drop_dialect_property = "replace.drop-dialect.allowed";

/// In lower case, and with any repeats.
std::multiset<std::string> dialects_of(const ViewVersion& version) {
  std::multiset<std::string> dialects;
  for (const ViewRepresentation& representation : version.representations) {
    if (representation.is_sql()) dialects.insert(to_lower(representation.dialect));
  }
  return dialects;
}

Result<void> check_no_dialect_lost(const ViewMetadata& base, const ViewMetadata& view) {
  const auto allowed = view.properties.find(drop_dialect_property);
  if (allowed != view.properties.end() && parse_boolean(allowed->second).value_or(false)) return {};
  const std::multiset<std::string> kept = dialects_of(view.current_version());
  for (const std::string& dialect : dialects_of(base.current_version())) {
    if (!kept.contains(dialect)) {
      return bad_request("Cannot replace the view: it would lose the dialect {}; set {}=true to allow that", dialect,
                         drop_dialect_property);
    }
  }
  return {};
}

/// Applies one commit's updates. It holds the view's lists until `apply_all` ends.
class ViewEditor {
 public:
  explicit ViewEditor(ViewMetadata& view)
      : view_(view), schemas_(std::move(view.schemas), "schema"), versions_(std::move(view.versions), "view version") {}

  Result<void> apply_all(std::span<const ViewUpdate> updates, std::int64_t now_ms) {
    const std::int32_t previous_id = view_.current_version_id;
    for (const ViewUpdate& update : updates) {
      CARBON_TRY(std::visit([this](const auto& one) { return this->apply(one); }, update));
    }
    if (const std::int32_t id = view_.current_version_id; id != previous_id) {
      const std::int64_t time_ms = added_.contains(id) ? versions_.items().find(id)->timestamp_ms : now_ms;
      view_.version_log.push_back({.timestamp_ms = time_ms, .version_id = id});
    }
    view_.schemas = std::move(schemas_).take();
    view_.versions = std::move(versions_).take();
    return {};
  }

  /// Keeps the current version, those just added, and then the newest up to the view's limit.
  Result<void> expire_versions() {
    CARBON_ASSIGN(const std::int32_t limit, integer_property(view_.properties, "version.history.num-entries", 10, 1));
    std::set<std::int32_t> kept = added_;
    kept.insert(view_.current_version_id);
    std::set<std::int32_t, std::greater<>> newest_first;
    for (const ViewVersion& version : view_.versions) newest_first.insert(version.id);
    for (const std::int32_t id : newest_first) {
      if (std::ssize(kept) < limit) kept.insert(id);
    }
    if (std::erase_if(view_.versions, [&](const ViewVersion& version) { return !kept.contains(version.id); }) > 0) {
      cut_log(view_.version_log, [&](const ViewLogEntry& entry) { return !kept.contains(entry.version_id); });
    }
    return {};
  }

 private:
  Result<void> apply(const AssignUuid& update) { return apply_to(view_.uuid, update); }
  static Result<void> apply(const UpgradeFormatVersion& update) {
    return check_view_format_version(update.format_version);
  }
  Result<void> apply(const SetLocation& update) { return apply_to(view_.location, update); }
  Result<void> apply(const SetProperties& update) { return apply_to(view_.properties, update); }
  Result<void> apply(const RemoveProperties& update) { return apply_to(view_.properties, update); }

  Result<void> apply(const AddSchema& update) {
    if (schemas_.reuse(update.schema)) return {};
    Schema schema = update.schema;
    CARBON_ASSIGN(schema.id, schemas_.next_id(0));
    schemas_.add(std::move(schema));
    return {};
  }

  Result<void> apply(const AddViewVersion& update) {
    ViewVersion version = update.version;
    CARBON_ASSIGN(version.schema_id, schemas_.resolve(version.schema_id));
    if (versions_.reuse(version)) return {};
    if (version.representations.empty()) return bad_request("Invalid view version: it has no representation");
    const std::multiset<std::string> dialects = dialects_of(version);
    if (const auto repeat = std::ranges::adjacent_find(dialects); repeat != dialects.end()) {
      // Iceberg's compatibility kit matches on this message.
      return illegal_argument("Invalid view version: Cannot add multiple queries for dialect {}", *repeat);
    }
    CARBON_ASSIGN(version.id, versions_.next_id(std::max(version.id, 1)));
    added_.insert(version.id);
    versions_.add(std::move(version));
    return {};
  }

  Result<void> apply(const SetCurrentViewVersion& update) {
    CARBON_ASSIGN(view_.current_version_id, versions_.resolve(update.version_id));
    return {};
  }

  ViewMetadata& view_;
  NumberedList<Schema> schemas_;
  NumberedList<ViewVersion> versions_;
  std::set<std::int32_t> added_;
};

}  // namespace

std::string_view action_of(const ViewUpdate& update) {
  return std::visit([]<class Update>(const Update&) { return Update::action; }, update);
}

Result<void> check_requirements(const ViewMetadata& current, std::span<const ViewRequirement> requirements) {
  for (const ViewRequirement& requirement : requirements) {
    const std::string& uuid = std::get<AssertViewUuid>(requirement).uuid;
    if (!equal_ignoring_case(uuid, current.uuid)) {
      return commit_failed("Requirement failed: view UUID does not match: expected {}, found {}", uuid, current.uuid);
    }
  }
  return {};
}

Result<std::optional<ViewMetadata>> apply_updates(const ViewMetadata& base, std::span<const ViewUpdate> updates,
                                                  std::int64_t now_ms) {
  ViewMetadata view = base;
  ViewEditor editor(view);
  CARBON_TRY(editor.apply_all(updates, now_ms));
  if (view == base) return std::nullopt;
  CARBON_TRY(editor.expire_versions());
  CARBON_TRY(validate(view));
  CARBON_TRY(check_no_dialect_lost(base, view));
  return view;
}

Result<ViewMetadata> create_view_from_updates(std::span<const ViewUpdate> updates, std::int64_t now_ms) {
  ViewMetadata view;
  ViewEditor editor(view);
  CARBON_TRY(editor.apply_all(updates, now_ms));
  CARBON_TRY(editor.expire_versions());
  CARBON_TRY(validate(view));
  return view;
}

}  // namespace carbon::iceberg
