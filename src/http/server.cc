#include "http/server.h"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fcntl.h>

#include <thread>

#include "base/log.h"
#include "http/connection.h"

namespace carbon::http {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using namespace std::chrono_literals;

constexpr auto drain_timeout = 20s;

class AsioServer final : public Server {
 public:
  AsioServer(const ServerOptions& options, const Router& router, Observer& observer)
      : shared_{.options = options, .router = router, .observer = observer},
        loops_(std::max(1U, std::thread::hardware_concurrency())),
        acceptor_(loops_.front().context),
        pause_(loops_.front().context) {}

  ~AsioServer() override {
    shared_.stopping = true;
    asio::post(acceptor_.get_executor(), [this] { acceptor_.close(); });
    const auto deadline = std::chrono::steady_clock::now() + drain_timeout;
    while (shared_.requests_in_flight > 0 && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(5ms);
    }
    for (Loop& loop : loops_) {
      loop.context.stop();
      if (loop.thread.joinable()) loop.thread.join();
    }
    // Whoever resumes a parked request still posts to its loop.
    while (shared_.requests_parked > 0) std::this_thread::sleep_for(5ms);
    shared_.catalog_pool.stop();
    shared_.store_pool.stop();
    shared_.foreign_pool.stop();
  }

  Result<void> renew_certificate() override {
    const ServerOptions& options = shared_.options;
    if (options.tls_certificate.empty()) return {};
    if (!shared_.tls) shared_.tls = std::make_unique<TlsIdentity>(options.tls_certificate, options.tls_key);
    return shared_.tls->load();
  }

  /// Throws if the address cannot be had.
  void listen() {
    const ServerOptions& options = shared_.options;
    tcp::resolver resolver(acceptor_.get_executor());
    const tcp::endpoint endpoint =
        *resolver.resolve(options.host, std::to_string(options.port), tcp::resolver::passive).begin();
    acceptor_.open(endpoint.protocol());
    ::fcntl(acceptor_.native_handle(), F_SETFD, FD_CLOEXEC);
    acceptor_.set_option(tcp::acceptor::reuse_address(true));
    acceptor_.bind(endpoint);
    acceptor_.listen();
    port_ = acceptor_.local_endpoint().port();
    accept();
    for (Loop& loop : loops_) loop.thread = std::thread([&loop] { loop.context.run(); });
  }

  std::uint16_t port() const override { return port_; }

 private:
  struct Loop {
    asio::io_context context{1};
    asio::executor_work_guard<Executor> keep_running{context.get_executor()};
    std::thread thread;
  };

  void accept() {
    const Executor executor = loops_[accepted_++ % loops_.size()].context.get_executor();
    acceptor_.async_accept(executor, [this](boost::system::error_code error, Socket socket) {
      if (shared_.stopping) return;
      if (error) {  // out of descriptors, most likely, which trying again at once would not mend
        log::error("Cannot accept a connection: " + error.message());
        pause_.expires_after(100ms);
        pause_.async_wait([this](boost::system::error_code) { accept(); });
        return;
      }
      error = socket.set_option(tcp::no_delay(true), error);
      serve_connection(std::move(socket), shared_);
      accept();
    });
  }

  Shared shared_;
  std::vector<Loop> loops_;
  tcp::acceptor acceptor_;
  asio::steady_timer pause_;
  std::size_t accepted_ = 0;
  std::uint16_t port_ = 0;
};

}  // namespace

Result<std::unique_ptr<Server>> Server::start(const ServerOptions& options, const Router& router, Observer& observer) {
  try {
    auto server = std::make_unique<AsioServer>(options, router, observer);
    CARBON_TRY(server->renew_certificate());
    server->listen();
    return server;
  } catch (const boost::system::system_error& error) {
    return unavailable("Cannot listen on {}:{}: {}", options.host, options.port, error.code().message());
  }
}

}  // namespace carbon::http
