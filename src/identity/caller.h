#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/ids.h"

namespace carbon::identity {

/// What an identity provider has said of someone.
struct External {
  std::string name;                  ///< as in `corp:ada`
  std::vector<std::string> groups;   ///< as in `corp:analysts`
  std::vector<std::string> tenants;  ///< to be placed in on first use
  std::vector<std::string> roles;    ///< to be given there
  Uuid issuer_version;               ///< nil where no provider has vouched for the name
  std::int64_t session_end_ms = 0;   ///< Carbon's tokens for it do not outlast this
};

/// Someone, as they were when they last proved who they are.
struct Identity {
  TenantId home;  ///< nil for an operator, and for someone external
  SubjectId id;
  std::int64_t generation = 0;
  std::shared_ptr<const External> external;
};

/// A sign-in: its first token and all renewals, which are revoked together.
struct Session {
  Uuid id;  ///< nil for work that no token stands behind
  /// None of its tokens has longer than this to live, whatever a replica's own setting is. So this is how long a
  /// revocation must be kept.
  std::int64_t token_seconds = 0;
};

/// A person for whom a service acts, in one tenant.
struct Mandate {
  Identity person;
  std::string name;
  TenantId tenant;
  /// An access manager is shown what the person would see, so only the person's rights count. No token says this.
  bool is_preview = false;
  std::vector<Uuid> source_sessions;  ///< of the tokens that were exchanged for it; it ends with any of them
};

/// What a token says.
struct Claims {
  Identity who;
  std::shared_ptr<const Mandate> mandate;
  std::int64_t expires_ms = 0;
  Session session;
};

/// The engine through which a caller's SQL statement reaches the catalog.
struct Engine {
  std::string name;
  TenantId tenant;
  Uuid session;
};

/// Who is asking, and as part of what.
struct Caller {
  Claims claims;
  std::string name;          ///< the client id, which stamps and the audit show
  Instant arrived;           ///< it must see all that was acknowledged before this
  std::string_view channel;  ///< a literal: the door that the request came through
  OperationId operation;     ///< nil on an I/O thread, where nothing can change; or an engine's statement
  std::shared_ptr<const Engine> engine;
  bool is_local_agent = false;  ///< see Context::is_agent()

  /// The only tenant that it can enter; nil if it is not tied to one.
  TenantId home() const {
    if (engine) return engine->tenant;
    return claims.mandate ? claims.mandate->tenant : claims.who.home;
  }

  /// Whose its keys, reservations and repeated requests are. A service has another for each person it acts for.
  SubjectId id() const {
    if (!claims.mandate) return claims.who.id;
    return {{claims.who.id.high ^ claims.mandate->person.id.low, claims.who.id.low ^ ~claims.mandate->person.id.high}};
  }

  /// What its access events are filed under. Other requests' are counted together.
  std::optional<OperationId> statement() const { return engine ? std::optional(operation) : std::nullopt; }

  std::optional<std::string> acting_for() const {
    return claims.mandate ? std::optional(claims.mandate->name) : std::nullopt;
  }
};

}  // namespace carbon::identity
