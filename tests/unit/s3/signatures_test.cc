// The keys, requests and signatures of the first tests are the worked examples in Amazon's description of SigV4 for S3.

#include <fmt/ranges.h>

#include "api/s3/authenticate.h"
#include "api/s3/aws_chunked.h"
#include "api/s3/sigv4.h"
#include "base/encoding.h"
#include "base/text.h"
#include "s3/outcomes.h"
#include "support.h"

namespace carbon::api::s3 {
namespace {

using testing::must;

SignatureChain example_chain() {
  return {"wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", "20130524T000000Z", "20130524/us-east-1/s3/aws4_request"};
}

/// The chain after a request that signs all its headers, which are given in order.
std::optional<SignatureChain> accepted(const http::Request& request, std::string_view signature) {
  std::vector<std::string_view> names;
  names.reserve(request.headers.size());
  for (const http::Header& header : request.headers) names.push_back(header.name);
  SignatureChain chain = example_chain();
  const std::string canonical = canonical_request(request, request.path, must(http::Form::parse(request.query)), names);
  return chain.accept_request(canonical, signature) ? std::optional(chain) : std::nullopt;
}

std::string chunk(std::size_t size, std::string_view signature) {
  return fmt::format("{:x};chunk-signature={}\r\n{}", size, signature, size > 0 ? std::string(size, 'a') + "\r\n" : "");
}

/// The data and then the trailers, or the error's code.
std::string decode(const std::optional<SignatureChain>& chain, std::string_view body, std::size_t piece_bytes = 1000) {
  ChunkDecoder decoder(chain);
  std::string out;
  for (std::size_t at = 0; at < body.size(); at += piece_bytes) {
    if (const auto fed = decoder.feed(body.substr(at, piece_bytes), out); !fed) return std::string(code_of(fed));
  }
  const auto trailers = decoder.finish();
  if (!trailers) return std::string(code_of(trailers));
  for (const auto& [name, value] : *trailers) out += fmt::format(" {}={}", name, value);
  return out;
}

TEST(SigV4, AcceptsAmazonsExampleAndNoOtherRequest) {
  constexpr std::string_view signature = "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7";
  http::Request request{
      .method = "GET",
      .path = "/",
      .query = "prefix=J&max-keys=2",
      .headers = {{"host", "examplebucket.s3.amazonaws.com"},
                  {"x-amz-content-sha256", "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"},
                  {"x-amz-date", "20130524T000000Z"}}};
  EXPECT_TRUE(accepted(request, signature));
  request.query = "prefix=K&max-keys=2";
  EXPECT_FALSE(accepted(request, signature));
}

TEST(AwsChunked, ChecksEverySignatureOfAmazonsExample) {
  const auto chain = accepted({.method = "PUT",
                               .path = "/examplebucket/chunkObject.txt",
                               .headers = {{"content-encoding", "aws-chunked"},
                                           {"host", "s3.amazonaws.com"},
                                           {"x-amz-content-sha256", "STREAMING-AWS4-HMAC-SHA256-PAYLOAD-TRAILER"},
                                           {"x-amz-date", "20130524T000000Z"},
                                           {"x-amz-decoded-content-length", "66560"},
                                           {"x-amz-storage-class", "REDUCED_REDUNDANCY"},
                                           {"x-amz-trailer", "x-amz-checksum-crc32c"}}},
                              "106e2a8a18243abcf37539882f36619c00e2dfc72633413f02d3b74544bfeb8e");
  ASSERT_TRUE(chain);
  const std::string first = chunk(65536, "b474d8862b1487a5145d686f57f013e54db672cee1c953b3010fb58501ef5aa2");
  const std::string second = chunk(1024, "1c1344b170168f8e65b41376b44b20fe354e373826ccbbe2c1d40a8cae51e5c7");
  const std::string last = chunk(0, "2ca2aba2005185cf7159c6277faf83795951dd77a3a99e6e65d5c9f85863f992");
  const std::string chunks = first + second + last;
  const std::string trailer = "x-amz-checksum-crc32c:sOO8/Q==\r\n";
  const std::string end =
      "x-amz-trailer-signature:d81f82fc3505edab99d459891051a732e8730629a2e4a59689829ca17fe2e435\r\n\r\n";

  const std::string data(66560, 'a');
  EXPECT_TRUE(decode(chain, chunks + trailer + end) == data + " x-amz-checksum-crc32c=sOO8/Q==");
  EXPECT_TRUE(decode(chain, chunks + "\r\n") == data);
  std::string altered = chunks;
  altered[5000] = 'b';
  EXPECT_EQ(decode(chain, altered + trailer + end), "SignatureDoesNotMatch");
  EXPECT_EQ(decode(chain, second + first + last + trailer + end), "SignatureDoesNotMatch");
  EXPECT_EQ(decode(chain, first + last + trailer + end), "SignatureDoesNotMatch");
  EXPECT_EQ(decode(chain, first + "0\r\n\r\n"), "SignatureDoesNotMatch");
  EXPECT_EQ(decode(chain, chunks + trailer + "\r\n"), "SignatureDoesNotMatch");
  EXPECT_EQ(decode(chain, chunks + "x-amz-checksum-crc32c:AAAAAA==\r\n" + end), "SignatureDoesNotMatch");
}

TEST(AwsChunked, TakesPiecesOfAnySizeAndNoBodyThatIsCut) {
  constexpr std::string_view body = "3\r\na\r\n\r\nA\r\n0123456789\r\n0\r\nName: value\r\n\r\n";
  for (std::size_t size = 1; size < body.size(); ++size) {
    EXPECT_EQ(decode(std::nullopt, body, size), "a\r\n0123456789 name=value");
    EXPECT_EQ(decode(std::nullopt, body.substr(0, size)), "IncompleteBody");
  }
}

TEST(AwsChunked, RefusesBrokenFraming) {
  EXPECT_EQ(decode(std::nullopt, "1\r\na\r\n0\r\n\r\n"), "a");
  for (const std::string_view body : {"1\r\nab\r\n0\r\n\r\n", "1\na\r\n0\r\n\r\n", "-1\r\n", "\r\n", "1x\r\n",
                                      "10000000000000000\r\n", "0\r\nno colon\r\n\r\n", "0\r\na:1\r\na:2\r\n\r\n"}) {
    EXPECT_EQ(decode(std::nullopt, body), "InvalidRequest") << body;
  }
  EXPECT_EQ(decode(std::nullopt, std::string(2000, '0')), "InvalidRequest");
}

TEST(SigV4, ReadsOnlyAWellFormedHeader) {
  const auto code = [](std::string_view credential, std::string_view names) {
    return code_of(parse_authorization(
        fmt::format("AWS4-HMAC-SHA256 Credential={},SignedHeaders={}, Signature=00", credential, names)));
  };
  EXPECT_EQ(code("id/20300131/auto/s3/aws4_request", "host;range"), "ok");
  EXPECT_EQ(code("id/20300131/auto/sts/aws4_request", "host"), "AuthorizationHeaderMalformed");
  EXPECT_EQ(code("id", "host"), "AuthorizationHeaderMalformed");
  for (const std::string_view names : {"", "range;host", "host;host", "Host"}) {
    EXPECT_EQ(code("id/20300131/auto/s3/aws4_request", names), "AuthorizationHeaderMalformed");
  }
  EXPECT_EQ(code_of(parse_authorization("Bearer token")), "AccessDenied");
  EXPECT_EQ(parse_amz_date("19700102T000001Z"), 86'401'000);
  for (const auto* date : {"", "19700230T000000Z", "19700101T240000Z", "1970-101T000000Z"}) {
    EXPECT_FALSE(parse_amz_date(date));
  }
}

class Authenticate : public ::testing::Test {
 protected:
  /// Signs a request at the clock's first moment, and has it checked `later_ms` after that.
  std::string_view check(const storage::StorageKey& key, std::int64_t later_ms = 0,
                         const std::vector<std::string_view>& names = {"host", "x-amz-date",
                                                                       "x-amz-security-token"}) const {
    http::Request request{
        .method = "GET",
        .path = "/lakehouse/t/f",
        .headers = {
            {"Host", "carbon"}, {"x-amz-date", "20270115T080000Z"}, {"x-amz-content-sha256", "UNSIGNED-PAYLOAD"}}};
    if (!key.session_token.empty()) request.headers.push_back({"x-amz-security-token", key.session_token});
    constexpr std::string_view scope = "20270115/us-east-1/s3/aws4_request";
    const std::string text = fmt::format("AWS4-HMAC-SHA256\n20270115T080000Z\n{}\n{}", scope,
                                         to_hex(crypto::sha256(canonical_request(request, request.path, {}, names))));
    std::string mac = "AWS4" + key.secret_access_key;
    for (const std::string_view part : split(scope, '/')) mac = crypto::hmac_sha256(mac, part);
    const std::string header =
        fmt::format("AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}", key.access_key_id, scope,
                    fmt::join(names, ";"), to_hex(crypto::hmac_sha256(mac, text)));
    request.headers.push_back({"Authorization", header});
    return code_of(authenticate(request, *store, clock.now_ms() + later_ms));
  }

