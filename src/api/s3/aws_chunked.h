#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "api/s3/fault.h"
#include "api/s3/sigv4.h"
#include "base/crypto.h"

namespace carbon::api::s3 {

/// Takes the aws-chunked framing off a body that arrives in pieces of any size. Pure, safe on any input, and bounded
/// in memory. Data is given out before its chunk's signature is checked, so trust none of it until finish() succeeds.
/// After a failure it must not be used again.
class ChunkDecoder {
 public:
  /// By name, in lower case.
  using Trailers = std::map<std::string, std::string>;

  /// With `signatures`, every chunk and any trailer must be signed.
  explicit ChunkDecoder(std::optional<SignatureChain> signatures) : signatures_(std::move(signatures)) {}

  /// Appends the data in `piece` to `out`.
  Outcome<void> feed(std::string_view piece, std::string& out);
  /// Fails unless the body has ended where it should.
  Outcome<Trailers> finish();

 private:
  enum class State : std::uint8_t { size_line, data, data_end, trailers };

  Outcome<void> take_line();
  Outcome<void> start_chunk(std::string_view line);
  Outcome<void> check_chunk();

  std::optional<SignatureChain> signatures_;
  State state_ = State::size_line;
  std::string held_;  ///< an unfinished line, or all that follows the last chunk
  std::uint64_t left_bytes_ = 0;
  std::string signature_;
  std::optional<crypto::Hasher> hasher_;
};

}  // namespace carbon::api::s3
