#pragma once

#include "auth/context.h"

/// Names for the audit, which outlives its objects. These are for a caller who has AUDIT_READ, to whom the ledger shows
/// every name.
namespace carbon::catalog {

/// The ids, as the audit has them, of all that has or once had the dotted name, in any letter case.
Result<std::set<std::string>> ids_ever_named(const View& view, std::string_view name);

/// Remembers what it has looked up. It borrows the context.
class AuditNames {
 public:
  struct Name {
    std::string text;
    std::string_view kind;  ///< empty if it is gone
  };

  explicit AuditNames(View view) : view_(std::move(view)) {}

  /// As it is called now, or was last. Nothing for an id that is no object's.
  Result<std::optional<Name>> of(const std::string& id);

 private:
  View view_;
  std::map<std::string, std::optional<Name>> gone_;
};

/// What an entry's object was called then, if its detail says.
std::optional<std::string> name_in(const json::Object& detail);

}  // namespace carbon::catalog
