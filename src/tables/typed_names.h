#pragma once

#include "auth/view.h"
#include "state/names.h"

namespace carbon::catalog {

/// A dotted name as it stands in SQL. Each part matches exactly; failing that, one without quotes matches in any letter
/// case.
struct TypedName {
  struct Part {
    std::string text;
    bool is_unquoted = false;

    /// Exactly or not.
    bool matches(std::string_view name) const;
    auto operator<=>(const Part&) const = default;
  };

  std::vector<Part> parts;

  static TypedName exactly(const Path& path);
  void add(std::string text, bool is_unquoted) { parts.emplace_back(std::move(text), is_unquoted); }
  Path path() const;
  /// Without its last part.
  TypedName parent() const { return {{parts.begin(), parts.end() - 1}}; }
  /// As a namespace, in which a quoted part may hold several levels with dots between them.
  TypedName levels() const;
  /// As a table's whole name. One part alone is in `space`, and fails with bad_request if that is empty.
  Result<TypedName> in(const Path& space) const;

  auto operator<=>(const TypedName&) const = default;
};

struct Match {
  Path name;  ///< as the catalog spells it, as far as it is there
  bool is_found = false;
  std::string hint;  ///< for one that is not: it continues a sentence, as did_you_mean() does
  bool is_view = false;
};

/// These go by what the caller can see, and leave no access event.
Match match_namespace(const View& view, const TypedName& name);
/// Or a view. The name is a whole one. A suggestion looks at all of the tenant's tables.
enum class Suggest : bool { no, yes };
Match match_table(const View& view, const TypedName& name, Suggest suggest = Suggest::yes);

/// As an engine asks for one of those.
struct MatchRequest {
  TypedName name;
  bool is_namespace = false;
  bool suggests = true;
};
Result<Match> match(const View& view, const MatchRequest& request);

}  // namespace carbon::catalog
