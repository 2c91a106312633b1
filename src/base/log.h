#pragma once

#include <cstdint>
#include <string_view>

#include "base/json.h"

/// One line on standard error for each call. Control characters are escaped, so users' text cannot forge a line.
namespace carbon::log {

enum class Format : std::uint8_t { text, json };
/// Text until it is set. Call before any thread starts.
void set_format(Format format);

/// The strings in `fields` must be UTF-8.
void info(std::string_view message, json::Object fields = {});
void error(std::string_view message);

/// While it lives, this thread's lines carry the request's id, which it borrows.
class ForRequest {
 public:
  explicit ForRequest(std::string_view id);
  ForRequest(const ForRequest&) = delete;
  ForRequest& operator=(const ForRequest&) = delete;
  ~ForRequest();
};

}  // namespace carbon::log
