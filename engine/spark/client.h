#pragma once

#include <functional>
#include <memory>
#include <string>

#include "sql/protocol.h"

namespace grpc {
class Channel;
class ClientContext;
}  // namespace grpc

namespace carbon::engine::spark {

/// One session on a Spark Connect server. A failure is unavailable if the server was lost, gone if it no longer has
/// the session and so did nothing, and else unprocessable with Spark's message.
class Client {
 public:
  /// Gives false if no more is wanted.
  using Take = std::function<Result<bool>(std::string arrow_stream)>;

  /// `url` is `sc://HOST:PORT`, perhaps with `/;use_ssl=true` and `;token=...`.
  static Result<std::shared_ptr<Client>> connect(std::string_view url, std::string session);

  bool is_connected() const;
  Result<void> configure(const Properties& settings);
  Result<void> execute(const sql::Query& query, const Take& take);
  /// Stops its work and frees it, as far as the server can be reached. Safe from any thread.
  void release() const;

 private:
  void sign(grpc::ClientContext& context) const;
  template <class Request>
  Result<void> call(const char* method, Request request) const;
  void interrupt() const;

  std::shared_ptr<grpc::Channel> channel_;
  std::string address_;
  std::string token_;
  std::string session_;
  std::string server_session_;  ///< once known; by it, a server that has restarted tells that the session is gone
};

}  // namespace carbon::engine::spark
