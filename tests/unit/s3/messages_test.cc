#include "api/s3/conditions.h"
#include "api/s3/operation.h"
#include "api/s3/payload.h"
#include "api/s3/xml.h"
#include "s3/outcomes.h"
#include "support.h"

namespace carbon::api::s3 {
namespace {

using Headers = std::vector<http::Header>;

std::string_view check_body(Headers headers, std::string_view body, std::string_view hash = "UNSIGNED-PAYLOAD") {
  headers.push_back({"x-amz-content-sha256", hash});
  const http::Request request{.headers = std::move(headers)};
  return code_of([&] -> Outcome<std::string> {
    CARBON_S3_ASSIGN(auto checksum, ChecksumClaim::of(request));
    CARBON_S3_ASSIGN(Payload payload, Payload::of(request, {"", "", ""}, std::move(checksum)));
    CARBON_S3_TRY(payload.decode(body.substr(0, 4)));
    CARBON_S3_TRY(payload.decode(body.substr(4)));
    return payload.finish();
  }());
}

TEST(Payload, ChecksEachKindOfChecksum) {
  for (const http::Header& header : Headers{{"x-amz-checksum-crc32", "y/Q5Jg=="},
                                            {"x-amz-checksum-crc32c", "4waSgw=="},
                                            {"X-Amz-Checksum-Crc64nvme", "rosUhgp5mIg="},
                                            {"x-amz-checksum-sha1", "98O8HYCOBHMq32eZZczDTKeuNEE="},
                                            {"x-amz-checksum-sha256", "FeKw08M4keuw8e9gnsQZQgwg4yDOlMZfvIwzEkSOsiU="},
                                            {"Content-MD5", "JfnnlDI7RTiF9RgfG2JNCw=="}}) {
    EXPECT_EQ(check_body({header}, "123456789"), "ok") << header.name;
    EXPECT_EQ(check_body({header}, "123456780"), "BadDigest") << header.name;
  }
}

TEST(Payload, RefusesAClaimThatItCannotCheck) {
  EXPECT_EQ(check_body({{"x-amz-checksum-algorithm", "CRC32"}}, "data"), "ok");
  EXPECT_EQ(check_body({{"x-amz-checksum-xxhash64", "AA=="}}, "data"), "NotImplemented");
  EXPECT_EQ(check_body({{"x-amz-checksum-crc32", ""}, {"x-amz-checksum-sha1", ""}}, "data"), "InvalidRequest");
  EXPECT_EQ(check_body({{"Content-MD5", "AA=="}}, "data"), "InvalidDigest");
  EXPECT_EQ(check_body({{"Content-Encoding", "aws-chunked"}}, "data"), "InvalidRequest");
  EXPECT_EQ(check_body({}, "data", "STREAMING-AWS4-ECDSA-P256-SHA256-PAYLOAD"), "InvalidArgument");
}

TEST(Payload, HoldsAChunkedBodyToWhatWasAnnounced) {
  constexpr std::string_view hash = "STREAMING-UNSIGNED-PAYLOAD-TRAILER";
  constexpr std::string_view body = "9\r\n123456789\r\n0\r\nx-amz-checksum-crc32:y/Q5Jg==\r\n\r\n";
  const http::Header trailer{"x-amz-trailer", "x-amz-checksum-crc32"};
  EXPECT_EQ(check_body({trailer, {"x-amz-decoded-content-length", "9"}}, body, hash), "ok");
  EXPECT_EQ(check_body({trailer, {"x-amz-decoded-content-length", "8"}}, body, hash), "InvalidRequest");
  EXPECT_EQ(check_body({trailer, {"x-amz-decoded-content-length", "10"}}, body, hash), "IncompleteBody");
  EXPECT_EQ(check_body({trailer}, "9\r\n123456789\r\n0\r\n\r\n", hash), "InvalidRequest");
  EXPECT_EQ(check_body({}, body, hash), "InvalidRequest");
}

TEST(Conditions, SelectARangeInsideTheObject) {
  EXPECT_EQ(select_range("bytes=2-4", 10).value(), (ByteRange{2, 3}));
  EXPECT_EQ(select_range("bytes=9-", 10).value(), (ByteRange{9, 1}));
  EXPECT_EQ(select_range("bytes=-3", 10).value(), (ByteRange{7, 3}));
  EXPECT_EQ(select_range("bytes=-30", 10).value(), (ByteRange{0, 10}));
  EXPECT_EQ(select_range("bytes=1-99999999999999999999", 10).value(), (ByteRange{1, 9}));
  for (const auto* header : {"", "bytes=-", "bytes=4-2", "bytes=0-1,3-4", "bytes=a-", "bytes=1-b", "rows=0-1"}) {
    EXPECT_EQ(select_range(header, 10).value(), std::nullopt) << header;
  }
  for (const auto* header : {"bytes=10-", "bytes=10-11", "bytes=-0"}) {
    EXPECT_EQ(code_of(select_range(header, 10)), "InvalidRange") << header;
  }
  EXPECT_EQ(code_of(select_range("bytes=0-", 0)), "InvalidRange");
}

TEST(Conditions, FindAnEtagInAList) {
  EXPECT_TRUE(names_etag(R"("a", "b")", "b"));
  EXPECT_TRUE(names_etag("*", "b"));
  EXPECT_FALSE(names_etag(R"("a", "bb")", "b"));
  EXPECT_EQ(http_date(86'401'999), "Fri, 02 Jan 1970 00:00:01 GMT");
}

TEST(Operation, IsKnownOnlyWithItsOwnParametersAndHeaders) {
  const auto put = [](std::string_view query, Headers headers = {}) {
    return identify({.method = "PUT", .headers = std::move(headers)}, testing::must(http::Form::parse(query)), true);
  };
  EXPECT_EQ(put("x-id=PutObject").value(), Operation::put_object);
  EXPECT_EQ(put("partNumber=1&uploadId=u").value(), Operation::upload_part);
  for (const auto* query : {"acl", "uploadId=u", "partNumber=1", "uploads", "=x"}) {
    EXPECT_EQ(code_of(put(query)), "NotImplemented") << query;
  }
  for (const auto* header : {"X-Amz-Copy-Source", "x-amz-not-invented-yet", "If-Match", "Content-Range"}) {
    EXPECT_EQ(code_of(put("", {{header, "x"}})), "NotImplemented") << header;
  }
  EXPECT_EQ(code_of(put("partNumber=1&partNumber=2&uploadId=u")), "InvalidArgument");
}

TEST(Xml, EscapesWhatUsersWrote) {
  const std::string body = XmlWriter("Error").add("Key", "</Key>&\"é\x01\xFF").finish().body;
  EXPECT_THAT(body, ::testing::EndsWith(R"(<Error><Key>&lt;/Key&gt;&amp;&quot;é\x01\xFF</Key></Error>)"));
}

TEST(Xml, GivesAKeyToDeleteExactlyOrNotAtAll) {
  const auto parse = [](std::string_view key) {
    return parse_delete_list(fmt::format("<Delete><Object><Key>{}</Key></Object></Delete>", key));
  };
  EXPECT_THAT(parse(" a&amp;&#xE9; ").value().keys, ::testing::ElementsAre(" a&é "));
  for (const auto* key : {"", "a&#0;b", "a&#x00;b", "a&#4294967296;b", "a<!-- -->b", "a<b/>", "<b>a</b>", "<"}) {
    EXPECT_EQ(code_of(parse(key)), "MalformedXML") << key;
  }
  EXPECT_EQ(code_of(parse(std::string_view("a\0b", 3))), "MalformedXML");
}

TEST(Xml, BoundsTheKeysToDelete) {
  std::string objects;
  for (int i = 0; i < 1000; ++i) objects += "<Object><Key>k</Key></Object>";
  EXPECT_EQ(parse_delete_list("<Delete>" + objects + "</Delete>").value().keys.size(), 1000);
  EXPECT_EQ(code_of(parse_delete_list("<Delete>" + objects + objects + "</Delete>")), "MalformedXML");
  EXPECT_EQ(code_of(parse_delete_list("<Delete/>")), "MalformedXML");
  EXPECT_EQ(code_of(parse_delete_list("<Other>" + objects + "</Other>")), "MalformedXML");
}

TEST(Xml, ReadsPartsInAscendingOrderOnly) {
  const auto parse = [](int first, int second) {
    return parse_part_list(
        fmt::format("<CompleteMultipartUpload><Part><ETag>&quot;a&quot;</ETag><PartNumber>{}</PartNumber></Part>"
                    "<Part><PartNumber>{}</PartNumber><ETag>b</ETag></Part></CompleteMultipartUpload>",
                    first, second));
  };
  EXPECT_EQ(parse(1, 10000).value().at(0).etag, "a");
  EXPECT_EQ(code_of(parse(1, 1)), "InvalidPartOrder");
  EXPECT_EQ(code_of(parse(0, 1)), "InvalidArgument");
  EXPECT_EQ(code_of(parse(1, 10001)), "InvalidArgument");
}

}  // namespace
}  // namespace carbon::api::s3
