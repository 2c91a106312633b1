#include "warehouse/history.h"

#include "base/text.h"
#include "iceberg/commit_request.h"
#include "iceberg/replacement.h"
#include "iceberg/scan/calendar.h"
#include "iceberg/scan/value.h"
#include "iceberg/time_travel.h"
#include "tables/commit.h"

namespace carbon::warehouse {
namespace {

constexpr int max_commit_tries = 10;

Result<iceberg::TableVersion> version_for(const iceberg::TableMetadata& table, const RestorePoint& point) {
  if (point.snapshot_id) return version_with_id(table, point.snapshot_id->value);
  if (point.ref) return version_of_ref(table, *point.ref);
  const std::optional<iceberg::Int128> nanos = iceberg::parse_moment(point.time.value());
  if (!nanos) return bad_request("\"{}\" is no time such as 2030-01-31 12:00:00", *point.time);
  return version_at(table, static_cast<std::int64_t>(iceberg::floor_divide(*nanos, 1'000'000)));
}

bool has_offset(std::string_view time) {
  return time.size() > 10 && time.find_first_of("Zz+-", 10) != std::string_view::npos;
}

Result<RestorePoint> read_point(Parsing& statement) {
  statement.take("to");
  if (statement.take("timestamp as of")) {
    statement.take("timestamp");
    CARBON_ASSIGN(std::string time, statement.text("a time"));
    if (statement.command.query.time_zone != "UTC" && !has_offset(time))
      return bad_request("Outside UTC, a RESTORE needs the time's offset, as in '2030-01-31 12:00:00+01:00'");
    return RestorePoint{.time = std::move(time)};
  }
  if (!statement.take("version as of")) return statement.expected("TO VERSION AS OF or TO TIMESTAMP AS OF");
  if (statement.peek().kind == sql::Token::Kind::text && !parse_integer(statement.peek().value()))
    return RestorePoint{.ref = statement.next().value()};
  CARBON_ASSIGN(const std::int64_t id, statement.integer("a snapshot's id"));
  return RestorePoint{.snapshot_id = id};
}

struct RefChange {
  enum class Verb : std::uint8_t { create, replace, create_or_replace, drop };

