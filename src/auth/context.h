#pragma once

#include <boost/container/small_vector.hpp>

#include <functional>
#include <optional>

#include "auth/catalog.h"
#include "auth/view.h"

namespace carbon::catalog {

/// A caller's promise that two requests with this key are one and the same.
struct IdempotencyKey {
  std::string name;
  std::string request_digest;
};

/// One request of one caller in one tenant, or in the platform. Every use case starts from it.
class Context {
 public:
  /// What the request is, for the audit. A request that only `reads` leaves an access event when it is allowed too.
  struct Action {
    std::string_view name;  ///< a literal
    bool reads = false;
  };

  /// `reference` is a tenant's name, id, prefix or warehouse name; if empty, the caller's only tenant. A tenant that is
  /// not the caller's fails as one that does not exist.
  static Result<Context> in_tenant(Catalog& catalog, identity::Caller caller, std::string_view reference, Action action,
                                   Blocking blocking);
  /// In a tenant that has not admitted the caller, so that view() and change() fail. Only for finding their own commit.
  static Result<Context> as_stranger(Catalog& catalog, identity::Caller caller, std::string_view reference,
                                     Action action);
  /// For operators and the list of tenants. A tenant's principal gets in, and holds nothing there.
  static Result<Context> in_platform(Catalog& catalog, identity::Caller caller, Action action, Blocking blocking);
  /// The same request in the platform, for what only operators may do to a tenant.
  Result<Context> step_out() const { return in_platform(catalog_, caller_, action_, blocking_); }
  /// For recording what another has done. They have not been admitted.
  Context on_behalf_of(identity::Caller other) const {
    return {catalog_, std::move(other), platform_, tenant_, action_, blocking_};
  }

  Catalog& catalog() const { return catalog_; }
  const Limits& limits() const { return catalog_.options.limits; }
  const identity::Caller& caller() const { return caller_; }
  const Tenant& tenant() const { return *tenant_; }
  const Action& action() const { return action_; }
  Blocking blocking() const { return blocking_; }
  /// As the request found it.
  const State& platform() const { return *platform_; }
  /// The tenant's storage. Opening it may block.
  const storage::StoreAddress& address() const { return *platform_->setup().address_of(tenant_->storage); }
  Result<storage::StorePtr> store() const { return catalog_.stores.open(platform_->setup(), tenant_->storage); }
  Result<identity::KeyringPtr> keyring() const { return catalog_.keyrings.open(platform_->setup().keyring, blocking_); }

  /// The tenant as it is now. Fails if the caller's token has been revoked meanwhile.
  Result<View> view() const;

  /// Whether the caller, or whom it acts for, is an agent here. On the platform, one from outside is if it is in all
  /// its tenants.
  Result<bool> is_agent() const;
  Result<bool> is_agent_in(TenantId tenant) const;

  /// Makes one change, as States::change() does. `edit` must decide again on all that it relies on.
  Result<void> change(const std::function<Result<void>(Change&)>& edit) const;

  /// The same, for an edit that gives a value.
  template <class T>
  Result<T> change(const std::function<Result<T>(Change&)>& edit) const {
    std::optional<T> value;
    CARBON_TRY(change([&](Change& made) -> Result<void> {
      CARBON_ASSIGN(value, edit(made));
      return {};
    }));
    return *std::move(value);
  }

  struct Read {
    std::string_view action;
    access::Target target;
    std::vector<std::string> policies;  ///< that restrict the caller there
    std::optional<std::vector<std::string>> columns;
  };
  /// Notes that the request was allowed to read the target. The event waits for finish(), since a request that would
  /// block runs again and must count once.
  void note_read(access::Target target, std::vector<std::string> policies = {}) const {
    if (reads_.empty()) reads_.emplace_back(action_.name, target, std::move(policies));
  }
  /// For a request that stands for several, each with an action of its own.
  using Reads = boost::container::small_vector<Read, 1>;
  void set_reads(Reads reads) const { reads_ = std::move(reads); }
  /// `reason` is a literal.
  void note_refusal(access::Target target, std::optional<Privilege> missing, std::string_view reason = {}) const {
    audit({.action = action_.name, .target = target, .missing = missing, .reason = reason});
  }
  /// Call when the request has its answer.
  void finish() const;

  /// If set, a change stores its outcome under this key, in its own transaction.
  std::optional<IdempotencyKey> idempotency_key;

  /// The projection for want of which the request has failed with not_ready.
  struct Awaited {
    ObjectId table;
    std::string key;
    std::int64_t seq = 0;  ///< one that was made from this revision or a later one will do
    std::int64_t since_ms = 0;
  };
  mutable std::optional<Awaited> awaited;

 private:
  Context(Catalog& catalog, identity::Caller caller, StatePtr platform, TenantPtr tenant, Action action,
          Blocking blocking);

  /// Fills in who it was.
  void audit(ledger::AccessEvent event) const;
  Result<void> make_room_for_events() const;
  Result<access::Actor> actor_in(const State& state, const State& platform) const;

  Catalog& catalog_;
  identity::Caller caller_;
  StatePtr platform_;
  TenantPtr tenant_;
  Action action_;
  Blocking blocking_;
  mutable Reads reads_;
};

}  // namespace carbon::catalog
