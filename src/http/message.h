#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/clock.h"
#include "base/json.h"
#include "base/message.h"
#include "base/result.h"

namespace carbon::http {

struct Header {
  std::string_view name;  ///< as sent, in any letter case
  std::string_view value;
};

/// What a handler has learnt of a request, for the log and the metrics.
struct Trace {
  std::string_view action;  ///< a literal
  std::string tenant;
  std::string principal;
};

/// A request. It, and all that it points to, lives until its response has been sent.
struct Request {
  std::string_view method;
  std::string_view path;   ///< not decoded
  std::string_view query;  ///< not decoded, without the `?`
  std::vector<Header> headers;
  std::vector<Header> parameters;               ///< the route's `{placeholders}`, not decoded
  std::optional<std::uint64_t> content_length;  ///< nothing for a chunked body; 0 without a body
  std::string body;                             ///< filled only before a Work runs

  Instant arrived;
  std::string id;         ///< the client's `X-Request-Id` if it is plain, else a new one
  std::string_view peer;  ///< the client's address
  bool secure = false;    ///< whether it came by TLS
  mutable Trace trace;

  /// The first header of that name, in any letter case.
  std::optional<std::string_view> header(std::string_view name) const;
  /// Empty if the route has no such placeholder.
  std::string_view parameter(std::string_view name) const;
};

/// A body that is produced piece by piece, on the threads of its request's Work, one call at a time.
class Source {
 public:
  /// As its size, for a body that is sent in chunks until read() gives 0.
  static constexpr std::uint64_t unknown_size = UINT64_MAX;

  virtual ~Source() = default;
  virtual std::uint64_t size() const = 0;
  /// Fills the start of `buffer` with the next bytes. An error, or 0 before the end, cuts the connection.
  virtual Result<std::size_t> read(std::span<char> buffer) = 0;
};

/// The body is `body`, then `shared`, then `tail`, sent in one write with no copy; or else it is `source`. For a HEAD
/// request the server sends only its length.
struct Response {
  int status = 200;
  std::string headers;  ///< finished lines; use add_header
  std::string body;
  std::shared_ptr<const std::string> shared;
  std::string tail;
  std::unique_ptr<Source> source;
  std::string reason;  ///< of a refusal, for the log

  /// Control characters in `value` are dropped, so users' text cannot start another header.
  void add_header(std::string_view name, std::string_view value);
};

/// Takes a request's body piece by piece, on the store's worker threads, one call at a time. If the client goes away
/// it is destroyed without finish().
class Sink {
 public:
  virtual ~Sink() = default;
  /// A response ends the request early.
  virtual std::optional<Response> write(std::string_view piece) = 0;
  virtual Response finish() = 0;
};

/// The store has threads of its own, and so have foreign databases and upstreams, so that neither starves the catalog.
enum class Pool : std::uint8_t { catalog, store, foreign };

struct Reply;

/// Reads the body, up to the limit, and then runs on a worker thread.
struct Work {
  Pool pool = Pool::catalog;
  std::string lane;                      ///< whose work this is; no lane can take every thread
  std::move_only_function<Reply()> run;  ///< it gives no Upload
  /// The answer when the lane's queue, or its room for bodies, is full. By default, 503.
  std::function<Response()> when_busy;
  /// For a route that takes less than the server's limit.
  std::size_t max_body_bytes = SIZE_MAX;
};

/// Streams the body, of any size, into a sink.
struct Upload {
  std::string lane;
  std::unique_ptr<Sink> sink;
  std::function<Response()> when_busy;  ///< as in Work
};

/// Parks the request, holding no thread, and then goes on with it on its I/O thread.
struct Wait {
  using Resume = std::move_only_function<void(const Result<void>&)>;

  /// Must not block. What it is given must be called once, from any thread.
  std::move_only_function<void(Resume)> start;
  std::move_only_function<Reply(const Result<void>&)> then;
};

struct Reply : std::variant<Response, Work, Upload, Wait> {
  using variant::variant;
};

/// Runs on an I/O thread as soon as the headers have arrived, and must not block.
using Handler = std::function<Reply(const Request&)>;

Response json_response(std::string body);
Response json_response(const json::Object& body);
Response empty_response(int status = 204);
/// Iceberg's error envelope.
struct ErrorBody {
  struct Inner {
    std::string message;
    std::string type;
    int code = 0;
  };
  Inner error;

  static json::About about() { return {.name = "Error"}; }
};

Response error_response(int status, std::string_view type, std::string_view message);
Response error_response(const Error& error);
/// 503, for a request that finds no room to wait.
Response busy_response();

/// The fields of a query string or a form, decoded, with `+` as a space.
class Form {
 public:
  /// Fails with bad_request on a broken escape. The caller bounds the size of `text`.
  static Result<Form> parse(std::string_view text);

  /// The first field of that name. One without `=` has an empty value.
  std::optional<std::string_view> get(std::string_view name) const;
  const std::vector<std::pair<std::string, std::string>>& fields() const { return fields_; }

 private:
  std::vector<std::pair<std::string, std::string>> fields_;
};

}  // namespace carbon::http
