#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "api/s3/aws_chunked.h"
#include "api/s3/checksum.h"
#include "api/s3/fault.h"
#include "base/crypto.h"
#include "http/message.h"

namespace carbon::api::s3 {

/// An `x-amz-checksum-*` that a request announces.
struct ChecksumClaim {
  std::string header;
  std::optional<std::string> value;  ///< nothing until the trailer brings it
  std::unique_ptr<Checksum> running;

  /// Nothing if there is none. Fails if there are several, or if the algorithm is unknown.
  static Outcome<std::optional<ChecksumClaim>> of(const http::Request& request);
  /// Call once, after `running` has seen all the data.
  Outcome<void> verify() const;
};

/// Decodes a request's body and checks all that the headers say about it. Pure. Trust no data until finish() succeeds.
class Payload {
 public:
  /// `checksum` is a parameter, since that of CompleteMultipartUpload is about the object and not about the body.
  static Outcome<Payload> of(const http::Request& request, const SignatureChain& signatures,
                             std::optional<ChecksumClaim> checksum);

  /// The data in `piece`, valid as long as `piece` is and until the next call.
  Outcome<std::string_view> decode(std::string_view piece);
  /// Gives the data's MD5 in hex. Call once.
  Outcome<std::string> finish();

  const std::optional<ChecksumClaim>& checksum() const { return checksum_; }

 private:
  Payload() = default;
  Outcome<void> read_encoding(const http::Request& request, const SignatureChain& signatures);
  Outcome<void> finish_chunks();

  std::optional<ChunkDecoder> chunks_;
  std::string decoded_;
  std::uint64_t size_ = 0;
  std::optional<std::uint64_t> claimed_size_;
  crypto::Hasher md5_{crypto::Hasher::Algorithm::md5};
  std::optional<std::string> claimed_md5_;
  crypto::Hasher sha256_{crypto::Hasher::Algorithm::sha256};
  std::optional<std::string> claimed_sha256_;
  std::optional<ChecksumClaim> checksum_;
};

}  // namespace carbon::api::s3
