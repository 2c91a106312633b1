#pragma once

#include <cstdint>

#include "api/s3/fault.h"
#include "api/s3/sigv4.h"
#include "http/message.h"
#include "storage/builtin_store.h"

namespace carbon::api::s3 {

/// The holder of a vended key, who has signed this request.
struct Client {
  storage::KeyScope scope;
  SignatureChain signatures;  ///< ready for the body's first chunk
  http::Form query;
  std::int64_t expires_at_ms = 0;
};

/// Checks the session token, its expiry and the request's signature. Needs only the headers, and does not block.
Outcome<Client> authenticate(const http::Request& request, const storage::BuiltinStore& store, std::int64_t now_ms);

Outcome<void> check_alive(std::int64_t expires_at_ms, std::int64_t now_ms);

/// Fails with AccessDenied unless the scope gives that access to the key or prefix. It does not look at the store.
Outcome<void> authorize(const storage::KeyScope& scope, storage::Access access, std::string_view key);

}  // namespace carbon::api::s3
