#include "base/compression.h"
#include "base/crypto.h"
#include "base/encoding.h"
#include "base/files.h"
#include "base/jwt.h"
#include "base/text.h"
#include "support.h"

namespace carbon::testing {
namespace {

TEST(Text, PrintableEscapesControlsAndBrokenBytesOnly) {
  EXPECT_EQ(printable("a\nb\x1B[0m\xFF 表"), "a\\x0Ab\\x1B[0m\\xFF 表");
  EXPECT_TRUE(is_utf8("表"));
  EXPECT_FALSE(is_utf8("\xE8\xA1"));
  EXPECT_EQ(display_width("a表"), 3);
}

TEST(Text, SuggestsOnlyNearWords) {
  const std::vector<std::string_view> known{"listen", "data_dir"};
  EXPECT_EQ(did_you_mean("lisen", known), "; did you mean \"listen\"?");
  EXPECT_EQ(did_you_mean("colour", known), "");
}

TEST(Files, TextLosesItsByteOrderMarkAndAnotherEncodingIsRefused) {
  const testing::TemporaryFolder folder;
  const auto read = [file = folder.path() / "saved"](std::string_view bytes) {
    return write_private_file(file, bytes).and_then([&] { return read_text_file(file); });
  };
  EXPECT_EQ(must(read("\xEF\xBB\xBFé\r\n")), "é\r\n");
  EXPECT_TRUE(fails(read("\xE9"), ErrorKind::bad_request, "saved is not UTF-8"));
  EXPECT_TRUE(fails(read({"a\0", 2}), ErrorKind::bad_request, "NUL"));
}

TEST(Encoding, DecodesOnceAndRefusesBrokenEscapes) {
  EXPECT_EQ(percent_decode("a+%2B%252f", Plus::space), "a +%2f");
  EXPECT_EQ(percent_decode("a+b", Plus::literal), "a+b");
  for (const char* broken : {"%", "%4", "%zz", "%-1"}) EXPECT_EQ(percent_decode(broken, Plus::space), std::nullopt);
  EXPECT_EQ(percent_encode("a b/é", "/"), "a%20b/%C3%A9");
}

TEST(Encoding, Base64HasOneSpelling) {
  EXPECT_EQ(to_base64("ab"), "YWI=");
  EXPECT_EQ(from_base64("YWI="), "ab");
  EXPECT_EQ(from_base64(""), "");
  for (const char* other : {"YWJ=", "YWI", "====", " YWI"}) EXPECT_EQ(from_base64(other), std::nullopt);
}

TEST(Ids, ParseWithOrWithoutDashes) {
  const auto id = Uuid::parse("0123ABCD-0000-4000-8000-00000000ffff");
  ASSERT_TRUE(id);
  EXPECT_EQ(id->hex(), "0123abcd00004000800000000000ffff");
  EXPECT_EQ(id->text(), "0123abcd-0000-4000-8000-00000000ffff");
  EXPECT_EQ(Uuid::parse(id->hex()), id);
  EXPECT_EQ(Uuid::parse("0123abcd0-000-4000-8000-00000000ffff"), std::nullopt);
}

TEST(Crypto, SealedTextOpensOnlyUnalteredAndWithItsKey) {
  const std::string key = crypto::random_bytes(32);
  std::string sealed = crypto::seal(key, "secret");
  EXPECT_EQ(crypto::unseal(key, sealed), "secret");
  EXPECT_EQ(crypto::unseal(crypto::random_bytes(32), sealed), std::nullopt);
  ++sealed.back();
  EXPECT_EQ(crypto::unseal(key, sealed), std::nullopt);
}

TEST(Jwt, VerifiesOnlyItsOwnSignature) {
  const json::Object claims{{"sub", "a"}};
  const std::string token = sign_hs256(claims, "key");
  EXPECT_EQ(verify_hs256(token, "key"), claims);
  EXPECT_EQ(verify_hs256(token, "other"), std::nullopt);
  EXPECT_EQ(verify_hs256(token.substr(0, token.rfind('.') + 1), "key"), std::nullopt);
}

TEST(Compression, GzipIsBoundedAndReadsEveryMember) {
  const std::string text(100'000, 'x');
  EXPECT_EQ(must(gzip_decompress(gzip_compress(text) + gzip_compress("y"), 100'001)), text + "y");
  EXPECT_TRUE(fails(gzip_decompress(gzip_compress(text), 99'999), ErrorKind::too_large, "99999"));
  EXPECT_TRUE(fails(gzip_decompress("\x1F\x8Bnot", 100), ErrorKind::bad_request, "damaged"));
}

TEST(Json, QuotesEveryByteAtEveryPlaceAsTheLibraryDoes) {
  for (std::size_t size = 1; size <= 17; ++size) {
    for (std::size_t place = 0; place < size; ++place) {
      for (int byte = 0; byte < 256; ++byte) {
        std::string text(size, 'a');
        text[place] = static_cast<char>(byte);
        std::string quoted;
        json::append_quoted(quoted, text);
        ASSERT_EQ(quoted, json::serialize(json::Value(text)));
      }
    }
  }
}

TEST(Json, KeepsLongIntegersAndNamesFaults) {
  const json::Value value = must(json::parse("\xEF\xBB\xBF{\"id\": 9007199254740993, \"gone\": null}", 4));
  const json::Fields fields = must(json::Fields::of(value, "a test"));
  EXPECT_EQ(must(fields.required<std::int64_t>("id")), 9007199254740993);
  EXPECT_TRUE(fails(fields.required<std::int32_t>("id"), ErrorKind::bad_request, "32-bit integer"));
  EXPECT_TRUE(fails(fields.required<bool>("gone"), ErrorKind::bad_request, "Missing field \"gone\" in a test"));
  EXPECT_TRUE(fails(json::parse("[[[1]]]", 2), ErrorKind::bad_request, "max_json_depth is 2"));
  EXPECT_TRUE(fails(json::parse("{} x", 2), ErrorKind::bad_request, "Invalid JSON at byte 3"));
}

}  // namespace
}  // namespace carbon::testing
