#include "engine/session.h"

#include <boost/algorithm/string/erase.hpp>

namespace carbon::engine {

std::string without_catalog_name(std::string message) {
  for (const std::string_view quote : {"`", "\"", ""}) {
    boost::algorithm::erase_all(message, fmt::format("{0}{1}{0}.", quote, catalog_name));
  }
  return message;
}

}  // namespace carbon::engine
