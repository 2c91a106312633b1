#include "api/s3/payload.h"

#include "base/encoding.h"
#include "base/text.h"

namespace carbon::api::s3 {
namespace {

bool carries_checksum(std::string_view header) {
  return header.starts_with("x-amz-checksum-") && header != "x-amz-checksum-algorithm" &&
         header != "x-amz-checksum-mode" && header != "x-amz-checksum-type";
}

}  // namespace

Outcome<std::optional<ChecksumClaim>> ChecksumClaim::of(const http::Request& request) {
  std::optional<ChecksumClaim> claim;
  for (const http::Header& header : request.headers) {
    const std::string name = to_lower(header.name);
    if (name != "x-amz-trailer" && !carries_checksum(name)) continue;
    if (claim) return invalid_request("A request may have only one x-amz-checksum-*");
    claim = name == "x-amz-trailer" ? ChecksumClaim{.header = to_lower(header.value)}
                                    : ChecksumClaim{.header = name, .value = std::string(header.value)};
    claim->running = Checksum::for_header(claim->header);
    if (!claim->running) {
      return not_implemented("The built-in store cannot check {}; use crc32, crc32c, crc64nvme, sha1 or sha256",
                             claim->header);
    }
  }
  return claim;
}

Outcome<void> ChecksumClaim::verify() const {
  if (!value) return invalid_request("The trailer {} was announced and not sent", header);
  if (running->finish() != *value) return bad_digest("The data does not match {}", header);
  return {};
}

Outcome<Payload> Payload::of(const http::Request& request, const SignatureChain& signatures,
                             std::optional<ChecksumClaim> checksum) {
  Payload payload;
  payload.checksum_ = std::move(checksum);
  CARBON_S3_TRY(payload.read_encoding(request, signatures));
  if (const auto md5 = request.header("Content-MD5")) {
    payload.claimed_md5_ = from_base64(*md5);
    if (payload.claimed_md5_.value_or("").size() != 16) return invalid_digest("Content-MD5 must be 16 bytes in base64");
  }
  return payload;
}

Outcome<void> Payload::read_encoding(const http::Request& request, const SignatureChain& signatures) {
  const std::string_view hash = request.header("x-amz-content-sha256").value_or("");
  if (hash == "STREAMING-AWS4-HMAC-SHA256-PAYLOAD" || hash == "STREAMING-AWS4-HMAC-SHA256-PAYLOAD-TRAILER") {
    chunks_.emplace(signatures);
  } else if (hash == "STREAMING-UNSIGNED-PAYLOAD-TRAILER") {
    chunks_.emplace(std::nullopt);
  } else if (hash != "UNSIGNED-PAYLOAD") {
    claimed_sha256_ = from_hex(hash);
    if (claimed_sha256_.value_or("").size() != 32) {
      return invalid_argument("x-amz-content-sha256 must be a SHA-256 in hex, UNSIGNED-PAYLOAD or a STREAMING form");
    }
  }
  if (!chunks_ && to_lower(request.header("Content-Encoding").value_or("")).contains("aws-chunked")) {
    return invalid_request("An aws-chunked body needs a STREAMING form of x-amz-content-sha256");
  }
  if (const auto text = request.header("x-amz-decoded-content-length")) {
    const std::int64_t size = parse_integer(*text).value_or(-1);
    if (size < 0) return invalid_argument("x-amz-decoded-content-length must be a number of bytes");
    claimed_size_ = static_cast<std::uint64_t>(size);
  }
  return {};
}

Outcome<std::string_view> Payload::decode(std::string_view piece) {
  if (chunks_) {
    decoded_.clear();
    CARBON_S3_TRY(chunks_->feed(piece, decoded_));
    piece = decoded_;
  }
  size_ += piece.size();
  if (size_ > claimed_size_.value_or(size_)) return invalid_request("The data exceeds x-amz-decoded-content-length");
  md5_.update(piece);
  if (claimed_sha256_) sha256_.update(piece);
  if (checksum_) checksum_->running->update(piece);
  return piece;
}

Outcome<void> Payload::finish_chunks() {
  CARBON_S3_ASSIGN(const ChunkDecoder::Trailers trailers, chunks_->finish());
  for (const auto& [name, value] : trailers) {
    if (!checksum_ || checksum_->value || checksum_->header != name) {
      return invalid_request("The trailer {} was not announced in x-amz-trailer", name);
    }
    checksum_->value = value;
  }
  return {};
}

Outcome<std::string> Payload::finish() {
  if (chunks_) CARBON_S3_TRY(finish_chunks());
  if (size_ != claimed_size_.value_or(size_)) return incomplete_body("Only {} of {} bytes came", size_, *claimed_size_);
  if (claimed_sha256_ && sha256_.finish() != *claimed_sha256_) {
    return content_sha256_mismatch("The data does not match x-amz-content-sha256");
  }
  const std::string md5 = md5_.finish();
  if (claimed_md5_ && md5 != *claimed_md5_) return bad_digest("The data does not match Content-MD5");
  if (checksum_) CARBON_S3_TRY(checksum_->verify());
  return to_hex(md5);
}

}  // namespace carbon::api::s3
