#include <algorithm>

#include "api/s3/call.h"
#include "api/s3/conditions.h"
#include "api/s3/xml.h"
#include "base/encoding.h"
#include "base/limits.h"
#include "base/text.h"

namespace carbon::api::s3 {
namespace {

/// Up to this size a body is read at once, which saves a second turn on a worker.
constexpr std::uint64_t max_inline_bytes = 256 * kib;
constexpr std::int64_t max_listed_keys = 1000;

class FileSource final : public http::Source {
 public:
  FileSource(storage::StoredFile file, ByteRange range) : file_(std::move(file)), range_(range) {}

  std::uint64_t size() const override { return range_.count; }

  Result<std::size_t> read(std::span<char> buffer) override {
    buffer = buffer.first(std::min(buffer.size(), range_.count - sent_));
    CARBON_TRY(file_.read(range_.first + sent_, buffer));
    sent_ += buffer.size();
    return buffer.size();
  }

 private:
  storage::StoredFile file_;
  ByteRange range_;
  std::uint64_t sent_ = 0;
};

Outcome<http::Response> send_file(const http::Request& request, storage::StoredFile file) {
  const storage::ObjectInfo info = file.info();
  if (!names_etag(request.header("If-Match").value_or("*"), info.etag)) {
    return precondition_failed("The object's ETag is not the one in If-Match");
  }
  http::Response response;
  response.add_header("ETag", quote_etag(info.etag));
  response.add_header("Last-Modified", http_date(info.modified_ms));
  if (names_etag(request.header("If-None-Match").value_or(""), info.etag)) {
    response.status = 304;
    return response;
  }

  const bool unchanged = names_etag(request.header("If-Range").value_or("*"), info.etag);
  const auto selected = select_range(unchanged ? request.header("Range").value_or("") : "", info.size);
  if (!selected) {
    response = fault_response(selected.error());
    response.add_header("Content-Range", fmt::format("bytes */{}", info.size));
    return response;
  }
  const ByteRange range = selected->value_or(ByteRange{.count = info.size});
  if (*selected) {
    response.status = 206;
    response.add_header("Content-Range",
                        fmt::format("bytes {}-{}/{}", range.first, range.first + range.count - 1, info.size));
  }
  response.add_header("Accept-Ranges", "bytes");
  response.add_header("Content-Type", "application/octet-stream");
  if (request.method == "HEAD" || range.count > max_inline_bytes) {
    response.source = std::make_unique<FileSource>(std::move(file), range);
  } else {
    response.body.resize(range.count);
    CARBON_TRY(file.read(range.first, response.body));
  }
  return response;
}

Outcome<storage::ListQuery> parse_list_query(const http::Form& form) {
  if (form.get("encoding-type").value_or("url") != "url") return invalid_argument("encoding-type can only be url");
  const auto given = form.get("max-keys");
  const std::int64_t max_keys = given ? parse_integer(*given).value_or(-1) : max_listed_keys;
  if (max_keys < 0) return invalid_argument("max-keys must be a number, 0 or more");
  // A token is only a place in the order. The prefix, which each page checks anew, decides what can be seen.
  const auto token = form.get("continuation-token");
  const auto after = token ? from_hex(*token) : std::string(form.get("start-after").value_or(""));
  if (!after) return invalid_argument("continuation-token is not one that this store gave");
  return storage::ListQuery{.prefix = std::string(form.get("prefix").value_or("")),
                            .delimiter = std::string(form.get("delimiter").value_or("")),
                            .after = *after,
                            .max_entries = static_cast<std::size_t>(std::min(max_keys, max_listed_keys))};
}

http::Response list_response(const http::Form& form, const storage::ListQuery& query, const storage::ListPage& page) {
  const bool encode = form.get("encoding-type").has_value();
  const auto shown = [&](std::string_view text) { return encode ? percent_encode(text, "/") : std::string(text); };
  XmlWriter xml("ListBucketResult");
  xml.add("Name", storage::BuiltinStore::bucket).add("Prefix", shown(query.prefix));
  if (!query.delimiter.empty()) xml.add("Delimiter", shown(query.delimiter));
  if (const auto start = form.get("start-after")) xml.add("StartAfter", shown(*start));
  if (const auto token = form.get("continuation-token")) xml.add("ContinuationToken", *token);
  if (page.truncated) xml.add("NextContinuationToken", to_hex(page.last));
  if (encode) xml.add("EncodingType", "url");
  xml.add("KeyCount", std::to_string(page.objects.size() + page.groups.size()));
  xml.add("MaxKeys", std::to_string(query.max_entries)).add("IsTruncated", page.truncated ? "true" : "false");
  for (const auto& [key, info] : page.objects) {
    xml.open("Contents").add("Key", shown(key)).add("LastModified", iso_time(info.modified_ms));
    xml.add("ETag", quote_etag(info.etag)).add("Size", std::to_string(info.size));
    xml.add("StorageClass", "STANDARD").close();
  }
  for (const std::string& group : page.groups) xml.open("CommonPrefixes").add("Prefix", shown(group)).close();
  return xml.finish();
}

}  // namespace

Outcome<http::Reply> get_object(const Call& call, storage::ObjectKey key) {
  return call.on_worker(
      [&request = call.request, &store = call.store, key = std::move(key)] -> Outcome<http::Response> {
        CARBON_ASSIGN(storage::StoredFile file, store.objects().open(key));
        return send_file(request, std::move(file));
      });
}

Outcome<http::Reply> list_objects(const Call& call) {
  CARBON_S3_ASSIGN(const storage::ListQuery query, parse_list_query(call.client.query));
  CARBON_S3_TRY(authorize(call.client.scope, storage::Access::read, query.prefix));
  return call.on_worker([&store = call.store, form = call.client.query, query] -> Outcome<http::Response> {
    CARBON_ASSIGN(const storage::ListPage page, store.objects().list(query));
    return list_response(form, query, page);
  });
}

}  // namespace carbon::api::s3
