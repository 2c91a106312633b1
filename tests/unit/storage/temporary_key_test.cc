#include "storage/temporary_key.h"

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/jwt.h"
#include "support.h"

namespace carbon::storage {
namespace {

using testing::fails;
using testing::must;

ParentKey parent() { return {"parent-id", "parent-secret", "acct.r2.example", "lake"}; }

TEST(TemporaryKey, HasExactlyTheClaimsAndTheFormThatR2Expects) {
  const StorageKey key = must(mint_temporary_key(parent(), {.prefixes = {"a/t/"}}, 1'000'500, 900));
  const std::string token = from_base64(key.session_token).value();
  ASSERT_TRUE(token.starts_with("jwt/"));
  const std::string jwt = token.substr(4);
  EXPECT_EQ(key.access_key_id, "parent-id");
  EXPECT_EQ(key.secret_access_key, to_hex(crypto::sha256(jwt)));
  EXPECT_EQ(key.expires_at_ms, 1'900'000);
  EXPECT_EQ(json::serialize(verify_hs256(jwt, "parent-secret").value()),
            R"({"iss":"parent-id","sub":"acct","aud":"acct.r2.example","iat":1000,"exp":1900,"bucket":"lake",)"
            R"("scope":"object-read-only","paths":{"prefixPaths":["a/t/"],"objectPaths":[]}})");
}

TEST(TemporaryKey, IsReadBackOnlyByItsOwnParent) {
  const StorageKey key = must(mint_temporary_key(parent(), {{"a/", "b/"}, Access::write, "acme"}, 0, 900));
  const TemporaryKey read = read_session_token(parent(), key.session_token).value();
  EXPECT_EQ(read.credentials.secret_access_key, key.secret_access_key);
  EXPECT_EQ(read.scope.access, Access::write);
  EXPECT_EQ(read.scope.tenant, "acme");
  EXPECT_TRUE(read.scope.covers("b/file"));
  EXPECT_FALSE(read.scope.covers("bb/file"));
  for (const auto field :
       {&ParentKey::access_key_id, &ParentKey::secret, &ParentKey::endpoint_host, &ParentKey::bucket}) {
    ParentKey other = parent();
    other.*field += "2";
    EXPECT_FALSE(read_session_token(other, key.session_token));
  }
}

TEST(TemporaryKey, IsNeverMintedForAWholeBucketOrForNeighbours) {
  EXPECT_TRUE(mint_temporary_key(parent(), {.prefixes = {"t/"}}, 0, 900));
  EXPECT_TRUE(fails(mint_temporary_key(parent(), {}, 0, 900), ErrorKind::bad_request, "at least one"));
  EXPECT_TRUE(fails(mint_temporary_key(parent(), {.prefixes = {"t"}}, 0, 900), ErrorKind::bad_request, "slash"));
}

}  // namespace
}  // namespace carbon::storage
