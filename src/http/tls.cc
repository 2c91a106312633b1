#include "http/tls.h"

#include <boost/asio/ssl.hpp>
#include <boost/asio/write.hpp>

#include "base/crypto.h"
#include "base/files.h"

namespace carbon::http {
namespace {

namespace asio = boost::asio;
namespace ssl = asio::ssl;
using boost::system::error_code;

class OpenSslStream final : public TlsStream {
 public:
  OpenSslStream(Socket& socket, std::shared_ptr<ssl::context> context)
      : context_(std::move(context)), stream_(socket, *context_) {}

  void read_some(asio::mutable_buffer buffer, Done done) override {
    if (std::exchange(greeted_, true)) {
      stream_.async_read_some(buffer, std::move(done));
      return;
    }
    stream_.async_handshake(ssl::stream_base::server, [this, buffer, then = std::move(done)](error_code error) mutable {
      error ? then(error, 0) : read_some(buffer, std::move(then));
    });
  }

  void write_all(const Buffers& buffers, Done done) override { asio::async_write(stream_, buffers, std::move(done)); }

  void close(Done done) override {
    // Marked as answered, so that it does not wait for a client who is still sending.
    SSL_set_shutdown(stream_.native_handle(), SSL_RECEIVED_SHUTDOWN);
    stream_.async_shutdown([then = std::move(done)](error_code error) mutable { then(error, 0); });
  }

 private:
  std::shared_ptr<ssl::context> context_;
  ssl::stream<Socket&> stream_;
  bool greeted_ = false;
};

}  // namespace

Result<void> TlsIdentity::load() {
  CARBON_ASSIGN(const std::string certificate, read_file(certificate_file_));
  CARBON_ASSIGN(const std::string key, read_file(key_file_));
  std::string digest = crypto::sha256(certificate + key);
  if (digest == loaded_digest_) return {};

  auto context = std::make_shared<ssl::context>(ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(context->native_handle(), TLS1_2_VERSION);
  // Otherwise OpenSSL would ask the terminal for an encrypted key's password.
  context->set_password_callback([](std::size_t, ssl::context::password_purpose) { return std::string(); });
  error_code error;
  if (context->use_certificate_chain(asio::buffer(certificate), error)) {
    return bad_request("{} is not a certificate in PEM: {}", certificate_file_, error.message());
  }
  if (context->use_private_key(asio::buffer(key), ssl::context::pem, error) ||
      SSL_CTX_check_private_key(context->native_handle()) != 1) {
    return bad_request("{} is not the key of {}, in PEM and without a password", key_file_, certificate_file_);
  }
  loaded_digest_ = std::move(digest);
  const std::scoped_lock lock(mutex_);
  context_ = std::move(context);
  return {};
}

std::unique_ptr<TlsStream> TlsIdentity::accept(Socket& socket) {
  const std::scoped_lock lock(mutex_);
  return std::make_unique<OpenSslStream>(socket, context_);
}

ssl_st* TlsIdentity::new_session() {
  const std::scoped_lock lock(mutex_);
  return SSL_new(context_->native_handle());
}

}  // namespace carbon::http
