#include "engine/duckdb/statement.h"

#include <duckdb/main/client_context.hpp>

#include "engine/duckdb/policy/screen.h"

namespace carbon::engine::duck {
namespace {

constexpr const char* state_key = "carbon";

struct CurrentStatement final : duckdb::ClientContextState {
  Statement* statement = nullptr;
};

Statement*& current_in(duckdb::ClientContext& context) {
  return context.registered_state->GetOrCreate<CurrentStatement>(state_key)->statement;
}

}  // namespace

Statement::Statement(duckdb::ClientContext& in, lake::Transaction& of, OpenableFiles& openable)
    : context(in), transaction(of), files(openable) {
  current_in(context) = this;
}

Statement::~Statement() {
  current_in(context) = nullptr;
  files.clear();
}

Statement* Statement::current(duckdb::ClientContext& context) { return current_in(context); }

Statement& Statement::of(duckdb::ClientContext& context) {
  if (current(context) == nullptr) throw duckdb::InternalException("Carbon's catalog was used outside a statement");
  return *current(context);
}

Result<iceberg::TableVersion> Statement::version_of(const lake::Table& table) const {
  iceberg::TableVersion version = table.head();
  if (refresh == nullptr || table.ref != iceberg::main_branch) return version;
  const auto pinned = std::ranges::find(refresh->sources, tenancy::TableId(table.id), &sql::Refresh::Source::table);
  if (pinned == refresh->sources.end()) return version;
  version.snapshot = pinned->snapshot ? table.metadata->find_snapshot(*pinned->snapshot) : nullptr;
  if (pinned->snapshot && version.snapshot == nullptr) return bad_request("its snapshot has just expired");
  return version;
}

std::shared_ptr<Source> Statement::source_of(const lake::Table& table, const iceberg::TableVersion& version) {
  const auto found = std::ranges::find_if(sources_, [&](const std::shared_ptr<Source>& known) {
    return known->table.name == table.name && known->table.ref == table.ref && known->version == version;
  });
  if (found != sources_.end()) return *found;
  const auto source = std::make_shared<Source>(table, version, version.schema->fields, files);
  if (table.screening) source->screen = Screen::of(*this, table, *version.schema);
  return sources_.emplace_back(source);
}

std::shared_ptr<Selection> Statement::select(const std::shared_ptr<Source>& source, iceberg::Expression filter) {
  const auto found = std::ranges::find_if(selections_, [&](const std::shared_ptr<Selection>& known) {
    return known->source == source && known->filter == filter;
  });
  if (found != selections_.end()) return *found;
  return selections_.emplace_back(std::make_shared<Selection>(source, std::move(filter), selections_.size()));
}

void Statement::note_reads(const Source* except) {
  for (const std::shared_ptr<Source>& source : sources_) {
    if (source.get() != except && source->version == source->table.head())
      transaction.note_read(source->table, source->read_set());
  }
}

}  // namespace carbon::engine::duck
