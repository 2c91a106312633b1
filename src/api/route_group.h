#pragma once

#include <functional>

#include "api/call.h"

namespace carbon::api {

using Answer = Result<http::Response>;

struct Route {
  enum class Mode : std::uint8_t {
    plain,          ///< runs on a worker; it only reads if its method is GET or HEAD
    query,          ///< only reads, whatever its method
    quick,          ///< a read that is tried on the I/O thread, and again on a worker if it fails with would_block
    foreign,        ///< as plain, and it may wait for a foreign database
    foreign_query,  ///< the same, and it only reads
    upload,         ///< it is answered before its body is read, and sets the call's `receiver`
    commit,         ///< clients delete their files when it is refused, so it says 500, not 503, when it could not look
  };

  std::string_view method;
  std::string path;         ///< below the group's
  std::string_view action;  ///< a literal: its name in the audit
  std::function<Answer(Call&)> answer;
  /// If set, the route honours `Idempotency-Key`. This answers a repeated request from the outcome of the first.
  std::function<Answer(Call&, const json::Object& outcome)> answer_again;
};

/// A set of routes that share a path and a way of finding their tenant. Every request through a group is authenticated
/// before its body is read, and has its Context before its route runs.
struct RouteGroup {
  enum class Into : std::uint8_t {
    platform,
    tenant_in_path,   ///< the placeholder `{tenant}` or `{prefix}`
    tenant_in_query,  ///< the optional parameter `warehouse`
  };

  http::Router& router;
  const Service& service;
  std::string path;
  Into into;
  std::string_view channel;               ///< a literal
  std::size_t max_body_bytes = SIZE_MAX;  ///< if its routes take less than the server's limit
  bool admits_engines = false;
  /// If set, only the tokens that this takes are let in.
  Result<identity::Caller> (*authenticate)(catalog::Catalog&, std::string_view token, Blocking) = nullptr;
  bool admits_agents = false;
  /// If set, this can refuse a request before its token is looked at.
  std::function<Result<void>(const http::Request&)> screen;
  /// If set, it gives the `WWW-Authenticate` of a 401.
  std::function<std::string(const http::Request&)> challenge;

  void add(Route route, Route::Mode mode = Route::Mode::plain) const;
};

Answer json_answer(const Result<json::Object>& body);
/// 204, as a route's answer_again or for a use case's outcome.
Answer no_content_again(Call&, const json::Object&);
Answer no_content(const Result<void>& outcome);

}  // namespace carbon::api
