// No test here may give a link-local or metadata address to anything that could connect to it.
#include "outbound/destinations.h"

#include <future>

#include "outbound/http_client.h"
#include "outbound/listener.h"
#include "support.h"

namespace carbon::outbound {
namespace {

using Addresses = std::vector<std::string>;
using testing::fails;
using testing::must;

TEST(Destinations, LinkLocalAndMetadataAddressesAreKnownInEachForm) {
  for (const char* address :
       {"169.254.0.0", "169.254.169.254", "169.254.255.255", "fe80::1", "FEBF::1", "::ffff:169.254.169.254",
        "::ffff:a9fe:a9fe", "::169.254.1.1", "::ffff:0:169.254.1.1", "64:ff9b::a9fe:a9fe", "2002:a9fe:a9fe::1",
        "fd00:ec2::254", "fd00:ec2::23", "fd20:ce::254", "100.100.100.200", "::ffff:168.63.129.16", "192.0.0.192"}) {
    EXPECT_TRUE(is_link_local_or_metadata(address)) << address;
  }
  for (const char* address :
       {"169.253.255.255", "169.255.0.0", "127.0.0.1", "10.0.0.1", "::1", "::", "fec0::1", "fe7f::1", "fd00:ec3::254",
        "::ffff:10.0.0.1", "64:ff9b::10.0.0.1", "100.100.100.201", "2001:db8::a9fe:a9fe", "db.example.com", ""}) {
    EXPECT_FALSE(is_link_local_or_metadata(address)) << address;
  }
}

TEST(Destinations, ASocketsAddressIsJudgedWithoutItsInterface) {
  sockaddr_in6 address{.sin6_family = AF_INET6, .sin6_scope_id = 1};
  ::inet_pton(AF_INET6, "fe80::1", &address.sin6_addr);
  EXPECT_EQ(text_of(reinterpret_cast<const sockaddr&>(address)), "fe80::1");
}

TEST(Destinations, ANameLeadsOnlyToItsOtherAddresses) {
  const auto of = [](const Addresses& answer) {
    return destinations_of("db.example.com", [&](const std::string&) { return answer; });
  };
  EXPECT_EQ(must(of({"fe80::1", "10.0.0.1", "169.254.169.254", "::1"})), (Addresses{"10.0.0.1", "::1"}));
  EXPECT_TRUE(fails(of({"169.254.169.254", "fd00:ec2::254"}), ErrorKind::unavailable, "leads to 169.254.169.254"));
}

TEST(Destinations, TheHttpClientJudgesTheAddressThatItConnectsTo) {
  const testing::Listener listener("127.0.0.1");
  bool was_sent = true;
  Request request{.url = fmt::format("http://localhost:{}/", listener.port()), .was_sent = &was_sent};
  EXPECT_EQ(request.refuses, &is_link_local_or_metadata);

  Request stricter = request;
  stricter.refuses = [](const std::string& address) { return address == "127.0.0.1" || address == "::1"; };
  EXPECT_TRUE(fails(send(stricter), ErrorKind::unavailable, "which Carbon never calls"));
  EXPECT_FALSE(was_sent);
  EXPECT_FALSE(listener.is_called_within(0));

  const auto call = std::async(std::launch::async, [&] { return send(request); });
  EXPECT_TRUE(listener.is_called_within(30'000));
  call.wait();
}

}  // namespace
}  // namespace carbon::outbound
