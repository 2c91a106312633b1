#include "outbound/destinations.h"

#include <arpa/inet.h>
#include <netdb.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <optional>

namespace carbon::outbound {
namespace {

/// IPv6, which has IPv4 as `::ffff:a.b.c.d`.
using IpBytes = std::array<std::uint8_t, 16>;

struct Network {
  const char* start;
  unsigned prefix_bits;
};

constexpr auto refused_networks = std::to_array<Network>({
    {"::ffff:169.254.0.0", 112},      // link-local, where most clouds have the service
    {"fe80::", 10},                   // link-local
    {"::ffff:100.100.100.200", 128},  // Alibaba
    {"fd00:100::100:200", 128},       // Alibaba
    {"fd00:ec2::", 64},               // AWS, with EKS Pod Identity
    {"::ffff:168.63.129.16", 128},    // Azure
    {"fd20:ce::254", 128},            // Google
    {"fd00:a9fe:a9fe::1", 128},       // Linode
    {"::ffff:192.0.0.192", 128},      // Oracle
    {"fd00:c1::a9fe:a9fe", 128},      // Oracle
    {"fd00:42::42", 128},             // Scaleway
});

/// An IPv4 address follows each of these prefixes: compatible, translated, NAT64 twice, and 6to4.
constexpr auto ipv4_carriers =
    std::to_array<Network>({{"::", 96}, {"::ffff:0:0:0", 96}, {"64:ff9b::", 96}, {"64:ff9b:1::", 96}, {"2002::", 16}});

std::optional<IpBytes> bytes_of(const std::string& address) {
  IpBytes bytes{};
  const std::string ipv6 = address.contains('.') && !address.contains(':') ? "::ffff:" + address : address;
  return ::inet_pton(AF_INET6, ipv6.c_str(), bytes.data()) == 1 ? std::optional(bytes) : std::nullopt;
}

bool is_in(const IpBytes& address, const Network& network) {
  const IpBytes start = bytes_of(network.start).value();
  for (unsigned bit = 0; bit < network.prefix_bits; ++bit) {
    if (((address.at(bit / 8) ^ start.at(bit / 8)) & (0x80U >> (bit % 8))) != 0) return false;
  }
  return true;
}

}  // namespace

std::string text_of(const sockaddr& address) {
  std::array<char, NI_MAXHOST> text{};
  const socklen_t size = address.sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
  if (address.sa_family != AF_INET && address.sa_family != AF_INET6) return "";
  ::getnameinfo(&address, size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  return {text.data(), std::strcspn(text.data(), "%")};  // without the interface
}

bool is_ip_address(const std::string& host) { return bytes_of(host).has_value(); }

bool is_link_local_or_metadata(const std::string& address) {
  const std::optional<IpBytes> given = bytes_of(address);
  if (!given) return false;
  IpBytes plain = *given;
  for (const Network& carrier : ipv4_carriers) {
    if (!is_in(*given, carrier)) continue;
    plain = bytes_of("0.0.0.0").value();
    std::ranges::copy_n(given->begin() + (carrier.prefix_bits / 8), 4, plain.end() - 4);
  }
  return std::ranges::any_of(refused_networks, [&](const Network& network) { return is_in(plain, network); });
}

Failure refused_destination(const std::string& address) {
  return unavailable("The host leads to {}, a link-local or cloud metadata address, which Carbon never calls", address);
}

Result<std::vector<std::string>> resolve(const std::string& host) {
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = ::getaddrinfo(host.c_str(), nullptr, &wanted, &found); code != 0)
    return unavailable("Cannot resolve {}: {}", host, ::gai_strerror(code));
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> owner(found, &::freeaddrinfo);
  std::vector<std::string> addresses;
  for (const addrinfo* each = found; each != nullptr; each = each->ai_next) {
    std::string address = text_of(*each->ai_addr);
    if (!std::ranges::contains(addresses, address)) addresses.push_back(std::move(address));
  }
  return addresses;
}

Result<std::vector<std::string>> destinations_of(const std::string& host, const Resolver& resolver) {
  CARBON_ASSIGN(std::vector<std::string> addresses, resolver(host));
  const std::string first = addresses.at(0);
  std::erase_if(addresses, is_link_local_or_metadata);
  if (addresses.empty()) return refused_destination(first);
  return addresses;
}

}  // namespace carbon::outbound
