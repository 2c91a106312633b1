#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/s3/fault.h"
#include "http/message.h"

/// AWS Signature Version 4, in its header form. Pure, and safe on any input.
namespace carbon::api::s3 {

/// An Authorization header, into which it points.
struct Authorization {
  std::string_view access_key_id;
  std::string_view scope;                        ///< `20300131/<region>/s3/aws4_request`
  std::vector<std::string_view> signed_headers;  ///< in lower case and strictly ascending
  std::string_view signature;
};

Outcome<Authorization> parse_authorization(std::string_view header);

/// Reads `20300131T235959Z` as milliseconds since 1970.
std::optional<std::int64_t> parse_amz_date(std::string_view text);

/// The text that stands for a request in its signature. `path` is taken as it is.
std::string canonical_request(const http::Request& request, std::string_view path, const http::Form& query,
                              const std::vector<std::string_view>& signed_headers);

/// Checks a request's signature, and then those of its chunks and its trailer, each of which covers the one before.
/// A check that fails changes nothing.
class SignatureChain {
 public:
  SignatureChain(std::string_view secret, std::string_view amz_date, std::string_view scope);

  bool accept_request(std::string_view canonical, std::string_view signature);
  bool accept_chunk(std::string_view data_sha256, std::string_view signature);
  /// `lines` is `name:value\n` for each trailing header.
  bool accept_trailer(std::string_view lines, std::string_view signature);

 private:
  bool accept(std::string_view kind, std::string_view subject, std::string_view signature);

  std::string key_;
  std::string date_and_scope_;
  std::string previous_;
};

}  // namespace carbon::api::s3
