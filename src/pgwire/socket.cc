#include "pgwire/socket.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/limits.h"
#include "http/tls.h"
#include "pgwire/fault.h"

namespace carbon::pgwire {
namespace {

constexpr std::size_t piece_bytes = 16 * kib;

}  // namespace

Result<std::size_t> Socket::repeat(short events, const std::function<std::ptrdiff_t()>& attempt) {
  while (true) {
    if (tls_) ERR_clear_error();
    const std::ptrdiff_t done = attempt();
    if (done > 0) return static_cast<std::size_t>(done);
    const int need = tls_ ? SSL_get_error(tls_.get(), static_cast<int>(done)) : 0;
    const bool must_wait = tls_ ? need == SSL_ERROR_WANT_READ || need == SSL_ERROR_WANT_WRITE
                                : done < 0 && (errno == EAGAIN || errno == EINTR);
    if (!must_wait) return unavailable("The client has gone");
    if (tls_) events = need == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
    std::array<pollfd, 2> waited{{{connection_.get(), events}, {stop_.get(), POLLIN}}};
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - this_instant()).count();
    if (left <= 0) return unavailable("The client took too long");
    ::poll(waited.data(), waited.size(), static_cast<int>(std::min<std::int64_t>(left, INT32_MAX)));
    // What is being sent gets as long as a statement does.
    if (waited[1].revents != 0 && events == POLLOUT) {
      deadline = std::min(deadline, this_instant() + std::chrono::seconds(10));
      ::poll(waited.data(), 1, 100);
    } else if (waited[1].revents != 0) {
      return with_state(state::shutting_down, "The server is stopping", ErrorKind::unavailable);
    }
  }
}

Result<std::string_view> Socket::read(std::size_t count) {
  if (received_.size() - taken_ < count) received_ = received_.substr(std::exchange(taken_, 0));
  while (received_.size() - taken_ < count) {
    std::array<char, piece_bytes> piece;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    CARBON_ASSIGN(const std::size_t got, repeat(POLLIN, [&] -> std::ptrdiff_t {
                    return tls_ ? SSL_read(tls_.get(), piece.data(), piece.size())
                                : ::recv(connection_.get(), piece.data(), piece.size(), 0);
                  }));
    received_.append(piece.data(), got);
  }
  return std::string_view(received_).substr(std::exchange(taken_, taken_ + count), count);
}

Result<void> Socket::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::size_t some = std::min<std::size_t>(bytes.size(), mib);
    CARBON_ASSIGN(const std::size_t sent, repeat(POLLOUT, [&] -> std::ptrdiff_t {
                    return tls_ ? SSL_write(tls_.get(), bytes.data(), static_cast<int>(some))
                                : ::send(connection_.get(), bytes.data(), some, MSG_NOSIGNAL);
                  }));
    bytes.remove_prefix(sent);
  }
  return {};
}

Result<void> Socket::start_tls(http::TlsIdentity& identity) {
  // Anyone on the way could have written those, and they would pass for the client's.
  if (taken_ < received_.size()) return with_state(state::protocol_violation, "Bytes came before the TLS handshake");
  CARBON_TRY(write("S"));
  tls_.reset(identity.new_session(), SSL_free);
  if (!tls_ || SSL_set_fd(tls_.get(), connection_.get()) != 1) return unavailable("Cannot start TLS");
  return repeat(POLLIN, [&] { return SSL_accept(tls_.get()); }).transform([](std::size_t) {});
}

bool Socket::has_hung_up() const {
  pollfd asked{connection_.get(), POLLRDHUP};
  return ::poll(&asked, 1, 0) > 0;
}

}  // namespace carbon::pgwire
