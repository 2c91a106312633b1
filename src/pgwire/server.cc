#include "pgwire/server.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>

#include "base/crypto.h"
#include "base/log.h"
#include "base/text.h"
#include "http/tls.h"
#include "pgwire/fields.h"

namespace carbon::pgwire {
namespace {

/// Beyond those that have signed in: for signing in, being told that the server is full, and cancelling.
constexpr std::size_t spare_sockets = 200;
constexpr std::chrono::seconds sign_in_time(10);
/// Strangers reach this, and a token with many groups is long.
constexpr std::size_t max_opening_bytes = 64 * kib;

struct Address {
  sockaddr_storage storage{};
  socklen_t size = sizeof(storage);

  sockaddr* raw() { return reinterpret_cast<sockaddr*>(&storage); }

  std::pair<std::string, std::uint16_t> numbers() {
    std::array<char, NI_MAXHOST> host{};
    std::array<char, NI_MAXSERV> port{};
    ::getnameinfo(raw(), size, host.data(), host.size(), port.data(), port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
    return {host.data(), parse_integer(port.data()).value_or(0)};
  }
};

bool is_loopback(std::string_view address) {
  return address.starts_with("127.") || address.starts_with("::ffff:127.") || address == "::1";
}

void turn_on(const Descriptor& socket, int level, int option, int value = 1) {
  ::setsockopt(socket.get(), level, option, &value, sizeof(value));
}

Result<Opening> read_first(Socket& socket) {
  CARBON_ASSIGN(const std::string_view head, socket.read(4));
  const auto length = Fields(head).number<std::uint32_t>();
  if (length < 8 || length > max_opening_bytes)
    return with_state(state::protocol_violation, "This port speaks PostgreSQL's protocol");
  return socket.read(length - 4).and_then(read_opening);
}

/// Those of the parameter `options`, as in `-c search_path=shop`, and then the other parameters.
Result<Variables> variables_of(const Startup& startup, const std::string& user) {
  std::vector<std::string> words(1);
  const auto options = startup.parameters.find("options");
  bool is_escaped = false;
  for (const char c : options != startup.parameters.end() ? std::string_view(options->second) : "") {
    const bool is_plain = std::exchange(is_escaped, c == '\\' && !is_escaped);
    if (c == ' ' && !is_plain) words.emplace_back();
    if (is_plain || (c != ' ' && c != '\\')) words.back() += c;
  }
  Variables variables(user);
  for (std::string_view word : words) {
    if (word.starts_with("-c") || word.starts_with("--")) word.remove_prefix(2);
    if (word.empty()) continue;
    if (!word.contains('=')) return with_state(state::bad_value, "Each of the options is -c NAME=VALUE");
    CARBON_TRY(variables.set(word.substr(0, word.find('=')), std::string(word.substr(word.find('=') + 1))));
  }
  for (const auto& [name, value] : startup.parameters) {
    if (name != "user" && name != "database" && name != "options" && !name.starts_with("_pq_."))
      CARBON_TRY(variables.set(name, value));
  }
  return variables;
}

/// Says that the version is 3.0, and that no extension is known, if the client has asked for more.
void add_version(Replies& replies, const Startup& startup) {
  auto unknown = std::views::keys(startup.parameters) |
                 std::views::filter([](const std::string& name) { return name.starts_with("_pq_."); });
  if (startup.minor_version == 0 && unknown.empty()) return;
  const std::size_t start = replies.begin('v');
  replies.append<std::int32_t>(3 << 16);
  replies.append(static_cast<std::int32_t>(std::ranges::distance(unknown)));
  for (const std::string& name : unknown) replies.append(name);
  replies.end(start);
}

}  // namespace

Server::Server(Service service)
    : service_(std::move(service)),
      stop_(::eventfd(0, EFD_CLOEXEC)),
      pool_({.threads = service_.options.max_pg_connections + spare_sockets,
             .threads_per_lane = SIZE_MAX,
             .waiting_per_lane = SIZE_MAX,
             .gives_way = true}) {}

Result<std::unique_ptr<Server>> Server::bind(Service service, const std::string& certificate, const std::string& key) {
  auto server = std::make_unique<Server>(std::move(service));
  if (!certificate.empty()) server->tls_ = std::make_unique<http::TlsIdentity>(certificate, key);
  CARBON_TRY(server->renew_certificate());
  CARBON_TRY(server->listen());
  return server;
}

void Server::stop() const { ::eventfd_write(stop_.get(), 1); }

Server::~Server() {
  stop();
  if (acceptor_.joinable()) acceptor_.join();
  pool_.stop();
}

Result<void> Server::renew_certificate() { return tls_ ? tls_->load() : Result<void>(); }

Result<void> Server::listen() {
  const Options& options = service_.options;
  const auto refusal = [&](std::string_view why) {
    return unavailable("Cannot listen on {}:{}: {}", options.host, options.port, why);
  };
  const addrinfo wanted{.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error = ::getaddrinfo(options.host.c_str(), std::to_string(options.port).c_str(), &wanted, &first))
    return refusal(::gai_strerror(error));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> found(first, ::freeaddrinfo);
  Address address{.size = found->ai_addrlen};
  std::memcpy(&address.storage, found->ai_addr, address.size);
  if (!is_loopback(address.numbers().first) && tls_ == nullptr && !options.pg_plaintext)
    return refusal(
        "passwords would cross the network in the clear. Set tls_certificate and tls_key, or pg_plaintext to on");
  listener_ = Descriptor(::socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  turn_on(listener_, SOL_SOCKET, SO_REUSEADDR);
  if (!stop_ || listener_.get() < 0 || ::bind(listener_.get(), address.raw(), address.size) != 0 ||
      ::listen(listener_.get(), SOMAXCONN) != 0 || ::getsockname(listener_.get(), address.raw(), &address.size) != 0)
    return refusal(std::generic_category().message(errno));
  port_ = address.numbers().second;
  return {};
}

void Server::accept_all() {
  for (std::array<pollfd, 2> waited{{{listener_.get(), POLLIN}, {stop_.get(), POLLIN}}}; waited[1].revents == 0;
       ::poll(waited.data(), waited.size(), -1)) {
    Address address;
    Descriptor accepted(::accept4(listener_.get(), address.raw(), &address.size, SOCK_CLOEXEC | SOCK_NONBLOCK));
    // Out of descriptors, most likely, which trying again at once would not mend.
    if (!accepted && errno != EAGAIN) std::this_thread::sleep_for(std::chrono::milliseconds(100));
    if (!accepted || sockets_ == service_.options.max_pg_connections + spare_sockets) continue;
    turn_on(accepted, IPPROTO_TCP, TCP_NODELAY);
    turn_on(accepted, SOL_SOCKET, SO_KEEPALIVE);
    turn_on(accepted, IPPROTO_TCP, TCP_KEEPIDLE, 120);
    const std::string host = address.numbers().first;
    ++sockets_;
    std::ignore =
        pool_.submit("", [this, peer = Peer{host, is_loopback(host)}, connection = std::move(accepted)] mutable {
          Socket socket(std::move(connection), stop_);
          socket.deadline = this_instant() + sign_in_time;
          if (const Result<void> served = without_exceptions([&] { return serve(socket, peer); }); !served) {
            Replies last;
            last.add_error("FATAL", Fault(served.error()));
            socket.deadline = this_instant();
            std::ignore = socket.write(last.bytes);
          }
          --sockets_;
        });
  }
}

Result<void> Server::serve(Socket& socket, const Peer& peer) {
  // A client may ask for each kind of encryption once.
  for (int asked = 0; asked <= 2; ++asked) {
    CARBON_ASSIGN(const Opening opening, read_first(socket));
    if (const auto* startup = std::get_if<Startup>(&opening)) return sign_in(socket, peer, *startup);
    if (const auto* request = std::get_if<Cancel>(&opening)) {
      cancel(*request);
      return {};
    }
    if (socket.has_tls()) break;
    CARBON_TRY(std::holds_alternative<AskForTls>(opening) && tls_ != nullptr ? socket.start_tls(*tls_)
                                                                             : socket.write("N"));
  }
  return with_state(state::protocol_violation, "The client has asked for encryption again");
}

Result<void> Server::sign_in(Socket& socket, const Peer& peer, const Startup& startup) {
  if (!socket.has_tls() && !peer.is_local && !service_.options.pg_plaintext)
    return with_state(state::not_authorized,
                      "From another machine, a connection needs TLS: set sslmode to require or verify-full");
  Replies replies;
  add_version(replies, startup);
  // In the clear, since Carbon keeps only a keyed hash of a secret, and must read a token.
  replies.add('R', std::int32_t{3});
  CARBON_TRY(socket.write(std::exchange(replies.bytes, {})));
  CARBON_ASSIGN(const Message password, read_message(socket, max_opening_bytes));
  if (password.type != 'p') return with_state(state::protocol_violation, "A password must come first");
  auto parameters = startup.parameters;
  Result<Login> login = Login::open(
      service_.catalog,
      {peer.address, parameters["user"], std::string(Fields(password.body).text()), parameters["database"]});
  if (!login) {
    log::info("Refused a PostgreSQL connection", {{"peer", peer.address}, {"reason", Fault(login.error()).message}});
    return Failure(login.error());
  }
  CARBON_ASSIGN(const Variables variables, variables_of(startup, login->name));
  CARBON_ASSIGN(auto* const place, take_place(*login));
  service_.connections_changed(1);
  const std::shared_ptr<void> leave(nullptr, [&](void*) {
    service_.connections_changed(-1);
    const std::scoped_lock lock(mutex_);
    places_.erase(std::int32_t{place->first});
  });
  socket.deadline = Instant::max();
  replies.add('R', std::int32_t{0});
  replies.add('K', place->first, Fields(place->second.secret).number<std::int32_t>());
  CARBON_TRY(socket.write(replies.bytes));
  return Conversation(service_, socket, *std::move(login), variables, place->first, place->second.is_canceled).run();
}

Result<std::pair<const std::int32_t, Server::Place>*> Server::take_place(const Login& login) {
  const Options& options = service_.options;
  const std::scoped_lock lock(mutex_);
  const sql::Sender sender{login.name, login.acting_for};
  sql::Holdings held;
  for (const Place& place : std::views::values(places_)) {
    if (place.tenant == login.tenant) ++held[place.sender];
  }
  if (!sql::is_within_share(held, sender, static_cast<std::int64_t>(options.max_tenant_pg_connections))) {
    return with_state(
        state::too_many_connections,
        fmt::format("Too many connections: the limit max_tenant_pg_connections is {}, which principals share",
                    options.max_tenant_pg_connections));
  }
  if (places_.size() >= options.max_pg_connections)
    return with_state(
        state::too_many_connections,
        fmt::format("Too many connections: the limit max_pg_connections is {}", options.max_pg_connections));
  while (true) {
    // At random, since a count would tell of other tenants.
    const auto [place, is_new] = places_.try_emplace(static_cast<std::int32_t>(Uuid::random().low & INT32_MAX),
                                                     login.tenant, sender, crypto::random_bytes(4));
    if (is_new) return &*place;
  }
}

void Server::cancel(const Cancel& request) {
  const std::scoped_lock lock(mutex_);
  const auto found = places_.find(request.process);
  if (found != places_.end() && crypto::equal_secrets(found->second.secret, request.secret))
    found->second.is_canceled = true;
}

}  // namespace carbon::pgwire
