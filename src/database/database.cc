#include "database/database.h"

#include <mutex>
#include <set>

namespace carbon::database {

const char* intern(std::string sql) {
  static std::mutex mutex;
  static std::set<std::string> texts;
  const std::scoped_lock lock(mutex);
  return texts.insert(std::move(sql)).first->c_str();
}

Result<Rows> Transaction::run(const Statement& statement) {
  CARBON_ASSIGN(std::vector<Rows> results, run_all(std::span(&statement, 1)));
  return std::move(results.front());
}

Result<void> Transaction::commit() { return commit_with(take_deferred()); }

Result<Rows> Database::read(const Statement& statement) {
  CARBON_ASSIGN(const auto transaction, begin(Mode::read));
  return transaction->run(statement);
}

Result<void> Database::write(std::vector<Statement> statements) {
  CARBON_ASSIGN(const auto transaction, begin(Mode::write));
  for (Statement& statement : statements) transaction->defer(std::move(statement));
  return transaction->commit();
}

Result<Rows> Database::write_returning(const Statement& statement) {
  CARBON_ASSIGN(const auto transaction, begin(Mode::write));
  CARBON_ASSIGN(Rows changed, transaction->run(statement));
  if (changed.empty()) return changed;
  if (const Result<void> stored = transaction->commit(); !stored) return unavailable("{}", stored.error().message);
  return changed;
}

}  // namespace carbon::database
