#pragma once

#include "tables/next_version.h"

namespace carbon::catalog {

/// Stands for the upstreams that have some tenants' pointers. It is asked only about a tenant that has one.
class Authority {
 public:
  using Edit = std::function<Result<void>(Change&)>;
  enum class Listing : std::uint8_t { nothing, namespaces, tables, views };

  virtual ~Authority() = default;

  /// Brings a table's row up to date with the upstream. Authorizes nothing, and fails only if the upstream is silent.
  virtual Result<void> look(const Context& context, std::optional<Kind> kind, const TableName& name) = 0;
  /// The same for a namespace.
  virtual Result<void> look(const Context& context, const Path& path, Listing listing) = 0;
  /// Waits while the table is held, and looks.
  virtual Result<void> await_turn(const Context& context, const TableName& name) = 0;

  /// Has the upstream swap the pointers. Nothing if the versions have to be worked out again.
  virtual Result<std::optional<std::vector<Loaded>>> forward(const Context& context,
                                                             std::span<const NextVersion> versions) = 0;
  /// Whether a commit whose fingerprint starts so has been sent, and may land or have landed.
  virtual Result<bool> is_in_doubt(Draft& draft, const std::string& prefix) = 0;

  /// Drops or renames the table at the upstream, and then makes the edit.
  virtual Result<void> move(const Context& context, const TableName& name, const Edit& edit) = 0;
  /// Changes the namespace at the upstream, and then makes the edit.
  virtual Result<void> edit_namespace(const Context& context, const Path& path, const Edit& edit) = 0;
};

inline Result<void> look_upstream(const Context& context, std::optional<Kind> kind, const TableName& name) {
  return context.tenant().upstream ? context.catalog().authority->look(context, kind, name) : Result<void>();
}

inline Result<void> look_upstream(const Context& context, const Path& path,
                                  Authority::Listing listing = Authority::Listing::nothing) {
  return context.tenant().shares_names() ? context.catalog().authority->look(context, path, listing) : Result<void>();
}

}  // namespace carbon::catalog
