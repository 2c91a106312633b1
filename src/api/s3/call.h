#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "api/s3/authenticate.h"
#include "api/s3/fault.h"
#include "api/s3/payload.h"
#include "http/message.h"
#include "storage/builtin_store.h"

namespace carbon::api::s3 {

/// Where a request's decoded body goes. Both calls run on a worker.
class Receiver {
 public:
  virtual ~Receiver() = default;
  /// Called at least once. The data is not yet verified.
  virtual Outcome<void> take(std::string_view data) = 0;
  /// Called only if the whole body came and passed every check. `md5` is in hex.
  virtual Outcome<http::Response> finish(const std::string& md5) = 0;
};

/// An authenticated request, while it is on the I/O thread. Work for later may keep `request` and `store`, but not
/// this.
struct Call {
  const http::Request& request;
  storage::BuiltinStore& store;
  const Clock& clock;
  Client client;

  /// For a call without a body.
  Outcome<http::Reply> on_worker(std::move_only_function<Outcome<http::Response>()> run) const;
  /// Streams the body to `receiver`.
  Outcome<http::Reply> receive(std::optional<ChecksumClaim> checksum, std::unique_ptr<Receiver> receiver) const;
  /// Collects a body of bounded size, and then calls `run` on a worker.
  Outcome<http::Reply> receive_xml(std::optional<ChecksumClaim> checksum,
                                   std::move_only_function<Outcome<http::Response>(std::string_view)> run) const;
};

// The calls on an object take a key that the client has been authorized for.
Outcome<http::Reply> get_object(const Call& call, storage::ObjectKey key);
Outcome<http::Reply> put_object(const Call& call, storage::ObjectKey key);
Outcome<http::Reply> delete_object(const Call& call, storage::ObjectKey key);
Outcome<http::Reply> create_upload(const Call& call, storage::ObjectKey key);
Outcome<http::Reply> upload_part(const Call& call, storage::ObjectKey key);
Outcome<http::Reply> complete_upload(const Call& call, storage::ObjectKey key);
Outcome<http::Reply> abort_upload(const Call& call, storage::ObjectKey key);

// The calls on the bucket authorize what they find in their parameters or body.
Outcome<http::Reply> list_objects(const Call& call);
Outcome<http::Reply> delete_objects(const Call& call);

}  // namespace carbon::api::s3
