#include "api/s3/aws_chunked.h"

#include <charconv>

#include "base/text.h"

namespace carbon::api::s3 {
namespace {

constexpr std::size_t max_held_bytes = 1024;
constexpr std::string_view line_end = "\r\n";
constexpr std::string_view signature_tag = ";chunk-signature=";

auto malformed(std::string_view reason) { return invalid_request("The aws-chunked body is malformed: {}", reason); }

}  // namespace

Outcome<void> ChunkDecoder::feed(std::string_view piece, std::string& out) {
  while (!piece.empty()) {
    if (state_ == State::data) {
      const std::string_view data = piece.substr(0, left_bytes_);
      piece.remove_prefix(data.size());
      out += data;
      if (hasher_) hasher_->update(data);
      left_bytes_ -= data.size();
      if (left_bytes_ == 0) state_ = State::data_end;
      continue;
    }
    const std::size_t feed = state_ == State::trailers ? std::string_view::npos : piece.find('\n');
    const std::size_t count = feed == std::string_view::npos ? piece.size() : feed + 1;
    if (held_.size() + count > max_held_bytes) return malformed("a line or the trailer is too long");
    held_ += piece.substr(0, count);
    piece.remove_prefix(count);
    if (feed != std::string_view::npos) CARBON_S3_TRY(take_line());
  }
  return {};
}

Outcome<void> ChunkDecoder::take_line() {
  const std::string line = std::exchange(held_, {});
  if (!line.ends_with(line_end)) return malformed("a line does not end in CR LF");
  if (state_ == State::size_line) return start_chunk(std::string_view(line).substr(0, line.size() - line_end.size()));
  if (line != line_end) return malformed("a chunk is longer than its size");
  state_ = State::size_line;
  return check_chunk();
}

Outcome<void> ChunkDecoder::start_chunk(std::string_view line) {
  const auto [digits_end, error] = std::from_chars(line.begin(), line.end(), left_bytes_, 16);
  if (error != std::errc()) return malformed("a chunk does not start with its size");
  const std::string_view rest(digits_end, line.end());
  if (signatures_) {
    if (!rest.starts_with(signature_tag)) return signature_mismatch("A chunk has no signature");
    signature_ = rest.substr(signature_tag.size());
    hasher_.emplace(crypto::Hasher::Algorithm::sha256);
  } else if (!rest.empty()) {
    return malformed("something follows a chunk's size");
  }
  state_ = left_bytes_ > 0 ? State::data : State::trailers;
  return left_bytes_ > 0 ? Outcome<void>() : check_chunk();
}

Outcome<void> ChunkDecoder::check_chunk() {
  if (!signatures_ || signatures_->accept_chunk(hasher_->finish(), signature_)) return {};
  return signature_mismatch("A chunk's signature does not match its data");
}

Outcome<ChunkDecoder::Trailers> ChunkDecoder::finish() {
  if (state_ != State::trailers || (held_ != line_end && !held_.ends_with("\n\r\n"))) {
    return incomplete_body("The aws-chunked body ended early");
  }
  Trailers trailers;
  // Clients differ in how they end these lines, and some put an empty one before the signature.
  for (const std::string_view line : split(held_, '\n')) {
    if (trim(line).empty()) continue;
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos) return malformed("a trailing header has no colon");
    if (!trailers.emplace(to_lower(line.substr(0, colon)), trim(line.substr(colon + 1))).second) {
      return malformed("a trailing header is repeated");
    }
  }
  if (signatures_ && !trailers.empty()) {
    const auto signature = trailers.extract("x-amz-trailer-signature");
    std::string lines;
    for (const auto& [name, value] : trailers) lines += fmt::format("{}:{}\n", name, value);
    if (signature.empty() || !signatures_->accept_trailer(lines, signature.mapped())) {
      return signature_mismatch("The trailer's signature is missing or does not match");
    }
  }
  return trailers;
}

}  // namespace carbon::api::s3
