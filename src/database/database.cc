#include "database/database.h"

namespace carbon::database {

Result<void> Transaction::run_all(std::span<const Statement> statements) {
  for (const Statement& statement : statements) CARBON_TRY(run(statement));
  return {};
}

Result<Rows> Database::read(const Statement& statement) {
  CARBON_ASSIGN(const auto transaction, begin_read());
  return transaction->run(statement);
}

Result<void> Database::write(std::span<const Statement> statements) {
  CARBON_ASSIGN(const auto transaction, begin_write());
  CARBON_TRY(transaction->run_all(statements));
  return transaction->commit();
}

}  // namespace carbon::database
