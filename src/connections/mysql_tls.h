#pragma once

#include <mariadb/mysql.h>

#include "connections/settings.h"

namespace carbon::connections {

/// Decides on the server's certificate while a MySQL client signs in on this thread. The library is given an address to
/// connect to, so by itself it would hold the certificate against that, and not against the host's name.
class CertificateCheck {
 public:
  /// It accepts any unless `tls` is verify-full. It borrows the link and the host.
  CertificateCheck(MYSQL& link, Tls tls, const std::string& host);
  CertificateCheck(const CertificateCheck&) = delete;
  CertificateCheck& operator=(const CertificateCheck&) = delete;
  ~CertificateCheck();

  /// Why it refused the certificate; empty if it did not.
  const std::string& fault() const { return fault_; }

 private:
  static int verify(void* session, unsigned checks);

  MYSQL& link_;
  const Tls tls_;
  const std::string& host_;
  std::string fault_;
};

}  // namespace carbon::connections
