#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "api/s3/fault.h"
#include "http/message.h"

namespace carbon::api::s3 {

enum class Operation : std::uint8_t {
  list_objects,
  delete_objects,
  get_object,  ///< and HEAD
  put_object,
  delete_object,
  create_upload,
  upload_part,
  complete_upload,
  abort_upload,
};

/// What follows the bucket in a request's path, decoded and not yet checked. Empty for the bucket itself.
Outcome<std::string> key_in_path(std::string_view path);

/// S3 turns one call into another by a parameter or a header: a PUT with `?tagging` or `x-amz-copy-source` must not
/// overwrite the object with its body. So all that is not known here fails with NotImplemented.
Outcome<Operation> identify(const http::Request& request, const http::Form& query, bool has_key);

}  // namespace carbon::api::s3