  Verb verb = Verb::create;
  bool is_conditional = false;
  std::string name;
  std::optional<std::int64_t> snapshot_id;
  iceberg::SnapshotRef ref;
};

Result<std::int64_t> milliseconds_of(Parsing& statement, std::int64_t count) {
  if (count < 1 || count > INT32_MAX) return statement.refuse("A retention is a number from 1");
  if (statement.take("days")) return count * 86'400'000;
  if (statement.take("hours")) return count * 3'600'000;
  if (statement.take("minutes")) return count * 60'000;
  return statement.expected("DAYS, HOURS or MINUTES");
}

Result<void> read_retention(Parsing& statement, iceberg::SnapshotRef& ref) {
  if (statement.take("retain")) {
    CARBON_ASSIGN(const std::int64_t count, statement.integer("a number"));
    CARBON_ASSIGN(ref.max_ref_age_ms, milliseconds_of(statement, count));
  }
  if (ref.is_tag || !statement.take("with snapshot retention")) return {};
  do {
    CARBON_ASSIGN(const std::int64_t count, statement.integer("a number"));
    if (count > 0 && count <= INT32_MAX && statement.take("snapshots")) {
      ref.min_snapshots_to_keep = count;
    } else {
      CARBON_ASSIGN(ref.max_snapshot_age_ms, milliseconds_of(statement, count));
    }
  } while (!statement.is_at_end());
  return {};
}

Result<iceberg::TableCommit> commit_of(const RefChange& change, const iceberg::TableMetadata& table) {
  using enum RefChange::Verb;
  const std::string_view kind = change.ref.type_name();
  const auto found = table.refs.find(change.name);
  const bool exists = found != table.refs.end();
  if (exists && found->second.is_tag != change.ref.is_tag)
    return bad_request("{} is a {}, and not a {}", change.name, found->second.type_name(), kind);
  if (change.verb != create_or_replace && exists == (change.verb == create)) {
    if (change.is_conditional) return iceberg::TableCommit();
    if (exists) return bad_request("The table already has a {} {}", kind, change.name);
    return not_found("The table has no {} {}", kind, change.name);
  }
  iceberg::TableCommit commit{.requirements = {assert_unmoved(table, change.name)}};
  if (change.verb == drop) {
    if (change.name == iceberg::main_branch) return bad_request("The branch main cannot be dropped");
    commit.updates = {iceberg::RemoveSnapshotRef{change.name}};
    return commit;
  }
  const std::optional<std::int64_t> id = change.snapshot_id ? change.snapshot_id : table.current_snapshot_id();
  if (!id) return bad_request("The table has no snapshot for the {} to name; write to it first", kind);
  if (table.find_snapshot(*id) == nullptr)
    return bad_request("The table has no snapshot {}, which may have expired", *id);
  iceberg::SnapshotRef ref = exists ? found->second : change.ref;
  ref.snapshot_id = *id;
  if (change.ref.max_ref_age_ms) ref.max_ref_age_ms = change.ref.max_ref_age_ms;
  if (change.ref.max_snapshot_age_ms) ref.max_snapshot_age_ms = change.ref.max_snapshot_age_ms;
  if (change.ref.min_snapshots_to_keep) ref.min_snapshots_to_keep = change.ref.min_snapshots_to_keep;
  commit.updates = {iceberg::SetSnapshotRef{change.name, ref}};
  return commit;
}

}  // namespace

Result<catalog::ParsedPtr> current_metadata(const catalog::View& view, ObjectId table, access::Privilege needed) {
  const catalog::Context& context = view.context();
  CARBON_ASSIGN(const catalog::TablePtr found, view.find_table(std::nullopt, table, needed));
  if (found->kind == catalog::Kind::view)
    return bad_request("{} is a view, and not a table", view.name_of(*found).text());
  CARBON_ASSIGN(const auto stored, context.catalog().metadata.get(context.tenant().id, *found, context.blocking()));
  return catalog::parsed_table(context, stored);
}

Result<void> commit_to(const catalog::Context& context, ObjectId table, const Decide& decide) {
  for (int tries = 1;; ++tries) {
    CARBON_ASSIGN(const catalog::View view, context.view());
    CARBON_ASSIGN(const catalog::ParsedPtr metadata,
                  current_metadata(view, table, access::Privilege::table_write_properties));
    CARBON_ASSIGN(const iceberg::TableCommit commit, decide(*metadata));
    if (commit.updates.empty()) return {};
    CARBON_ASSIGN(const json::Value request, json::parse_stored(iceberg::serialize(commit)));
    // No earlier request is this one, however like it.
    const Result<catalog::Loaded> landed =
        catalog::commit_table(context, {name_by_id(context, table), commit, Uuid::random().text(), "", &request});
    if (!failed_with(landed, ErrorKind::commit_failed) || tries == max_commit_tries)
      return landed.transform([](const auto&) {});
    CARBON_TRY(context.catalog().states.latest(context.tenant().id));
  }
}

Result<Restored> restore_table(const catalog::Context& context, ObjectId table, const RestorePoint& point) {
  if (std::ranges::count(std::array{point.snapshot_id.has_value(), point.ref.has_value(), point.time.has_value()},
                         true) != 1)
    return bad_request("Give one of snapshot_id, ref and time");
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_TRY(view.find_table(std::nullopt, table, access::Privilege::table_write_data));
  Restored restored;
  CARBON_TRY(commit_to(context, table, [&](const iceberg::TableMetadata& metadata) -> Result<iceberg::TableCommit> {
    const Result<iceberg::TableVersion> version = version_for(metadata, point);
    if (!version) return bad_request("The table cannot be restored: {}", version.error().message);
    if (version->snapshot == nullptr) return bad_request("The table cannot be restored: it has no snapshot");
    restored = {version->snapshot->id, metadata.current_snapshot_id()};
    CARBON_ASSIGN(iceberg::TableCommit commit, commit_of_restore(metadata, *version));
    commit.requirements.emplace_back(assert_unmoved(metadata, std::string(iceberg::main_branch)));
    return commit;
  }));
  return restored;
}

Result<sql::Query> restore(Parsing& statement) {
  CARBON_ASSIGN(const catalog::Context context, statement.command.as_statement());
  CARBON_ASSIGN(const catalog::View view, context.view());
  statement.take("table");
  CARBON_ASSIGN(const catalog::TablePtr table, statement.table(view));
  CARBON_ASSIGN(const RestorePoint point, read_point(statement));
  CARBON_TRY(statement.expect_end());
  CARBON_ASSIGN(const Restored restored, restore_table(context, table->id, point));
  return statement.answer(fmt::format(
      "SELECT CAST({} AS BIGINT) AS snapshot_id, CAST({} AS BIGINT) AS previous_snapshot_id",
      restored.snapshot_id.value, restored.previous_snapshot_id ? restored.previous_snapshot_id->text() : "NULL"));
}

Result<sql::Query> describe_history(Parsing& statement) {
  CARBON_ASSIGN(const catalog::View view, statement.command.context.view());
  CARBON_ASSIGN(const catalog::TablePtr table, statement.table(view));
  if (table->kind == catalog::Kind::view)
    return bad_request("{} is a view, which has no snapshots", view.name_of(*table).text());
  std::string limit;
  if (statement.take("limit")) {
    CARBON_ASSIGN(const std::int64_t rows, statement.integer("a number of rows"));
    limit = fmt::format(" LIMIT {}", std::clamp<std::int64_t>(rows, 0, INT32_MAX));
  }
  CARBON_TRY(statement.expect_end());
  return statement.answer(
      fmt::format("SELECT s.snapshot_id, s.committed_at, s.operation, s.summary['carbon.principal'] AS principal,"
                  " s.summary['carbon.acting-for'] AS acting_for, s.summary['carbon.operation-id'] AS operation_id,"
                  " TRY_CAST(s.summary['added-records'] AS BIGINT) AS added_rows, TRY_CAST(s.summary['total-records'] "
                  "AS BIGINT) AS stored_rows,"
                  " s.parent_id, r.name IS NOT NULL AS is_current FROM {0}.snapshots AS s"
                  " LEFT JOIN {0}.refs AS r ON r.snapshot_id = s.snapshot_id AND r.name = 'main'"
                  " ORDER BY s.committed_at DESC, is_current DESC{1}",
                  statement.sql_of(*table), limit));
}

Result<std::optional<sql::Query>> change_refs(Parsing& statement) {
  using enum RefChange::Verb;
  const bool if_present = statement.take("if exists");
  const std::size_t position = statement.peek().start;
  const Result<catalog::TypedName> typed = statement.name("");
  if (!typed) return std::nullopt;
  RefChange change;
  if (statement.take("create or replace")) {
    change.verb = create_or_replace;
  } else if (statement.take("replace")) {
    change.verb = replace;
  } else if (statement.take("drop")) {
    change.verb = drop;
  } else if (!statement.take("create")) {
    return std::nullopt;
  }
  change.ref.is_tag = statement.take("tag");
  // DROP alone drops a column, which may have such a name.
  if ((!change.ref.is_tag && !statement.take("branch")) || (change.verb == drop && !statement.peek().is_name()))
    return std::nullopt;
  change.is_conditional = statement.take(change.verb == drop ? "if exists" : "if not exists") && change.verb != replace;
  if (!statement.peek().is_name()) return statement.expected("a name");
  change.name = statement.next().value();
  if (change.verb != drop && statement.take("as of version")) {
    CARBON_ASSIGN(change.snapshot_id, statement.integer("a snapshot's id"));
  }
  if (change.verb != drop) CARBON_TRY(read_retention(statement, change.ref));
  CARBON_TRY(statement.expect_end());
  CARBON_ASSIGN(const catalog::Context context, statement.command.as_statement());
  CARBON_ASSIGN(const catalog::View view, context.view());
  const Result<catalog::TablePtr> found = statement.table(view, *typed, position);
  if (if_present && failed_with(found, ErrorKind::not_found))
    return statement.answer(concat("SELECT NULL AS ", change.ref.type_name()));
  CARBON_ASSIGN(const catalog::TablePtr table, found);
  CARBON_TRY(view.require(table->target(), access::Privilege::table_write_data));
  CARBON_TRY(commit_to(context, table->id, std::bind_front(commit_of, change)));
  return statement.answer(concat("SELECT ", statement.bound(change.name), " AS ", change.ref.type_name()));
}

}  // namespace carbon::warehouse
