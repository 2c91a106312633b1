#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "http/message.h"

namespace carbon::http {

/// Finds a request's handler. Fill it before serving; after that it is safe to share between threads.
class Router {
 public:
  struct Route {
    std::string method;
    std::string pattern;
    std::vector<std::string> segments;
    Handler handler;
  };

  /// `pattern` is a path whose segments may be `{placeholders}`. Doubled and trailing slashes in a request are ignored.
  /// Of two routes that match, the first added wins.
  void add(std::string_view method, std::string_view pattern, Handler handler);
  /// Sends every method, on `prefix` and on all paths below it, to one handler.
  void mount(std::string_view prefix, Handler handler);

  /// Sets the request's parameters and calls its handler; answers 404 or 405 if there is none.
  Reply dispatch(Request& request) const;

  const std::vector<Route>& routes() const { return routes_; }

 private:
  std::vector<Route> routes_;
  std::vector<std::pair<std::string, Handler>> mounts_;
};

}  // namespace carbon::http
