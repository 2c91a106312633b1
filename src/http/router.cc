#include "http/router.h"

#include <algorithm>

#include "base/text.h"

namespace carbon::http {
namespace {

std::vector<std::string_view> segments_of(std::string_view path) {
  std::vector<std::string_view> segments = split(path, '/');
  std::erase(segments, "");
  return segments;
}

bool is_placeholder(std::string_view segment) { return segment.starts_with('{'); }

bool matches(const Router::Route& route, const std::vector<std::string_view>& segments) {
  return std::ranges::equal(route.segments, segments, [](std::string_view wanted, std::string_view given) {
    return is_placeholder(wanted) || wanted == given;
  });
}

}  // namespace

void Router::add(std::string_view method, std::string_view pattern, Handler handler) {
  const std::vector<std::string_view> segments = segments_of(pattern);
  routes_.push_back({.method = std::string(method),
                     .pattern = std::string(pattern),
                     .segments = {segments.begin(), segments.end()},
                     .handler = std::move(handler)});
}

void Router::mount(std::string_view prefix, Handler handler) { mounts_.emplace_back(prefix, std::move(handler)); }

Reply Router::dispatch(Request& request) const {
  for (const auto& [prefix, handler] : mounts_) {
    if (request.path.starts_with(prefix) &&
        (request.path.size() == prefix.size() || request.path[prefix.size()] == '/')) {
      return handler(request);
    }
  }
  const std::vector<std::string_view> segments = segments_of(request.path);
  std::vector<std::string> allowed;
  for (const Route& route : routes_) {
    if (!matches(route, segments)) continue;
    if (route.method != request.method) {
      allowed.push_back(route.method);
      continue;
    }
    for (std::size_t i = 0; i < segments.size(); ++i) {
      const std::string_view wanted = route.segments[i];
      if (is_placeholder(wanted)) request.parameters.push_back({wanted.substr(1, wanted.size() - 2), segments[i]});
    }
    return route.handler(request);
  }
  if (allowed.empty()) return error_response(not_found("There is no route {}", request.path).error());
  const std::string methods = join(allowed, ", ");
  Response response = error_response(405, "MethodNotAllowedException",
                                     fmt::format("{} takes {}, not {}", request.path, methods, request.method));
  response.add_header("Allow", methods);
  return response;
}

}  // namespace carbon::http
