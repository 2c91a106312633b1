#pragma once

#include "sql/protocol.h"

namespace carbon::engine::lake {

/// Requests to Carbon with the session's token. A refusal has the catalog's words and kind. Safe to share between
/// threads.
class Rest {
 public:
  explicit Rest(const sql::SessionSetup& setup) : setup_(setup) {}

  const sql::SessionSetup& setup() const { return setup_; }
  /// Below the tenant's Iceberg API.
  std::string url_of(std::string_view path) const;

  /// For a request that changes nothing.
  Result<json::Value> read(const std::string& url, std::string body = "") const;

  enum class Answer : bool { ignored, wanted };
  /// It is sent again, under one idempotency key, for as long as its outcome is unknown and Carbon may come back. Any
  /// failure but outcome_unknown means that it had no effect.
  Result<json::Value> change(std::string method, const std::string& url, std::string body,
                             Answer answer = Answer::ignored) const;

 private:
  const sql::SessionSetup& setup_;
};

}  // namespace carbon::engine::lake
