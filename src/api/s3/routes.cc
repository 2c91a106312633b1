#include "api/s3/routes.h"

#include "api/s3/call.h"
#include "api/s3/operation.h"

namespace carbon::api::s3 {
namespace {

Outcome<http::Reply> serve(const http::Request& request, storage::BuiltinStore& store, const Clock& clock) {
  CARBON_S3_ASSIGN(Client client, authenticate(request, store, clock.now_ms()));
  const Call call{.request = request, .store = store, .clock = clock, .client = std::move(client)};
  CARBON_S3_ASSIGN(const std::string text, key_in_path(request.path));
  CARBON_S3_ASSIGN(const Operation operation, identify(request, call.client.query, !text.empty()));

  const auto on_object = [&](storage::Access access, auto handler) -> Outcome<http::Reply> {
    CARBON_S3_TRY(authorize(call.client.scope, access, text));
    CARBON_ASSIGN(storage::ObjectKey key, storage::ObjectKey::parse(text));
    return handler(call, std::move(key));
  };
  using enum storage::Access;
  switch (operation) {
    case Operation::list_objects: return list_objects(call);
    case Operation::delete_objects: return delete_objects(call);
    case Operation::get_object: return on_object(read, get_object);
    case Operation::put_object: return on_object(write, put_object);
    case Operation::delete_object: return on_object(write, delete_object);
    case Operation::create_upload: return on_object(write, create_upload);
    case Operation::upload_part: return on_object(write, upload_part);
    case Operation::complete_upload: return on_object(write, complete_upload);
    case Operation::abort_upload: return on_object(write, abort_upload);
  }
  std::unreachable();
}

}  // namespace

void add_routes(http::Router& router, storage::BuiltinStore& store, const Clock& clock) {
  router.mount(fmt::format("/{}", storage::BuiltinStore::bucket), [&store, &clock](const http::Request& request) {
    request.trace.action = "store";
    Outcome<http::Reply> reply = serve(request, store, clock);
    return reply ? *std::move(reply) : http::Reply(fault_response(reply.error()));
  });
}

}  // namespace carbon::api::s3
