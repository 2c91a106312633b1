#include "identity/tokens.h"

#include "base/jwt.h"

namespace carbon::identity {

std::string Tokens::sign(const Claims& claims) const {
  return sign_hs256({{"iss", "carbon"},
                     {"sub", claims.principal.hex()},
                     {"tenant", claims.home.hex()},
                     {"generation", claims.generation},
                     {"exp", claims.expires_ms / 1000},
                     {"jti", Uuid::random().hex()}},
                    key_);
}

std::optional<Claims> Tokens::read(std::string_view token) {
  if (const auto known = verified_.find(token)) return *known;
  const auto fields = verify_hs256(token, key_);
  if (!fields) return std::nullopt;
  const Claims claims{.home = TenantId::parse(fields->at("tenant").as_string()).value(),
                      .principal = SubjectId::parse(fields->at("sub").as_string()).value(),
                      .generation = fields->at("generation").as_int64(),
                      .expires_ms = fields->at("exp").as_int64() * 1000};
  verified_.put(token, std::make_shared<const Claims>(claims), 0);
  return claims;
}

}  // namespace carbon::identity
