#include "iceberg/scan/positions.h"

#include <roaring/roaring64.h>

#include <bit>

#include "base/compression.h"
#include "base/text.h"

namespace carbon::iceberg {
namespace {

constexpr std::string_view vector_magic = "\xD1\xD3\x39\x64";

std::string big_endian(std::size_t number) {
  const auto bytes = std::bit_cast<std::array<char, 4>>(std::byteswap(static_cast<std::uint32_t>(number)));
  return {bytes.data(), bytes.size()};
}

std::string framed(std::string_view body) { return concat(big_endian(body.size()), body, big_endian(crc32(0, body))); }

}  // namespace

Positions::Positions() : bitmap_(roaring64_bitmap_create(), &roaring64_bitmap_free) {}

Result<Positions> Positions::of_vector(std::string_view blob) {
  const std::string_view body = blob.size() >= 8 ? blob.substr(4, blob.size() - 8) : "";
  if (!body.starts_with(vector_magic) || framed(body) != blob)
    return bad_request("a deletion vector has the wrong length, marker or checksum");
  const std::string_view bytes = body.substr(vector_magic.size());
  Positions positions;
  positions.bitmap_.reset(roaring64_bitmap_portable_deserialize_safe(bytes.data(), bytes.size()));
  const char* reason = nullptr;
  if (!positions.bitmap_ || !roaring64_bitmap_internal_validate(positions.bitmap_.get(), &reason))
    return bad_request("a deletion vector is no Roaring bitmap");
  return positions;
}

std::string Positions::to_vector() const {
  Positions packed;
  packed.add(*this);
  roaring64_bitmap_run_optimize(packed.bitmap_.get());
  std::string body(vector_magic);
  body.resize(vector_magic.size() + roaring64_bitmap_portable_size_in_bytes(packed.bitmap_.get()));
  roaring64_bitmap_portable_serialize(packed.bitmap_.get(), &body[vector_magic.size()]);
  return framed(body);
}

bool Positions::add(std::uint64_t position) { return roaring64_bitmap_add_checked(bitmap_.get(), position); }

void Positions::add(const Positions& others) { roaring64_bitmap_or_inplace(bitmap_.get(), others.bitmap_.get()); }

bool Positions::contains(std::uint64_t position) const { return roaring64_bitmap_contains(bitmap_.get(), position); }

std::uint64_t Positions::size() const { return roaring64_bitmap_get_cardinality(bitmap_.get()); }

void Positions::for_each(std::uint64_t first, std::uint64_t end,
                         const std::function<void(std::uint64_t)>& visit) const {
  const std::unique_ptr<roaring64_iterator_t, decltype(&roaring64_iterator_free)> next(
      roaring64_iterator_create(bitmap_.get()), &roaring64_iterator_free);
  for (bool more = roaring64_iterator_move_equalorlarger(next.get(), first);
       more && roaring64_iterator_value(next.get()) < end; more = roaring64_iterator_advance(next.get())) {
    visit(roaring64_iterator_value(next.get()));
  }
}

}  // namespace carbon::iceberg
