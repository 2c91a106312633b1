#include <snappy.h>

#include "base/compression.h"
#include "base/limits.h"
#include "base/text.h"
#include "iceberg/avro/file.h"
#include "iceberg/fixtures.h"
#include "iceberg/scan/manifest.h"

namespace carbon::iceberg {
namespace {

using testing::fails;

constexpr std::string_view marker = "0123456789abcdef";

std::string longs(std::initializer_list<std::int64_t> numbers) {
  std::string out;
  for (const std::int64_t number : numbers) avro::append_long(out, number);
  return out;
}

std::string sized(std::string_view bytes) { return concat(longs({std::ssize(bytes)}), bytes); }

std::string header(const std::string& schema, std::string_view codec = "null") {
  return concat("Obj\1", longs({2}), sized("avro.schema"), sized(json::serialize(json_of(schema))), sized("avro.codec"),
                sized(codec), longs({0}), marker);
}

std::string block(std::int64_t count, std::string_view data) { return concat(longs({count}), sized(data), marker); }

std::string packed(std::string_view codec, std::string_view data) {
  if (codec == "deflate") return deflate(data);
  if (codec == "zstandard") return zstd_compress(data);
  if (codec == "null") return std::string(data);
  std::string out;
  snappy::Compress(data.data(), data.size(), &out);
  for (const unsigned shift : {24U, 16U, 8U, 0U}) out += static_cast<char>(crc32(0, data) >> shift);
  return out;
}

/// How many records it has.
Result<int> count_in(const std::string& bytes, std::size_t max_bytes = 1 * mib) {
  CARBON_ASSIGN(const avro::File file, avro::File::open(bytes));
  int count = 0;
  CARBON_TRY(file.read_records(max_bytes, [&](avro::Decoder& in, const avro::Node& type) {
    in.skip(type);
    ++count;
    return Result<void>();
  }));
  return count;
}

TEST(Avro, NumbersAreZigZagged) {
  EXPECT_EQ(longs({-1, 1, -64, 64}), "\x01\x02\x7f\x80\x01");
  for (const std::int64_t number : {INT64_MIN, INT64_MAX})
    EXPECT_EQ(avro::Decoder(longs({number})).read_long(), number);
}

TEST(Avro, EachCodecIsHeldToTheLimitOverAllBlocks) {
  for (const std::string_view codec : {"null", "deflate", "snappy", "zstandard"}) {
    SCOPED_TRACE(codec);
    const std::string data = packed(codec, std::string(100'000, '\2'));
    const std::string file = header("'long'", codec) + block(100'000, data) + block(100'000, data);
    EXPECT_EQ(must(count_in(file, 200'000)), 200'000);
    EXPECT_TRUE(fails(count_in(file, 199'999), ErrorKind::too_large, "bytes"));
    EXPECT_TRUE(refused(count_in(header("'long'", codec) + block(100'000, data.substr(0, data.size() - 5))), "block"));
  }
  EXPECT_TRUE(refused(count_in(header("'long'", "xz") + block(1, "\2")), "its codec is xz"));
  std::string flipped = packed("snappy", "\2");
  flipped.back() ^= 1;
  EXPECT_TRUE(refused(count_in(header("'long'", "snappy") + block(1, flipped)), "wrong checksum"));
}

TEST(Avro, NoSizeIsBelieved) {
  const std::string nulls = header("{'type': 'array', 'items': 'null'}");
  EXPECT_EQ(must(count_in(nulls + block(2, longs({3, 0, -2, 0, 0})))), 2);
  EXPECT_TRUE(refused(count_in(nulls + block(1, longs({INT64_MAX, 0}))), "far more values than bytes"));
  EXPECT_TRUE(refused(count_in(nulls + block(1, longs({INT64_MIN, 0, 0}))), "far more values than bytes"));
  EXPECT_TRUE(refused(count_in(header("'null'") + block(INT64_MAX, "")), "a block claims"));
  EXPECT_TRUE(refused(count_in(header("'null'") + block(-1, "")), "a block claims"));
  EXPECT_TRUE(refused(count_in(header("'long'") + longs({1, INT64_MAX})), "past the end"));
  EXPECT_TRUE(refused(count_in(header("'long'") + block(1, std::string(11, '\x80'))), "too long"));
  EXPECT_TRUE(refused(count_in(header("'long'") + block(1, longs({1, 2}))), "after its last record"));
  EXPECT_TRUE(refused(count_in(header("['null', 'long']") + block(1, longs({2}))), "branch"));
  for (const std::int64_t size : {std::int64_t{-1}, INT64_MAX}) {
    EXPECT_TRUE(refused(count_in(header("'string'") + block(1, longs({size}))), "past the end"));
  }
}

TEST(Avro, ASchemaCannotMakeWorkWithoutEnd) {
  const auto record = [](int number, std::string_view first, std::string_view second) {
    return fmt::format("{{'type': 'record', 'name': 'r{}', 'fields': [{{'type': {}}}, {{'type': {}}}]}}", number, first,
                       second);
  };
  EXPECT_TRUE(refused(count_in(header(record(0, "'long'", "['null', 'r0']"))), "holds itself"));
  std::string doubling = record(0, "'null'", "'null'");
  for (int level = 1; level <= 40; ++level) {
    doubling = record(level, doubling, fmt::format("'r{}'", level - 1));
    const Result<int> count = count_in(header(record(99, "'long'", doubling)) + block(1, longs({7})));
    if (level == 3) {
      EXPECT_EQ(must(count), 1);
    } else if (level == 28 || level == 40) {
      EXPECT_TRUE(refused(count, level == 28 ? "far more values than bytes" : "levels deep"));
    }
  }
}

TEST(Manifest, FieldsAreFoundByIdWhateverTheirNameAndOrder) {
  const std::string start = header(R"({'type': 'record', 'fields': [
      {'name': 'status', 'type': {'type': 'record', 'fields': [
          {'name': 'file_path', 'type': 'long', 'field-id': 104}, {'name': 'a', 'type': 'string', 'field-id': 101},
          {'name': 'new', 'type': {'type': 'map', 'values': 'double'}, 'field-id': 999},
          {'name': 'b', 'type': ['long', 'null'], 'field-id': 103}, {'name': 'c', 'type': 'string', 'field-id': 100}]},
       'field-id': 2},
      {'name': 'data_file', 'type': 'int', 'field-id': 0}]})");
  const auto entry = [](std::string_view path, std::int64_t status) {
    return concat(longs({500}), sized("ORC"), longs({1}), sized("k"), "12345678", longs({0, 0, 9}), sized(path),
                  longs({status}));
  };
  const Manifest manifest = must(parse_manifest(start + block(2, entry("gone", 2) + entry("s3://b/f", 1)), mib));
  ASSERT_EQ(manifest.files.size(), 1);
  const ContentFile& file = manifest.files[0];
  EXPECT_EQ(std::tuple(file.path(), file.size_bytes, file.record_count), std::tuple("s3://b/f", 500, 9));
  EXPECT_TRUE(refused(parse_manifest(start + block(1, entry("f", 3)), mib), "no known status"));
  EXPECT_TRUE(refused(parse_manifest(start + block(1, entry("\xff", 1)), mib), "not UTF-8"));
  EXPECT_TRUE(fails(parse_manifest(start + block(1, entry("f", 1)), 100), ErrorKind::too_large, "its entries"));
}

}  // namespace
}  // namespace carbon::iceberg
