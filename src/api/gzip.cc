#include "api/gzip.h"

#include "base/compression.h"
#include "base/limits.h"
#include "base/text.h"

namespace carbon::api {
namespace {

constexpr std::size_t min_gzip_bytes = 16 * kib;
constexpr std::string_view gzip_headers = "Content-Encoding: gzip\r\nVary: Accept-Encoding\r\n";

void append_little_endian(std::string& out, std::size_t number, int bytes) {
  for (; bytes > 0; --bytes, number >>= 8U) out += static_cast<char>(number & 0xFFU);
}

bool accepts_gzip(std::string_view coding) {
  const std::vector<std::string_view> parts = split(coding, ';');
  const bool refused = parts.size() > 1 && trim(parts[1]).find_first_not_of("qQ=0.") == std::string_view::npos;
  return equal_ignoring_case(trim(parts[0]), "gzip") && !refused;
}

}  // namespace

bool should_gzip(const http::Request& request, std::size_t body_bytes) {
  return body_bytes >= min_gzip_bytes &&
         std::ranges::any_of(split(request.header("Accept-Encoding").value_or(""), ','), accepts_gzip);
}

http::Response gzip_if_worthwhile(const http::Request& request, http::Response response) {
  if (response.shared || !should_gzip(request, response.body.size())) return response;
  response.body = gzip_compress(response.body);
  response.headers += gzip_headers;
  return response;
}

void gzip_with(http::Response& response, std::shared_ptr<const std::string> deflated) {
  using namespace std::string_literals;
  constexpr std::size_t max_block_bytes = 0xFFFF;
  std::string head = "\x1F\x8B\x08\0\0\0\0\0\0\xFF"s;  // RFC 1952's header, with no name or time
  for (std::size_t at = 0; at < response.body.size(); at += max_block_bytes) {
    const std::string_view block = std::string_view(response.body).substr(at, max_block_bytes);
    head += '\0';  // RFC 1951's stored block, and not the last
    append_little_endian(head, block.size(), 2);
    append_little_endian(head, ~block.size(), 2);
    head += block;
  }
  std::string trailer;
  append_little_endian(trailer, crc32(crc32(crc32(0, response.body), *response.shared), response.tail), 4);
  append_little_endian(trailer, response.body.size() + response.shared->size() + response.tail.size(), 4);
  response.body = std::move(head);
  response.shared = std::move(deflated);
  response.tail = std::move(trailer);
  response.headers += gzip_headers;
}

}  // namespace carbon::api
