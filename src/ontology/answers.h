#pragma once

#include "ontology/proofs.h"
#include "ontology/questions.h"
#include "sql/statement_runner.h"

/// Running a question. Its whole result is stored, so all pages are of the same snapshots, even where a projection or a
/// foreign table could not be read at an earlier time again.
namespace carbon::ontology {

struct Asked {
  Question question;
  sql::Statement statement;
  catalog::StatePtr before;  ///< the tenant when it was asked
  std::vector<Check> made;
  std::vector<Check> skipped;  ///< since an earlier query had proved their claims of the same rows
};

Result<Asked> ask(const catalog::Context& context, sql::StatementRunner& statements, Proofs& proofs, Compile compile,
                  const json::Fields& request, const Options& options);
/// With every check, and as an operation of its own.
Result<Asked> ask_with_all_checks(const catalog::Context& context, sql::StatementRunner& statements, Question question);

/// The first page, with its sources; or nothing, if a table whose check was skipped has changed meanwhile, so that the
/// question must be asked with all checks. A statement that has not ended is cancelled. An agent is told nothing of
/// what an engine has said.
Result<std::optional<json::Object>> first_page(const catalog::Context& context, sql::StatementRunner& statements,
                                               Proofs& proofs, const Asked& asked, const Options& options);

/// Fails with gone if the caller may no longer see all that it was made from.
Result<json::Object> next_page(const catalog::Context& context, std::string_view cursor);

}  // namespace carbon::ontology
