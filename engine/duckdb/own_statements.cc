#include "engine/duckdb/own_statements.h"

#include <algorithm>

#include "base/text.h"
#include "engine/duckdb/query_rows.h"
#include "engine/duckdb/show.h"
#include "engine/duckdb/views.h"

namespace carbon::engine::duck {
namespace {

using catalog::Kind;

Result<void> passing_over(bool is_conditional, ErrorKind kind, const Result<void>& outcome) {
  return is_conditional && failed_with(outcome, kind) ? Result<void>() : outcome;
}

Result<void> expect_end_of_drop(OwnStatement& statement) {
  statement.take("restrict");
  if (statement.is_at("cascade"))
    return statement.refuse("Carbon has no CASCADE, which would be many changes in one; drop each by itself");
  if (statement.is_at("purge"))
    return statement.refuse("A dropped table goes to the trash; `carbon table purge` deletes it from there");
  return statement.expect_end();
}

Result<void> create_schema(OwnStatement& statement) {
  const bool if_absent = statement.take("if not exists");
  CARBON_ASSIGN(const catalog::Match space, statement.match_space());
  if (statement.is_at("comment") || statement.is_at("with"))
    return statement.refuse("A schema is created with its name alone; COMMENT ON SCHEMA gives it a comment");
  CARBON_TRY(statement.expect_end());
  return passing_over(if_absent, ErrorKind::already_exists,
                      statement.work.transaction.catalog.create_namespace(space.name));
}

Result<void> drop_schema(OwnStatement& statement) {
  const bool if_present = statement.take("if exists");
  const std::size_t position = statement.peek().start;
  CARBON_ASSIGN(const catalog::Match space, statement.match_space());
  CARBON_TRY(expect_end_of_drop(statement));
  if (!space.is_found && !if_present)
    return statement.at(position, not_found("The schema {} does not exist{}", join(space.name, "."), space.hint));
  return passing_over(if_present, ErrorKind::not_found, statement.work.transaction.catalog.drop_namespace(space.name));
}

/// Nothing if it is absent, and the statement has said IF EXISTS.
Result<std::optional<Name>> read_existing(OwnStatement& statement, Kind kind) {
  const bool if_present = statement.take("if exists");
  const std::size_t position = statement.peek().start;
  CARBON_ASSIGN(const catalog::Match match, statement.match_table());
  if (!match.is_found) return if_present ? Result<std::optional<Name>>() : statement.at(position, no_table(match));
  if (match.is_view == (kind == Kind::view)) return match.name;
  return statement.at(position, bad_request("{} is a {}, so write {} here", join(match.name, "."),
                                            match.is_view ? "view" : "table", match.is_view ? "VIEW" : "TABLE"));
}

template <Kind kind>
Result<void> drop(OwnStatement& statement) {
  const bool if_present = statement.is_at("if exists");
  CARBON_ASSIGN(const std::optional<Name> name, read_existing(statement, kind));
  CARBON_TRY(expect_end_of_drop(statement));
  return name ? passing_over(if_present, ErrorKind::not_found, statement.work.transaction.catalog.drop(kind, *name))
              : Result<void>();
}

template <Kind kind>
Result<void> rename(OwnStatement& statement) {
  CARBON_ASSIGN(const std::optional<Name> name, read_existing(statement, kind));
  CARBON_TRY(statement.expect("rename to"));
  CARBON_ASSIGN(const catalog::TypedName typed, statement.name("a new name"));
  CARBON_TRY(statement.expect_end());
  if (!name) return {};
  Name renamed(name->begin(), name->end() - 1);
  if (typed.parts.size() > 1) {
    CARBON_ASSIGN(const catalog::Match space, statement.work.transaction.match({typed.parent().levels(), true}));
    renamed = space.name;
  }
  renamed.push_back(typed.parts.back().text);
  return statement.work.transaction.catalog.rename(kind, *name, renamed);
}

using Upkeep = std::function<Result<NamedCounts>(Statement&, const lake::Table&)>;

Result<void> keep_up(OwnStatement& own, const catalog::TypedName& typed, std::size_t position,
                     const Translation* translation, const Upkeep& upkeep) {
  CARBON_ASSIGN(const Names::Found found, own.object(typed, position));
  const auto* table = std::get_if<lake::Table>(found.object);
  if (table == nullptr) return own.at(position, bad_request("{} is a view, which has no files", join(found.name, ".")));
  CARBON_TRY(table->check_unrestricted("rewrite"));
  return own.work.in_statement(own.names, translation, [&](Statement& statement) -> Result<void> {
    CARBON_ASSIGN(const NamedCounts counts, upkeep(statement, *table));
    CARBON_TRY(own.work.transaction.commit());
    return own.work.answer(counts);
  });
}

Result<void> repair(OwnStatement& own) {
  const std::size_t position = own.peek().start;
  CARBON_ASSIGN(const catalog::TypedName typed, own.name("a table's name"));
  CARBON_TRY(own.expect_end());
  return keep_up(own, typed, position, nullptr,
                 [&](Statement& statement, const lake::Table& table) -> Result<NamedCounts> {
                   if (table.ref != iceberg::main_branch) return bad_request("Only the branch main can be repaired");
                   return repair_table(own.work.connection, statement, table);
                 });
}

Result<void> optimize(OwnStatement& own) {
  CARBON_ASSIGN(const sql::Optimize asked, sql::parse_optimize(own));
  std::optional<Translation> probe;
  if (asked.condition) {
    Edits edits;
    edits.replace(0, asked.table_position, "SELECT count(*) FROM ");
    edits.replace(asked.table_end, *asked.condition, " ");
    CARBON_ASSIGN(probe, Translation::of(own.rewriting.with(std::move(edits)), own.work.query, own.names));
  }
  Connection& connection = own.work.connection;
  return keep_up(own, asked.table, asked.table_position, probe ? &*probe : nullptr,
                 [&](Statement& statement, const lake::Table& table) -> Result<NamedCounts> {
                   if (!probe) return optimize_table(connection, statement, table, asked, nullptr);
                   // The files that a scan with the condition opens.
                   statement.tracks_reads = true;
                   CARBON_TRY(connection.query(probe->sql(), probe->values, Connection::Streamed::no));
                   const iceberg::ReadSet read = statement.source_of(table, table.head())->read_set();
                   return optimize_table(connection, statement, table, asked, &read.files);
                 });
}

struct Form {
  std::string_view first_words;
  Result<void> (*run)(OwnStatement&);
};

constexpr auto forms = std::to_array<Form>({
    {"create schema", create_schema},
    {"create database", create_schema},
    {"create namespace", create_schema},
    {"drop schema", drop_schema},
    {"drop database", drop_schema},
    {"drop namespace", drop_schema},
    {"drop table", drop<Kind::table>},
    {"drop view", drop<Kind::view>},
    {"alter table", rename<Kind::table>},
    {"alter view", rename<Kind::view>},
    {"create view", create_view},
    {"create or replace view", replace_view},
    {"repair table", repair},
    {"optimize", optimize},
    {"show schemas", show_schemas},
    {"show databases", show_schemas},
    {"show namespaces", show_schemas},
    {"show tables", show_tables},
    {"show views", show_views},
    {"show create", show_create},
    {"show tblproperties", show_properties},
});

const Form* form_of(const Rewriting& statement) {
  sql::Reader reader = statement.reader();
  const auto* form = std::ranges::find_if(forms, [&](const Form& each) { return reader.take(each.first_words); });
  if (form == forms.end() || reader.is_at(".")) return nullptr;
  if (!form->first_words.starts_with("alter")) return form;
  reader.take("if exists");
  return reader.name("") && reader.is_at("rename to") ? form : nullptr;
}

}  // namespace

Failure OwnStatement::at(std::size_t position, const Failure& failure) const {
  return Failure({failure.error().kind, failure.error().message + rewriting.place_of(position)});
}

Result<catalog::Match> OwnStatement::match_table() {
  const std::size_t position = peek().start;
  CARBON_ASSIGN(const catalog::TypedName typed, name("a name"));
  const Result<catalog::TypedName> whole = typed.in(work.query.space);
  if (!whole) return at(position, Failure(whole.error()));
  if (is_foreign(whole->path(), work.query)) return at(position, read_only(whole->path()));
  return names.match(*whole, true);
}

Result<catalog::Match> OwnStatement::match_space() {
  const std::size_t position = peek().start;
  CARBON_ASSIGN(const catalog::TypedName typed, name("a schema's name"));
  if (is_foreign(typed.levels().path(), work.query)) return at(position, read_only(typed.path()));
  return work.transaction.match({typed.levels(), true});
}

Result<Names::Found> OwnStatement::object(const catalog::TypedName& typed, std::size_t position) {
  const auto found = typed.in(work.query.space).and_then([&](const catalog::TypedName& whole) -> Result<Names::Found> {
    if (is_foreign(whole.path(), work.query))
      return bad_request("{} is not an Iceberg table, so this statement cannot take it", join(whole.path(), "."));
    return names.find(whole);
  });
  if (!found) return at(position, Failure(found.error()));
  if (!found->metadata_table.empty()) return at(position, bad_request("This statement cannot take a metadata table"));
  return found;
}

Result<Names::Found> OwnStatement::object() {
  const std::size_t position = peek().start;
  CARBON_ASSIGN(const catalog::TypedName typed, name("a table's name"));
  return object(typed, position);
}

bool is_own_statement(const Rewriting& statement) { return form_of(statement) != nullptr; }

Result<void> run_own_statement(const Work& work, const Rewriting& statement) {
  const Form& form = *form_of(statement);
  const Rewriting spelled = with_duckdb_names(statement);
  OwnStatement own(work, spelled);
  own.take(form.first_words);
  return form.run(own);
}

}  // namespace carbon::engine::duck
