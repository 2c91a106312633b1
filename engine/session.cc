#include "engine/session.h"

#include <boost/algorithm/string/erase.hpp>

namespace carbon::engine {

ErrorKind kind_of_status(int status) {
  switch (status) {
    case 400: return ErrorKind::bad_request;
    case 403: return ErrorKind::forbidden;
    case 404: return ErrorKind::not_found;
    case 413: return ErrorKind::too_large;
    case 422: return ErrorKind::unprocessable;
    default: return ErrorKind::unavailable;
  }
}

std::string without_catalog_name(std::string message) {
  for (const std::string_view quote : {"`", "\"", ""}) {
    boost::algorithm::erase_all(message, fmt::format("{0}{1}{0}.", quote, catalog_name));
  }
  return message;
}

}  // namespace carbon::engine
