#include "api/s3/call.h"
#include "api/s3/conditions.h"
#include "api/s3/xml.h"

namespace carbon::api::s3 {
namespace {

using storage::IfExists;
using storage::ObjectKey;
using storage::UploadName;

http::Response stored_response(std::string_view etag) {
  http::Response response;
  response.add_header("ETag", quote_etag(etag));
  return response;
}

Outcome<IfExists> if_exists_of(const http::Request& request) {
  const auto condition = request.header("If-None-Match");
  if (condition && *condition != "*") return not_implemented("On a write, If-None-Match can only be *");
  return condition ? IfExists::fail : IfExists::replace;
}

UploadName upload_of(const Call& call, ObjectKey key) {
  return {.key = std::move(key), .id = std::string(call.client.query.get("uploadId").value_or(""))};
}

/// What a failure of the store means for a call on an upload.
Fault upload_fault(Error error) {
  if (error.kind == ErrorKind::not_found) return {no_such_upload, std::move(error.message)};
  if (error.kind == ErrorKind::bad_request) return {invalid_part, std::move(error.message)};
  return error;
}

/// Writes the body to a draft, which is begun on the worker, since that blocks.
class FileReceiver final : public Receiver {
 public:
  using Begin = std::move_only_function<Outcome<storage::PendingFile>()>;
  using Place = std::move_only_function<Outcome<void>(storage::PendingFile&)>;

  FileReceiver(Begin begin, Place place) : begin_(std::move(begin)), place_(std::move(place)) {}

  Outcome<void> take(std::string_view data) override {
    if (!draft_) {
      CARBON_S3_ASSIGN(storage::PendingFile draft, begin_());
      draft_.emplace(std::move(draft));
    }
    return draft_->append(data);
  }

  Outcome<http::Response> finish(const std::string& md5) override {
    CARBON_ASSIGN(const std::string etag, draft_->seal(md5));
    CARBON_S3_TRY(place_(*draft_));
    return stored_response(etag);
  }

 private:
  Begin begin_;
  Place place_;
  std::optional<storage::PendingFile> draft_;
};

class MarkerReceiver final : public Receiver {
 public:
  MarkerReceiver(storage::BuiltinStore& store, ObjectKey key, IfExists if_exists)
      : store_(store), key_(std::move(key)), if_exists_(if_exists) {}

  Outcome<void> take(std::string_view data) override {
    if (data.empty()) return {};
    return invalid_argument("The key {} ends in a slash, so it names a folder and can hold no data", key_.text());
  }

  Outcome<http::Response> finish(const std::string&) override {
    CARBON_TRY(store_.pending_files().check_room());
    CARBON_TRY(store_.objects().make_folder(key_, if_exists_));
    return stored_response(storage::empty_etag);
  }

 private:
  storage::BuiltinStore& store_;
  ObjectKey key_;
  IfExists if_exists_;
};

struct CompleteRequest {
  UploadName upload;
  IfExists if_exists;
  std::optional<ChecksumClaim> object_checksum;
};

Outcome<http::Response> complete(storage::BuiltinStore& store, const CompleteRequest& request, std::string_view body) {
  storage::Completion completion{.if_exists = request.if_exists};
  CARBON_S3_ASSIGN(completion.parts, parse_part_list(body));
  Outcome<void> verified;
  if (const auto& checksum = request.object_checksum) {
    completion.inspect = [&](const storage::StoredFile& joined) -> Result<void> {
      CARBON_TRY(joined.scan([&](std::string_view piece) {
        checksum->running->update(piece);
        return Result<void>();
      }));
      verified = checksum->verify();
      return verified ? Result<void>() : bad_request("{}", verified.error().message);
    };
  }
  const Result<std::string> etag = store.uploads().complete(request.upload, completion);
  CARBON_S3_TRY(verified);
  if (!etag) return std::unexpected(upload_fault(etag.error()));
  XmlWriter xml("CompleteMultipartUploadResult");
  xml.add("Bucket", storage::BuiltinStore::bucket).add("Key", request.upload.key.text());
  return xml.add("ETag", quote_etag(*etag)).finish();
}

}  // namespace

Outcome<http::Reply> put_object(const Call& call, ObjectKey key) {
  CARBON_S3_ASSIGN(const IfExists if_exists, if_exists_of(call.request));
  CARBON_S3_ASSIGN(auto checksum, ChecksumClaim::of(call.request));
  storage::BuiltinStore& store = call.store;
  if (key.is_marker()) {
    return call.receive(std::move(checksum), std::make_unique<MarkerReceiver>(store, std::move(key), if_exists));
  }
  const auto begin = [&store] { return store.pending_files().begin(); };
  const auto place = [&store, key, if_exists](storage::PendingFile& draft) {
    return store.objects().publish(draft, key, if_exists);
  };
  return call.receive(std::move(checksum), std::make_unique<FileReceiver>(begin, place));
}

Outcome<http::Reply> create_upload(const Call& call, ObjectKey key) {
  return call.on_worker([&store = call.store, key = std::move(key)] -> Outcome<http::Response> {
    CARBON_ASSIGN(const std::string id, store.uploads().create(key));
    XmlWriter xml("InitiateMultipartUploadResult");
    return xml.add("Bucket", storage::BuiltinStore::bucket).add("Key", key.text()).add("UploadId", id).finish();
  });
}

Outcome<http::Reply> upload_part(const Call& call, ObjectKey key) {
  CARBON_S3_ASSIGN(const int number, parse_part_number(call.client.query.get("partNumber").value_or("")));
  CARBON_S3_ASSIGN(auto checksum, ChecksumClaim::of(call.request));
  const UploadName upload = upload_of(call, std::move(key));
  const auto begin = [&store = call.store, upload] -> Outcome<storage::PendingFile> {
    CARBON_S3_TRY(store.uploads().renew(upload).transform_error(upload_fault));
    return store.pending_files().begin();
  };
  const auto place = [&store = call.store, upload, number](storage::PendingFile& draft) {
    return store.uploads().add_part(upload, number, draft).transform_error(upload_fault);
  };
  return call.receive(std::move(checksum), std::make_unique<FileReceiver>(begin, place));
}

Outcome<http::Reply> complete_upload(const Call& call, ObjectKey key) {
  CARBON_S3_ASSIGN(const IfExists if_exists, if_exists_of(call.request));
  CARBON_S3_ASSIGN(auto checksum, ChecksumClaim::of(call.request));
  if (checksum &&
      (checksum->value.value_or("").contains('-') || call.request.header("x-amz-checksum-type") == "COMPOSITE")) {
    return not_implemented("The built-in store checks each part and the whole object, but no composite checksum");
  }
  CompleteRequest request{
      .upload = upload_of(call, std::move(key)), .if_exists = if_exists, .object_checksum = std::move(checksum)};
  return call.receive_xml(std::nullopt, [&store = call.store, moved = std::move(request)](std::string_view body) {
    return complete(store, moved, body);
  });
}

Outcome<http::Reply> abort_upload(const Call& call, ObjectKey key) {
  return call.on_worker([&store = call.store, upload = upload_of(call, std::move(key))] {
    return store.uploads().abort(upload).transform_error(upload_fault).transform([] { return http::empty_response(); });
  });
}

}  // namespace carbon::api::s3
