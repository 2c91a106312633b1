#pragma once

#include <sys/socket.h>

#include <functional>
#include <string>
#include <vector>

#include "base/result.h"

/// The IP addresses that an allowed host may lead to. An address here is text, as in `10.0.0.1` or `2001:db8::1`.
namespace carbon::outbound {

/// Empty unless it is IPv4 or IPv6.
std::string text_of(const sockaddr& address);
bool is_ip_address(const std::string& host);

/// Whether it is link-local or a cloud's metadata service, which hands this machine's credentials to whoever asks. An
/// IPv4 address counts in each of its IPv6 forms too. A name is not looked up, and gives false.
bool is_link_local_or_metadata(const std::string& address);
/// The error for a host that leads to such an address. Its kind is unavailable.
Failure refused_destination(const std::string& address);

/// Gives a host's addresses, at least one, in the order in which to try them.
using Resolver = std::function<Result<std::vector<std::string>>(const std::string& host)>;
/// Asks the system, and blocks. Fails with unavailable.
Result<std::vector<std::string>> resolve(const std::string& host);

/// The host's addresses, without the link-local and metadata ones; it fails if none is left. Connect to these and never
/// to the name, which may resolve to others the next time.
Result<std::vector<std::string>> destinations_of(const std::string& host, const Resolver& resolver);

}  // namespace carbon::outbound
