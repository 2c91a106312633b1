// The input is three lines and then a body. The lines are an Authorization header, a date or a range, and a query.

#include "api/s3/aws_chunked.h"
#include "api/s3/conditions.h"
#include "api/s3/operation.h"
#include "api/s3/sigv4.h"
#include "api/s3/xml.h"
#include "fuzzer.h"
#include "storage/temporary_key.h"

namespace carbon::fuzz {
namespace {

using namespace api::s3;

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

std::optional<std::string> unchunk(std::string_view body, std::size_t piece_bytes,
                                   std::optional<SignatureChain> signatures) {
  ChunkDecoder decoder(std::move(signatures));
  std::string data;
  for (std::size_t at = 0; at < body.size(); at += piece_bytes) {
    if (!decoder.feed(body.substr(at, piece_bytes), data)) return std::nullopt;
  }
  return decoder.finish() ? std::optional(data) : std::nullopt;
}

}  // namespace

void run(std::string_view input) {
  const std::string_view header = take_line(input);
  const std::string_view date = take_line(input);
  const std::string_view query_text = take_line(input);
  const http::Request request{.method = "PUT", .headers = {{"Host", "h"}, {"X-Amz-Date", date}}};
  const auto authorization = parse_authorization(header);
  const auto query = http::Form::parse(query_text);
  if (query) std::ignore = identify(request, *query, true);
  if (authorization && query && parse_amz_date(date)) {
    SignatureChain signatures("secret", date, authorization->scope);
    const std::string canonical = canonical_request(request, "/lakehouse/k", *query, authorization->signed_headers);
    require(!signatures.accept_request(canonical, authorization->signature), "no signature without the secret");
    require(!unchunk(input, 7, signatures), "no signed chunk without the secret");
  }
  require(!storage::read_session_token({"id", "secret", "host", "bucket"}, header), "no token without the secret");
  require(unchunk(input, 1, {}) == unchunk(input, input.size() + 1, {}), "the size of the pieces makes no difference");
  if (const auto range = select_range(date, input.size()); range && *range) {
    require((*range)->count > 0 && (*range)->count <= input.size() && (*range)->first <= input.size() - (*range)->count,
            "a range lies inside");
  }
  std::ignore = parse_delete_list(input);
  std::ignore = parse_part_list(input);
}

}  // namespace carbon::fuzz
