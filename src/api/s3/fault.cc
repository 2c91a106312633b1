#include "api/s3/fault.h"

#include "api/s3/xml.h"
#include "base/log.h"

namespace carbon::api::s3 {
namespace {

/// A message may quote input.
constexpr std::size_t max_message_bytes = 2048;

Code code_for(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::bad_request: return invalid_argument;
    case ErrorKind::not_found: return no_such_key;
    case ErrorKind::already_exists: return precondition_failed;
    case ErrorKind::unprocessable: return key_conflict;
    case ErrorKind::too_large: return insufficient_storage;
    default: return store_failed;
  }
}

}  // namespace

Fault::Fault(Error error) : Fault(code_for(error.kind), std::move(error.message)) {}

http::Response fault_response(const Fault& fault) {
  if (fault.code.status == store_failed.status || fault.code.status == insufficient_storage.status) {
    log::error(fault.message);
  }
  XmlWriter xml("Error");
  xml.add("Code", fault.code.name).add("Message", std::string_view(fault.message).substr(0, max_message_bytes));
  return xml.finish(fault.code.status);
}

http::Response response_or_fault(Outcome<http::Response> outcome) {
  return outcome ? *std::move(outcome) : fault_response(outcome.error());
}

}  // namespace carbon::api::s3
