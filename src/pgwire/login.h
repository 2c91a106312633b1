#pragma once

#include "auth/context.h"

namespace carbon::pgwire {

/// Who is at a connection, and in which tenant.
class Login {
 public:
  struct Attempt {
    std::string address;
    std::string user;      ///< a client id, or `token`
    std::string password;  ///< its secret, a token, or a login's refresh token
    std::string database;
  };
  /// A failure counts against the limit on failed logins.
  static Result<Login> open(catalog::Catalog& catalog, const Attempt& attempt);

  /// For one statement, with the rights that hold now. Fails with unauthenticated once the secret or the token would no
  /// longer be taken.
  Result<catalog::Context> enter(catalog::Context::Action action = {"statement.submit"}) const;

  std::string name;
  std::optional<std::string> acting_for;
  TenantId tenant;

 private:
  Login(catalog::Catalog& catalog, std::string reference) : catalog_(&catalog), reference_(std::move(reference)) {}
  Result<identity::Caller> authenticate() const;

  catalog::Catalog* catalog_;
  std::string reference_;
  std::string token_;        ///< empty for one who gave a secret
  identity::Claims claims_;  ///< that the secret proved
};

}  // namespace carbon::pgwire
