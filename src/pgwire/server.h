#pragma once

#include "base/worker_pool.h"
#include "pgwire/conversation.h"
#include "sql/shares.h"

namespace carbon::pgwire {

/// Serves PostgreSQL's protocol, with a thread for each connection.
class Server {
 public:
  /// The files are PEM, or empty for no TLS. Then it refuses an address beyond loopback, unless `pg_plaintext` is on.
  static Result<std::unique_ptr<Server>> bind(Service service, const std::string& certificate, const std::string& key);
  explicit Server(Service service);
  /// Waits for the connections to end. The SQL door should have been stopped.
  ~Server();

  std::uint16_t port() const { return port_; }
  /// Clients wait until this.
  void open() { acceptor_ = std::thread(&Server::accept_all, this); }
  /// Takes no more, and ends each connection once it waits for its client.
  void stop() const;
  /// As http::Server's.
  Result<void> renew_certificate();

 private:
  struct Peer {
    std::string address;
    bool is_local = false;
  };
  struct Place {
    TenantId tenant;
    sql::Sender sender;
    std::string secret;
    std::atomic<bool> is_canceled = false;
  };

  Result<void> listen();
  void accept_all();
  Result<void> serve(Socket& socket, const Peer& peer);
  Result<void> sign_in(Socket& socket, const Peer& peer, const Startup& startup);
  /// Gives its number, which clients know as that of its process.
  Result<std::pair<const std::int32_t, Place>*> take_place(const Login& login);
  void cancel(const Cancel& request);

  const Service service_;
  std::unique_ptr<http::TlsIdentity> tls_;
  Descriptor listener_;
  Descriptor stop_;
  std::uint16_t port_ = 0;
  std::atomic<std::size_t> sockets_ = 0;
  std::mutex mutex_;
  std::map<std::int32_t, Place> places_;
  WorkerPool pool_;
  std::thread acceptor_;
};

}  // namespace carbon::pgwire
