#include "auth/sessions.h"

#include "base/jwt.h"
#include "catalog/fixture.h"

namespace carbon::testing {
namespace {

using catalog::Catalog;

class Sessions : public CatalogTest {
 protected:
  static std::string token_for(Catalog& on, const Result<identity::Caller>& caller) {
    return must(issue_token(on, must(caller), "test")).token;
  }
  static std::string sign_in(Catalog& on) {
    return token_for(on, authenticate_client(on, "admin", secret, this_instant()));
  }
  static Result<identity::Caller> use(Catalog& on, std::string_view token, Blocking blocking = Blocking::allowed) {
    return authenticate_token(on, token, this_instant(), blocking);
  }
  static bool is_revoked(Catalog& on, std::string_view token) {
    return fails(use(on, token), ErrorKind::unauthenticated, "revoked");
  }
  void revoke(std::string_view token) { must(revoke_token(*server, token, this_instant())); }
  std::int64_t count(const database::Statement& select) { return must(db.read(select))[0][0].integer(); }
};

TEST_F(Sessions, AWarmRequestLearnsOfARevocationWithoutTheDatabase) {
  const std::string ended = sign_in(*server);
  const std::string other = sign_in(*server);
  revoke(ended);
  db.down = true;
  EXPECT_TRUE(fails(use(*server, ended, Blocking::never), ErrorKind::unauthenticated, "revoked"));
  EXPECT_EQ(must(use(*server, other, Blocking::never)).name, "admin");
}

TEST_F(Sessions, AnExpiredTokenEndsItsRenewals) {
  const std::string first = sign_in(*server);
  clock.advance_ms(3'000'000);
  const std::string renewed = token_for(*server, use(*server, first));
  clock.advance_ms(1'000'000);
  EXPECT_TRUE(fails(use(*server, first), ErrorKind::unauthenticated, "expired"));
  must(use(*server, renewed));
  revoke(first);
  EXPECT_TRUE(is_revoked(*server, renewed));
}

TEST_F(Sessions, ARevocationIsKeptWhileATokenCanLiveAndThenLeavesNothing) {
  const std::string first = sign_in(*server);
  server = start({.token_seconds = 100'000});
  const std::string renewed = token_for(*server, use(*server, first));
  server = start({.token_seconds = 1});
  revoke(first);
  for (int more = 0; more < 20; ++more) revoke(sign_in(*server));

  clock.advance_ms(3'600'000);
  must(sweep_revocations(*server));
  EXPECT_EQ(count({"SELECT count(*) FROM revocations"}), 1);
  EXPECT_TRUE(is_revoked(*server, renewed));
  EXPECT_TRUE(is_revoked(*start(), renewed));

  clock.advance_ms(61'000);
  must(sweep_revocations(*server));
  EXPECT_EQ(count({"SELECT count(*) FROM revocations"}), 0);
  EXPECT_EQ(count({"SELECT count(*) FROM ledger WHERE tenant_id = $1", {catalog::revocation_list}}), 1);
  EXPECT_TRUE(fails(use(*server, renewed), ErrorKind::unauthenticated, "expired"));
}

TEST_F(Sessions, ATokenThatNamesNoSessionWorksAndIsRevokedWithItsRenewals) {
  const auto without_session = [&] {
    json::Object claims = decode_jwt(sign_in(*server))->claims.as_object();
    claims.erase("sid");
    claims.erase("token_seconds");
    return sign_hs256(claims, must(admin().keyring())->token_keys().front().key);
  };
  const std::string old = without_session();
  const std::string renewed = token_for(*server, use(*server, old));
  revoke(renewed);
  EXPECT_TRUE(is_revoked(*server, old));
  must(use(*server, without_session()));
}

}  // namespace
}  // namespace carbon::testing
