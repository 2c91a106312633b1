#include "syncs/origin_tables.h"

#include "base/text.h"
#include "connections/connections.h"
#include "connections/tables.h"

namespace carbon::syncs {
namespace {

using access::Privilege;
using connections::Origin;
using connections::PostgresSession;

Failure unfit(const Sync& sync, const std::string& table, std::string_view why) {
  return cannot_follow(concat(catalog::path_text(sync.coordinate_of(table)), " ", why));
}

std::string oid_of(const connections::Listed& table) { return std::string(split(table.identity, ' ').front()); }

Result<void> read_columns(PostgresSession& origin, const Sync& sync, OriginTable& table) {
  CARBON_ASSIGN(const auto rows,
                origin.query(fmt::format(
                    "SELECT a.attname, a.attnum, a.xmin, a.attgenerated = 'v' OR (a.attgenerated = 's' AND "
                    "current_setting('server_version_num')::int < 180000),"
                    " EXISTS (SELECT FROM pg_catalog.pg_attribute b WHERE b.attname = a.attname AND b.atthasmissing AND"
                    " (b.attrelid = {0} OR b.attrelid IN (SELECT relid FROM pg_partition_tree({0})))),"
                    " EXISTS (SELECT FROM pg_catalog.pg_index i WHERE i.indrelid = {0} AND i.indimmediate AND a.attnum "
                    "= ANY ((i.indkey::int2[])[0:i.indnkeyatts - 1])"
                    " AND CASE c.relreplident WHEN 'i' THEN i.indisreplident ELSE i.indisprimary END)"
                    " FROM pg_catalog.pg_attribute a JOIN pg_catalog.pg_class c ON c.oid = a.attrelid"
                    " WHERE a.attrelid = {0} AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum",
                    oid_of(table.shape.table))));
  if (!std::ranges::equal(
          rows, table.shape.columns, {}, [](const auto& row) { return row.at(0); }, &connections::Column::name))
    return unavailable("{} was being altered", table.shape.table.name);
  for (const auto& row : rows) {
    if (row.at(3) == "t")
      return unfit(sync, table.shape.table.name,
                   concat("has the generated column ", row[0], ", which its stream leaves out"));
    table.marks.numbers.push_back(row[1]);
    table.marks.versions += row[2] + ' ';
    if (row.at(4) == "t") table.prefilled.insert(row[0]);
    if (row.at(5) == "t") table.key.push_back(row[0]);
  }
  return {};
}

/// Once a table without a replica identity is published, the origin refuses its own updates and deletes there.
Result<void> read_storage(PostgresSession& origin, const Sync& sync, OriginTable& table) {
  const std::string& name = table.shape.table.name;
  CARBON_ASSIGN(const auto rows,
                origin.query(fmt::format(
                    "SELECT c.oid, c.relfilenode, c.relkind, c.relreplident, c.relpersistence, "
                    "row_security_active(c.oid) AND c.oid = {0},"
                    " c.relkind = 'r' AND EXISTS (SELECT FROM pg_catalog.pg_inherits WHERE "
                    "inhparent = c.oid), c.oid <> {0} OR has_table_privilege(c.oid, 'SELECT'),"
                    " (SELECT xmin FROM pg_catalog.pg_inherits WHERE inhrelid = c.oid AND c.oid <> {0} LIMIT 1)"
                    " FROM pg_catalog.pg_class c WHERE c.oid = {0} OR c.oid IN (SELECT relid FROM "
                    "pg_partition_tree({0})) ORDER BY c.oid",
                    oid_of(table.shape.table))));
  for (const auto& row : rows) {
    // A partition that was detached and attached again may have been changed meanwhile.
    table.marks.parts += concat(row.at(0), ":", row.at(8), " ");
    table.relations.insert(static_cast<std::uint32_t>(parse_integer(row[0]).value()));
    table.marks.files += row.at(1) + ' ';
    table.is_partitioned = table.is_partitioned || row.at(2) == "p";
    if ((row[2] != "r" && row[2] != "p") || row.at(4) != "p")
      return unfit(sync, name, "is no ordinary logged table, so it has no stream of changes");
    if (row.at(3) == "n" || (table.key.empty() && row[3] != "f")) {
      return unfit(
          sync, name,
          concat("has no primary key by which its stream could name a row. Give it one, run ALTER TABLE ",
                 origin.full_name(table.shape.table), " REPLICA IDENTITY FULL there, or leave it out with --except"));
    }
    if (row.at(5) == "t")
      return unfit(sync, name,
                   "has row-level security, which its stream would pass by; give the connection's user BYPASSRLS");
    if (row.at(6) == "t") return unfit(sync, name, "has tables that inherit from it, whose rows are not in its stream");
    if (row.at(7) != "t") return unfit(sync, name, "cannot be read whole by the connection's user");
  }
  return {};
}

/// To rename an enum's label, or give a composite type another field, changes what rows read as without touching them.
/// An added label counts too, since it may have been used and renamed since the last look.
Result<void> read_spellings(PostgresSession& origin, OriginTable& table) {
  CARBON_ASSIGN(const auto rows,
                origin.query(fmt::format(
                    "WITH RECURSIVE used (id) AS (SELECT atttypid FROM pg_catalog.pg_attribute WHERE attrelid = {}"
                    " UNION SELECT part.id FROM used JOIN pg_catalog.pg_type t ON t.oid = used.id, LATERAL ("
                    "SELECT t.typbasetype UNION ALL SELECT t.typelem"
                    " UNION ALL SELECT atttypid FROM pg_catalog.pg_attribute WHERE attrelid = t.typrelid"
                    " UNION ALL SELECT rngsubtype FROM pg_catalog.pg_range r WHERE t.oid = rngtypid"
                    " OR t.oid::text = to_jsonb(r) ->> 'rngmultitypid') part (id))"
                    " SELECT encode(sha256(convert_to(string_agg(mark, ' ' ORDER BY mark), 'UTF8')), 'hex') FROM ("
                    "SELECT e.oid || ':' || e.xmin FROM used JOIN pg_catalog.pg_enum e ON e.enumtypid = used.id"
                    " UNION ALL SELECT t.oid || '.' || a.attnum || a.attisdropped FROM used"
                    " JOIN pg_catalog.pg_type t ON t.oid = used.id"
                    " JOIN pg_catalog.pg_attribute a ON a.attrelid = t.typrelid) marks (mark)",
                    oid_of(table.shape.table))));
  table.marks.spellings = rows.at(0).at(0);
  return {};
}

Result<void> read_publication(PostgresSession& origin, const Sync& sync, OriginTable& table) {
  const connections::Listed& listed = table.shape.table;
  CARBON_ASSIGN(const auto rows,
                origin.query(fmt::format(
                    "SELECT p.xmin::text || ' ' || coalesce((SELECT r.oid::text FROM pg_catalog.pg_publication_rel r "
                    "WHERE r.prpubid = p.oid AND r.prrelid = {}), '')"
                    " FROM pg_catalog.pg_publication p JOIN pg_catalog.pg_publication_tables t USING (pubname)"
                    " WHERE pubname = {} AND t.schemaname = {} AND t.tablename = {} AND p.pubinsert AND p.pubupdate "
                    "AND p.pubdelete AND p.pubtruncate"
                    " AND t.rowfilter IS NULL AND cardinality(t.attnames) >= {}",
                    oid_of(listed), origin.quoted_text(sync.publication()), origin.quoted_text(listed.schema),
                    origin.quoted_text(listed.name), table.shape.columns.size())));
  if (rows.empty())
    return unfit(
        sync, listed.name,
        concat("is not in the publication ", sync.publication(), " with all its rows, columns and kinds of change"));
  table.marks.parts += rows[0].at(0);
  return {};
}

Result<void> read_key_and_cursor(Origin& origin, const Sync& sync, OriginTable& table) {
  using connections::Type;
  const std::string& name = table.shape.table.name;
  CARBON_ASSIGN(const std::vector<connections::Key> keys, origin.keys_of(table.shape.table));
  const auto primary = std::ranges::find(keys, "primary", &connections::Key::kind);
  if (primary == keys.end())
    return unfit(sync, name, "has no primary key, by which a sync with a cursor finds the rows that have changed");
  table.key = primary->columns;
  const auto cursor = std::ranges::find(table.shape.columns, sync.definition.cursor, &connections::Column::name);
  if (cursor == table.shape.columns.end())
    return unfit(sync, name, concat("has no column ", sync.definition.cursor.value()));
  if (!std::ranges::contains(std::array{Type::int16, Type::int32, Type::int64, Type::decimal, Type::date,
                                        Type::timestamp, Type::timestamp_ntz},
                             cursor->type))
    return unfit(sync, name,
                 concat("has the cursor ", cursor->name, " as ", cursor->origin_type,
                        ", and not as an exact number, a date or a timestamp"));
  return {};
}

}  // namespace

Followed OriginTable::followed() const {
  return {.name = shape.table.name,
          .identity = shape.table.identity,
          .columns = {std::from_range, std::views::transform(shape.columns, &connections::Column::name)},
          .types = {std::from_range, std::views::transform(shape.columns, &connections::Column::type_text)},
          .key = key,
          .marks = marks};
}

Result<Origin::Login> login_of(const catalog::View& view, const Sync& sync, std::span<const std::string> tables) {
  const bool streams = sync.definition.mode == Mode::cdc;
  // A slot that is not read fills the origin's disk.
  CARBON_ASSIGN(const catalog::ForeignPtr connection,
                view.find_foreign({sync.definition.origin().front()},
                                  streams ? std::optional(Privilege::connection_manage) : std::nullopt));
  if (!sync.connection.is_nil() && connection->id != sync.connection)
    return cannot_follow(concat("The connection ", connection->name, " has been replaced"));
  for (const std::string& table : tables)
    CARBON_TRY(connections::authorize(view, sync.coordinate_of(table), Privilege::table_read_data));
  CARBON_ASSIGN(Origin::Login login, connections::login_for(view.context().catalog(), *view.tenant(), *connection));
  if (streams && login.settings.product != connections::Product::postgresql)
    return bad_request("The mode cdc needs PostgreSQL; use cursor or full");
  login.reads_any_type = true;
  return login;
}

Result<std::vector<std::string>> list_tables(Origin& origin, const Sync& sync) {
  const catalog::Path from = sync.definition.origin();
  if (from.size() == 3) return std::vector{from.back()};
  CARBON_ASSIGN(const std::vector<connections::Listed> listed, origin.tables(from[1], std::nullopt));
  std::set<std::string> names;
  for (const connections::Listed& table : listed) {
    if (!table.is_view && table.is_readable) names.insert(table.name);
  }
  if (auto* postgres = dynamic_cast<PostgresSession*>(&origin)) {
    CARBON_ASSIGN(
        const auto partitions,
        postgres->query(concat(
            "SELECT c.relname FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n "
            "ON n.oid = c.relnamespace WHERE EXISTS (SELECT FROM pg_partition_ancestors(c.oid) a JOIN "
            "pg_catalog.pg_class p ON p.oid = a.relid AND p.oid <> c.oid AND p.relnamespace = n.oid) AND n.nspname = ",
            origin.quoted_text(from[1]))));
    for (const auto& row : partitions) names.erase(row.at(0));
  }
  for (const std::string& name : sync.definition.except) names.erase(name);
  return std::vector(std::from_range, names);
}

Result<OriginTable> inspect(Origin& origin, const Sync& sync, const std::string& name, Published published) {
  Result<connections::Shape> shape = connections::read_shape(origin, sync.coordinate_of(name));
  if (failed_with(shape, ErrorKind::no_such_table)) return unfit(sync, name, "does not exist at the origin");
  CARBON_TRY(shape);
  OriginTable table{*std::move(shape)};
  for (const connections::Column& column : table.shape.columns) {
    if (to_lower(column.name).starts_with("_carbon_"))
      return unfit(sync, name, concat("has the column ", column.name, ", whose name Carbon keeps for itself"));
  }
  if (sync.definition.mode == Mode::cursor) CARBON_TRY(read_key_and_cursor(origin, sync, table));
  auto* postgres = dynamic_cast<PostgresSession*>(&origin);
  if (postgres == nullptr) return table;
  CARBON_TRY(read_spellings(*postgres, table));
  if (sync.definition.mode != Mode::cdc) return table;
  CARBON_TRY(read_columns(*postgres, sync, table));
  CARBON_TRY(read_storage(*postgres, sync, table));
  if (published == Published::yes || sync.definition.publication) CARBON_TRY(read_publication(*postgres, sync, table));
  return table;
}

Result<void> check_streams(PostgresSession& origin) {
  CARBON_ASSIGN(const auto rows, origin.query("SELECT current_setting('server_version_num')::int >= 150000, "
                                              "current_setting('wal_level') = 'logical', NOT pg_is_in_recovery()"));
  if (rows.at(0).at(0) != "t") return cannot_follow("The mode cdc needs PostgreSQL 15 or later");
  if (rows[0].at(1) != "t")
    return cannot_follow("The mode cdc needs wal_level = logical at the origin, and a restart there");
  if (rows[0].at(2) != "t") return cannot_follow("The mode cdc needs the primary server, and not a standby");
  return {};
}

Result<Drift> drift_of(const Sync& sync, const Followed& before, const OriginTable& now) {
  const Followed after = now.followed();
  const bool streams = sync.definition.mode == Mode::cdc;
  // MySQL's identity changes with any ALTER TABLE.
  if (streams && after.identity != before.identity) return unfit(sync, before.name, "has been replaced at the origin");
  for (std::size_t at = 0; at < before.columns.size(); ++at) {
    const std::string& column = before.columns[at];
    const auto place = static_cast<std::size_t>(std::ranges::find(after.columns, column) - after.columns.begin());
    if (place == after.columns.size() || (streams && after.marks.numbers.at(place) != before.marks.numbers.at(at)))
      return unfit(sync, before.name, concat("has lost its column ", column, ", which was dropped or renamed"));
    if (after.types[place] != before.types[at])
      return unfit(
          sync, before.name,
          concat("now has its column ", column, " as ", after.types[place], ", and not as ", before.types[at]));
  }
  if (after.key != before.key) return unfit(sync, before.name, "has another key now");

  if (after.marks.spellings != before.marks.spellings) return Drift::needs_copy;
  const bool has_added = after.columns.size() > before.columns.size();
  if (!streams) return has_added || after.identity != before.identity ? Drift::needs_copy : Drift::none;
  // TRUNCATE and VACUUM FULL make new files too, and change no column. That of a partition is not in the stream.
  const bool is_rewritten =
      after.marks.files != before.marks.files && (now.is_partitioned || after.marks.versions != before.marks.versions);
  const auto is_prefilled = [&](const std::string& column) { return now.prefilled.contains(column); };
  if (is_rewritten || after.marks.parts != before.marks.parts ||
      std::ranges::any_of(std::span(after.columns).subspan(before.columns.size()), is_prefilled))
    return Drift::needs_copy;
  return has_added ? Drift::added_columns : Drift::none;
}

}  // namespace carbon::syncs
