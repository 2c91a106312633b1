#include "api/s3/checksum.h"

#include <boost/crc.hpp>

#include <cstdint>

#include "base/crypto.h"
#include "base/encoding.h"

namespace carbon::api::s3 {
namespace {

/// All of S3's CRCs are reflected, and start and end with every bit flipped.
template <std::size_t Bits, std::uint64_t Polynomial>
class Crc final : public Checksum {
 public:
  void update(std::string_view data) override { crc_.process_bytes(data.data(), data.size()); }

  std::string finish() override {
    std::string big_endian;
    for (std::size_t left = Bits; left > 0; left -= 8) big_endian += static_cast<char>(crc_.checksum() >> (left - 8));
    return to_base64(big_endian);
  }

 private:
  static constexpr std::uint64_t ones = ~std::uint64_t{0} >> (64 - Bits);
  boost::crc_optimal<Bits, Polynomial, ones, ones, true, true> crc_;
};

class Digest final : public Checksum {
 public:
  explicit Digest(crypto::Hasher::Algorithm algorithm) : hasher_(algorithm) {}
  void update(std::string_view data) override { hasher_.update(data); }
  std::string finish() override { return to_base64(hasher_.finish()); }

 private:
  crypto::Hasher hasher_;
};

}  // namespace

std::unique_ptr<Checksum> Checksum::for_header(std::string_view header) {
  if (header == "x-amz-checksum-crc32") return std::make_unique<Crc<32, 0x04C11DB7>>();
  if (header == "x-amz-checksum-crc32c") return std::make_unique<Crc<32, 0x1EDC6F41>>();
  if (header == "x-amz-checksum-crc64nvme") return std::make_unique<Crc<64, 0xAD93D23594C93659>>();
  if (header == "x-amz-checksum-sha1") return std::make_unique<Digest>(crypto::Hasher::Algorithm::sha1);
  if (header == "x-amz-checksum-sha256") return std::make_unique<Digest>(crypto::Hasher::Algorithm::sha256);
  return nullptr;
}

}  // namespace carbon::api::s3
