#include "connections/mysql_tls.h"

#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "base/text.h"

namespace carbon::connections {
namespace {

/// The start of MARIADB_TLS. Its header, ma_tls.h, includes one that the library does not install.
struct TlsSession {
  void* data;
  void* transport;
  SSL* ssl;
};

/// The library's callback is given nothing by which to find it.
CertificateCheck*& check_on_this_thread() {
  thread_local CertificateCheck* check = nullptr;
  return check;
}

std::string certificate_fault(const SSL* ssl, const std::string& host) {
  X509* const certificate = SSL_get0_peer_certificate(ssl);
  if (certificate == nullptr) return "the server has no certificate";
  if (const long verdict = SSL_get_verify_result(ssl); verdict != X509_V_OK)
    return concat("the server's certificate is not trusted: ", X509_verify_cert_error_string(verdict));
  // As in the library itself, the near end of a tunnel needs no certificate of its own.
  const bool is_for_host = host == "127.0.0.1" || host == "::1" ||
                           X509_check_host(certificate, host.data(), host.size(), 0, nullptr) == 1 ||
                           X509_check_ip_asc(certificate, host.c_str(), 0) == 1;
  return is_for_host ? "" : concat("the server's certificate does not match the host name ", host);
}

}  // namespace

CertificateCheck::CertificateCheck(MYSQL& link, Tls tls, const std::string& host)
    : link_(link), tls_(tls), host_(host) {
  check_on_this_thread() = this;
  mysql_optionsv(&link, MARIADB_OPT_TLS_VERIFICATION_CALLBACK, &CertificateCheck::verify);
}

CertificateCheck::~CertificateCheck() { check_on_this_thread() = nullptr; }

int CertificateCheck::verify(void* session, unsigned) {
  CertificateCheck& check = *check_on_this_thread();
  if (check.tls_ == Tls::verify_full)
    check.fault_ = certificate_fault(static_cast<TlsSession*>(session)->ssl, check.host_);
  check.link_.net.tls_verify_status = check.fault_.empty() ? MARIADB_TLS_VERIFY_OK : MARIADB_TLS_VERIFY_ERROR;
  return check.fault_.empty() ? 0 : 1;
}

}  // namespace carbon::connections
