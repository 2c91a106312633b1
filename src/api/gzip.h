#pragma once

#include "http/message.h"

namespace carbon::api {

/// Whether the client takes gzip, and a body of this size gains from it.
bool should_gzip(const http::Request& request, std::size_t body_bytes);

/// Compresses a body that is all in `response.body`. That takes time, so it is for worker threads.
http::Response gzip_if_worthwhile(const http::Request& request, http::Response response);

/// Turns the response into gzip without compressing anything: `deflated` is a ready deflate stream of its `shared` and
/// `tail`, and its short `body` goes before that as it is.
void gzip_with(http::Response& response, std::shared_ptr<const std::string> deflated);

}  // namespace carbon::api