  storage::StorageKey mint(std::int64_t lifetime_s) const {
    return must(store->mint_key({.locations = {"s3://lakehouse/t"}, .lifetime_s = lifetime_s}));
  }

  testing::TemporaryFolder folder;
  testing::ManualClock clock;
  std::unique_ptr<storage::BuiltinStore> store = must(storage::BuiltinStore::open({folder.path(), "parent"}, clock));
};

TEST_F(Authenticate, TakesAKeyUntilItExpires) {
  EXPECT_EQ(check(mint(900), 899'999), "ok");
  EXPECT_EQ(check(mint(900), 900'000), "SignatureDoesNotMatch");
}

TEST_F(Authenticate, BoundsTheClockSkew) {
  EXPECT_EQ(check(mint(3600), 900'000), "ok");
  EXPECT_EQ(check(mint(3600), 900'001), "RequestTimeTooSkewed");
  EXPECT_EQ(check(mint(3600), -900'001), "RequestTimeTooSkewed");
}

TEST_F(Authenticate, NeedsTheHostAndTheTokenSigned) {
  EXPECT_EQ(check(mint(900)), "ok");
  EXPECT_EQ(check(mint(900), 0, {"x-amz-date", "x-amz-security-token"}), "AccessDenied");
  EXPECT_EQ(check(mint(900), 0, {"host", "x-amz-date"}), "AccessDenied");
}

TEST_F(Authenticate, OpensNothingForTheParentSecret) {
  storage::StorageKey key = mint(900);
  EXPECT_EQ(check(key), "ok");
  key.secret_access_key = "parent";
  EXPECT_EQ(check(key), "SignatureDoesNotMatch");
  key.session_token.clear();
  EXPECT_EQ(check(key, 0, {"host", "x-amz-date"}), "AccessDenied");
}

}  // namespace
}  // namespace carbon::api::s3
