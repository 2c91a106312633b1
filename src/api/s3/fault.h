#pragma once

#include <expected>
#include <string>
#include <string_view>

#include "base/result.h"
#include "http/message.h"

namespace carbon::api::s3 {

/// One of S3's error codes, on which clients act. Calling it gives a value that converts to any failed Outcome.
struct Code {
  int status;
  std::string_view name;

  template <class... Args>
  auto operator()(fmt::format_string<Args...> format, Args&&... args) const;
};

struct Fault {
  Fault(Code its_code, std::string its_message) : code(its_code), message(std::move(its_message)) {}
  /// What a failure of the store means for a call on an object. Implicit, so that CARBON_TRY can pass one on.
  Fault(Error error);

  Code code;
  std::string message;
};

/// Like Result, with S3's codes in place of Carbon's kinds.
template <class T>
using Outcome = std::expected<T, Fault>;

template <class... Args>
auto Code::operator()(fmt::format_string<Args...> format, Args&&... args) const {
  return std::unexpected(Fault(*this, fmt::format(format, std::forward<Args>(args)...)));
}

inline constexpr Code authorization_malformed{400, "AuthorizationHeaderMalformed"};
inline constexpr Code bad_digest{400, "BadDigest"};
inline constexpr Code content_sha256_mismatch{400, "XAmzContentSHA256Mismatch"};
inline constexpr Code incomplete_body{400, "IncompleteBody"};
inline constexpr Code invalid_argument{400, "InvalidArgument"};
inline constexpr Code invalid_digest{400, "InvalidDigest"};
inline constexpr Code invalid_part{400, "InvalidPart"};
inline constexpr Code invalid_part_order{400, "InvalidPartOrder"};
inline constexpr Code invalid_request{400, "InvalidRequest"};
inline constexpr Code malformed_xml{400, "MalformedXML"};
inline constexpr Code message_too_long{400, "MaxMessageLengthExceeded"};
inline constexpr Code access_denied{403, "AccessDenied"};
inline constexpr Code invalid_access_key_id{403, "InvalidAccessKeyId"};
inline constexpr Code signature_mismatch{403, "SignatureDoesNotMatch"};
inline constexpr Code time_too_skewed{403, "RequestTimeTooSkewed"};
inline constexpr Code no_such_key{404, "NoSuchKey"};
inline constexpr Code no_such_upload{404, "NoSuchUpload"};
inline constexpr Code key_conflict{409, "KeyConflict"};
inline constexpr Code precondition_failed{412, "PreconditionFailed"};
inline constexpr Code invalid_range{416, "InvalidRange"};
inline constexpr Code store_failed{500, "InternalError"};
inline constexpr Code not_implemented{501, "NotImplemented"};
inline constexpr Code slow_down{503, "SlowDown"};
inline constexpr Code insufficient_storage{507, "InsufficientStorage"};

/// S3's error document. Failures of the disk are also logged.
http::Response fault_response(const Fault& fault);
http::Response response_or_fault(Outcome<http::Response> outcome);

}  // namespace carbon::api::s3

/// CARBON_TRY and CARBON_ASSIGN for an Outcome.
#define CARBON_S3_TRY(...)                                                                    \
  do {                                                                                        \
    if (auto tried = (__VA_ARGS__); !tried) return std::unexpected(std::move(tried).error()); \
  } while (false)
#define CARBON_S3_ASSIGN(target, ...)                                                                    \
  auto CARBON_JOIN(outcome_, __LINE__) = (__VA_ARGS__);                                                  \
  if (!CARBON_JOIN(outcome_, __LINE__)) return std::unexpected(CARBON_JOIN(outcome_, __LINE__).error()); \
  target = *std::move(CARBON_JOIN(outcome_, __LINE__))
