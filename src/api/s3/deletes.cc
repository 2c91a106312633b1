#include <ranges>

#include "api/s3/call.h"
#include "api/s3/xml.h"
#include "base/log.h"

namespace carbon::api::s3 {
namespace {

Outcome<storage::ObjectKey> deletable_key(const storage::KeyScope& scope, std::string_view text) {
  CARBON_S3_TRY(authorize(scope, storage::Access::write, text));
  return storage::ObjectKey::parse(text);
}

http::Response delete_listed(storage::ObjectTree& objects, const storage::KeyScope& scope, const DeleteList& list) {
  XmlWriter xml("DeleteResult");
  const auto add_error = [&](std::string_view key, const Fault& fault) {
    xml.open("Error").add("Key", key).add("Code", fault.code.name).add("Message", fault.message).close();
  };
  std::vector<storage::ObjectKey> keys;
  for (const std::string& text : list.keys) {
    if (Outcome<storage::ObjectKey> key = deletable_key(scope, text)) {
      keys.push_back(*std::move(key));
    } else {
      add_error(text, key.error());
    }
  }
  const std::vector<Result<void>> outcomes = objects.remove(keys);
  for (const auto& [key, outcome] : std::views::zip(keys, outcomes)) {
    if (!outcome) {
      log::error(outcome.error().message);
      add_error(key.text(), outcome.error());
    } else if (!list.quiet) {
      xml.open("Deleted").add("Key", key.text()).close();
    }
  }
  return xml.finish();
}

}  // namespace

Outcome<http::Reply> delete_object(const Call& call, storage::ObjectKey key) {
  return call.on_worker([&store = call.store, key = std::move(key)] -> Outcome<http::Response> {
    CARBON_TRY(store.objects().remove({&key, 1}).front());
    return http::empty_response();
  });
}

Outcome<http::Reply> delete_objects(const Call& call) {
  CARBON_S3_ASSIGN(auto checksum, ChecksumClaim::of(call.request));
  return call.receive_xml(std::move(checksum), [&store = call.store, scope = call.client.scope](std::string_view body) {
    return parse_delete_list(body).transform(
        [&](const DeleteList& list) { return delete_listed(store.objects(), scope, list); });
  });
}

}  // namespace carbon::api::s3
