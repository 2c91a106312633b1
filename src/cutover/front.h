#pragma once

#include "cutover/session.h"

namespace carbon::cutover {

/// Every tenant's way to its upstream. Safe to share between threads.
class Front final : public catalog::Authority {
 public:
  /// Registers the cutover's tables and jobs.
  explicit Front(catalog::Catalog& catalog);

  /// It asks the upstream nothing yet. Fails with bad_request if the tenant has none.
  Result<Session> open(const Context& context);
  /// The same, if the caller manages tenants.
  Result<Session> open_as_manager(const Context& context);

  Result<void> look(const Context& context, std::optional<Kind> kind, const TableName& name) override;
  Result<void> look(const Context& context, const Path& path, Listing listing) override;
  Result<void> await_turn(const Context& context, const TableName& name) override;
  Result<std::optional<std::vector<catalog::Loaded>>> forward(const Context& context,
                                                              std::span<const catalog::NextVersion> versions) override;
  Result<bool> is_in_doubt(catalog::Draft& draft, const std::string& prefix) override;
  Result<void> move(const Context& context, const TableName& name, const Edit& edit) override;
  Result<void> edit_namespace(const Context& context, const Path& path, const Edit& edit) override;

 private:
  struct Connection {
    catalog::Upstream settings;
    std::shared_ptr<Remote> remote;
  };

  /// Looks into a table's commits that got no answer, the less often the older they are.
  Result<jobs::Next> settle_unanswered(catalog::Catalog& catalog, const jobs::Job& job);

  std::mutex mutex_;
  std::map<TenantId, Connection> known_;
};

/// `upstream` is sealed.
Result<std::shared_ptr<Remote>> connect(const Context& context, catalog::Upstream upstream);

/// Judges all intents of one table, which need not exist yet.
Result<void> settle(const Session& session, ObjectId table);

}  // namespace carbon::cutover
