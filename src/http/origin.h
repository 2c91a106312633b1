#pragma once

#include "http/message.h"

namespace carbon::http {

/// Notes when a request came and from where, and gives it its id. `address` is the other end of its connection.
void mark_arrival(Request& request, std::string_view address, std::size_t trusted_proxies);

}  // namespace carbon::http
